//! The product of two sparse matrices, again and again with other values.

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use hip::library::refuse_capture;
use hip::{Buffer, Resource};
use rocblas::{Factor, Field};

use crate::cures::skipped_rows;
use crate::descriptor::{Info, PLAIN, Properties};
use crate::matrix::{Kind, Pattern, Raw};
use crate::scalar::one;
use crate::{Csr, Error, Result, Sparse, SparseView};

/// Where the product of two [`Csr`] matrices has its entries. It serves any values with their
/// indices, as in the Galerkin products of a multigrid method whose coefficients change.
///
/// ```no_run
/// # fn f(sparse: &rocsparse::Sparse, a: &mut rocsparse::Csr<f32>, b: &rocsparse::Csr<f32>) -> rocsparse::Result<()> {
/// let plan = sparse.plan_spgemm(a, b)?;
/// let mut c = plan.zeros()?;
/// for step in 0..10 {
///     sparse.stream().fill(a.values_mut(), step as f32)?;
///     plan.spgemm(1.0, &*a, b, &mut c)?;
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct SpgemmPlan<T> {
    sparse: Sparse,
    factors: [Arc<Pattern>; 2],
    product: Arc<Pattern>,
    info: Resource<Info>,
    /// The rows, grouped by their lengths. Only the handle's stream has it, so it needs no ordering.
    workspace: Buffer<u8>,
    skipped_rows: Buffer<i32>,
    element: PhantomData<T>,
}

impl Sparse {
    /// Finds the entries of `A B`, for many products on this handle's stream. It reads no values.
    #[doc(alias = "rocsparse_csrgemm_symbolic")]
    pub fn plan_spgemm<T: Field>(&self, a: &Csr<T>, b: &Csr<T>) -> Result<SpgemmPlan<T>> {
        const NAME: &str = "plan_spgemm";
        refuse_capture(NAME)?;
        let (stream, shape @ [rows, columns]) = (self.stream(), [a.shape()[0], b.shape()[1]]);
        Error::ensure_shape(NAME, "B", b.shape(), [a.shape()[1], columns])?;
        let (info, general) = (Info::empty(self)?, Properties::shared()?.as_raw());
        let (indices, workspace) = self.run(|handle, op| {
            if a.nnz() == 0 || b.nnz() == 0 {
                return Ok((self.no_entries::<T>(rows)?.0, self.workspace(0)?));
            }
            let (a, b) = (a.pattern.read_in(op)?, b.pattern.read_in(op)?);
            let (info, d, alpha) = (op.keep(&info)?.as_raw(), Raw::absent(a.m, b.n), one::<T>());
            let factors = [&raw const alpha, ptr::null()];
            // SAFETY: the shapes agree, and only the product has a factor.
            let (offsets, count, workspace) =
                unsafe { self.count_product(NAME, handle, info, factors, [a, b, d])? };
            let columns = stream.zeros::<i32>(count)?;
            if count > 0 {
                // SAFETY: the indices are checked, and there is room for what was just counted.
                self.allocating(|| unsafe {
                    cast_call!(rocsparse_csrgemm_symbolic => (
                        handle, PLAIN, PLAIN, a.m, b.n, a.n, general, a.nnz, a.major, a.minor,
                        general, b.nnz, b.major, b.minor, general, d.nnz, d.major, d.minor,
                        general, count, offsets.as_raw(), columns.as_raw(), info, workspace.as_raw()
                    ))
                })?;
            }
            Ok(([offsets, columns], workspace))
        })?;
        Ok(SpgemmPlan {
            sparse: self.clone(),
            factors: [a.pattern.clone(), b.pattern.clone()],
            skipped_rows: skipped_rows::find::<T>(self, &indices[0])?,
            // SAFETY: rocSPARSE made them from checked indices, and sorts each row.
            product: Arc::new(unsafe { Pattern::new(Kind::Csr, shape, 1, indices)? }),
            info,
            workspace,
            element: PhantomData,
        })
    }
}

impl<T: Field> SpgemmPlan<T> {
    /// A matrix for [`spgemm`](Self::spgemm) to write: it has the entries of the product, all zero.
    pub fn zeros(&self) -> Result<Csr<T>> {
        let values = self.sparse.stream().zeros(self.product.value_count())?;
        // SAFETY: the pattern is CSR with 32-bit indices, and only matrices of `T` get it.
        Ok(unsafe { Csr::from_shared(self.product.clone(), values) })
    }

    /// `C = alpha A B`, where `A` and `B` have the indices that were analysed, and `C` those of
    /// [`zeros`](Self::zeros).
    ///
    /// rocSPARSE waits for the stream before it queues the product, so a graph cannot hold it.
    #[doc(alias("csrgemm_numeric", "spgemm_reuse"))]
    pub fn spgemm<'a>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        b: impl Into<SparseView<'a, T>>,
        c: &mut Csr<T>,
    ) -> Result<()> {
        const NAME: &str = "spgemm";
        let (sparse, alpha, a, b) = (&self.sparse, alpha.into(), a.into(), b.into());
        refuse_capture(NAME)?;
        for (name, given, analysed) in [("A", a, &self.factors[0]), ("B", b, &self.factors[1])] {
            given.ensure_plain_csr(NAME)?;
            if !Arc::ptr_eq(given.pattern, analysed) {
                let reason = format_args!(
                    "{name} does not share the indices that were analysed; see `with_values`"
                );
                return Err(Error::invalid(NAME, reason));
            }
        }
        if !Arc::ptr_eq(&c.pattern, &self.product) {
            let reason = "C does not share the indices of this plan's product; see `zeros`";
            return Err(Error::invalid(NAME, reason));
        }
        if c.nnz() == 0 {
            return Ok(());
        }
        sparse.with_factors(NAME, [alpha], |handle, op, [alpha]| {
            let (a_values, b_values) = (op.read(a.values)?, op.read(b.values)?);
            let (c_values, c) = (op.write(&mut c.values)?, self.product.read_in(op)?);
            let (a, b) = (a.pattern.read_in(op)?, b.pattern.read_in(op)?);
            let (info, general) = (op.keep(&self.info)?.as_raw(), Properties::shared()?.as_raw());
            let (d, none) = (Raw::absent(a.m, b.n), ptr::null::<T>());
            // SAFETY: the workspace and the indices of `C` were made from these checked indices.
            sparse.allocating(|| unsafe {
                cast_typed!(T, csrgemm_numeric => (
                    handle, PLAIN, PLAIN, a.m, b.n, a.n, alpha, general, a.nnz, a_values, a.major, a.minor,
                    general, b.nnz, b_values, b.major, b.minor, none, general, d.nnz, none, d.major, d.minor,
                    general, c.nnz, c_values, c.major, c.minor, info, self.workspace.as_raw()
                ))
            })
        })?;
        // SAFETY: they are rows of `C`, which has the shape of the product.
        unsafe { skipped_rows::multiply(&self.skipped_rows, alpha, [a, b], c) }
    }
}
