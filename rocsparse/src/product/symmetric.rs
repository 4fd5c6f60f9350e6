//! The product with a symmetric matrix of which half is stored.

use std::ptr;

use rocblas::{Factor, Field, Vector, VectorMut};

use crate::cures::adaptive;
use crate::dense::check_vector;
use crate::descriptor::{PLAIN, Properties};
use crate::matrix::Raw;
use crate::{Error, Result, Sparse, SparseView};

impl Sparse {
    /// `y = alpha S x + beta y`, where `a` is one triangle of a symmetric `S`, as a square
    /// [`Csr`](crate::Csr) matrix. That halves the memory of `S`.
    ///
    /// Each entry off the diagonal also stands for its mirror image, which is not conjugated. It sums
    /// with atomics, so the last bits can vary.
    #[doc(alias("rocsparse_matrix_type_symmetric", "symv"))]
    pub fn spmv_symmetric<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        x: impl Into<Vector<'a, T>>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        const NAME: &str = "spmv_symmetric";
        let (factors, a, x, y) = ([alpha.into(), beta.into()], a.into(), x.into(), y.into());
        let size = a.shape()[0];
        a.ensure_plain_csr(NAME)?;
        Error::ensure_shape(NAME, "A", a.shape(), [size; 2])?;
        check_vector(NAME, "x", x, size)?;
        check_vector(NAME, "y", y.as_vector(), size)?;
        let symmetric = Properties::symmetric()?;
        self.with_factors(NAME, factors, |handle, op, [alpha, beta]| {
            let Raw { m, nnz, major, minor, .. } = a.pattern.read_in(op)?;
            let (values, x, y) = (op.read(a.values)?, x.read_in(op)?, y.write_in(op)?);
            // SAFETY: the indices are checked, the lengths agree, and the elements of `y` are neighbours.
            unsafe {
                match nnz {
                    0 => adaptive::scale(NAME, self.stream(), op, factors[1], y, size),
                    _ => cast_typed!(T, csrmv => (
                        handle, PLAIN, m, m, nnz, alpha, symmetric.as_raw(), values, major, minor, ptr::null_mut::<()>(), x, beta, y
                    )),
                }
            }
        })
    }
}
