// Each thread multiplies one pair by its matrix, or in the backward pass by the transpose.
template <class T>
__global__ void rotate(const T* x, const T* cosines, const T* sines, T* y, unsigned len, unsigned angles,
                       bool is_backward) {
    unsigned at = (blockIdx.x * 256 + threadIdx.x) * 2, angle = at % angles;
    if (at >= len) return;
    float a = widen(x[at]), b = widen(x[at + 1]), above = -widen(sines[angle]), below = widen(sines[angle + 1]);
    y[at] = T(a * widen(cosines[angle]) + b * (is_backward ? below : above));
    y[at + 1] = T(b * widen(cosines[angle + 1]) + a * (is_backward ? above : below));
}
