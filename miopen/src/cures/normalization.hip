template <class T> __global__ void batch_sums(Channels channels, const T* x, Sums* partial) {
    Member me(channels.teams);
    Origin origin(widen(x[me.group % channels.count * channels.after]));
    channels.sum(me, partial, [&](unsigned, unsigned at) { return origin.term(widen(x[at])); });
}

// The running averages may be null.
template <class T>
__global__ void batch_moments(Teams teams, Channels channels, const T* x, const Sums* partial, double epsilon,
                              Moments* moments, float* means, float* inverses, double momentum,
                              float* running_mean, float* running_variance) {
    Member me(teams);
    Sums sums = channels.total(me, partial);
    if (!me.leads()) return;
    unsigned channel = me.group, count = channels.members;
    Origin origin(widen(x[channel * channels.after]));
    double mean = origin.mean(sums, count), variance = origin.variance(sums, count);
    double inverse = rsqrt(variance + epsilon);
    moments[channel] = Moments(mean, inverse);
    means[channel] = mean;
    inverses[channel] = inverse;
    if (!running_mean) return;
    running_mean[channel] = (1 - momentum) * running_mean[channel] + momentum * mean;
    running_variance[channel] = (1 - momentum) * running_variance[channel] + momentum * variance * count / (count - 1);
}

template <class T>
__global__ void batch_apply(Channels channels, const T* x, const Moments* moments, const float* scales,
                            const float* biases, T* y) {
    Member me(channels.teams);
    unsigned channel = me.group % channels.count;
    Moments own = moments[channel];
    float scale = scales[channel], bias = biases[channel];
    channels.each(me, [&](unsigned, unsigned at) { y[at] = T(own.normalise(widen(x[at])) * scale + bias); });
}

// For each channel, the gradients of the scale and of the bias.
template <class T>
__global__ void batch_gradients(Channels channels, const T* x, const T* dy, const Moments* moments, Sums* partial) {
    Member me(channels.teams);
    Moments own = moments[me.group % channels.count];
    channels.sum(me, partial, [&](unsigned, unsigned at) {
        return Sums{widen(dy[at]) * own.normalise(widen(x[at])), widen(dy[at])};
    });
}

template <class T>
__global__ void batch_backward(Channels channels, const T* x, const T* dy, const Moments* moments, const float* scales,
                               const float* d_scale, const float* d_bias, T* dx) {
    Member me(channels.teams);
    unsigned channel = me.group % channels.count;
    Moments own = moments[channel];
    float shift = d_bias[channel] / channels.members, slope = d_scale[channel] / channels.members;
    float factor = scales[channel] * own.twice_inverse / 2;
    channels.each(me, [&](unsigned, unsigned at) {
        dx[at] = T((widen(dy[at]) - shift - own.normalise(widen(x[at])) * slope) * factor);
    });
}

template <class T>
__global__ void layer_forward(Teams teams, unsigned columns, const T* x, const T* scale, const T* bias,
                              double epsilon, Moments* moments, T* means, T* inverses, T* y) {
    Member me(teams);
    unsigned start = me.is_active ? me.group * columns : 0;
    Origin origin(widen(x[start]));
    Sums sums{};
    me.each(columns, [&](unsigned i) { sums = sums + origin.term(widen(x[start + i])); });
    sums = me.sum(sums);
    double mean = origin.mean(sums, columns), inverse = rsqrt(origin.variance(sums, columns) + epsilon);
    Moments own(mean, inverse);
    if (me.leads()) moments[me.group] = own, means[me.group] = T(mean), inverses[me.group] = T(inverse);
    me.each(columns, [&](unsigned i) {
        y[start + i] = T(own.normalise(widen(x[start + i])) * widen(scale[i]) + widen(bias[i]));
    });
}

template <class T>
__global__ void layer_backward(Teams teams, unsigned columns, const T* x, const T* dy, const T* scale,
                               const Moments* moments, T* dx) {
    Member me(teams);
    unsigned row = me.is_active ? me.group : 0, start = row * columns;
    Moments own = moments[row];
    auto normal = [&](unsigned i) { return own.normalise(widen(x[start + i])); };
    auto gradient = [&](unsigned i) { return widen(dy[start + i]) * widen(scale[i]); };
    Sums sums{};
    me.each(columns, [&](unsigned i) { sums = sums + Sums{gradient(i), gradient(i) * normal(i)}; });
    sums = me.sum(sums);
    float shift = sums.first / columns, slope = sums.second / columns, inverse = own.twice_inverse / 2;
    me.each(columns, [&](unsigned i) { dx[start + i] = T((gradient(i) - shift - normal(i) * slope) * inverse); });
}

// For each column, the gradients of the scale and of the bias.
template <class T>
__global__ void layer_gradients(Channels columns, const T* x, const T* dy, const Moments* moments, Sums* partial) {
    columns.sum(Member(columns.teams), partial, [&](unsigned row, unsigned at) {
        return Sums{widen(dy[at]) * moments[row].normalise(widen(x[at])), widen(dy[at])};
    });
}

// Also writes each row's moments, with a mean of zero, for `layer_gradients`.
template <class T>
__global__ void rms_backward(Teams teams, unsigned columns, const T* x, const T* dy, const T* scale, double epsilon,
                             Moments* moments, T* dx) {
    Member me(teams);
    unsigned start = me.group * columns;
    auto input = [&](unsigned i) { return widen(x[start + i]); };
    auto gradient = [&](unsigned i) { return widen(dy[start + i]) * widen(scale[i]); };
    Sums sums{};
    me.each(columns, [&](unsigned i) { sums = sums + Sums{double(input(i)) * input(i), double(input(i)) * gradient(i)}; });
    sums = me.sum(sums);
    double exact = rsqrt(sums.first / columns + epsilon);
    if (me.leads()) moments[me.group] = Moments(0, exact);
    float inverse = exact, slope = sums.second * exact / columns;
    me.each(columns, [&](unsigned i) { dx[start + i] = T((gradient(i) - input(i) * inverse * slope) * inverse); });
}
