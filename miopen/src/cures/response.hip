struct Layer {
    unsigned len, channels, after, size;
    float alpha, beta, k;

    // Sums over the channels from `back` before an element's to `size - 1 - back` after it.
    template <class Term> __device__ float sum(unsigned at, unsigned back, Term term) const {
        unsigned own = at / after % channels, end = own + size - back;
        float sum = 0;
        for (unsigned c = own < back ? 0 : own - back; c < end && c < channels; c++) sum += term(at + (c - own) * after);
        return sum;
    }

    template <class T> __device__ float base(const T* x, unsigned at) const {
        return k + alpha / size * sum(at, size / 2, [&](unsigned i) { return widen(x[i]) * widen(x[i]); });
    }
};

template <class T> __global__ void response(Layer layer, const T* x, T* y) {
    unsigned at = first_index();
    if (at < layer.len) y[at] = T(widen(x[at]) * powf(layer.base(x, at), -layer.beta));
}

// What an output's gradient gives its own input, and what it gives each square in its window.
struct Shares {
    float direct, spread;
};

template <class T> __global__ void response_shares(Layer layer, const T* x, const T* dy, Shares* shares) {
    unsigned at = first_index();
    if (at >= layer.len) return;
    float base = layer.base(x, at), direct = widen(dy[at]) * powf(base, -layer.beta);
    shares[at] = {direct, -layer.alpha / layer.size * layer.beta * direct * widen(x[at]) / base};
}

template <class T> __global__ void response_backward(Layer layer, const T* x, const Shares* shares, T* dx) {
    unsigned at = first_index();
    if (at >= layer.len) return;
    float spread = layer.sum(at, (layer.size - 1) / 2, [&](unsigned i) { return shares[i].spread; });
    dx[at] = T(shares[at].direct + 2 * widen(x[at]) * spread);
}
