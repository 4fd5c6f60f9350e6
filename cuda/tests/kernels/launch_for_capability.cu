// As in ggml, the host asks what the file is compiled for, and an older GPU needs no inline PTX.

__global__ void capabilities(int* out, int of_host) {
#if __CUDA_ARCH__ >= 700
    asm("mov.u32 %0, %%laneid;" : "=r"(*out));
#else
    out[0] = __CUDA_ARCH__, out[1] = of_host;
#endif
}

extern "C" void launch_for_capability(int* out, cudaStream_t stream) {
    capabilities<<<1, 1, 0, stream>>>(out, __CUDA_ARCH_LIST__);
}
