// CUB is hipCUB, which is read with HIP's meaning of every name.
#pragma once
#pragma clang system_header

#ifdef __HIPCC_RTC__
#error "CUB needs hipCUB's headers, HIP's, Clang's and those of the C++ library"
#else
#include <__cuda/hide.h>
#include <hipcub/hipcub.hpp>
#include <__cuda/show.h>
#include <__cuda/ptx.h>

namespace cub {
using namespace hipcub;

// hipCUB's default is the whole wave.
template <class T, int threads = 32> using WarpReduce = hipcub::WarpReduce<T, threads>;
template <class T, int threads = 32> using WarpScan = hipcub::WarpScan<T, threads>;
}
#endif
