// What the generated `read` is built of. `source.rs` says how the words are laid out.

using Index = Either<IS_WIDE, u64, u32>;
using Offset = Either<IS_WIDE, i64, int>;

struct Words {
    u64 at[WORDS];
    INLINE Index rows() const { return at[0]; }
    INLINE Index columns() const { return at[1]; }
};

template <class T> INLINE Wide<T> scalar(const Words& words, int first) {
    T value;
    __builtin_memcpy(&value, &words.at[first], sizeof value);
    return widen(value);
}

// An element's index along each axis.
struct Place {
    Index at[RANK];

    INLINE Place(const Words& words, Index row, Index column) {
        split<0, ROW_RANK>(words, 1, row);
        split<ROW_RANK, RANK>(words, ROW_RANK == 0, column);
    }

    template <int FIRST, int END> INLINE void split(const Words& words, int shift, Index number) {
#pragma unroll
        for (int axis = END - 1; axis > FIRST; axis--) {
            Index size = words.at[axis + shift];
            at[axis] = number % size;
            number /= size;
        }
        if (END > FIRST) at[FIRST] = number;
    }
};

enum class Step { Zero, One, Any };

// Where N neighbouring columns lie in the array whose words start at FIRST.
template <int FIRST, Step STEP> struct Run {
    Offset start, step;

    INLINE Run(const Words& words, const Place& place) {
        if constexpr (STEP == Step::Any) step = words.at[FIRST + RANK];
        else step = STEP == Step::One;
        Index sum = place.at[RANK - 1] * Index(step);
#pragma unroll
        for (int axis = 0; axis < RANK - 1; axis++) sum += place.at[axis] * Index(words.at[FIRST + 1 + axis]);
        start = sum;
    }
};

template <class T, int FIRST, Step STEP, int N> struct Leaf : Run<FIRST, STEP> {
    T* memory;
    Pack<T, N> pack;

    INLINE Leaf(const Words& words, const Place& place) : Run<FIRST, STEP>(words, place) {
        // By way of the global address space, so that the compiler knows that it is no other.
        memory = (T*)(__attribute__((address_space(1))) T*)words.at[FIRST] + this->start;
    }

    INLINE void load_all() {
        if constexpr (STEP == Step::One) __builtin_memcpy(&pack, memory, sizeof pack);
        else load(N);
    }

    INLINE void load(int count) {
#pragma unroll
        for (int i = 0; i < N; i++)
            if (STEP == Step::Zero && i > 0) pack.at[i] = pack.at[0];
            else if (i < count) pack.at[i] = memory[i * this->step];
            else pack.at[i] = T();
    }

    INLINE Wide<T> operator[](int i) const { return widen(pack.at[i]); }
};

// An array with no memory, in which each element is its own offset.
struct Counter;

template <int FIRST, Step STEP, int N> struct Leaf<Counter, FIRST, STEP, N> : Run<FIRST, STEP> {
    INLINE Leaf(const Words& words, const Place& place) : Run<FIRST, STEP>(words, place) {}
    INLINE void load_all() {}
    INLINE void load(int) {}
    INLINE i64 operator[](int i) const { return this->start + i * this->step; }
};

// How many of the WIDTH columns from `column` on lie before `end`.
INLINE int columns_left(Index column, Index end) { return column < end ? lesser<Index>(end - column, WIDTH) : 0; }
