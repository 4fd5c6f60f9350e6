// The upper half of a float.
struct bf16 {
    unsigned short bits;

    __device__ explicit bf16(float x) {
        unsigned all = __float_as_uint(x);
        // To the nearest, and a tie to even. Rounding could make a NaN infinite.
        bits = x != x ? all >> 16 | 0x40 : (all + 0x7fff + (all >> 16 & 1)) >> 16;
    }
    __device__ operator float() const { return __uint_as_float(unsigned(bits) << 16); }
};
using f16 = _Float16;
using f32 = float;

#define FOR_EACH(i, start, end) \
    for (size_t i = start + size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < end; i += size_t(gridDim.x) * blockDim.x)

extern "C" __global__ void widen(const bf16* x, float* y, size_t len) {
    FOR_EACH(i, 0, len) y[i] = x[i];
}

extern "C" __global__ void narrow(const float* x, bf16* y, size_t len) {
    FOR_EACH(i, 0, len) y[i] = bf16(x[i]);
}

// The gradients of a layer normalisation's scale and bias, from column `start` on.
#define AFFINE_GRADIENTS(T)                                                              \
    extern "C" __global__ void affine_gradients_##T(                                     \
        const T* x, const T* dy, const T* mean, const T* inverse, T* d_scale, T* d_bias, \
        size_t rows, size_t start, size_t columns) {                                     \
        FOR_EACH(column, start, columns) {                                               \
            float scale = 0, bias = 0;                                                   \
            for (size_t row = 0, at = column; row < rows; row++, at += columns) {        \
                float centred = float(x[at]) - float(mean[row]);                         \
                scale += float(dy[at]) * centred * float(inverse[row]);                  \
                bias += float(dy[at]);                                                   \
            }                                                                            \
            d_scale[column] = T(scale);                                                  \
            d_bias[column] = T(bias);                                                    \
        }                                                                                \
    }

AFFINE_GRADIENTS(f32)
AFFINE_GRADIENTS(f16)
AFFINE_GRADIENTS(bf16)
