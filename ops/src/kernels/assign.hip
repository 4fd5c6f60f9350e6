// A thread for each pack of columns. The first leaf is the output.
KERNEL ops_assign(Words words) {
    Index columns = words.columns(), packs = (columns + WIDTH - 1) / WIDTH;
    for (Index i = first_thread(); i < (ROW_RANK ? words.rows() : 1) * packs; i = next_thread(i)) {
        Index row = ROW_RANK ? i / packs : 0, column = (i - row * packs) * WIDTH;
        int count = WIDTH == 1 ? 1 : lesser<Index>(columns - column, WIDTH);
        Leaf0<WIDTH> output(words, Place(words, row, column));
        store(output.memory, output.step, read<WIDTH>(words, row, column, count), count);
    }
}
