//! The sum of two sparse matrices, again and again with other values.

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use hip::Resource;
use hip::library::refuse_capture;
use rocblas::Field;
use rocsparse_sys::{rocsparse_spgeam_input as Input, rocsparse_spgeam_stage as Stage, *};

use crate::convert::Target;
use crate::descriptor::{PLAIN, Sum};
use crate::matrix::{Kind, Pattern, Stored};
use crate::scalar::{datatype, one};
use crate::solve::ensure_launchable;
use crate::{Error, Format, Result, Sparse, SparseMatrix};

/// Where the sum of two [`Csr`](crate::Csr) or [`Csr64`](crate::Csr64) matrices has its entries. It
/// serves any values with their indices, as in `M + dt K` with a new step.
///
/// The sums share their indices, so plans and solvers for one serve them all.
#[derive(Debug)]
pub struct GeamPlan<T, F> {
    sparse: Sparse,
    terms: [Arc<Pattern>; 2],
    sum: Arc<Pattern>,
    /// Only calls that hold the handle's lock use it.
    numeric: Resource<Sum>,
    types: PhantomData<(T, F)>,
}

/// The descriptors of `A`, `B` and `C`.
type Matrices = [rocsparse_spmat_descr; 3];

impl Sparse {
    /// Finds the entries of `A + B`, for many sums on this handle's stream. From ROCm 7.2.
    #[doc(alias = "rocsparse_spgeam")]
    pub fn plan_geam<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        b: &SparseMatrix<T, F>,
    ) -> Result<GeamPlan<T, F>> {
        const NAME: &str = "plan_geam";
        refuse_capture(NAME)?;
        a.view().ensure_among(NAME, &[Kind::Csr])?;
        Error::ensure_shape(NAME, "B", b.shape(), a.shape())?;
        ensure_launchable(NAME, a.shape()[0], 1)?;
        self.ensure_4_2(NAME)?;
        let symbolic = self.sum_descriptor::<T>()?;
        let sum = with_width!(F::IS_WIDE, S => {
            S::ensure_entries(NAME, "values in both", a.nnz() + b.nnz())?;
            let mut target = Target::<T, F, S>::new(self.stream(), a.shape())?;
            self.run(|handle, op| {
                if a.nnz() + b.nnz() == 0 {
                    return Ok(());
                }
                let (a, b) = (a.view().describe(op)?, b.view().describe(op)?);
                let (raw, factors) = (op.keep(&symbolic)?.as_raw(), [one::<T>(); 2]);
                let (output, mut count) = (rocsparse_spgeam_output::rocsparse_spgeam_output_nnz, 0i64);
                // SAFETY: the indices are checked, the shapes agree, and the sum gets room for what is counted.
                unsafe {
                    let stage = Stage::rocsparse_spgeam_stage_symbolic_analysis;
                    self.sum_stage(handle, raw, stage, &factors, [a.as_raw(), b.as_raw(), ptr::null_mut()])?;
                    unreported!(rocsparse_spgeam_get_output => (handle, raw, output, &raw mut count, size_of::<i64>()))?;
                    self.stream().synchronize()?;
                    target.make_room(NAME, Some(count))?;
                    let stage = Stage::rocsparse_spgeam_stage_symbolic_compute;
                    self.sum_stage(handle, raw, stage, &factors, [a.as_raw(), b.as_raw(), target.as_raw()])
                }
            })?;
            // SAFETY: rocSPARSE made them from checked indices, in their order.
            unsafe { target.finish()? }
        });
        Ok(GeamPlan {
            sparse: self.clone(),
            terms: [a.pattern.clone(), b.pattern.clone()],
            sum: sum.pattern,
            numeric: self.sum_descriptor::<T>()?,
            types: PhantomData,
        })
    }

    fn sum_descriptor<T: Field>(&self) -> Result<Resource<Sum>> {
        // SAFETY: rocSPARSE writes one descriptor, and copies its options.
        self.run(|handle, _| unsafe {
            let sum = Sum::new(|raw| call!(rocsparse_create_spgeam_descr(raw)))?;
            set_inputs!(rocsparse_spgeam_set_input(handle, sum.as_raw()): Input::{
                rocsparse_spgeam_input_alg = rocsparse_spgeam_alg::rocsparse_spgeam_alg_default,
                rocsparse_spgeam_input_operation_A = PLAIN,
                rocsparse_spgeam_input_operation_B = PLAIN,
                rocsparse_spgeam_input_scalar_datatype = datatype::<T>(),
                rocsparse_spgeam_input_compute_datatype = datatype::<T>()
            });
            Ok(Resource::new(self.stream().device(), sum))
        })
    }

    /// # Safety
    ///
    /// An open operation has given the handle and the matrices, which are as the stage needs them.
    unsafe fn sum_stage<T: Field>(
        &self,
        handle: rocsparse_handle,
        raw: rocsparse_spgeam_descr,
        stage: Stage,
        [alpha, beta]: &[T; 2],
        [a, b, c]: Matrices,
    ) -> Result<()> {
        let mut bytes = 0usize;
        // SAFETY: the caller's promise, and the workspace has its size. It notes the factors' addresses.
        unsafe {
            for (input, factor) in [
                (Input::rocsparse_spgeam_input_scalar_alpha, alpha),
                (Input::rocsparse_spgeam_input_scalar_beta, beta),
            ] {
                unreported!(rocsparse_spgeam_set_input => (handle, raw, input, ptr::from_ref(factor), size_of::<*const T>()))?;
            }
            unreported!(rocsparse_spgeam_buffer_size => (handle, raw, a, b, c, stage, &raw mut bytes))?;
            let workspace = self.sized_workspace(bytes)?;
            unreported!(rocsparse_spgeam => (handle, raw, a, b, c, stage, bytes, workspace.as_raw()))
        }
    }
}

impl<T: Field, F: Format> GeamPlan<T, F> {
    /// A matrix for [`geam`](Self::geam) to write: it has the entries of the sum, all zero.
    pub fn zeros(&self) -> Result<SparseMatrix<T, F>> {
        let values = self.sparse.stream().zeros(self.sum.value_count())?;
        // SAFETY: the pattern is that of such a matrix.
        Ok(unsafe { SparseMatrix::from_shared(self.sum.clone(), values) })
    }

    /// `C = alpha A + beta B`, where `A` and `B` have the indices that were analysed, and `C` those
    /// of [`zeros`](Self::zeros). A term whose factor is zero is not read. A graph cannot hold it.
    pub fn geam(
        &self,
        alpha: T,
        a: &SparseMatrix<T, F>,
        beta: T,
        b: &SparseMatrix<T, F>,
        c: &mut SparseMatrix<T, F>,
    ) -> Result<()> {
        const NAME: &str = "geam";
        refuse_capture(NAME)?;
        let planned = [
            ("A", a, &self.terms[0]),
            ("B", b, &self.terms[1]),
            ("C", c, &self.sum),
        ];
        if let Some((name, ..)) = planned
            .iter()
            .find(|(_, given, planned)| !Arc::ptr_eq(&given.pattern, planned))
        {
            let reason = format_args!(
                "{name} does not share the indices that were planned; see `with_values` and `zeros`"
            );
            return Err(Error::invalid(NAME, reason));
        }
        if c.nnz() == 0 {
            return Ok(());
        }
        let sparse = &self.sparse;
        let cleared = [
            sparse.cleared_if_unused(alpha, a)?,
            sparse.cleared_if_unused(beta, b)?,
        ];
        let (a, b) = (
            cleared[0].as_ref().unwrap_or(a),
            cleared[1].as_ref().unwrap_or(b),
        );
        sparse.run(|handle, op| {
            let values = op.write(&mut c.values)?;
            let described = [
                a.view().describe(op)?,
                b.view().describe(op)?,
                self.sum.described(op)?.describe(values)?,
            ];
            let (raw, matrices) = (
                op.keep(&self.numeric)?.as_raw(),
                described.each_ref().map(|it| it.as_raw()),
            );
            [
                Stage::rocsparse_spgeam_stage_numeric_analysis,
                Stage::rocsparse_spgeam_stage_numeric_compute,
            ]
            .into_iter()
            // SAFETY: the indices of `C` were made from these checked ones.
            .try_for_each(|stage| unsafe {
                sparse.sum_stage(handle, raw, stage, &[alpha, beta], matrices)
            })
        })
    }
}
