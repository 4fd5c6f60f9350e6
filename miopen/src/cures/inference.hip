template <class T, class F>
__global__ void normalise(Channels channels, const float* scales, const float* biases, const float* means,
                          const float* variances, float epsilon, float parameter, const T* x, T* y) {
    Member me(channels.teams);
    unsigned channel = me.group % channels.count;
    float mean = means[channel], inverse = rsqrtf(variances[channel] + epsilon);
    float scale = scales[channel], bias = biases[channel];
    channels.each(me, [&](unsigned, unsigned at) {
        y[at] = T(F::forward((widen(x[at]) - mean) * inverse * scale + bias, parameter));
    });
}

// A team takes the weights of one output channel, and its bias.
template <class T>
__global__ void fold(Teams teams, unsigned size, const float* scales, const float* biases, const float* means,
                     const float* variances, double epsilon, T* w, T* bias) {
    Member me(teams);
    if (!me.is_active) return;
    unsigned channel = me.group;
    double gain = scales[channel] / sqrt(variances[channel] + epsilon);
    me.each(size, [&](unsigned i) { w[channel * size + i] = T(widen(w[channel * size + i]) * gain); });
    if (me.leads()) bias[channel] = T((double(widen(bias[channel])) - means[channel]) * gain + biases[channel]);
}
