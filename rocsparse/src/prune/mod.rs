//! Some of the entries of a matrix: the large ones, or those of a triangle.

mod marks;

use hip::Grid;
use hip::library::{Kernels, refuse_capture};
use rocblas::{Field, Matrix};

use crate::scalar::{kernel_type, nearest, widen};
use crate::{Csr, Error, Result, Sparse};

static KERNELS: Kernels = Kernels::new(include_str!("kernels.hip"));

/// Which elements [`Sparse::prune`] drops, by magnitude. It never drops a NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pruning {
    /// Those of at most this, rounded to the precision of the matrix. So zero drops the stored zeros.
    Threshold(f64),
    /// This percentage of them, rounded up, from the smallest on; and any as small as the last of those.
    Percentage(f64),
}

impl Pruning {
    fn check(self, routine: &'static str) -> Result<()> {
        let reason = match self {
            Self::Threshold(it) if it < 0.0 || it.is_nan() => {
                format!("the threshold is {it}, where zero or more is needed")
            }
            Self::Percentage(it) if !(0.0..=100.0).contains(&it) => {
                format!("the percentage is {it}, outside 0 to 100")
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(routine, reason))
    }
}

impl Sparse {
    /// A copy of `a` without its small entries. A percentage is of the entries that it stores.
    #[doc(alias(
        "prune_csr2csr",
        "prune_csr2csr_by_percentage",
        "csr2csr_compress",
        "nnz_compress",
        "eliminate_zeros"
    ))]
    pub fn prune<T: Field>(&self, a: &Csr<T>, pruning: Pruning) -> Result<Csr<T>> {
        refuse_capture("prune")?;
        pruning.check("prune")?;
        self.pruned(a, pruning, 0)
    }

    /// As [`sparsify`](Self::sparsify), without the small elements. A percentage is of all elements,
    /// the zeros among them too.
    #[doc(alias("prune_dense2csr", "prune_dense2csr_by_percentage"))]
    pub fn prune_dense<T: Field>(&self, dense: Matrix<'_, T>, pruning: Pruning) -> Result<Csr<T>> {
        refuse_capture("prune_dense")?;
        pruning.check("prune_dense")?;
        let (a, [rows, columns]) = (self.sparsify(dense)?, dense.shape());
        self.pruned(&a, pruning, rows * columns - a.nnz())
    }

    /// The entries of `a` on and below a diagonal. The main one is 0, and those above it are positive.
    #[doc(alias("rocsparse_extract", "lower_triangle"))]
    pub fn tril<T: Field>(&self, a: &Csr<T>, diagonal: isize) -> Result<Csr<T>> {
        refuse_capture("tril")?;
        self.band(a, [i64::MIN, diagonal as i64])
    }

    /// The entries of `a` on and above a diagonal, which is numbered as in [`tril`](Self::tril).
    #[doc(alias("rocsparse_extract", "upper_triangle"))]
    pub fn triu<T: Field>(&self, a: &Csr<T>, diagonal: isize) -> Result<Csr<T>> {
        refuse_capture("triu")?;
        self.band(a, [diagonal as i64, i64::MAX])
    }

    fn band<T: Field>(&self, a: &Csr<T>, [lowest, highest]: [i64; 2]) -> Result<Csr<T>> {
        let (stream, [rows, _]) = (self.stream(), a.shape());
        let mut marks = stream.alloc::<f64>(a.nnz())?;
        let mut launch = KERNELS.get(stream.device(), "mark_band", &[])?.on(stream);
        launch.arg(a.offsets()).arg(a.columns()).arg(rows);
        launch.arg(lowest).arg(highest).arg(&mut marks);
        // SAFETY: the indices are checked, and each entry has room for a mark.
        unsafe { launch.launch(Grid::strided(8 * rows.max(1)))? };
        // SAFETY: the kernel marks each entry.
        unsafe { self.marked(a, &marks) }
    }

    /// A percentage also counts this many `zeros` that are not stored.
    fn pruned<T: Field>(&self, a: &Csr<T>, pruning: Pruning, zeros: usize) -> Result<Csr<T>> {
        // The bits of magnitudes sort as they do.
        let above = |key: u64| key.min(f64::INFINITY.to_bits()) + 1;
        let least = match pruning {
            Pruning::Threshold(threshold) => {
                let rounded = widen(nearest::<T>(threshold.abs().into())).re;
                above(
                    if rounded.is_finite() {
                        rounded
                    } else {
                        threshold
                    }
                    .to_bits(),
                )
            }
            Pruning::Percentage(percentage) => {
                let dropped = ((a.nnz() + zeros) as f64 * percentage / 100.0).ceil() as usize;
                match dropped.saturating_sub(zeros).min(a.nnz()) {
                    0 => 0,
                    count => above(self.key_at(a, count - 1)?),
                }
            }
        };
        let stream = self.stream();
        let mut marks = stream.alloc::<f64>(a.nnz())?;
        let kernel = KERNELS.get(stream.device(), "mark_large", &[kernel_type::<T>()])?;
        let mut launch = kernel.on(stream);
        launch
            .arg(a.values())
            .arg(a.nnz())
            .arg(least)
            .arg(&mut marks);
        // SAFETY: both have this length.
        unsafe { launch.launch(Grid::strided(a.nnz().max(1)))? };
        // SAFETY: the kernel marks each entry.
        unsafe { self.marked(a, &marks) }
    }

    /// The key that a sort of the values would put at `rank`, found a byte at a time.
    fn key_at<T: Field>(&self, a: &Csr<T>, mut rank: usize) -> Result<u64> {
        let (stream, mut key) = (self.stream(), 0u64);
        let kernel = KERNELS.get(stream.device(), "count_digits", &[kernel_type::<T>()])?;
        let grid = Grid::new(a.nnz().div_ceil(4096).clamp(1, 1024), 256);
        for shift in (0..64i32).step_by(8).rev() {
            let (mut counts, mut launch) = (stream.zeros::<u32>(256)?, kernel.on(stream));
            launch
                .arg(a.values())
                .arg(a.nnz())
                .arg(key)
                .arg(shift)
                .arg(&mut counts);
            // SAFETY: this is the number of values, and each thread of a block has a count.
            unsafe { launch.launch(grid)? };
            for (digit, count) in (0u64..).zip(counts.to_vec()?) {
                let Some(rest) = rank.checked_sub(count as usize) else {
                    key |= digit << shift;
                    break;
                };
                rank = rest;
            }
        }
        Ok(key)
    }
}
