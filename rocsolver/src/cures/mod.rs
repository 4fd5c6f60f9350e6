//! Ways around rocSOLVER's faults. docs/libraries/rocsolver.md has the table.

pub(crate) mod bisection;
pub(crate) mod bunch_kaufman;
pub(crate) mod cholesky;
pub(crate) mod gram_svd;
pub(crate) mod jacobi;
pub(crate) mod least_squares;
pub(crate) mod lu;
pub(crate) mod padding;
pub(crate) mod scaling;
pub(crate) mod subnormals;
#[cfg(test)]
mod tests;

use hip::Version;

/// Which calls of one rocSOLVER go wrong on one GPU. Its small kernels lack barriers, which shows
/// once the threads of a matrix lie in several waves.
///
/// A cure that has no question here is for every version and GPU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Faults {
    pub(crate) version: Version,
    pub(crate) wave_size: usize,
}

impl Faults {
    /// Whether `potrf` takes the root of a pivot twice.
    pub(crate) fn cholesky_races(self, n: usize) -> bool {
        !self.version.is_at_least(3, 34) && n > self.wave_size
    }

    /// Whether `potf2` does so. Only its kernel for small matrices does.
    pub(crate) fn unblocked_cholesky_races(self, n: usize, element_bytes: usize) -> bool {
        // That kernel keeps a triangle in 64 KiB.
        self.cholesky_races(n) && n * (n + 1) / 2 * element_bytes <= 1 << 16
    }

    /// Whether there are `getrf_64` and `getf2_64`. They leave out the kernels for up to 1,024 rows, of
    /// which one loses pivots and the other races.
    pub(crate) fn has_sound_lu(self) -> bool {
        self.version.is_at_least(3, 26)
    }

    /// Whether `getri` overwrites a column that another wave still reads.
    pub(crate) fn inverse_races(self, n: usize) -> bool {
        !self.version.is_at_least(3, 35) && self.wave_size < n && n < padding::BLOCKED_INVERSE
    }

    /// Whether the waves of `heevj` can disagree on when to stop.
    pub(crate) fn jacobi_races(self, n: usize) -> bool {
        n <= 58 && n.div_ceil(2).pow(2) > self.wave_size
    }

    /// Whether `gesvd` can read past its table of blocks, with `k` singular values.
    pub(crate) fn svd_overruns(self, k: usize) -> bool {
        k > 1 && k % 2 == 1
    }
}
