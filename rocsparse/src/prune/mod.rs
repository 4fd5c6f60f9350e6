//! Some of the entries of a matrix: the large ones, or those of a triangle.

mod marks;
mod plain;

use hip::library::{Kernels, refuse_capture};
use hip::{Grid, Slice};
use rocblas::{Field, Matrix, Order, Triangle};

use crate::dense::Layout;
use crate::matrix::Kind;
use crate::scalar::{kernel_type, nearest, widen};
use crate::{Csr, Diagonal, Error, Format, Result, Sparse, SparseMatrix};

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

/// The values of a sparse matrix, or the lines of a dense one.
#[derive(Clone, Copy)]
struct Elements<'a, T> {
    memory: Slice<'a, T>,
    len: usize,
    line_len: usize,
    leading: usize,
}

impl<'a, T: Field> Elements<'a, T> {
    fn packed(memory: Slice<'a, T>) -> Self {
        let len = memory.len();
        Self {
            memory,
            len,
            line_len: len,
            leading: len,
        }
    }

    fn of(
        memory: Slice<'a, T>,
        Layout {
            shape,
            leading,
            order,
        }: Layout,
    ) -> Self {
        Self {
            memory,
            len: shape[0] as usize * shape[1] as usize,
            line_len: shape[usize::from(order == Order::RowMajor)] as usize,
            leading: leading as usize,
        }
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
        let all = Elements::packed(a.values());
        let least = self.least_kept(all, pruning)?;
        match self.plain_threshold(all, least)? {
            Some(threshold) => self.prune_plainly(a, threshold),
            None => self.pruned(a, least),
        }
    }

    /// As [`sparsify`](Self::sparsify), without the small elements. A percentage is of all elements,
    /// the zeros among them too.
    #[doc(alias("prune_dense2csr", "prune_dense2csr_by_percentage"))]
    pub fn prune_dense<T: Field>(&self, dense: Matrix<'_, T>, pruning: Pruning) -> Result<Csr<T>> {
        refuse_capture("prune_dense")?;
        pruning.check("prune_dense")?;
        let layout = Layout::of("prune_dense", "the input", dense, dense.shape())?;
        let (Some(memory), false) = (dense.memory(), dense.is_empty()) else {
            return self.sparsify(dense);
        };
        let all = Elements::of(memory, layout);
        // The zeros are no entries in any case.
        let least = self.least_kept(all, pruning)?.max(1);
        match self.plain_threshold(all, least)? {
            Some(threshold) => self.prune_dense_plainly(dense, layout, threshold),
            None => self.pruned(&self.sparsify(dense)?, least),
        }
    }

    /// The entries of `a` on and below a diagonal. The main one is 0, and those above it are positive.
    ///
    /// A [`Csr`] matrix takes any diagonal. From ROCm 6.3 on, a [`Csc`](crate::Csc) matrix and the
    /// 64-bit forms of both take 0 and -1.
    #[doc(alias("rocsparse_extract", "lower_triangle"))]
    pub fn tril<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        diagonal: isize,
    ) -> Result<SparseMatrix<T, F>> {
        self.triangle("tril", a, Triangle::Lower, diagonal as i64)
    }

    /// The entries of `a` on and above a diagonal. See [`tril`](Self::tril), with 1 in the place of -1.
    #[doc(alias("rocsparse_extract", "upper_triangle"))]
    pub fn triu<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        diagonal: isize,
    ) -> Result<SparseMatrix<T, F>> {
        self.triangle("triu", a, Triangle::Upper, diagonal as i64)
    }

    fn triangle<T: Field, F: Format>(
        &self,
        routine: &'static str,
        a: &SparseMatrix<T, F>,
        triangle: Triangle,
        diagonal: i64,
    ) -> Result<SparseMatrix<T, F>> {
        refuse_capture(routine)?;
        a.view().ensure_among(routine, &[Kind::Csr, Kind::Csc])?;
        match (triangle, diagonal) {
            (Triangle::Lower, _) if a.view().ensure_csr(routine).is_ok() => {
                self.band(a, [i64::MIN, diagonal])
            }
            (Triangle::Upper, _) if a.view().ensure_csr(routine).is_ok() => {
                self.band(a, [diagonal, i64::MAX])
            }
            (_, 0) => self.extracted(routine, a, (triangle, Diagonal::Stored)),
            (Triangle::Lower, -1) | (Triangle::Upper, 1) => {
                self.extracted(routine, a, (triangle, Diagonal::Unit))
            }
            _ => Err(Error::unsupported(
                routine,
                format_args!("only a Csr matrix takes the diagonal {diagonal}"),
            )),
        }
    }

    /// For CSR with 32-bit indices.
    fn band<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        [lowest, highest]: [i64; 2],
    ) -> Result<SparseMatrix<T, F>> {
        let (stream, [rows, _]) = (self.stream(), a.shape());
        let mut marks = stream.alloc::<f64>(a.nnz())?;
        let mut launch = KERNELS.get(stream.device(), "mark_band", &[])?.on(stream);
        launch
            .arg(a.pattern.major.narrow()?)
            .arg(a.pattern.minor.narrow()?)
            .arg(rows);
        launch.arg(lowest).arg(highest).arg(&mut marks);
        // SAFETY: the indices are checked, and each entry has room for a mark.
        unsafe { launch.launch(Grid::strided(8 * rows.max(1)))? };
        // SAFETY: it is CSR, and the kernel marks each entry.
        unsafe { self.marked(a, &marks) }
    }

    /// The least key of an element that stays. Keys are the bits of magnitudes, which sort as those do.
    fn least_kept<T: Field>(&self, all: Elements<'_, T>, pruning: Pruning) -> Result<u64> {
        let above = |key: u64| key.min(f64::INFINITY.to_bits()) + 1;
        Ok(match pruning {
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
                match ((all.len as f64 * percentage / 100.0).ceil() as usize).min(all.len) {
                    0 => 0,
                    count => above(self.key_at(all, count - 1)?),
                }
            }
        })
    }

    fn pruned<T: Field>(&self, a: &Csr<T>, least: u64) -> Result<Csr<T>> {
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
    fn key_at<T: Field>(&self, all: Elements<'_, T>, mut rank: usize) -> Result<u64> {
        let (stream, mut key) = (self.stream(), 0u64);
        let kernel = KERNELS.get(stream.device(), "count_digits", &[kernel_type::<T>()])?;
        let grid = Grid::new(all.len.div_ceil(4096).clamp(1, 1024), 256);
        for shift in (0..64i32).step_by(8).rev() {
            let (mut counts, mut launch) = (stream.zeros::<u32>(256)?, kernel.on(stream));
            launch
                .arg(all.memory)
                .arg(all.len)
                .arg(all.line_len)
                .arg(all.leading)
                .arg(key)
                .arg(shift)
                .arg(&mut counts);
            // SAFETY: the elements lie in this memory, and each thread of a block has a count.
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
