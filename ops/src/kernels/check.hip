// Copies the indices, with 0 for each that is not less than `len`. The first thread to find such a
// one fills in `report`: whether it is signed (2) or not (1), its position, its value, and `len`.
KERNEL ops_check_indices(Words words, Position* output, u64 len, u64* report) {
    for (Index i = first_thread(); i < words.columns(); i = next_thread(i)) {
        u64 index = read<1>(words, 0, i).at[0];
        output[i] = index < len ? index : 0;
        if (index >= len && atomicCAS(report, 0, 1 + __is_signed(Value)) == 0)
            report[1] = i, report[2] = index, report[3] = len;
    }
}
