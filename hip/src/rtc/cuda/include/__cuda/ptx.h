// Makes inline PTX an error that has its file and line, if a kernel reaches it. An empty statement
// stays a barrier to the compiler.
#pragma clang system_header

#ifndef __CUDA_ASSEMBLY
namespace __cuda {
constexpr bool is_ptx(const char* statement) {
    if (statement[0] != '"' || statement[1] != '"') return true;
    const char* rest = statement + 2;
    while (*rest == ' ') rest++;
    if (*rest && *rest != ':') return true;
    for (; *rest; rest++) {
        if (rest[0] == '"' && rest[1] == '=') return true;
    }
    return false;
}
}

#define __CUDA_TEXT(text) #text
#define __CUDA_LINE(line) __CUDA_TEXT(line)
#define __CUDA_ASSEMBLY(statement)                                                                 \
    (".if %0\n.error \"" __FILE__ ":" __CUDA_LINE(__LINE__) ": inline PTX has no translation "     \
     "for AMD's GPUs\"\n.endif" ::"n"(int(__cuda::is_ptx(statement))) : "memory")
#endif

// In `asm volatile (...)` only the second word is followed by a parenthesis.
#ifdef __HIP_DEVICE_COMPILE__
#define asm(...) asm __CUDA_ASSEMBLY(#__VA_ARGS__)
#define volatile(...) volatile __CUDA_ASSEMBLY(#__VA_ARGS__)
#define __volatile__(...) __volatile__ __CUDA_ASSEMBLY(#__VA_ARGS__)
#ifdef __HIPCC_RTC__
// The C library's headers name symbols with these.
#define __asm__(...) __asm__ __CUDA_ASSEMBLY(#__VA_ARGS__)
#define __asm(...) __asm __CUDA_ASSEMBLY(#__VA_ARGS__)
#endif
#endif
