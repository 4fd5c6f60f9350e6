// For each value, the number of keys that are less, or with `is_right` that are not greater.
KERNEL ops_search(Words words, const Key* keys, u64 len, i64* output, u32 is_right) {
    for (Index i = first_thread(); i < words.columns(); i = next_thread(i)) {
        auto wanted = order_of(Key(read<1>(words, 0, i).at[0]));
        u64 low = 0, high = len;
        while (low < high) {
            u64 middle = (low + high) / 2;
            auto found = order_of(keys[middle]);
            if (found < wanted || (is_right && found == wanted)) low = middle + 1;
            else high = middle;
        }
        output[i] = low;
    }
}
