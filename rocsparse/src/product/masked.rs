//! The product of some rows of blocks with a vector.

use std::{fmt, ptr};

use hip::library::refuse_capture;
use hip::{Frozen, Grid, Stream};
use rocblas::{Factor, Field, Vector, VectorMut};

use crate::cures::{KERNELS, zero_beta};
use crate::dense::check_vector;
use crate::descriptor::{BY_ROWS, PLAIN, Properties};
use crate::matrix::{Kind, Raw, check};
use crate::scalar::{kernel_type, one};
use crate::{Error, Index, Result, Sparse, SparseView};

/// Before 4.5 the kernels for `f32` blocks of 5 and 8 read the mask to the end of their last
/// workgroup, and skip a row that the matrix does not have.
const SPARE: usize = 64;

/// Some of the rows of blocks of a [`Bsr`](crate::Bsr) matrix, such as those of one colour, or those
/// that need no values from another rank.
///
/// They were checked when it was made, and cannot change.
pub struct RowMask {
    lines: usize,
    /// After them, [`SPARE`] times `lines`.
    rows: Frozen<i32>,
}

impl RowMask {
    /// Checks and uploads the chosen ones of `block_rows` rows of blocks.
    ///
    /// # Errors
    ///
    /// If one is out of range, out of order or repeated. The error names it.
    pub fn from_host(stream: &Stream, block_rows: usize, chosen: &[impl Index]) -> Result<Self> {
        refuse_capture("from_host")?;
        let mut rows = check::rising::<i32>("from_host", chosen, block_rows)?;
        rows.extend([block_rows as i32; SPARE]);
        Ok(Self {
            lines: block_rows,
            rows: stream.upload(&rows)?.freeze()?,
        })
    }

    fn count(&self) -> usize {
        self.rows.len() - SPARE
    }
}

impl fmt::Debug for RowMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RowMask({} of {})", self.count(), self.lines)
    }
}

impl Sparse {
    /// As [`spmv`](Self::spmv), in the rows of `mask` alone. The rest of `y` stays as it is.
    ///
    /// `A` is a [`Bsr`](crate::Bsr) matrix with blocks of 2 or more rows.
    #[doc(alias = "bsrxmv")]
    pub fn spmv_masked<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        mask: &RowMask,
        x: impl Into<Vector<'a, T>>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        const NAME: &str = "spmv_masked";
        let (a, x, y, beta) = (a.into(), x.into(), y.into(), beta.into());
        let (stream, block, [m, n]) = (self.stream(), a.pattern.block, a.shape());
        if a.pattern.kind != Kind::Bsr || block == 1 {
            return Err(Error::unsupported(
                NAME,
                "it takes a Bsr matrix with blocks of 2 or more rows",
            ));
        }
        a.operation(NAME)?;
        if mask.lines != m / block {
            let reason = format_args!(
                "the mask is for {} rows of blocks, but A has {}",
                mask.lines,
                m / block
            );
            return Err(Error::invalid(NAME, reason));
        }
        check_vector(NAME, "x", x, n)?;
        check_vector(NAME, "y", y.as_vector(), m)?;
        let count = mask.count();
        self.with_factors(NAME, [alpha.into(), beta, one::<T>().into()], |handle, op, [alpha, mut on_either, one]| {
            let Raw { m, n, nnz, major, minor } = a.pattern.read_in(op)?;
            let (values, rows) = (op.read(a.values)?, op.read(&mask.rows)?);
            let (x, y) = (x.read_in(op)?, y.write_in(op)?);
            if count > 0 && (nnz == 0 || zero_beta::affects_spmv::<T>(a.pattern)) {
                let mut launch = KERNELS.get(stream.device(), "scale_masked", &[kernel_type::<T>()])?.on(stream);
                launch.raw_arg(beta.on_device().map_or(ptr::null(), |_| on_either));
                launch.arg(beta.on_host().unwrap_or_else(T::zeroed));
                launch.raw_arg(rows).arg(count).arg(block).raw_arg(y);
                // SAFETY: the mask is checked, and `y` has its rows.
                unsafe { launch.launch(Grid::strided(count * block))? };
                on_either = one;
            }
            if count == 0 || nnz == 0 {
                return Ok(());
            }
            let (general, ends) = (Properties::shared()?.as_raw(), major.wrapping_add(1));
            // SAFETY: the indices and the mask are checked, and the lengths agree.
            unsafe {
                cast_typed!(T, bsrxmv => (
                    handle, BY_ROWS, PLAIN, count, m, n, nnz, alpha, general, values, rows, major, ends, minor, block, x, on_either, y
                ))
            }
        })
    }
}
