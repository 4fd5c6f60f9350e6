template <class T> __global__ void copy_without_negative_zero(const T* from, T* to) {
    *to = widen(*from) == Wide<T>(0) ? T(0) : *from;
}
