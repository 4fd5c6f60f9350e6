// Halved, so that no distance from the mean overflows. `low` is what rounding took from the mean.
struct Moments {
    float half_mean, half_low, twice_inverse;

    __device__ Moments(double mean, double inverse)
        : half_mean(mean / 2), half_low(mean / 2 - half_mean), twice_inverse(2 * inverse) {}
    __device__ float normalise(float x) const { return (x * 0.5f - half_mean - half_low) * twice_inverse; }
};

// Sums of distances from one of the elements lose no variance, however large the mean is.
struct Origin {
    double value;

    __device__ explicit Origin(float x) : value(__builtin_isfinite(x) ? x : 0) {}
    __device__ Sums term(float x) const { return {x - value, (x - value) * (x - value)}; }
    __device__ double mean(Sums sums, unsigned count) const { return value + sums.first / count; }
    __device__ double variance(Sums sums, unsigned count) const {
        double shift = sums.first / count, variance = sums.second / count - shift * shift;
        return variance < 0 ? 0 : variance;
    }
};
