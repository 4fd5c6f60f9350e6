template <class T> __global__ void prelu(Channels channels, const T* x, const T* slopes, T* y) {
    Member me(channels.teams);
    float slope = widen(slopes[me.group % channels.count]);
    channels.each(me, [&](unsigned, unsigned at) { y[at] = widen(x[at]) > 0 ? x[at] : T(slope * widen(x[at])); });
}

template <class T>
__global__ void prelu_backward(Channels channels, const T* x, const T* slopes, const T* dy, Sums* partial, T* dx) {
    Member me(channels.teams);
    float slope = widen(slopes[me.group % channels.count]);
    channels.sum(me, partial, [&](unsigned, unsigned at) {
        float input = widen(x[at]), gradient = widen(dy[at]);
        dx[at] = T(input > 0 ? gradient : slope * gradient);
        return Sums{input > 0 ? 0 : input * gradient, 0};
    });
}
