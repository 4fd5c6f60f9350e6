//! Products that have dense operands.

use std::ptr;

use rocblas::{Factor, Field, Matrix, MatrixMut, Vector, VectorMut};
use rocsparse_sys::*;

use super::batch::Members;
use super::warm::{Csrmv, Variant};
use crate::cures::{adaptive, first_row, zero_beta};
use crate::dense::{Layout, check_vector, describe_vector, is_conjugated};
use crate::descriptor::{PLAIN, Properties};
use crate::matrix::Kind;
use crate::scalar::datatype;
use crate::{Error, Format, Result, Sparse, SparseMatrix, SparseView, ell};

impl Sparse {
    /// `y = alpha A x + beta y`.
    ///
    /// It needs no analysis. For many products with rows of uneven length, see
    /// [`plan_spmv`](Self::plan_spmv).
    #[doc(alias("rocsparse_spmv", "csrmv", "coomv", "bsrmv", "ellmv"))]
    pub fn spmv<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        x: impl Into<Vector<'a, T>>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let (a, x, y) = (a.into(), x.into(), y.into());
        let ([m, n], operation) = (a.shape(), a.operation("spmv")?);
        check_vector("spmv", "x", x, n)?;
        check_vector("spmv", "y", y.as_vector(), m)?;
        let factors = [alpha.into(), beta.into()];
        if a.pattern.kind != Kind::Csr || a.pattern.major.is_wide() || a.values.is_empty() {
            return self.spmv_of_other(factors, (a, operation), (x, y));
        }
        // The kernel of `rocsparse_spmv`, without the cost of three descriptors.
        self.with_factors("spmv", factors, |handle, op, addresses| {
            let call = Csrmv {
                handle,
                operation,
                factors: addresses,
                properties: Properties::shared()?.as_raw(),
                pattern: a.pattern.read_in(op)?,
                values: op.read(a.values)?,
                info: ptr::null_mut(),
                x: x.read_in(op)?,
                y: y.write_in(op)?,
            };
            // SAFETY: the lengths agree, and it needs no analysis.
            unsafe {
                call.queue(
                    &a.pattern.launched,
                    Variant::of(self, op, operation, factors),
                )
            }
        })
    }

    /// The operands have been checked. As pairs, they are stored only when this way is taken.
    #[inline(never)]
    fn spmv_of_other<T: Field>(
        &self,
        factors: [Factor<'_, T>; 2],
        (a, operation): (SparseView<'_, T>, rocsparse_operation),
        (x, y): (Vector<'_, T>, VectorMut<'_, T>),
    ) -> Result<()> {
        let [m, n] = a.shape();
        if m == 0 {
            return Ok(());
        }
        // These keep nothing in the descriptor, which other streams share.
        let how = match a.pattern.kind {
            Kind::Csr | Kind::Csc => rocsparse_spmv_alg::rocsparse_spmv_alg_csr_rowsplit,
            Kind::Coo | Kind::CooPairs => rocsparse_spmv_alg::rocsparse_spmv_alg_coo,
            Kind::Bsr => rocsparse_spmv_alg::rocsparse_spmv_alg_bsr,
            Kind::Ell => rocsparse_spmv_alg::rocsparse_spmv_alg_ell,
            Kind::SlicedEll => return self.spmv_sliced(factors, a, x, y),
            Kind::Gebsr => return self.spmv_gebsr(factors, a, x, y),
            Kind::BlockedEll => {
                return Err(Error::unsupported(
                    "spmv",
                    "it takes no BlockedEll matrix; see `spmm`",
                ));
            }
        };
        self.with_factors("spmv", factors, |handle, op, [alpha, beta]| {
            let (values, x, y) = (op.read(a.values)?, x.read_in(op)?, y.write_in(op)?);
            if zero_beta::affects_spmv::<T>(a.pattern) {
                // SAFETY: this is the length of `y`, whose elements are neighbours.
                unsafe { zero_beta::clear(self.stream(), factors[1], y, m)? };
            }
            if a.pattern.kind == Kind::Ell {
                // SAFETY: the lengths agree, and the elements of `y` are neighbours.
                return unsafe {
                    match a.values.is_empty() {
                        true => adaptive::scale("spmv", self.stream(), op, factors[1], y, m),
                        false => ell::multiply((handle, op), [alpha, beta], (a, operation), x, y),
                    }
                };
            }
            let (x, y) = (describe_vector(x, n)?, describe_vector(y, m)?);
            a.pattern.describe(op, values, |a| {
                let mut bytes = 0;
                #[allow(deprecated, reason = "its successor is not in ROCm 6")]
                // SAFETY: the indices are checked, the lengths agree, and the workspace has its size.
                let run = |stage, bytes, workspace: *mut u8| unsafe {
                    call!(rocsparse_spmv(
                        handle,
                        operation,
                        alpha.cast(),
                        a,
                        x.as_raw(),
                        beta.cast(),
                        y.as_raw(),
                        datatype::<T>(),
                        how,
                        stage,
                        bytes,
                        workspace.cast()
                    ))
                };
                run(
                    rocsparse_spmv_stage::rocsparse_spmv_stage_buffer_size,
                    &raw mut bytes,
                    ptr::null_mut(),
                )?;
                let workspace = (bytes > 0).then(|| self.workspace(bytes)).transpose()?;
                let address = workspace.as_ref().map_or(ptr::null_mut(), |it| it.as_raw());
                run(
                    rocsparse_spmv_stage::rocsparse_spmv_stage_compute,
                    &raw mut bytes,
                    address,
                )
            })
        })
    }

    /// `C = alpha A B + beta C`, where `B` and `C` are dense, each in either order.
    ///
    /// For a dense matrix times a sparse one, transpose all three. `C` may be a
    /// [strided batch](MatrixMut::batched), whose members all have this `A`. `B` is then a batch of
    /// that length, or one matrix for all.
    #[doc(alias(
        "rocsparse_spmm",
        "csrmm",
        "bsrmm",
        "rocsparse_dnmat_set_strided_batch"
    ))]
    pub fn spmm<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        b: Matrix<'a, T>,
        beta: impl Into<Factor<'a, T>>,
        c: MatrixMut<'a, T>,
    ) -> Result<()> {
        self.multiply_dense([alpha.into(), beta.into()], a.into(), b, c)
    }

    /// `a` may be a batch, if `c` is one as long.
    pub(super) fn multiply_dense<T: Field>(
        &self,
        factors: [Factor<'_, T>; 2],
        a: SparseView<'_, T>,
        b: Matrix<'_, T>,
        mut c: MatrixMut<'_, T>,
    ) -> Result<()> {
        let given_b = b;
        let ([m, k], n, on_a) = (a.shape(), b.shape()[1], a.operation("spmm")?);
        Error::ensure_shape("spmm", "B", b.shape(), [k, n])?;
        let (b, on_b) = match is_conjugated(b) {
            true => (
                b.adjoint(),
                rocsparse_operation::rocsparse_operation_conjugate_transpose,
            ),
            false => (b, PLAIN),
        };
        a.ensure_among(
            "spmm",
            &[
                Kind::Csr,
                Kind::Csc,
                Kind::Coo,
                Kind::Bsr,
                Kind::Gebsr,
                Kind::BlockedEll,
            ],
        )?;
        let count = c.as_matrix().batch().count();
        let b_members = Members::of("spmm", "B", b, (b.shape(), count))?;
        let c_members = Members::of("spmm", "C", c.as_matrix(), ([m, n], count))?;
        if m == 0 || n == 0 || count == 0 {
            return Ok(());
        }
        if a.pattern.kind == Kind::Gebsr {
            return self.spmm_gebsr(factors, a, (given_b, b_members), (c, c_members));
        }
        // The kernels for blocks take no batch, and nor does the scaling of a product with no terms.
        let at_once = match a.pattern.kind {
            _ if a.pattern.members > 1 => b_members
                .all_at_once(count)
                .and(c_members.all_at_once(count))?,
            Kind::Bsr | Kind::BlockedEll => 1,
            _ if a.values.is_empty() => 1,
            _ => b_members.at_once().min(c_members.at_once()),
        };
        let how = match a.pattern.kind {
            // Before 3.4 the kernels of the next one make only the first member.
            Kind::Csr | Kind::Csc
                if at_once.min(count) > 1 && !self.version()?.is_at_least(3, 4) =>
            {
                rocsparse_spmm_alg::rocsparse_spmm_alg_csr
            }
            // From ROCm 10 the default can be one with an analysis, and the descriptor is shared.
            Kind::Csr | Kind::Csc => rocsparse_spmm_alg::rocsparse_spmm_alg_csr_row_split,
            _ => rocsparse_spmm_alg::rocsparse_spmm_alg_default,
        };
        let rest;
        let mut factors = factors;
        if first_row::affects(a) {
            let (stream, c) = (self.stream(), c.reborrow());
            // SAFETY: the shapes and the batches have been compared.
            rest = unsafe { first_row::multiply_if_spoiled(stream, factors, a, given_b, c)? };
            factors = [rest.slice(..1)?.into(), rest.slice(1..)?.into()];
        }
        self.with_factors("spmm", factors, |handle, op, [alpha, beta]| {
            let (values, b, c) = (op.read(a.values)?, b.read_in(op)?, c.write_in(op)?);
            let (mut b, mut c) = (b_members.walk(b), c_members.walk(c));
            let mut from = |a, first: usize| {
                let len = at_once.min(count - first);
                let (b, c) = (b.describe(first, len)?, c.describe(first, len)?);
                let mut bytes = 0;
                // SAFETY: the indices are checked, the shapes agree, and the workspace has its size.
                let run = |stage, bytes, workspace: *mut u8| unsafe {
                    call!(rocsparse_spmm(
                        handle,
                        on_a,
                        on_b,
                        alpha.cast(),
                        a,
                        b.as_raw(),
                        beta.cast(),
                        c.as_raw(),
                        datatype::<T>(),
                        how,
                        stage,
                        bytes,
                        workspace.cast()
                    ))
                };
                run(
                    rocsparse_spmm_stage::rocsparse_spmm_stage_buffer_size,
                    &raw mut bytes,
                    ptr::null_mut(),
                )?;
                let workspace = self.workspace(bytes)?;
                run(
                    rocsparse_spmm_stage::rocsparse_spmm_stage_preprocess,
                    &raw mut bytes,
                    workspace.as_raw(),
                )?;
                run(
                    rocsparse_spmm_stage::rocsparse_spmm_stage_compute,
                    &raw mut bytes,
                    workspace.as_raw(),
                )
            };
            a.pattern.describe(op, values, |a| {
                (0..count)
                    .step_by(at_once)
                    .try_for_each(|first| from(a, first))
            })
        })
    }

    /// `C = alpha A B + beta C`, where `A` and `B` are dense, at the entries of `C` alone.
    ///
    /// `C` can have no blocks and no padding.
    #[doc(alias = "rocsparse_sddmm")]
    pub fn sddmm<'a, T: Field, F: Format>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: Matrix<'a, T>,
        b: Matrix<'a, T>,
        beta: impl Into<Factor<'a, T>>,
        c: &mut SparseMatrix<T, F>,
    ) -> Result<()> {
        let ([m, n], k, factors) = (c.shape(), a.shape()[1], [alpha.into(), beta.into()]);
        let a_layout = Layout::of("sddmm", "A", a, [m, k])?;
        let b_layout = Layout::of("sddmm", "B", b, [k, n])?;
        if F::KIND == Kind::Bsr {
            return Err(Error::unsupported("sddmm", "rocSPARSE has none for BSR"));
        }
        c.view()
            .ensure_among("sddmm", &[Kind::Csr, Kind::Csc, Kind::Coo, Kind::CooPairs])?;
        if c.nnz() == 0 {
            return Ok(());
        }
        let (pattern, values) = (&c.pattern, &mut c.values);
        self.with_factors("sddmm", factors, |handle, op, [alpha, beta]| {
            let a = a_layout.describe_const(a.read_in(op)?)?;
            let b = b_layout.describe_const(b.read_in(op)?)?;
            let values = op.write(values)?;
            // SAFETY: there is a value for each entry.
            unsafe { zero_beta::clear(self.stream(), factors[1], values, pattern.value_count())? };
            pattern.describe(op, values, |c| {
                let (a, b, alpha, beta) = (a.as_raw(), b.as_raw(), alpha.cast(), beta.cast());
                let (of, how) = (
                    datatype::<T>(),
                    rocsparse_sddmm_alg::rocsparse_sddmm_alg_default,
                );
                let mut bytes = 0;
                // SAFETY: the indices are checked, the shapes agree, and the workspace has its size.
                unsafe {
                    call!(rocsparse_sddmm_buffer_size(
                        handle,
                        PLAIN,
                        PLAIN,
                        alpha,
                        a,
                        b,
                        beta,
                        c,
                        of,
                        how,
                        &raw mut bytes
                    ))?;
                    let workspace = self.workspace(bytes)?;
                    let workspace = workspace.as_raw().cast();
                    call!(rocsparse_sddmm_preprocess(
                        handle, PLAIN, PLAIN, alpha, a, b, beta, c, of, how, workspace
                    ))?;
                    call!(rocsparse_sddmm(
                        handle, PLAIN, PLAIN, alpha, a, b, beta, c, of, how, workspace
                    ))
                }
            })
        })
    }
}
