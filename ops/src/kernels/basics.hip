#define INLINE __device__ __attribute__((always_inline)) inline
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS) void

using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

// A mask in memory. Any byte but zero is true.
struct Bool {
    unsigned char byte;
    Bool() = default;
    __device__ explicit Bool(bool x) : byte(x) {}
};
INLINE bool widen(Bool x) { return x.byte; }

template <bool FIRST, class A, class B> struct Choice { using Type = A; };
template <class A, class B> struct Choice<false, A, B> { using Type = B; };
template <bool FIRST, class A, class B> using Either = typename Choice<FIRST, A, B>::Type;

template <int BYTES>
using Bits = Either<BYTES == 1, unsigned char, Either<BYTES == 2, unsigned short, Either<BYTES == 4, u32, u64>>>;

template <class T> constexpr bool is_integer = __is_integral(T);
template <class T> constexpr bool is_complex = false;
template <class R> constexpr bool is_complex<Complex<R>> = true;

// The greatest and the least value of a type that is computed in.
template <class T> INLINE T highest() {
    if constexpr (is_integer<T>) return T(~0ull >> (64 - 8 * sizeof(T) + __is_signed(T)));
    else return __builtin_inf();
}
template <class T> INLINE T lowest() {
    if constexpr (is_integer<T>) return ~highest<T>();
    else return -__builtin_inf();
}

template <class T> INLINE T lesser(T a, T b) { return b < a ? b : a; }

template <class T, int N> struct Pack {
    using Element = T;
    T at[N];
};

template <int N, class Make> INLINE auto make_pack(Make make) {
    Pack<decltype(make(0)), N> pack;
#pragma unroll
    for (int i = 0; i < N; i++) pack.at[i] = make(i);
    return pack;
}

// Writes the first `count` values, `step` apart. AMD's GPUs move a vector at any alignment.
template <class T, class V, int N, class Step>
INLINE void store(T* to, Step step, const Pack<V, N>& values, int count) {
    auto stored = make_pack<N>([&](int i) { return T(values.at[i]); });
    if (count == N && step == 1) return (void)__builtin_memcpy(to, &stored, sizeof stored);
#pragma unroll
    for (int i = 0; i < N; i++)
        if (i < count) to[i * step] = stored.at[i];
}

// These need none of HIP's hidden arguments, which the host would have to fill in.
INLINE u32 thread_in_block() { return __builtin_amdgcn_workitem_id_x(); }
INLINE u32 first_block() { return __builtin_amdgcn_workgroup_id_x(); }
INLINE u32 first_thread() { return first_block() * THREADS + thread_in_block(); }

// Work that is counted in 32 bits fits one grid, so its loop runs once.
INLINE u32 next_block(u32) { return ~0u; }
INLINE u32 next_thread(u32) { return ~0u; }
INLINE u64 next_block(u64 block) { return block + MOST_BLOCKS; }
INLINE u64 next_thread(u64 thread) { return thread + u64(MOST_BLOCKS) * THREADS; }
