// The source has a row for each index. `indices` are sorted, and `origins` say which row each came
// with. The thread at the start of a run of equal indices adds the whole run, in its first order.
KERNEL ops_scatter_add(Words words, Result* output, const Position* indices, const Origin* origins, const u64* report) {
    if (*report) return;
    Index rows = words.rows(), columns = words.columns();
    for (Index i = first_thread(); i < rows * columns; i = next_thread(i)) {
        Index at = i / columns, column = i % columns;
        Position index = indices[at];
        if (at > 0 && indices[at - 1] == index) continue;
        Result& target = output[u64(index) * columns + column];
        Value sum = widen(target);
        for (; at < rows && indices[at] == index; at++) sum = add(sum, read<1>(words, origins[at], column).at[0]);
        target = Result(sum);
    }
}
