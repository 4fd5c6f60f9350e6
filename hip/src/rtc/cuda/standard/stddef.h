#pragma once
#pragma clang system_header

namespace std {
using ::size_t, ::ptrdiff_t;
using nullptr_t = decltype(nullptr);
}

#undef NULL
#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)
