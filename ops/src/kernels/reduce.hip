// Reduces each row. The order of all combinations follows from the shape alone.

using Operation = OPERATION<Value, Wide<Result>>;
using State = Operation::State;
static_assert(sizeof(State) <= 32, "the host allows this much for each");

// How a block is shared out. A row has 2^lane_bits threads, which lie 2^gap_bits apart. Its columns
// are cut into `splits` chunks, each for a block of its own.
struct Shares {
    u64 chunk, splits, lane_bits, gap_bits;
};

template <class Gather>
INLINE void reduce_rows(Index rows, Index columns, Shares shares, State* states, Result* output, double divisor,
                        Gather gather) {
    __shared__ State others[THREADS];
    u32 thread = thread_in_block(), splits = shares.splits;
    u32 lane_bits = shares.lane_bits, gap_bits = shares.gap_bits, lanes = 1 << lane_bits, gap = 1 << gap_bits;
    u32 lane = (thread >> gap_bits) & (lanes - 1), block_rows = THREADS >> lane_bits;
    u32 row_in_block = gap > 1 ? thread & (gap - 1) : thread >> lane_bits;
    Index blocks = ROW_RANK ? ((rows + block_rows - 1) >> (8 - lane_bits)) * splits : splits;
    static_assert(THREADS == 1 << 8);

    for (Index block = first_block(); block < blocks; block = next_block(block)) {
        Index group = ROW_RANK ? block / splits : 0, split = block - group * splits;
        Index row = group * block_rows + row_in_block, begin = split * Index(shares.chunk);
        State state = Operation::none();
        if (row < rows) state = gather(row, begin, lesser<Index>(begin + shares.chunk, columns), lane, lanes);

        for (u32 half = lanes / 2; half > 0; half /= 2) {
            if (lane >= half && lane < 2 * half) others[thread] = state;
            __syncthreads();
            if (lane < half) state = Operation::combine(state, others[thread + half * gap]);
        }
        if (lane == 0 && row < rows) {
            if (splits > 1) states[u64(row) * splits + split] = state;
            else output[row] = Result(Operation::finish(state, divisor));
        }
        if (IS_WIDE) __syncthreads();
    }
}

template <int N> INLINE State combine_all(const State* states) {
    if constexpr (N == 1) return *states;
    else return Operation::combine(combine_all<N / 2>(states), combine_all<N / 2>(states + N / 2));
}

KERNEL ops_reduce(Words words, Shares shares, State* states, Result* output, double divisor) {
    auto gather = [&](Index row, Index begin, Index end, u32 lane, u32 lanes) __attribute__((always_inline)) {
        State state = Operation::none();
        Index column = begin + lane * WIDTH;
        for (; column + WIDTH <= end; column += lanes * WIDTH) {
            auto values = read<WIDTH>(words, row, column);
            auto each = make_pack<WIDTH>([&](int i) { return Operation::of(values.at[i], column + i); });
            state = Operation::combine(state, combine_all<WIDTH>(each.at));
        }
#pragma nounroll
        for (; WIDTH > 1 && column < end; column++)
            state = Operation::combine(state, Operation::of(read<1>(words, row, column).at[0], column));
        return state;
    };
    reduce_rows(words.rows(), words.columns(), shares, states, output, divisor, gather);
}

// Combines the states of each row's chunks, which are the columns here.
KERNEL ops_reduce_chunks(u64 rows, Shares shares, State* states, Result* output, double divisor) {
    auto gather = [&](Index row, Index, Index end, u32 lane, u32 lanes) __attribute__((always_inline)) {
        State state = Operation::none();
        for (Index column = lane; column < end; column += lanes)
            state = Operation::combine(state, states[u64(row) * end + column]);
        return state;
    };
    reduce_rows(rows, shares.chunk, shares, states, output, divisor, gather);
}
