// A block has 256 threads, and a tile has as many counts.
__global__ void sum_in_tiles(int* counts, size_t len, int* totals) {
    __shared__ int sums[256];
    const size_t i = first_index();
    const int own = i < len ? counts[i] : 0;
    int sum = own;
    for (unsigned back = 1; back < 256; back *= 2) {
        sums[threadIdx.x] = sum;
        __syncthreads();
        if (threadIdx.x >= back) sum += sums[threadIdx.x - back];
        __syncthreads();
    }
    if (i < len) counts[i] = sum - own;
    if (threadIdx.x == 255) totals[blockIdx.x] = sum;
}

__global__ void add_totals(int* counts, size_t len, const int* totals) {
    for (size_t i = first_index(); i < len; i += index_step()) counts[i] += totals[i / 256];
}

// Marks the first entry at each place.
__global__ void mark_firsts(const int* major, const int* minor, size_t len, int* marks) {
    for (size_t i = first_index(); i < len; i += index_step())
        marks[i] = i == 0 || major[i] != major[i - 1] || minor[i] != minor[i - 1];
}

// `places` are the sums of those marks. An entry whose origin is not among the `count` values has none.
template <class T>
__global__ void sum_repeats(const int* major, const int* minor, const int* origins, const int* places, size_t len,
                            const T* values, size_t count, int* to_major, int* to_minor, T* to) {
    for (size_t i = first_index(); i < len; i += index_step()) {
        if (places[i] == places[i + 1]) continue;
        T sum = -T(0);
        for (size_t k = i; k < len && places[k + 1] == places[i + 1]; k++)
            if (size_t(origins[k]) < count) sum = sum + values[origins[k]];
        to_major[places[i]] = major[i], to_minor[places[i]] = minor[i], to[places[i]] = sum;
    }
}

// A slice takes the room of its longest row for each of its `size` rows.
__global__ void measure_slices(const int* offsets, size_t rows, size_t size, int* rooms, unsigned long long* total) {
    for (size_t row = first_index(); row < rows; row += index_step()) {
        const size_t room = (offsets[row + 1] - offsets[row]) * size;
        const int kept = room < 0x7fffffff ? room : 0x7fffffff;
        const int before = __atomic_fetch_max(rooms + row / size, kept, __ATOMIC_RELAXED);
        if (kept > before) __atomic_fetch_add(total, kept - before, __ATOMIC_RELAXED);
    }
}

// Between compressed rows and slices. With no `starts` there is one slice. An entry has so many `words`.
__global__ void move_entries(bool pads, const int* offsets, size_t rows, const int* starts, size_t size, size_t words,
                             size_t lanes, const int* columns, const unsigned* values, int* to_columns, unsigned* to) {
    for (size_t thread = first_index(); thread < rows * lanes; thread += index_step()) {
        const size_t row = thread / lanes, lane = thread % lanes;
        size_t padded = (starts ? starts[row / size] : 0) + row % size;
        for (size_t entry = offsets[row]; entry < size_t(offsets[row + 1]); entry++, padded += size) {
            const size_t source = pads ? entry : padded, target = pads ? padded : entry;
            if (lane == 0) to_columns[target] = columns[source];
            for (size_t k = lane; k < words; k += lanes) to[target * words + k] = values[source * words + k];
        }
    }
}

// `stray` gets the first row whose columns do not rise, or go on after its padding.
__global__ void count_padded(size_t rows, const int* starts, size_t size, const int* columns, int* lengths,
                             unsigned long long* stray) {
    for (size_t row = first_index(); row < rows; row += index_step()) {
        int len = 0, last = -1;
        for (size_t at = starts[row / size] + row % size; at < size_t(starts[row / size + 1]); at += size) {
            if (columns[at] >= 0 && columns[at] <= last) __atomic_fetch_min(stray, row, __ATOMIC_RELAXED);
            len += columns[at] >= 0, last = columns[at] >= 0 ? columns[at] : 0x7fffffff;
        }
        lengths[row] = len;
    }
}

// Each block has `down` rows and `across` columns.
template <class T> __global__ void transpose_blocks(const T* from, size_t len, size_t down, size_t across, T* to) {
    for (size_t i = first_index(); i < len; i += index_step()) {
        const size_t within = i % (down * across);
        to[i] = from[i - within + within % down * across + within / down];
    }
}
