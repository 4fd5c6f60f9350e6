//! The C functions of a triangular solve with 64-bit indices, which only the generic ones take.

use std::ptr;

use rocblas::Field;
use rocsparse_sys::{
    rocsparse_handle, rocsparse_operation, rocsparse_spitsv_alg, rocsparse_spitsv_stage,
    rocsparse_spmat_descr, rocsparse_spsm_alg, rocsparse_spsm_stage, rocsparse_spsv_alg,
    rocsparse_spsv_stage,
};

use super::calls::Sides;
use crate::dense::describe_vector;
use crate::descriptor::PLAIN;
use crate::scalar::{datatype, one};
use crate::{Result, Sparse};

/// A triangle in an open operation, with the handle locked. Each method does what its namesake in
/// [`Calls`](super::calls::Calls) does, and is safe when that is.
pub(super) struct WideCalls<'a, T> {
    pub(super) sparse: &'a Sparse,
    pub(super) handle: rocsparse_handle,
    pub(super) on_a: rocsparse_operation,
    /// It has these values, and keeps one analysis.
    pub(super) a: rocsparse_spmat_descr,
    pub(super) rows: usize,
    pub(super) values: *const T,
}

impl<T: Field> WideCalls<'_, T> {
    pub(super) unsafe fn analyse(&self) -> Result<usize> {
        // The analysis wants vectors, but touches none.
        let (alpha, unused) = (one::<T>(), self.sparse.stream().alloc::<T>(self.rows)?);
        let operands = (
            &raw const alpha,
            unused.as_raw().cast_const(),
            unused.as_raw(),
        );
        let [sizing, analysis] = [
            rocsparse_spsv_stage::rocsparse_spsv_stage_buffer_size,
            rocsparse_spsv_stage::rocsparse_spsv_stage_preprocess,
        ];
        // SAFETY: the caller's promise, and the first stage gives the size for the second.
        self.sparse.allocating(|| unsafe {
            let bytes = self.spsv(sizing, operands, 0)?;
            self.spsv(analysis, operands, bytes).map(|_| bytes)
        })
    }

    pub(super) unsafe fn solve(
        &self,
        alpha: *const T,
        b: *const T,
        x: *mut T,
        bytes: usize,
    ) -> Result<()> {
        let stage = rocsparse_spsv_stage::rocsparse_spsv_stage_compute;
        // SAFETY: the caller's promise. For CSR the workspace carries nothing between calls.
        unsafe { self.spsv(stage, (alpha, b, x), bytes).map(drop) }
    }

    pub(super) unsafe fn analyse_sweeps(&self) -> Result<()> {
        let stage = rocsparse_spitsv_stage::rocsparse_spitsv_stage_preprocess;
        // SAFETY: the caller's promise. This stage touches no vector, so any address serves.
        (self.sparse)
            .allocating(|| unsafe { self.spitsv(stage, 1, self.values, self.values.cast_mut()) })
    }

    pub(super) unsafe fn sweep(&self, sweeps: i32, b: *const T, x: *mut T) -> Result<()> {
        let stage = rocsparse_spitsv_stage::rocsparse_spitsv_stage_compute;
        // SAFETY: the caller's promise.
        unsafe { self.spitsv(stage, sweeps, b, x) }
    }

    pub(super) unsafe fn analyse_for(&self, alpha: *const T, b: Sides<T>) -> Result<()> {
        let stage = rocsparse_spsm_stage::rocsparse_spsm_stage_preprocess;
        // SAFETY: the caller's promise.
        (self.sparse).allocating(|| unsafe { self.spsm(stage, alpha, b) })
    }

    pub(super) unsafe fn solve_for(&self, alpha: *const T, b: Sides<T>) -> Result<()> {
        let stage = rocsparse_spsm_stage::rocsparse_spsm_stage_compute;
        // SAFETY: the caller's promise.
        unsafe { self.spsm(stage, alpha, b) }
    }

    /// Runs a stage with a workspace of so many bytes, and gives the size that it asks for.
    ///
    /// # Safety
    ///
    /// The operands and the workspace are fit for that stage.
    unsafe fn spsv(
        &self,
        stage: rocsparse_spsv_stage,
        (alpha, b, x): (*const T, *const T, *mut T),
        mut bytes: usize,
    ) -> Result<usize> {
        let (b, x) = (
            describe_vector(b, self.rows)?,
            describe_vector(x, self.rows)?,
        );
        let workspace = self.sparse.workspace(bytes)?;
        let how = rocsparse_spsv_alg::rocsparse_spsv_alg_default;
        // SAFETY: the caller's promise.
        unsafe {
            cast_call!(rocsparse_spsv => (
                self.handle, self.on_a, alpha, self.a, b.as_raw(), x.as_raw(), datatype::<T>(), how, stage,
                &raw mut bytes, workspace.as_raw()
            ))?
        };
        Ok(bytes)
    }

    /// # Safety
    ///
    /// The vectors are fit for that stage.
    unsafe fn spitsv(
        &self,
        stage: rocsparse_spitsv_stage,
        mut sweeps: i32,
        b: *const T,
        x: *mut T,
    ) -> Result<()> {
        let (b, x) = (
            describe_vector(b, self.rows)?,
            describe_vector(x, self.rows)?,
        );
        let (alpha, none) = (one::<T>(), ptr::null_mut::<T::Real>());
        let how = rocsparse_spitsv_alg::rocsparse_spitsv_alg_default;
        let sizing = rocsparse_spitsv_stage::rocsparse_spitsv_stage_buffer_size;
        // SAFETY: the caller's promise, and the workspace has the size that is asked for.
        self.staged([sizing, stage], |stage, bytes, workspace| unsafe {
            cast_call!(rocsparse_spitsv => (
                self.handle, &raw mut sweeps, none, none, self.on_a, &raw const alpha, self.a, b.as_raw(), x.as_raw(),
                datatype::<T>(), how, stage, bytes, workspace
            ))
        })
    }

    /// # Safety
    ///
    /// The operands are fit for that stage.
    unsafe fn spsm(&self, stage: rocsparse_spsm_stage, alpha: *const T, b: Sides<T>) -> Result<()> {
        let (b, how) = (
            b.layout.describe(b.at)?,
            rocsparse_spsm_alg::rocsparse_spsm_alg_default,
        );
        let sizing = rocsparse_spsm_stage::rocsparse_spsm_stage_buffer_size;
        // SAFETY: the caller's promise, and the workspace has the size that is asked for. `B` is
        // copied to the result or to the workspace and solved there, so it can be the result.
        self.staged([sizing, stage], |stage, bytes, workspace| unsafe {
            cast_call!(rocsparse_spsm => (
                self.handle, self.on_a, PLAIN, alpha, self.a, b.as_raw(), b.as_raw(), datatype::<T>(), how, stage,
                bytes, workspace
            ))
        })
    }

    /// Asks for the size of a workspace, and runs a stage with one.
    fn staged<S>(
        &self,
        [sizing, stage]: [S; 2],
        mut call: impl FnMut(S, *mut usize, *mut u8) -> Result<()>,
    ) -> Result<()> {
        let mut bytes = 0usize;
        call(sizing, &raw mut bytes, ptr::null_mut())?;
        let workspace = self.sparse.workspace(bytes)?;
        call(stage, &raw mut bytes, workspace.as_raw())
    }
}
