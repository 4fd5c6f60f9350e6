//! ILU(0) by the fixed-point iteration of Chow and Patel.

use hip::Buffer;
use rocblas::Field;
use rocsparse_sys::rocsparse_itilu0_alg;

use crate::cures::iterated;
use crate::descriptor::BASE;
use crate::error::narrow;
use crate::scalar::datatype;
use crate::{Error, Format, Result, Sparse, SparseMatrix, SparseView};

pub(super) const NAME: &str = "ilu0_iteratively";

/// The default one sorts the upper triangle as coordinates, which goes wrong for a tridiagonal
/// matrix of 65 rows. This one also gives the same bits each time.
const HOW: rocsparse_itilu0_alg = rocsparse_itilu0_alg::rocsparse_itilu0_alg_sync_split;

/// When to stop, with the analysis of the indices that it is first used on.
#[derive(Debug)]
pub(crate) struct Iteration {
    tolerance: f64,
    /// It is even: sweeps go to and fro between two arrays, and rocSPARSE returns only the first.
    max_sweeps: i32,
    /// It holds addresses within itself.
    analysis: Option<Buffer<u8>>,
}

impl Iteration {
    pub(super) fn new(tolerance: f64, max_sweeps: usize) -> Result<Self> {
        if !(0.0..f64::INFINITY).contains(&tolerance) {
            let reason = format_args!(
                "the tolerance is {tolerance}, where a finite one of zero or more is needed"
            );
            return Err(Error::invalid(NAME, reason));
        }
        let sweeps = narrow(NAME, "sweeps", max_sweeps)?;
        Ok(Self {
            tolerance,
            max_sweeps: sweeps + sweeps % 2,
            analysis: None,
        })
    }

    /// Overwrites `a` with factors that are within the tolerance, or else have a zero pivot.
    ///
    /// # Safety
    ///
    /// It is a square CSR matrix, and has its whole diagonal. This has served no other indices.
    pub(super) unsafe fn factorise<T: Field, F: Format>(
        &mut self,
        sparse: &Sparse,
        a: &mut SparseMatrix<T, F>,
    ) -> Result<()> {
        let (stream, mut done) = (sparse.stream(), 0);
        if a.shape()[0] == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise, and it has rows.
        let mut factors = unsafe { iterated::guess(NAME, stream, a.view())? };
        loop {
            // SAFETY: the same, and the factors have its entries.
            let fit = unsafe { iterated::measure(stream, a.view(), &mut factors)? };
            let is_last = done == self.max_sweeps;
            // A pivot may be zero on the way, so that alone ends nothing.
            let is_over = match fit.has_zero_pivot {
                true => is_last || fit.residual == 0.0,
                false => fit.residual <= self.tolerance,
            };
            if is_over {
                return Ok(stream.copy(&factors, a.values_mut())?);
            }
            if is_last {
                let reason = format_args!(
                    "after {done} sweeps the residual is {:.1e}, above the tolerance of {:e}; see `ilu0`",
                    fit.residual, self.tolerance
                );
                return Err(Error::invalid(NAME, reason));
            }
            // A measurement costs as much as a sweep and waits, so they grow rarer.
            let sweeps = (done / 4 * 2).max(2).min(self.max_sweeps - done);
            // SAFETY: as above.
            unsafe { self.sweep(sparse, sweeps, a.view(), &mut factors)? };
            done += sweeps;
        }
    }

    /// # Safety
    ///
    /// As for [`factorise`](Self::factorise). It has rows, and `factors` has its entries.
    unsafe fn sweep<T: Field>(
        &mut self,
        sparse: &Sparse,
        mut sweeps: i32,
        a: SparseView<'_, T>,
        factors: &mut Buffer<T>,
    ) -> Result<()> {
        let analysis = match &mut self.analysis {
            Some(analysis) => analysis,
            // SAFETY: the caller's promise.
            none => none.insert(unsafe { analyse(sparse, self.max_sweeps, a)? }),
        };
        let bytes = analysis.len();
        sparse.run(|handle, op| {
            let (at, values) = (a.pattern.read_in(op)?, op.read(a.values)?);
            let (factors, analysis) = (op.write(factors)?, op.write(analysis)?);
            // SAFETY: the caller's promise, and the analysis is of these indices.
            unsafe {
                cast_typed!(T, csritilu0_compute_ex => (
                    handle, HOW, 0, &raw mut sweeps, 0, 0, at.m, at.nnz, at.major, at.minor, values, factors,
                    BASE, bytes, analysis
                ))
            }
        })
    }
}

/// # Safety
///
/// `a` is a square CSR matrix, and has rows and its whole diagonal.
unsafe fn analyse<T: Field>(
    sparse: &Sparse,
    sweeps: i32,
    a: SparseView<'_, T>,
) -> Result<Buffer<u8>> {
    sparse.run(|handle, op| {
        let (at, of, mut bytes) = (a.pattern.read_in(op)?, datatype::<T>(), 0usize);
        // SAFETY: the caller's promise. The buffer has its size, and is fresh from this stream.
        sparse.allocating(|| unsafe {
            cast_call!(rocsparse_csritilu0_buffer_size => (
                handle, HOW, 0, sweeps, at.m, at.nnz, at.major, at.minor, BASE, of, &raw mut bytes
            ))?;
            // An update that is skipped leaves what was there.
            let analysis = sparse.stream().zeros::<u8>(bytes)?;
            cast_call!(rocsparse_csritilu0_preprocess => (
                handle, HOW, 0, sweeps, at.m, at.nnz, at.major, at.minor, BASE, of, bytes, analysis.as_raw()
            ))?;
            Ok(analysis)
        })
    })
}
