//! Choosing the kernel for a product.

use std::cell::RefCell;
use std::ptr;

use bytemuck::Zeroable;
use rocblas_sys::rocblas_gemm_algo;

use super::gemm::Product;
use crate::call::{Form, Routine};
use crate::scalar::Sealed;
use crate::{Blas, Factor, GemmInput, Matrix, MatrixMut, Result, Scalar};

/// One of rocBLAS's kernels for a product, from [`Blas::gemm_solutions`].
///
/// Its number may be saved, but means something else to another build of rocBLAS or another GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Solution(i32);

impl Solution {
    /// The solution with this number. rocBLAS refuses one that does not fit the product.
    pub fn from_raw(index: i32) -> Self {
        Self(index)
    }

    /// Its number, as `rocblas-bench` takes it.
    pub fn as_raw(self) -> i32 {
        self.0
    }
}

impl Blas {
    /// The kernels that can compute this product, to be timed with [`gemm_with`](Self::gemm_with).
    /// Nothing is computed. AMD calls this a beta feature.
    #[doc(alias = "rocblas_gemm_ex_get_solutions")]
    pub fn gemm_solutions<T: GemmInput<O>, O: Scalar>(
        &self,
        a: Matrix<'_, T>,
        b: Matrix<'_, T>,
        c: MatrixMut<'_, O>,
    ) -> Result<Vec<Solution>> {
        let Some(product) = Product::new("gemm_solutions", a, b, c.0)? else {
            return Ok(Vec::new());
        };
        let Product {
            operations: [op_a, op_b],
            sizes: [m, n, k],
            leading: [lda, ldb, ldc],
            ..
        } = product;
        let (input, output, compute) = (T::DATATYPE, O::DATATYPE, T::Compute::DATATYPE);
        let algorithm = rocblas_gemm_algo::rocblas_gemm_algo_solution_index;
        // Some kernels take only a factor of zero or one, so ask with one that is neither.
        let mut any = T::Compute::zeroed();
        bytemuck::bytes_of_mut(&mut any).fill(0x3f);
        let (factor, indices) = (Factor::from(any), RefCell::new(Vec::<i32>::new()));

        let routine = Routine::new("gemm_solutions", product.operands, [factor.raw()]);
        routine.run(self, |call, [a, b, c], [factor]| {
            call.ensure_narrow()?;
            macro_rules! ask {
                ($form:ident $name:ident, $list:expr, $len:expr) => {
                    entry!($form call $name (
                        op_a, op_b, m, n, k, factor, a.at, input, lda => a.stride, b.at, input, ldb => b.stride, factor,
                        c.at, output, ldc => c.stride, c.at, output, ldc => c.stride; compute, algorithm, 0u32, $list, $len
                    ))
                };
            }
            // SAFETY: the shapes agree. rocBLAS fills at most `len` places, or with no list counts.
            #[expect(deprecated, reason = "this is how AMD marks a beta function")]
            let ask = |list: *mut i32, len: *mut i32| unsafe {
                match call.form {
                    Form::Single => ask!(single gemm_ex_get_solutions, list, len),
                    Form::Strided => ask!(strided gemm_strided_batched_ex_get_solutions, list, len),
                    Form::Scattered => ask!(scattered gemm_batched_ex_get_solutions, list, len),
                }
            };
            let (mut len, mut indices) = (0, indices.borrow_mut());
            ask(ptr::null_mut(), &raw mut len)?;
            indices.resize(len.unsigned_abs() as usize, 0);
            ask(indices.as_mut_ptr(), &raw mut len)?;
            indices.truncate(len.unsigned_abs() as usize);
            Ok(())
        })?;
        Ok(indices.into_inner().into_iter().map(Solution).collect())
    }

    /// As [`gemm`](Self::gemm), with a kernel of your choice.
    pub fn gemm_with<'a, T: GemmInput<O>, O: Scalar>(
        &self,
        solution: Solution,
        alpha: impl Into<Factor<'a, T::Compute>>,
        a: Matrix<'a, T>,
        b: Matrix<'a, T>,
        beta: impl Into<Factor<'a, T::Compute>>,
        c: MatrixMut<'a, O>,
    ) -> Result<()> {
        self.multiply(Some(solution), [alpha.into(), beta.into()], a, b, c)
    }
}
