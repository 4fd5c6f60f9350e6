// A transcript of n labels has 2n + 1 states: the labels, with a blank before, between and after them.
struct Problem {
    unsigned samples, classes, states, blank;
};

// `next` is the place of the same label's next use, or 0.
struct Label {
    unsigned value, is_first, next;
};

struct Sample {
    unsigned steps, states, blank;
    const Label* labels;

    // A row of the table starts with the numbers of steps and of labels.
    __device__ Sample(Problem problem, const Label* table, unsigned index) : blank(problem.blank) {
        const Label* row = table + index * (problem.states / 2 + 1);
        steps = row->value, states = 2 * row->is_first + 1, labels = row + 1;
    }
    __device__ unsigned label(unsigned state) const { return state % 2 ? labels[state / 2].value : blank; }
    // Whether a path may come to this state from two before it, past a blank.
    __device__ bool can_skip_to(unsigned state) const {
        return state >= 2 && state < states && label(state) != label(state - 2);
    }
};

constexpr float NEVER = -__builtin_inff();

__device__ float log_of_sum(float a, float b, float c) {
    float most = fmaxf(a, fmaxf(b, c)), shift = most == NEVER ? 0 : most;
    return logf(expf(a - shift) + expf(b - shift) + expf(c - shift)) + shift;
}

// A block sums one sample's paths from the start, as logarithms. If there is room in `tails`, it also
// sums them from the end, and leaves in `paths` the probability of being in each state at each step.
extern "C" __global__ void ctc_paths(Problem problem, const Label* table, const float* logs, float* paths,
                                     float* tails, float* losses) {
    for (unsigned index = blockIdx.x; index < problem.samples; index += gridDim.x) {
        Sample sample(problem, table, index);
        auto row = [&](unsigned step) { return paths + (step * problem.samples + index) * problem.states; };
        auto emission = [&](unsigned step, unsigned state) {
            return logs[(step * problem.samples + index) * problem.classes + sample.label(state)];
        };
        for (unsigned step = 0; step < sample.steps; step++) {
            for (unsigned state = threadIdx.x; state < sample.states; state += blockDim.x) {
                float sum = state < 2 ? 0 : NEVER;
                if (step > 0) {
                    const float* from = row(step - 1) + state;
                    sum = log_of_sum(from[0], state ? from[-1] : NEVER, sample.can_skip_to(state) ? from[-2] : NEVER);
                }
                row(step)[state] = sum + emission(step, state);
            }
            __syncthreads();
        }
        float total = sample.states == 1 ? 0 : NEVER;
        if (sample.steps > 0) {
            const float* last = row(sample.steps - 1) + sample.states - 1;
            total = log_of_sum(last[0], sample.states > 1 ? last[-1] : NEVER, NEVER);
        }
        if (threadIdx.x == 0) losses[index] = -total;
        if (!tails) continue;
        __syncthreads();
        auto tail = [&](unsigned step) { return tails + (2 * size_t(index) + step % 2) * problem.states; };
        for (unsigned step = sample.steps; step-- > 0;) {
            for (unsigned state = threadIdx.x; state < sample.states; state += blockDim.x) {
                float sum = state + 2 >= sample.states ? 0 : NEVER;
                if (step + 1 < sample.steps) {
                    const float* to = tail(step + 1) + state;
                    sum = log_of_sum(to[0], state + 1 < sample.states ? to[1] : NEVER,
                                     sample.can_skip_to(state + 2) ? to[2] : NEVER);
                }
                tail(step)[state] = sum + emission(step, state);
                row(step)[state] = expf(row(step)[state] + sum - total);
            }
            __syncthreads();
        }
    }
}

// For each step and class: the probability that the network gives it, less that of the paths through it.
template <class T>
__global__ void ctc_gradient(Problem problem, unsigned rows, const Label* table, const float* logs,
                             const float* paths, T* gradient) {
    for (unsigned row = blockIdx.x; row < rows; row += gridDim.x) {
        Sample sample(problem, table, row % problem.samples);
        bool is_used = row / problem.samples < sample.steps;
        const float *own = logs + row * problem.classes, *shares = paths + row * problem.states;
        T* out = gradient + row * problem.classes;
        float blanks = 0;
        if (is_used)
            for (unsigned state = 2 * threadIdx.x; state < sample.states; state += 512) blanks += shares[state];
        blanks = reduce_block(blanks, [](float a, float b) { return a + b; });
        // With no path at all the shares are NaN, and so is the whole row.
        float spoiled = blanks != blanks ? blanks : 0;
        for (unsigned i = threadIdx.x; i < problem.classes; i += 256)
            out[i] = T(is_used ? expf(own[i]) - (i == problem.blank ? blanks : spoiled) : 0.0f);
        __syncthreads();
        for (unsigned first = threadIdx.x; is_used && first < sample.states / 2; first += 256) {
            Label label = sample.labels[first];
            if (!label.is_first) continue;
            float sum = shares[2 * first + 1];
            for (unsigned place = label.next; place; place = sample.labels[place].next) sum += shares[2 * place + 1];
            out[label.value] = T(expf(own[label.value]) - sum);
        }
    }
}
