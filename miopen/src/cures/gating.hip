__device__ float sigmoid(float x) { return 1 / (1 + expf(-x)); }

// Each row of `x` is `width` values and then their gates.
template <class T> __global__ void glu(const T* x, T* y, unsigned len, unsigned width) {
    unsigned at = first_index(), value = at + at / width * width;
    if (at < len) y[at] = T(widen(x[value]) * sigmoid(widen(x[value + width])));
}

template <class T> __global__ void glu_backward(const T* x, const T* dy, T* dx, unsigned len, unsigned width) {
    unsigned at = first_index(), value = at + at / width * width;
    if (at >= len) return;
    float share = sigmoid(widen(x[value + width])), passed = share * widen(dy[at]);
    dx[value] = T(passed);
    dx[value + width] = T((1 - share) * passed * widen(x[value]));
}
