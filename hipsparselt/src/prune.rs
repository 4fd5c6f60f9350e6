//! Making a dense matrix sparse, and finding out whether one is.

use hip::library::refuse_capture;
use hipsparselt_sys::{hipsparseLtPruneAlg_t, hipsparseOperation_t};
use rocblas::{Matrix, MatrixMut};

use crate::descriptor::{Descriptor, Layout};
use crate::{Error, Input, Result, SparseLt, cures};

/// The sparse matrix is always the left one, and a descriptor's order stands for any transposition.
pub(crate) const IS_LEFT: i32 = 1;
pub(crate) const PLAIN: hipsparseOperation_t =
    hipsparseOperation_t::HIPSPARSE_OPERATION_NON_TRANSPOSE;

/// Which elements [`SparseLt::prune`] keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pruning {
    /// The two greatest in size of every four in a row, and of equal ones the first. NaN is the
    /// greatest of all.
    #[doc(alias = "HIPSPARSELT_PRUNE_SPMMA_STRIP")]
    Rows,
    /// Two in each row and column of every 4x4 tile, with the greatest sum of sizes in `f32`. The
    /// transpose is then sparse too, for a backward pass.
    ///
    /// It waits for the stream, and refuses a matrix with NaN or an infinity.
    #[doc(alias = "HIPSPARSELT_PRUNE_SPMMA_TILE")]
    Tiles,
}

impl SparseLt {
    /// Sets half of the elements of `a` to zero, so that it can be [compressed](Self::compress).
    #[doc(alias("hipsparseLtSpMMAPrune", "hipsparseLtSpMMAPrune2"))]
    pub fn prune<T: Input>(&self, pruning: Pruning, a: MatrixMut<'_, T>) -> Result<()> {
        let layout = Layout::of::<T, T>("prune", "A", a.as_matrix(), 1)?;
        if pruning == Pruning::Rows {
            return self.stream().submit(|op| {
                let a = a.write_in(op)?;
                // SAFETY: both are the view, which this operation has ordered.
                unsafe { cures::prune_rows(self.stream(), (a, layout), (a, layout)) }
            });
        }
        refuse_capture("prune")?;
        if !cures::is_finite(self.stream(), a.as_matrix(), layout)? {
            return Err(Error::invalid(
                "prune",
                "A holds NaN or an infinity, so no tile is the best",
            ));
        }
        self.with_raw(|handle, op| {
            let (a, tiles) = (
                a.write_in(op)?.cast(),
                hipsparseLtPruneAlg_t::HIPSPARSELT_PRUNE_SPMMA_TILE,
            );
            // SAFETY: the handle is locked, the descriptor is the view's, and it may work in place.
            hip::checking_launches(|| unsafe {
                let of_a = Descriptor::new(handle, layout, true)?;
                call!(hipsparseLtSpMMAPrune2(
                    handle,
                    of_a.raw(),
                    IS_LEFT,
                    PLAIN,
                    a,
                    a,
                    tiles,
                    op.raw_stream()
                ))
            })
        })
    }

    /// Whether at most two of every four elements in a row of `a` are not zero. It waits for the stream.
    #[doc(alias("hipsparseLtSpMMAPruneCheck", "hipsparseLtSpMMAPruneCheck2"))]
    pub fn is_pruned<T: Input>(&self, a: Matrix<'_, T>) -> Result<bool> {
        refuse_capture("is_pruned")?;
        let layout = Layout::of::<T, T>("is_pruned", "A", a, 1)?;
        let mut is_dense = self.stream().alloc::<i32>(1)?;
        self.with_raw(|handle, op| {
            let (a, is_dense) = (a.read_in(op)?.cast(), op.write(&mut is_dense)?);
            // SAFETY: the handle is locked, the descriptor is the view's, and it writes one integer.
            hip::checking_launches(|| unsafe {
                let of_a = Descriptor::new(handle, layout, true)?;
                call!(hipsparseLtSpMMAPruneCheck2(
                    handle,
                    of_a.raw(),
                    IS_LEFT,
                    PLAIN,
                    a,
                    is_dense,
                    op.raw_stream()
                ))
            })
        })?;
        Ok(is_dense.to_vec()? == [0])
    }
}
