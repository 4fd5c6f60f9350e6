struct Affine {
    bool is_clamped;
    float scale;
    double shift;
};

// `bias` may be null.
extern "C" __global__ void affine(Affine map, const float* in, const float* bias, float* out, size_t n) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float y = map.scale * in[i] + map.shift + (bias ? bias[i] : 0);
    out[i] = map.is_clamped ? fmaxf(y, 0) : y;
}
