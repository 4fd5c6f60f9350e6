// The steps of GPT-2 that would each take several launches as expressions, with arrays in between.
// The host defines `WEIGHT` and `THREADS`.
//
// Matrices are row-major, with a row for each new token. `*start` is the position of the first of
// them. It is read from memory so that one graph serves every step.

using T = WEIGHT;

// Combines a value of each thread, and gives all of them the result.
template <typename Value, typename Combine>
__device__ Value reduce(Value value, Combine combine) {
    __shared__ Value values[THREADS];
    __syncthreads();
    values[threadIdx.x] = value;
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            values[threadIdx.x] = combine(values[threadIdx.x], values[threadIdx.x + half]);
    }
    __syncthreads();
    return values[0];
}

__device__ float sum(float value) {
    return reduce(value, [](float a, float b) { return a + b; });
}

// A block for each row.
extern "C" __global__ void embed(float* out, const unsigned* tokens, const size_t* start,
                                 const T* words, size_t vocabulary, const T* positions,
                                 size_t context, size_t width) {
    size_t row = blockIdx.x, token = tokens[row], position = *start + row;
    if (token >= vocabulary || position >= context) return;
    for (size_t i = threadIdx.x; i < width; i += THREADS)
        out[row * width + i] = float(words[i * vocabulary + token]) + float(positions[position * width + i]);
}

// A block for each row.
extern "C" __global__ void normalize(T* out, const float* in, const float* gain, const float* bias,
                                     size_t width, float epsilon) {
    in += blockIdx.x * width;
    out += blockIdx.x * width;
    float total = 0, squares = 0;
    for (size_t i = threadIdx.x; i < width; i += THREADS) total += in[i];
    float mean = sum(total) / width;
    for (size_t i = threadIdx.x; i < width; i += THREADS) squares += (in[i] - mean) * (in[i] - mean);
    float scale = rsqrtf(sum(squares) / width + epsilon);
    for (size_t i = threadIdx.x; i < width; i += THREADS)
        out[i] = T((in[i] - mean) * scale * gain[i] + bias[i]);
}

// A block for each row. A row of `in` is a query, a key and a value, and the cache keeps the last two.
extern "C" __global__ void remember(T* cache, size_t capacity, const float* in, const size_t* start,
                                    size_t width) {
    size_t row = blockIdx.x, position = *start + row;
    if (position >= capacity) return;
    for (size_t i = threadIdx.x; i < 2 * width; i += THREADS)
        cache[position * 2 * width + i] = T(in[(3 * row + 1) * width + i]);
}

// A block for each row and head, with a shared float for each row of the cache.
extern "C" __global__ void attend(T* out, const T* cache, size_t capacity, const float* in,
                                  const size_t* start, size_t width) {
    extern __shared__ float weights[];
    size_t row = blockIdx.x, seen = *start + row + 1;
    if (seen > capacity) return;
    size_t size = width / gridDim.y, head = blockIdx.y * size;
    const float* query = in + 3 * row * width + head;
    const T *keys = cache + head, *values = keys + width;

    float highest = -__builtin_inff(), total = 0;
    for (size_t at = threadIdx.x; at < seen; at += THREADS) {
        float score = 0;
        for (size_t i = 0; i < size; i++) score += query[i] * float(keys[at * 2 * width + i]);
        weights[at] = score * rsqrtf(size);
        highest = fmaxf(highest, weights[at]);
    }
    highest = reduce(highest, [](float a, float b) { return fmaxf(a, b); });
    for (size_t at = threadIdx.x; at < seen; at += THREADS)
        total += weights[at] = expf(weights[at] - highest);
    total = sum(total);

    for (size_t i = threadIdx.x; i < size; i += THREADS) {
        float mix = 0;
        for (size_t at = 0; at < seen; at++) mix += weights[at] * float(values[at * 2 * width + i]);
        out[row * width + head + i] = T(mix / total);
    }
}

struct Candidate {
    float score;
    unsigned token;
};

// One block. Takes the first of the best tokens, or `vocabulary` if any score is not finite, and
// moves `*start` past the `rows` that are done.
extern "C" __global__ void choose(unsigned* token, size_t* start, size_t rows, const float* scores,
                                  size_t vocabulary) {
    auto better = [](Candidate a, Candidate b) {
        return b.score > a.score || (b.score == a.score && b.token < a.token) ? b : a;
    };
    Candidate best{-__builtin_inff(), 0}, broken{__builtin_inff(), unsigned(vocabulary)};
    for (unsigned i = threadIdx.x; i < vocabulary; i += THREADS)
        best = better(best, isfinite(scores[i]) ? Candidate{scores[i], i} : broken);
    best = reduce(best, better);
    if (threadIdx.x == 0) {
        *token = best.token;
        *start += rows;
    }
}
