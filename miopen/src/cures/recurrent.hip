struct Sizes {
    unsigned inputs, hidden, layers, directions, has_biases;
    // A sequence's row at a step is `stride` times its number past that of sequence 0.
    unsigned batch, rows, stride;
};

// A part is one direction of one layer. States and deltas are layers by rows by `width`.
template <class T> struct Network : Sizes {
    // The starts of W, R and their biases in each part, the lengths, and sequence 0's rows.
    const unsigned* table;
    const T* weights;

    __device__ unsigned width() const { return directions * hidden; }
    __device__ unsigned features(unsigned layer) const { return layer ? width() : inputs; }
    __device__ unsigned start(unsigned part, unsigned which) const { return table[4 * part + which]; }
    __device__ unsigned length(unsigned sample) const { return table[4 * layers * directions + sample]; }

    // The row that a part visits after `turn` others.
    __device__ size_t row(unsigned part, unsigned sample, unsigned turn) const {
        unsigned step = part % directions ? length(sample) - 1 - turn : turn;
        return table[4 * layers * directions + batch + step] + sample * stride;
    }

    __device__ size_t at(unsigned part, size_t row) const {
        return (size_t(part / directions) * rows + row) * width() + part % directions * hidden;
    }
    __device__ size_t state(unsigned part, unsigned sample) const { return (size_t(part) * batch + sample) * hidden; }

    __device__ const T* input(unsigned layer, size_t row, const T* x, const T* states) const {
        return layer ? states + at((layer - 1) * directions, row) : x + row * inputs;
    }

    // The state before a turn, which is null for zeros.
    __device__ const T* before(unsigned part, unsigned sample, unsigned turn, const T* first, const T* states) const {
        if (turn) return states + at(part, row(part, sample, turn - 1));
        return first ? first + state(part, sample) : nullptr;
    }

    // A column of a matrix with `columns` of them, times a part's deltas.
    __device__ float pull(unsigned matrix, unsigned columns, unsigned column, const float* deltas) const {
        float sum = 0;
        for (unsigned j = 0; j < hidden; j++) sum += widen(weights[matrix + j * columns + column]) * deltas[j];
        return sum;
    }

    __device__ float input_gradient(unsigned layer, size_t row, unsigned column, const float* deltas) const {
        float sum = 0;
        for (unsigned part = layer * directions; part < (layer + 1) * directions; part++)
            sum += pull(start(part, 0), features(layer), column, deltas + at(part, row));
        return sum;
    }
};

template <class Visit> __device__ void share(unsigned count, Visit visit) {
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) visit(i);
}

// A block takes whole sequences. `first`, `y` and `last` may be null.
template <class T>
__global__ void relu_forward(const unsigned* flag, Sizes sizes, const unsigned* table, const T* weights, const T* x,
                             const T* first, T* states, T* y, T* last) {
    if (!*flag) return;
    Network<T> net{sizes, table, weights};
    for (unsigned sample = blockIdx.x; sample < net.batch; sample += gridDim.x) {
        for (unsigned part = 0; part < net.layers * net.directions; part++) {
            unsigned layer = part / net.directions, features = net.features(layer), length = net.length(sample);
            for (unsigned turn = 0; turn < length; turn++) {
                size_t row = net.row(part, sample, turn);
                const T *input = net.input(layer, row, x, states), *before = net.before(part, sample, turn, first, states);
                share(net.hidden, [&](unsigned unit) {
                    const T* w = weights + net.start(part, 0) + unit * features;
                    const T* r = weights + net.start(part, 1) + unit * net.hidden;
                    float sum = 0;
                    for (unsigned i = 0; i < features; i++) sum += widen(w[i]) * widen(input[i]);
                    for (unsigned i = 0; i < net.hidden; i++) sum += widen(r[i]) * (before ? widen(before[i]) : 0);
                    if (net.has_biases)
                        sum += widen(weights[net.start(part, 2) + unit]) + widen(weights[net.start(part, 3) + unit]);
                    T state(sum <= 0 ? 0 : sum);
                    states[net.at(part, row) + unit] = state;
                    if (y && layer + 1 == net.layers) y[net.at(part % net.directions, row) + unit] = state;
                    if (last && turn + 1 == length) last[net.state(part, sample) + unit] = state;
                });
                __syncthreads();
            }
        }
    }
}

// A delta is the gradient of a sum. `d_last` and `d_first` may be null.
template <class T>
__global__ void relu_backward(const unsigned* flag, Sizes sizes, const unsigned* table, const T* weights,
                              const T* states, const T* dy, const T* d_last, float* deltas, T* dx, T* d_first) {
    if (!*flag) return;
    Network<T> net{sizes, table, weights};
    for (unsigned sample = blockIdx.x; sample < net.batch; sample += gridDim.x) {
        unsigned length = net.length(sample);
        for (unsigned part = net.layers * net.directions; part-- > 0;) {
            unsigned layer = part / net.directions, half = part % net.directions;
            // The gradient of the state before a turn.
            auto carried = [&](unsigned turn, unsigned unit) {
                if (turn == length) return d_last ? widen(d_last[net.state(part, sample) + unit]) : 0;
                return net.pull(net.start(part, 1), net.hidden, unit, deltas + net.at(part, net.row(part, sample, turn)));
            };
            for (unsigned turn = length; turn-- > 0;) {
                size_t row = net.row(part, sample, turn), at = net.at(part, row);
                share(net.hidden, [&](unsigned unit) {
                    float above = layer + 1 == net.layers
                                      ? widen(dy[net.at(half, row) + unit])
                                      : net.input_gradient(layer + 1, row, half * net.hidden + unit, deltas);
                    deltas[at + unit] = widen(states[at + unit]) <= 0 ? 0 : above + carried(turn + 1, unit);
                });
                __syncthreads();
            }
            if (d_first) share(net.hidden, [&](unsigned unit) { d_first[net.state(part, sample) + unit] = T(carried(0, unit)); });
        }
        for (unsigned step = 0; step < length; step++) {
            size_t row = net.row(0, sample, step);
            share(net.inputs, [&](unsigned i) { dx[row * net.inputs + i] = T(net.input_gradient(0, row, i, deltas)); });
        }
    }
}

// A thread takes a weight of W or of R, or a unit's two biases.
template <class T>
__global__ void relu_weights(const unsigned* flag, Sizes sizes, const unsigned* table, const T* x, const T* first,
                             const T* states, const float* deltas, T* dw) {
    if (!*flag) return;
    Network<T> net{sizes, table, nullptr};
    for (unsigned part = 0; part < net.layers * net.directions; part++) {
        unsigned layer = part / net.directions, features = net.features(layer), matrices = features + net.hidden;
        unsigned columns = matrices + net.has_biases;
        for (size_t i = first_index(); i < net.hidden * columns; i += index_step()) {
            unsigned unit = unsigned(i) / columns, column = unsigned(i) % columns;
            double sum = 0;
            for (unsigned sample = 0; sample < net.batch; sample++) {
                for (unsigned turn = 0; turn < net.length(sample); turn++) {
                    size_t row = net.row(part, sample, turn);
                    const T* before = net.before(part, sample, turn, first, states);
                    float factor = column < features    ? widen(net.input(layer, row, x, states)[column])
                                   : column == matrices ? 1
                                   : before             ? widen(before[column - features])
                                                        : 0;
                    sum += deltas[net.at(part, row) + unit] * factor;
                }
            }
            if (column < features) dw[net.start(part, 0) + unit * features + column] = T(sum);
            else if (column < matrices) dw[net.start(part, 1) + unit * net.hidden + column - features] = T(sum);
            else dw[net.start(part, 2) + unit] = dw[net.start(part, 3) + unit] = T(sum);
        }
    }
}
