// Thrust's running sums, which launchers use on a few counts. They are added up on the host, so as in
// Thrust the call waits for the stream.
#pragma once

#include <numeric>
#include <vector>

#include "cuda_runtime.h"

namespace thrust {
template <class T> class device_ptr {
    T* address;

  public:
    explicit device_ptr(T* address) : address(address) {}
    T* get() const { return address; }
    device_ptr operator+(ptrdiff_t count) const { return device_ptr(address + count); }
};
template <class T> device_ptr<T> device_pointer_cast(T* address) { return device_ptr<T>(address); }

namespace cuda {
struct Policy {
    cudaStream_t stream;
    Policy on(cudaStream_t stream) const { return {stream}; }
};
constexpr Policy par{};
}

template <class In, class Out>
device_ptr<Out> inclusive_scan(cuda::Policy policy, device_ptr<In> first, device_ptr<In> last, device_ptr<Out> out) {
    std::vector<std::remove_const_t<In>> values(last.get() - first.get());
    cudaMemcpyAsync(values.data(), first.get(), values.size() * sizeof(In), cudaMemcpyDeviceToHost, policy.stream);
    cudaStreamSynchronize(policy.stream);
    std::vector<Out> sums(values.size());
    std::partial_sum(values.begin(), values.end(), sums.begin());
    cudaMemcpyAsync(out.get(), sums.data(), sums.size() * sizeof(Out), cudaMemcpyHostToDevice, policy.stream);
    return out + sums.size();
}
}
