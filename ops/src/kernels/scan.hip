// Scans each row. In the output a row's elements lie `inner` apart, and so many rows are interleaved.

using Operation = OPERATION<Value, Value>;

INLINE Result* start_of(Result* output, Index row, Index columns, Index inner) {
    return ROW_RANK ? output + (u64(row / inner) * columns * inner + row % inner) : output;
}

// Replaces each value with the combination of `before` and the values up to it, and gives the total.
INLINE Value scan_pack(Pack<Value, WIDTH>& values, Value before) {
#pragma unroll
    for (Value& value : values.at) {
        Value after = Operation::combine(before, value);
        value = IS_EXCLUSIVE ? before : after;
        before = after;
    }
    return before;
}

KERNEL ops_scan(Words words, Result* output, u64 inner, u64* board, u64 row_words) {
    constexpr int PACKS = ITEMS / WIDTH;
    Index columns = words.columns(), tiles = (columns + THREADS * ITEMS - 1) / (THREADS * ITEMS);
    for (Index block = first_block(); block < (ROW_RANK ? words.rows() : 1) * tiles; block = next_block(block)) {
        Index ticket = tiles > 1 ? take_tile(board) : block;
        Index row = ROW_RANK ? ticket / tiles : 0, tile = ticket - row * tiles;
        Index first = (tile * THREADS + thread_in_block()) * ITEMS;
        bool is_whole = (tile + 1) * THREADS * ITEMS <= columns;

        // What lies past the end of a row is combined only into what lies further on.
        Pack<Value, WIDTH> packs[PACKS];
        if (is_whole) {
#pragma unroll
            for (int i = 0; i < PACKS; i++) packs[i] = read<WIDTH>(words, row, first + i * WIDTH);
        } else {
#pragma unroll
            for (int i = 0; i < PACKS; i++)
                packs[i] = read<WIDTH>(words, row, first + i * WIDTH, columns_left(first + i * WIDTH, columns));
        }
        Value own = packs[0].at[0];
#pragma unroll
        for (int i = 1; i < ITEMS; i++) own = Operation::combine(own, packs[i / WIDTH].at[i % WIDTH]);

        auto [within, total] = scan_block<Operation>(own);
        Value before = Operation::combine(look_back<Operation>(board + 1 + row * row_words, tile, tiles, total), within);
#pragma unroll
        for (auto& pack : packs) before = scan_pack(pack, before);

        u64 step = ROW_RANK ? inner : 1;
        Result* to = start_of(output, row, columns, inner) + first * step;
        if (is_whole && step == 1) {
#pragma unroll
            for (int i = 0; i < PACKS; i++) store(to + i * WIDTH, 1, packs[i], WIDTH);
        } else {
#pragma unroll
            for (int i = 0; i < PACKS; i++)
                store(to + i * WIDTH * step, step, packs[i], columns_left(first + i * WIDTH, columns));
        }
    }
}

// A thread for each row, where rows are short or many.
KERNEL ops_scan_serial(Words words, Result* output, u64 inner) {
    Index columns = words.columns();
    for (Index row = first_thread(); row < words.rows(); row = next_thread(row)) {
        Result* to = start_of(output, row, columns, inner);
        Value before = Operation::none();
        for (Index column = 0; column < columns; column += WIDTH) {
            int count = columns_left(column, columns);
            auto pack = read<WIDTH>(words, row, column, count);
            before = scan_pack(pack, before);
            store(to + column * inner, inner, pack, count);
        }
    }
}
