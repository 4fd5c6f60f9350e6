//! Routines on a sparse vector and a dense one.

use std::ptr;

use hip::SliceMut;
use hip::library::refuse_capture;
use rocblas::{Factor, Field, Matrix, Order, Vector, VectorMut};
use rocsparse_sys::rocsparse_operation;

use crate::cures::adaptive;
use crate::dense::{Layout, check_vector, describe_vector};
use crate::descriptor::{BASE, PLAIN};
use crate::scalar::{datatype, is_complex, one};
use crate::{Error, Result, Sparse, SparseVector};

impl Sparse {
    /// `y = alpha x + beta y`.
    #[doc(alias("rocsparse_axpby", "axpyi"))]
    pub fn axpby<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        x: &SparseVector<T>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let (factors, beta, y) = ([alpha.into(), one::<T>().into()], beta.into(), y.into());
        check_vector("axpby", "y", y.as_vector(), x.len())?;
        self.with_factors("axpby", factors, |handle, op, [alpha, one]| {
            let y = y.write_in(op)?;
            // SAFETY: this is the length of `y`, whose elements are neighbours.
            unsafe { adaptive::scale("axpby", self.stream(), op, beta, y, x.len())? };
            if x.nnz() == 0 {
                return Ok(());
            }
            let (y, x) = (describe_vector(y, x.len())?, x.read_in(op)?);
            // SAFETY: the indices are checked, and the lengths agree.
            unsafe {
                call!(rocsparse_axpby(
                    handle,
                    alpha.cast(),
                    x.as_raw(),
                    one.cast(),
                    y.as_raw()
                ))
            }
        })
    }

    /// The sum of `x[i] * y[i]` over the indices of `x`. It waits for the stream.
    #[doc(alias("rocsparse_spvv", "doti"))]
    pub fn dot<'a, T: Field>(&self, x: &SparseVector<T>, y: impl Into<Vector<'a, T>>) -> Result<T> {
        self.fetch("dot", |result| self.dot_into(x, y, result))
    }

    /// The sum of `conj(x[i]) * y[i]` over the indices of `x`. It waits for the stream.
    #[doc(alias = "dotci")]
    pub fn dotc<'a, T: Field>(
        &self,
        x: &SparseVector<T>,
        y: impl Into<Vector<'a, T>>,
    ) -> Result<T> {
        self.fetch("dotc", |result| self.dotc_into(x, y, result))
    }

    /// Queues [`dot`](Self::dot), which writes the one element of `result`.
    pub fn dot_into<'a, 'b, T: Field>(
        &self,
        x: &SparseVector<T>,
        y: impl Into<Vector<'a, T>>,
        result: impl Into<SliceMut<'b, T>>,
    ) -> Result<()> {
        self.inner_product("dot", PLAIN, x, y.into(), result.into())
    }

    /// Queues [`dotc`](Self::dotc), which writes the one element of `result`.
    pub fn dotc_into<'a, 'b, T: Field>(
        &self,
        x: &SparseVector<T>,
        y: impl Into<Vector<'a, T>>,
        result: impl Into<SliceMut<'b, T>>,
    ) -> Result<()> {
        let on_x = match is_complex::<T>() {
            true => rocsparse_operation::rocsparse_operation_conjugate_transpose,
            false => PLAIN,
        };
        self.inner_product("dotc", on_x, x, y.into(), result.into())
    }

    /// Sets the values of `x` to the elements of `y` at its indices.
    #[doc(alias("rocsparse_gather", "gthr"))]
    pub fn gather<'a, T: Field>(
        &self,
        y: impl Into<Vector<'a, T>>,
        x: &mut SparseVector<T>,
    ) -> Result<()> {
        let y = y.into();
        check_vector("gather", "y", y, x.len())?;
        if x.nnz() == 0 {
            return Ok(());
        }
        self.run(|handle, op| {
            let (y, x) = (describe_vector(y.read_in(op)?, y.len())?, x.write_in(op)?);
            // SAFETY: the indices are checked, and the lengths agree.
            unsafe { call!(rocsparse_gather(handle, y.as_raw(), x.as_raw())) }
        })
    }

    /// As [`gather`](Self::gather), and sets those elements of `y` to zero. The length must fit 32 bits.
    #[doc(alias = "gthrz")]
    pub fn gather_and_clear<'a, T: Field>(
        &self,
        y: impl Into<VectorMut<'a, T>>,
        x: &mut SparseVector<T>,
    ) -> Result<()> {
        let (y, count) = (y.into(), x.nnz() as i32);
        check_vector("gather_and_clear", "y", y.as_vector(), x.len())?;
        let (indices, values) = (x.indices.narrow()?, &mut x.values);
        self.run(|handle, op| {
            let (y, at, values) = (y.write_in(op)?, op.read(indices)?, op.write(values)?);
            // SAFETY: the indices are checked, and the lengths agree.
            unsafe { typed!(T, gthrz(handle, count, y.cast(), values.cast(), at, BASE)) }
        })
    }

    /// Sets the elements of `y` at the indices of `x` to its values, and leaves the others.
    #[doc(alias("rocsparse_scatter", "sctr"))]
    pub fn scatter<'a, T: Field>(
        &self,
        x: &SparseVector<T>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let y = y.into();
        check_vector("scatter", "y", y.as_vector(), x.len())?;
        if x.nnz() == 0 {
            return Ok(());
        }
        self.run(|handle, op| {
            let (y, x) = (describe_vector(y.write_in(op)?, x.len())?, x.read_in(op)?);
            // SAFETY: the indices are checked, and the lengths agree.
            unsafe { call!(rocsparse_scatter(handle, x.as_raw(), y.as_raw())) }
        })
    }

    /// `(x, y) = (c x + s y, c y - s x)`, at the indices of `x` alone.
    #[doc(alias("rocsparse_rot", "roti"))]
    pub fn rot<'a, T: Field>(
        &self,
        x: &mut SparseVector<T>,
        y: impl Into<VectorMut<'a, T>>,
        c: impl Into<Factor<'a, T>>,
        s: impl Into<Factor<'a, T>>,
    ) -> Result<()> {
        let y = y.into();
        check_vector("rot", "y", y.as_vector(), x.len())?;
        if x.nnz() == 0 {
            return Ok(());
        }
        self.with_factors("rot", [c.into(), s.into()], |handle, op, [c, s]| {
            let (y, x) = (describe_vector(y.write_in(op)?, x.len())?, x.write_in(op)?);
            // SAFETY: the indices are checked, and the lengths agree.
            unsafe {
                call!(rocsparse_rot(
                    handle,
                    c.cast(),
                    s.cast(),
                    x.as_raw(),
                    y.as_raw()
                ))
            }
        })
    }

    /// `y = alpha A x + beta y`, where `A` is dense and column-major. Only its columns at the indices
    /// of `x` are read.
    #[doc(alias("rocsparse_sgemvi", "rocsparse_dgemvi"))]
    pub fn gemvi<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: Matrix<'a, T>,
        x: &SparseVector<T>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let (factors, y, rows) = ([alpha.into(), beta.into()], y.into(), a.shape()[0]);
        let by_columns = a.in_order(Order::ColumnMajor);
        let layout = Layout::of("gemvi", "A", by_columns.unwrap_or(a), [rows, x.len()])?;
        check_vector("gemvi", "y", y.as_vector(), rows)?;
        if by_columns.is_none() && !a.is_empty() {
            return Err(Error::unsupported("gemvi", "A is row-major"));
        }
        let ([m, n], count, indices) = (layout.shape, x.nnz() as i32, x.indices.narrow()?);
        self.with_factors("gemvi", factors, |handle, op, [alpha, beta]| {
            let y = y.write_in(op)?;
            if count == 0 || m == 0 {
                // SAFETY: this is the length of `y`, whose elements are neighbours.
                return unsafe { adaptive::scale("gemvi", self.stream(), op, factors[1], y, rows) };
            }
            let (a, at, x, mut bytes) = (a.read_in(op)?, op.read(indices)?, op.read(&x.values)?, 0);
            // SAFETY: the indices are checked, the shapes agree, and the workspace has its size.
            unsafe {
                typed!(T, gemvi_buffer_size(handle, PLAIN, m, n, count, &raw mut bytes))?;
                let workspace = self.workspace(bytes)?;
                cast_typed!(T, gemvi => (
                    handle, PLAIN, m, n, alpha, a, layout.leading, count, x, at, beta, y, BASE, workspace.as_raw()
                ))
            }
        })
    }

    fn fetch<T: Field>(
        &self,
        routine: &'static str,
        queue: impl FnOnce(SliceMut<'_, T>) -> Result<()>,
    ) -> Result<T> {
        refuse_capture(routine)?;
        let mut result = self.stream().alloc(1)?;
        queue(result.as_slice_mut())?;
        Ok(result.to_vec()?[0])
    }

    fn inner_product<T: Field>(
        &self,
        routine: &'static str,
        on_x: rocsparse_operation,
        x: &SparseVector<T>,
        y: Vector<'_, T>,
        result: SliceMut<'_, T>,
    ) -> Result<()> {
        check_vector(routine, "y", y, x.len())?;
        Error::ensure_len(routine, "the result", result.len(), 1)?;
        if x.nnz() == 0 {
            return Ok(self.stream().fill(result, T::zeroed())?);
        }
        self.submit(true, |handle, op| {
            let (y, x) = (describe_vector(y.read_in(op)?, y.len())?, x.read_in(op)?);
            let (result, of, mut bytes) = (op.write(result)?.cast(), datatype::<T>(), 0);
            // SAFETY: the indices are checked, and the lengths agree. The first call gives the size
            // of the second's workspace.
            let run = |bytes, workspace: *mut u8| unsafe {
                call!(rocsparse_spvv(
                    handle,
                    on_x,
                    x.as_raw(),
                    y.as_raw(),
                    result,
                    of,
                    bytes,
                    workspace.cast()
                ))
            };
            run(&raw mut bytes, ptr::null_mut())?;
            run(&raw mut bytes, self.workspace(bytes)?.as_raw())
        })
    }
}
