// What `arrays.rs` does, with rocPRIM. Each call queues its work on 2^20 elements, with scratch memory
// that is allocated once.

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <rocprim/device/device_histogram.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

constexpr unsigned LEN = 1 << 20, BINS = 256;
constexpr size_t SCRATCH_BYTES = 32 << 20;

static void check(hipError_t status) {
    if (status == hipSuccess) return;
    fprintf(stderr, "error: rocprim.hip: %s\n", hipGetErrorName(status));
    exit(1);
}

template <class Call> static void with_scratch(Call call) {
    static void* scratch;
    size_t bytes = 0;
    check(call(nullptr, bytes));
    check(bytes <= SCRATCH_BYTES ? hipSuccess : hipErrorOutOfMemory);
    if (!scratch) check(hipMalloc(&scratch, SCRATCH_BYTES));
    check(call(scratch, bytes));
}

extern "C" void reduce(const float* in, float* out, hipStream_t stream) {
    with_scratch([&](void* scratch, size_t& bytes) {
        return rocprim::reduce(scratch, bytes, in, out, LEN, rocprim::plus<float>(), stream);
    });
}

extern "C" void scan(const float* in, float* out, hipStream_t stream) {
    with_scratch([&](void* scratch, size_t& bytes) {
        return rocprim::inclusive_scan(scratch, bytes, in, out, LEN, rocprim::plus<float>(), stream);
    });
}

extern "C" void sort(const float* in, float* out, hipStream_t stream) {
    with_scratch([&](void* scratch, size_t& bytes) {
        return rocprim::radix_sort_keys(scratch, bytes, in, out, LEN, 0, 32, stream);
    });
}

extern "C" void histogram(const float* in, unsigned long long* out, hipStream_t stream) {
    with_scratch([&](void* scratch, size_t& bytes) {
        return rocprim::histogram_even(scratch, bytes, in, LEN, out, BINS + 1, 0.0f, 1.0f, stream);
    });
}
