//! The C functions of a triangular solve, for CSR and for BSR.

use std::ptr;

use hip::Buffer;
use rocblas::{Field, Order};
use rocsparse_sys::{
    rocsparse_handle, rocsparse_mat_descr, rocsparse_mat_info, rocsparse_operation,
};

use super::{AFRESH, AUTO};
use crate::dense::Layout;
use crate::descriptor::{BY_ROWS, PLAIN};
use crate::matrix::Raw;
use crate::scalar::one;
use crate::{Result, Sparse};

/// A triangle in an open operation, with the handle locked.
pub(super) struct Calls<'a, T> {
    pub(super) sparse: &'a Sparse,
    pub(super) handle: rocsparse_handle,
    pub(super) on_a: rocsparse_operation,
    pub(super) part: rocsparse_mat_descr,
    pub(super) info: rocsparse_mat_info,
    pub(super) pattern: Raw,
    /// The side of a block, if it is BSR.
    pub(super) block: Option<usize>,
    pub(super) values: *const T,
}

/// Right-hand sides, which the solutions overwrite.
#[derive(Clone, Copy)]
pub(super) struct Sides<T> {
    pub(super) layout: Layout,
    pub(super) at: *mut T,
}

impl<T> Sides<T> {
    /// What makes it column-major, its columns, its address and its leading dimension.
    fn arguments(self) -> (rocsparse_operation, i32, *mut T, i32) {
        let on_b = match self.layout.order {
            Order::ColumnMajor => PLAIN,
            Order::RowMajor => rocsparse_operation::rocsparse_operation_transpose,
        };
        (on_b, self.layout.shape[1], self.at, self.layout.leading)
    }
}

impl<T: Field> Calls<'_, T> {
    /// Analyses for vectors, and gives the size of a solve's workspace.
    ///
    /// # Safety
    ///
    /// The addresses are ordered, and the matrix is square.
    pub(super) unsafe fn analyse(&self) -> Result<usize> {
        let Self {
            handle,
            on_a,
            part,
            info,
            values,
            ..
        } = *self;
        let (
            Raw {
                m,
                nnz,
                major,
                minor,
                ..
            },
            mut bytes,
        ) = (self.pattern, 0usize);
        // SAFETY: the indices are checked, and the workspace has its size.
        self.sparse.allocating(|| unsafe {
            match self.block {
                None => cast_typed!(T, csrsv_buffer_size => (handle, on_a, m, nnz, part, values, major, minor, info, &raw mut bytes))?,
                Some(side) => cast_typed!(T, bsrsv_buffer_size => (
                    handle, BY_ROWS, on_a, m, nnz, part, values, major, minor, side, info, &raw mut bytes
                ))?,
            }
            let workspace = self.sparse.workspace(bytes)?;
            match self.block {
                None => cast_typed!(T, csrsv_analysis => (
                    handle, on_a, m, nnz, part, values, major, minor, info, AFRESH, AUTO, workspace.as_raw()
                )),
                Some(side) => cast_typed!(T, bsrsv_analysis => (
                    handle, BY_ROWS, on_a, m, nnz, part, values, major, minor, side, info, AFRESH, AUTO, workspace.as_raw()
                )),
            }
        })?;
        Ok(bytes)
    }

    /// # Safety
    ///
    /// It has been [analysed](Self::analyse), which gave `bytes`. The vectors have its size.
    pub(super) unsafe fn solve(
        &self,
        alpha: *const T,
        b: *const T,
        x: *mut T,
        bytes: usize,
    ) -> Result<()> {
        let Self {
            handle,
            on_a,
            part,
            info,
            values,
            ..
        } = *self;
        let (
            Raw {
                m,
                nnz,
                major,
                minor,
                ..
            },
            workspace,
        ) = (self.pattern, self.sparse.workspace(bytes)?);
        // SAFETY: the caller's promise. The workspace carries nothing from one call to the next.
        unsafe {
            match self.block {
                None => cast_typed!(T, csrsv_solve => (
                    handle, on_a, m, nnz, alpha, part, values, major, minor, info, b, x, AUTO, workspace.as_raw()
                )),
                Some(side) => cast_typed!(T, bsrsv_solve => (
                    handle, BY_ROWS, on_a, m, nnz, alpha, part, values, major, minor, side, info, b, x, AUTO, workspace.as_raw()
                )),
            }
        }
    }

    /// Finds where the triangle ends in each row, for [`sweep`](Self::sweep).
    ///
    /// # Safety
    ///
    /// As for [`analyse`](Self::analyse). It is CSR and has rows, and all of a stored diagonal.
    pub(super) unsafe fn analyse_sweeps(&self) -> Result<()> {
        let a = self.pattern;
        // SAFETY: the caller's promise, and the workspace has its size.
        self.sparse.allocating(|| unsafe {
            let workspace = self.workspace_of_sweeps()?;
            cast_typed!(T, csritsv_analysis => (
                self.handle, self.on_a, a.m, a.nnz, self.part, self.values, a.major, a.minor, self.info,
                AFRESH, AUTO, workspace.as_raw()
            ))
        })
    }

    /// Improves `x` by Jacobi's iteration. It has no tolerance, since rocSPARSE would take a residual
    /// of NaN for a small one.
    ///
    /// # Safety
    ///
    /// It has been [analysed](Self::analyse_sweeps), and the vectors have its size.
    pub(super) unsafe fn sweep(&self, mut sweeps: i32, b: *const T, x: *mut T) -> Result<()> {
        let a = self.pattern;
        let (alpha, none) = (one::<T>(), ptr::null_mut::<T::Real>());
        // SAFETY: the caller's promise, and the workspace has its size.
        unsafe {
            let workspace = self.workspace_of_sweeps()?;
            cast_typed!(T, csritsv_solve_ex => (
                self.handle, &raw mut sweeps, 0, none, none, self.on_a, a.m, a.nnz, &raw const alpha,
                self.part, self.values, a.major, a.minor, self.info, b, x, AUTO, workspace.as_raw()
            ))
        }
    }

    /// # Safety
    ///
    /// As for [`analyse_sweeps`](Self::analyse_sweeps).
    unsafe fn workspace_of_sweeps(&self) -> Result<Buffer<u8>> {
        let a = self.pattern;
        let mut bytes = 0usize;
        // SAFETY: the caller's promise.
        unsafe {
            cast_typed!(T, csritsv_buffer_size => (
                self.handle, self.on_a, a.m, a.nnz, self.part, self.values, a.major, a.minor, self.info, &raw mut bytes
            ))?
        };
        self.sparse.workspace(bytes)
    }

    /// Analyses for matrices. That depends on `b` only by whether it is one column, and writes none.
    ///
    /// # Safety
    ///
    /// As for [`analyse`](Self::analyse), and `b` has its rows.
    pub(super) unsafe fn analyse_for(&self, alpha: *const T, b: Sides<T>) -> Result<()> {
        let Self {
            handle,
            on_a,
            part,
            info,
            values,
            ..
        } = *self;
        let (
            Raw {
                m,
                nnz,
                major,
                minor,
                ..
            },
            (on_b, columns, at, leading),
        ) = (self.pattern, b.arguments());
        // SAFETY: the caller's promise, and the workspace has its size.
        self.sparse.allocating(|| unsafe {
            let workspace = self.sparse.workspace(self.bytes_for(alpha, b)?)?;
            match self.block {
                None => cast_typed!(T, csrsm_analysis => (
                    handle, on_a, on_b, m, columns, nnz, alpha, part, values, major, minor, at, leading,
                    info, AFRESH, AUTO, workspace.as_raw()
                )),
                Some(side) => cast_typed!(T, bsrsm_analysis => (
                    handle, BY_ROWS, on_a, on_b, m, columns, nnz, part, values, major, minor, side,
                    info, AFRESH, AUTO, workspace.as_raw()
                )),
            }
        })
    }

    /// # Safety
    ///
    /// It has been [analysed for](Self::analyse_for) such a `b`, which is writable.
    pub(super) unsafe fn solve_for(&self, alpha: *const T, b: Sides<T>) -> Result<()> {
        let Self {
            handle,
            on_a,
            part,
            info,
            values,
            ..
        } = *self;
        let (
            Raw {
                m,
                nnz,
                major,
                minor,
                ..
            },
            (on_b, columns, at, leading),
        ) = (self.pattern, b.arguments());
        // SAFETY: the caller's promise, and the workspace has its size. For blocks, each element of
        // `B` is read before that of `X` is written.
        unsafe {
            let workspace = self.sparse.workspace(self.bytes_for(alpha, b)?)?;
            match self.block {
                None => cast_typed!(T, csrsm_solve => (
                    handle, on_a, on_b, m, columns, nnz, alpha, part, values, major, minor, at, leading,
                    info, AUTO, workspace.as_raw()
                )),
                Some(side) => cast_typed!(T, bsrsm_solve => (
                    handle, BY_ROWS, on_a, on_b, m, columns, nnz, alpha, part, values, major, minor, side,
                    info, at, leading, at, leading, AUTO, workspace.as_raw()
                )),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`analyse_for`](Self::analyse_for).
    unsafe fn bytes_for(&self, alpha: *const T, b: Sides<T>) -> Result<usize> {
        let Self {
            handle,
            on_a,
            part,
            info,
            values,
            ..
        } = *self;
        let (
            Raw {
                m,
                nnz,
                major,
                minor,
                ..
            },
            (on_b, columns, at, leading),
        ) = (self.pattern, b.arguments());
        let mut bytes = 0usize;
        // SAFETY: the caller's promise.
        unsafe {
            match self.block {
                None => cast_typed!(T, csrsm_buffer_size => (
                    handle, on_a, on_b, m, columns, nnz, alpha, part, values, major, minor, at, leading, info, AUTO, &raw mut bytes
                ))?,
                Some(side) => cast_typed!(T, bsrsm_buffer_size => (
                    handle, BY_ROWS, on_a, on_b, m, columns, nnz, part, values, major, minor, side, info, &raw mut bytes
                ))?,
            }
        }
        Ok(bytes)
    }
}
