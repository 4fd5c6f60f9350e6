// The source is one row of pairs of a value and a mask. Writes the chosen values in their order, and
// sets `*count` to their number plus `extra`.
KERNEL ops_filter(Words words, Result* output, i64* count, u64 extra, u64* board) {
    constexpr int PACKS = ITEMS / WIDTH;
    Index columns = words.columns(), tiles = (columns + THREADS * ITEMS - 1) / (THREADS * ITEMS);
    for (Index block = first_block(); block < tiles; block = next_block(block)) {
        Index tile = tiles > 1 ? take_tile(board) : 0, first = (tile * THREADS + thread_in_block()) * ITEMS;
        Pack<Value, WIDTH> packs[PACKS];
        u32 own = 0;
#pragma unroll
        for (int i = 0; i < PACKS; i++) {
            int left = columns_left(first + i * WIDTH, columns);
            packs[i] = read<WIDTH>(words, 0, first + i * WIDTH, left);
#pragma unroll
            for (int j = 0; j < WIDTH; j++) own += packs[i].at[j].second &= j < left;
        }
        auto [within, total] = scan_block<Sum<u32, u32>>(own);
        Index earlier = look_back<Sum<Index, Index>>(board + 1, tile, tiles, Index(total));

        Result* to = output + earlier + within;
#pragma unroll
        for (int i = 0; i < ITEMS; i++) {
            Value item = packs[i / WIDTH].at[i % WIDTH];
            if (item.second) *to++ = Result(item.first);
        }
        if (tile == tiles - 1 && thread_in_block() == 0) *count = extra + earlier + total;
    }
}
