// A team's sample. One whose target is no class has a weight of NaN.
template <class T> struct Sample {
    const T* scores;
    unsigned target;
    float threshold, weight;

    __device__ Sample(Member me, unsigned classes, const T* x, const long long* targets, const T* weights, float margin) {
        unsigned row = me.is_active ? me.group : 0;
        bool is_class = targets[row] >= 0 && targets[row] < classes;
        scores = x + row * classes, target = is_class ? targets[row] : 0;
        threshold = margin - widen(scores[target]);
        weight = !is_class ? __builtin_nanf("") : weights ? widen(weights[target]) : 1;
    }

    // How far a class is inside the margin. A NaN stays.
    __device__ float excess(unsigned i) const {
        float excess = threshold + widen(scores[i]);
        return i == target || excess < 0 ? 0 : excess;
    }
};

template <class T>
__global__ void margin_loss(Teams teams, unsigned classes, const T* x, const long long* targets, const T* weights,
                            float margin, bool is_squared, T* losses) {
    Member me(teams);
    Sample<T> sample(me, classes, x, targets, weights, margin);
    double sum = 0;
    me.each(classes, [&](unsigned i) { sum += sample.excess(i) * (is_squared ? sample.excess(i) : 1); });
    sum = me.sum(sum);
    if (me.leads()) losses[me.group] = T(sample.weight * sum / classes);
}

template <class T>
__global__ void margin_backward(Teams teams, unsigned classes, const T* x, const long long* targets, const T* weights,
                                float margin, bool is_squared, const T* d_losses, T* dx) {
    Member me(teams);
    Sample<T> sample(me, classes, x, targets, weights, margin);
    float factor = me.is_active ? sample.weight * widen(d_losses[me.group]) / classes : 0;
    double sum = 0;
    me.each(classes, [&](unsigned i) {
        float excess = sample.excess(i), slope = is_squared ? 2 * excess : excess > 0 ? 1 : excess;
        if (i != sample.target) dx[me.group * classes + i] = T(factor * slope);
        sum += slope;
    });
    sum = me.sum(sum);
    if (me.leads()) dx[me.group * classes + sample.target] = T(-factor * sum);
}
