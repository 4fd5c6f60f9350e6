// What a kernel can use of this header, of `stdio.h` and of `string.h`.
#pragma once
#pragma clang system_header

namespace std {
using ::malloc, ::free, ::memcpy, ::memset, ::printf;
}
