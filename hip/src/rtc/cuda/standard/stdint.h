#pragma once
#pragma clang system_header

#define __CUDA_INTEGER(bits, T)                                                                    \
    typedef signed T int##bits##_t, int_least##bits##_t, int_fast##bits##_t;                       \
    typedef unsigned T uint##bits##_t, uint_least##bits##_t, uint_fast##bits##_t;                  \
    namespace std {                                                                                \
    using ::int##bits##_t, ::int_least##bits##_t, ::int_fast##bits##_t;                            \
    using ::uint##bits##_t, ::uint_least##bits##_t, ::uint_fast##bits##_t;                         \
    }
__CUDA_INTEGER(8, char)
__CUDA_INTEGER(16, short)
__CUDA_INTEGER(32, int)
#if __SIZEOF_LONG__ == 8
__CUDA_INTEGER(64, long)
#define INT64_C(x) x##L
#define UINT64_C(x) x##UL
#else
__CUDA_INTEGER(64, long long)
#define INT64_C(x) x##LL
#define UINT64_C(x) x##ULL
#endif
typedef int64_t intptr_t, intmax_t;
typedef uint64_t uintptr_t, uintmax_t;
namespace std {
using ::intptr_t, ::intmax_t, ::uintptr_t, ::uintmax_t;
}

#define INT8_C(x) x
#define INT16_C(x) x
#define INT32_C(x) x
#define UINT8_C(x) x
#define UINT16_C(x) x
#define UINT32_C(x) x##U
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX INT64_C(9223372036854775807)
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX UINT64_C(18446744073709551615)
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
