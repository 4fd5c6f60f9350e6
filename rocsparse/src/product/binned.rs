//! Products with a vector, after an analysis that sorts the rows by length.
//!
//! The other new algorithm, `rocsparse_spmv_alg_csr_nnzsplit`, can count part of the first row twice.

use std::sync::Arc;

use hip::library::refuse_capture;
use hip::{Op, Resource};
use rocblas::{Factor, Field, Vector, VectorMut};
use rocsparse_sys::*;

use super::SpmvPlan;
use crate::cures::adaptive;
use crate::dense::{check_vector, describe_vector};
use crate::descriptor::{DenseVector, PLAIN, Product, SparseDescriptor};
use crate::matrix::{Kind, Pattern};
use crate::scalar::one;
use crate::{Format, Result, Sparse, SparseMatrix, SparseView};

/// Only calls that hold the lock of the plan's handle use them.
#[derive(Debug)]
struct Descriptors {
    product: Product,
    matrix: SparseDescriptor,
    vectors: [DenseVector; 2],
}

#[derive(Debug)]
pub(super) struct Binned {
    sparse: Sparse,
    pattern: Arc<Pattern>,
    /// With the size of a product's workspace. None if the matrix has no entries.
    analysis: Option<(Resource<Descriptors>, usize)>,
}

impl Sparse {
    /// As [`plan_spmv`](Self::plan_spmv), for [`Csr64`](crate::Csr64) too. Rows go into bins by the
    /// logarithm of their length, and each bin has its kernel. AMD calls this analysis quicker, and
    /// its product slower. From ROCm 7.2.
    #[doc(alias("rocsparse_v2_spmv", "rocsparse_spmv_alg_csr_lrb"))]
    pub fn plan_spmv_binned<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
    ) -> Result<SpmvPlan<T>> {
        const NAME: &str = "plan_spmv_binned";
        refuse_capture(NAME)?;
        a.view().ensure_among(NAME, &[Kind::Csr])?;
        self.ensure_4_2(NAME)?;
        let analyse =
            || self.allocating(|| self.run(|handle, op| self.sort_into_bins(handle, op, a.view())));
        Ok(SpmvPlan::binned(Binned {
            sparse: self.clone(),
            pattern: a.pattern.clone(),
            analysis: (a.nnz() > 0).then(analyse).transpose()?,
        }))
    }

    fn sort_into_bins<'env, T: Field>(
        &self,
        handle: rocsparse_handle,
        op: &mut Op<'env>,
        a: SparseView<'env, T>,
    ) -> Result<(Resource<Descriptors>, usize)> {
        use rocsparse_v2_spmv_stage as Stage;
        let (stream, [m, n], factor) = (self.stream(), a.shape(), one::<T>());
        let how = rocsparse_spmv_alg::rocsparse_spmv_alg_csr_lrb;
        let (x, y) = (stream.alloc::<T>(n)?, stream.alloc::<T>(m)?);
        let descriptors = Descriptors {
            // SAFETY: the handle is locked.
            product: unsafe { Product::plain::<T>(handle, how)? },
            matrix: a.describe(op)?,
            vectors: [
                describe_vector(x.as_raw(), n)?,
                describe_vector(y.as_raw(), m)?,
            ],
        };
        let kept = Resource::new(stream.device(), descriptors);
        let (raw, a, [x, y]) = (
            kept.product.as_raw(),
            kept.matrix.as_raw(),
            kept.vectors.each_ref().map(DenseVector::as_raw),
        );
        let (factor, mut bytes) = (&raw const factor, 0usize);
        // SAFETY: the indices are checked, the lengths agree, and the workspace has its size.
        unsafe {
            let stage = Stage::rocsparse_v2_spmv_stage_analysis;
            unreported!(rocsparse_v2_spmv_buffer_size => (handle, raw, a, x, y, stage, &raw mut bytes))?;
            let workspace = self.sized_workspace(bytes)?;
            unreported!(rocsparse_v2_spmv => (handle, raw, factor, a, x, factor, y, stage, bytes, workspace.as_raw()))?;
            let stage = Stage::rocsparse_v2_spmv_stage_compute;
            unreported!(rocsparse_v2_spmv_buffer_size => (handle, raw, a, x, y, stage, &raw mut bytes))?;
        }
        // Nothing has noted this use of the descriptors.
        stream.synchronize()?;
        Ok((kept, bytes))
    }
}

impl Binned {
    #[inline(never)]
    pub(super) fn spmv<T: Field>(
        &self,
        [alpha, beta]: [Factor<'_, T>; 2],
        a: SparseView<'_, T>,
        x: Vector<'_, T>,
        y: VectorMut<'_, T>,
    ) -> Result<()> {
        let (sparse, [m, n]) = (&self.sparse, a.shape());
        a.ensure_analysed("spmv", &self.pattern, PLAIN)?;
        check_vector("spmv", "x", x, n)?;
        check_vector("spmv", "y", y.as_vector(), m)?;
        sparse.with_factors("spmv", [alpha, one::<T>().into()], |handle, op, [alpha, one]| {
            self.pattern.described(op)?;
            let (values, x, y) = (op.read(a.values)?, x.read_in(op)?, y.write_in(op)?);
            // A long row has the fault of the adaptive product.
            // SAFETY: this is the length of `y`, whose elements are neighbours.
            unsafe { adaptive::scale("spmv", sparse.stream(), op, beta, y, m)? };
            let Some((kept, bytes)) = &self.analysis else {
                return Ok(());
            };
            let (kept, workspace) = (op.keep(kept)?, sparse.sized_workspace(*bytes)?);
            let (a, [from, to]) = (kept.matrix.as_raw(), kept.vectors.each_ref().map(DenseVector::as_raw));
            let stage = rocsparse_v2_spmv_stage::rocsparse_v2_spmv_stage_compute;
            // SAFETY: the analysis is of these checked indices, and the lengths agree.
            unsafe {
                cast_call!(rocsparse_spmat_set_values => (a, values))?;
                cast_call!(rocsparse_dnvec_set_values => (from, x))?;
                cast_call!(rocsparse_dnvec_set_values => (to, y))?;
                unreported!(rocsparse_v2_spmv => (
                    handle, kept.product.as_raw(), alpha, a, from, one, to, stage, *bytes, workspace.as_raw()
                ))
            }
        })
    }
}
