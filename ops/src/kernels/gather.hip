// The output has the axes [outer, count, inner], and the source's rows are [outer, inner]. The
// indices of one outer position lie `row_step` past those of the one before.
KERNEL ops_gather(Words words, Result* output, const Position* indices, const u64* report, u64 total, u64 count,
                  u64 inner, u64 row_step) {
    if (report && *report) return;
    for (u64 i = first_thread(); i < total; i = next_thread(i)) {
        u64 line = ROW_RANK ? i / inner : i, outer = ROW_RANK ? line / count : 0;
        u64 row = outer * inner + (i - line * inner), column = indices[outer * row_step + (line - outer * count)];
        output[i] = Result(read<1>(words, row, column).at[0]);
    }
}
