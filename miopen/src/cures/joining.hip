// Copies `len` elements in rows of `width`.
template <class T>
__global__ void copy_rows(const T* x, unsigned x_pitch, T* y, unsigned y_pitch, unsigned len, unsigned width) {
    unsigned at = first_index(), row = at / width, column = at % width;
    if (at < len) y[row * y_pitch + column] = x[row * x_pitch + column];
}
