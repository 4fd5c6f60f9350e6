#pragma clang system_header

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#elif defined(_WIN32)
#define assert(...) ((__VA_ARGS__) ? (void)0 : __builtin_trap())
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
