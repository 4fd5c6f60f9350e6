// Bin i starts at `low + i * width`, rounded as NumPy's edges are. The last one includes `high`.
struct Bins {
    double low, high, width, scale;
    // How far from a whole number of widths a value must be for the rounding not to matter.
    double margin;
    u64 count;

    INLINE u32 of(double x) const {
        double widths = (x - low) * scale;
        u32 bin = lesser<u32>(widths, count - 1);
        if (__builtin_expect(abs(widths - round_ties_even(widths)) <= margin, false)) {
            if (x < low + bin * width) bin--;
            else if (bin + 1 < count && x >= low + (bin + 1) * width) bin++;
        }
        return bin;
    }
};

// A block for each chunk of the one row. With IS_SHARED it counts in shared memory first.
KERNEL ops_histogram(Words words, Bins bins, u64* output, u64 chunk) {
    extern __shared__ u32 counts[];
    u32 thread = thread_in_block();
    for (u32 bin = thread; IS_SHARED && bin < bins.count; bin += THREADS) counts[bin] = 0;
    __syncthreads();

    auto note = [&](double x) __attribute__((always_inline)) {
        if (!(x >= bins.low && x <= bins.high)) return;
        if (IS_SHARED) atomicAdd(&counts[bins.of(x)], 1);
        else atomicAdd(&output[bins.of(x)], 1);
    };
    Index begin = first_block() * Index(chunk), end = lesser<Index>(begin + chunk, words.columns());
    Index column = begin + thread * WIDTH;
    for (; column + WIDTH <= end; column += THREADS * WIDTH) {
#pragma unroll
        for (Value x : read<WIDTH>(words, 0, column).at) note(x);
    }
#pragma nounroll
    for (; WIDTH > 1 && column < end; column++) note(read<1>(words, 0, column).at[0]);

    __syncthreads();
    for (u32 bin = thread; IS_SHARED && bin < bins.count; bin += THREADS)
        if (counts[bin]) atomicAdd(&output[bin], counts[bin]);
}
