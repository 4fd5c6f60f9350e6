struct Identity {
    static __device__ float forward(float x, float) { return x; }
};

struct LeakyRelu {
    static __device__ float forward(float x, float slope) { return x > 0 ? x : x * slope; }
};

struct Sigmoid {
    static __device__ float forward(float x, float) { return 1 / (1 + expf(-x)); }
};

struct Tanh {
    static __device__ float forward(float x, float) { return tanhf(x); }
};

// y = F(y + bias + residual). The residual may be null.
template <class T, class F>
__global__ void finish(const T* bias, const T* residual, T* y, unsigned len, unsigned channels, unsigned after,
                       float parameter) {
    // `map` visits a thread's elements in order, so the channel is counted along.
    unsigned first = (blockIdx.x * 256 + threadIdx.x) * 4, inner = first % after, channel = first / after % channels;
    map(y, residual ? residual : y, y, len, [&](float sum, float extra) {
        sum += widen(bias[channel]);
        if (++inner == after) inner = 0, channel = channel + 1 == channels ? 0 : channel + 1;
        return F::forward(residual ? sum + extra : sum, parameter);
    });
}
