extern "C" __global__ void draw(unsigned long long* next, unsigned long long* drawn) { *drawn = (*next)++; }

// Philox4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" by Salmon, Moraes, Dror and Shaw.
__device__ Four<unsigned> philox(Four<unsigned> counter, unsigned long long key) {
    unsigned low = key, high = key >> 32;
    for (int round = 0; round < 10; round++, low += 0x9e3779b9, high += 0xbb67ae85) {
        unsigned long long first = 0xd2511f53ull * counter.at[0], second = 0xcd9e8d57ull * counter.at[2];
        counter = {unsigned(second >> 32) ^ counter.at[1] ^ low, unsigned(second),
                   unsigned(first >> 32) ^ counter.at[3] ^ high, unsigned(first)};
    }
    return counter;
}

// An element is kept if its random word is at least `threshold`.
template <class T>
__global__ void dropout(const T* x, T* y, unsigned len, unsigned long long seed, const unsigned long long* number,
                        unsigned long long threshold, float scale) {
    Four<unsigned> words = philox({blockIdx.x * 256 + threadIdx.x, 0, unsigned(*number), unsigned(*number >> 32)}, seed);
    map(x, x, y, len, [&](float x, float) {
        bool is_kept = words.at[0] >= threshold;
        words = {words.at[1], words.at[2], words.at[3], 0};
        return x * (is_kept ? scale : 0);
    });
}
