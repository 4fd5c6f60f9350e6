//! The few objects of hipBLASLt that a plain product needs.

use std::ffi::c_void;
use std::ptr;

use hip::library::Workspace;
use hip::sys::{hipDataType, hipStream_t};
use hipblaslt_sys::{
    hipblasComputeType_t, hipblasLtHandle_t, hipblasLtMatmulDesc_t,
    hipblasLtMatmulDescAttributes_t as Attribute, hipblasLtMatmulHeuristicResult_t,
    hipblasLtMatmulPreference_t, hipblasLtMatmulPreferenceAttributes_t as Preference,
    hipblasLtMatrixLayout_t, hipblasLtMatrixLayoutAttribute_t as LayoutAttribute,
    hipblasOperation_t, hipblasStatus_t,
};

use crate::{Error, ErrorKind, Result};

/// Takes the place of the crate's `call!`, which is for rocBLAS.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        check(stringify!($function), hipblaslt_sys::$function($($argument),*))
    };
}

fn check(function: &'static str, outcome: Result<hipblasStatus_t, hip::sys::Error>) -> Result<()> {
    let status = outcome?;
    let kind = match status {
        hipblasStatus_t::HIPBLAS_STATUS_SUCCESS => return Ok(()),
        hipblasStatus_t::HIPBLAS_STATUS_ALLOC_FAILED => ErrorKind::OutOfMemory,
        hipblasStatus_t::HIPBLAS_STATUS_NOT_SUPPORTED
        | hipblasStatus_t::HIPBLAS_STATUS_INVALID_VALUE => ErrorKind::NotSupported,
        _ => ErrorKind::Other,
    };
    hip::clear_last_error();
    Err(Error::refused(function, kind, format_args!("{status:?}")))
}

pub(super) struct Handle(hipblasLtHandle_t);

impl Handle {
    /// Creates one on the current device.
    pub(super) fn new() -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: hipBLASLt writes one handle.
        unsafe { call!(hipblasLtCreate(&raw mut raw)) }.map(|()| Self(raw))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is ours, and is dropped with rocBLAS's handle, whose work is done.
        let _ = unsafe { call!(hipblasLtDestroy(self.0)) };
    }
}

/// A column-major `C = A * B`, without its addresses and factors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    /// Of the inputs, and of the output.
    pub(super) types: [hipDataType; 2],
    pub(super) is_transposed: [bool; 2],
    /// `m`, `n` and `k`.
    pub(super) sizes: [usize; 3],
    pub(super) leading: [usize; 3],
    pub(super) strides: [usize; 3],
    pub(super) count: u16,
}

/// A problem's descriptors, and hipBLASLt's first choice of a kernel for it.
#[derive(Default)]
pub(super) struct Plan {
    product: hipblasLtMatmulDesc_t,
    matrices: [hipblasLtMatrixLayout_t; 3],
    preference: hipblasLtMatmulPreference_t,
    choice: hipblasLtMatmulHeuristicResult_t,
}

impl Plan {
    /// `None` if there is no kernel that needs at most `workspace_bytes`.
    pub(super) fn new(
        handle: &Handle,
        problem: &Problem,
        workspace_bytes: usize,
    ) -> Result<Option<Self>> {
        let (mut plan, mut found) = (Self::default(), 0);
        plan.describe(problem)?;
        let (limit, [a, b, c]) = (workspace_bytes as u64, plan.matrices);
        // SAFETY: the objects are ours, the limit has 64 bits, and there is room for one result.
        unsafe {
            call!(hipblasLtMatmulPreferenceCreate(&raw mut plan.preference))?;
            call!(hipblasLtMatmulPreferenceSetAttribute(
                plan.preference,
                Preference::HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                (&raw const limit).cast(),
                8
            ))?;
            call!(hipblasLtMatmulAlgoGetHeuristic(
                handle.0,
                plan.product,
                a,
                b,
                c,
                c,
                plan.preference,
                1,
                &raw mut plan.choice,
                &raw mut found
            ))?;
        }
        let is_usable = found == 1
            && plan.choice.state == hipblasStatus_t::HIPBLAS_STATUS_SUCCESS
            && plan.workspace_bytes() <= workspace_bytes;
        Ok(is_usable.then_some(plan))
    }

    fn describe(&mut self, problem: &Problem) -> Result<()> {
        let ([m, n, k], [input, output]) = (problem.sizes, problem.types);
        let (mut shapes, count) = ([[m, k], [k, n], [m, n]], i32::from(problem.count));
        // SAFETY: it writes one descriptor.
        unsafe {
            call!(hipblasLtMatmulDescCreate(
                &raw mut self.product,
                hipblasComputeType_t::HIPBLAS_COMPUTE_32F,
                hipDataType::HIP_R_32F
            ))?;
        }
        let flags = [
            Attribute::HIPBLASLT_MATMUL_DESC_TRANSA,
            Attribute::HIPBLASLT_MATMUL_DESC_TRANSB,
        ];
        for index in (0..2).filter(|&index| problem.is_transposed[index]) {
            shapes[index].reverse();
            let operation = hipblasOperation_t::HIPBLAS_OP_T;
            // SAFETY: the descriptor is ours, and the attribute is such an operation.
            unsafe {
                call!(hipblasLtMatmulDescSetAttribute(
                    self.product,
                    flags[index],
                    (&raw const operation).cast(),
                    size_of_val(&operation)
                ))?;
            }
        }
        for (index, element) in [input, input, output].into_iter().enumerate() {
            let (raw, [rows, columns]) = (&mut self.matrices[index], shapes[index]);
            let (leading, stride) = (problem.leading[index], problem.strides[index] as i64);
            // SAFETY: the first writes one layout, and each attribute has the size that is given.
            unsafe {
                call!(hipblasLtMatrixLayoutCreate(
                    raw,
                    element,
                    rows as u64,
                    columns as u64,
                    leading as i64
                ))?;
                call!(hipblasLtMatrixLayoutSetAttribute(
                    *raw,
                    LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                    (&raw const count).cast(),
                    4
                ))?;
                call!(hipblasLtMatrixLayoutSetAttribute(
                    *raw,
                    LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                    (&raw const stride).cast(),
                    8
                ))?;
            }
        }
        Ok(())
    }

    pub(super) fn workspace_bytes(&self) -> usize {
        self.choice.workspaceSize
    }

    /// # Safety
    ///
    /// The addresses are those of the problem's matrices, and the workspace is large enough. All
    /// are ordered on `stream`.
    pub(super) unsafe fn run(
        &self,
        handle: &Handle,
        [alpha, beta]: [f32; 2],
        [a, b, c]: [*mut c_void; 3],
        workspace: Workspace,
        stream: hipStream_t,
    ) -> Result<()> {
        let [of_a, of_b, of_c] = self.matrices;
        // SAFETY: the caller's promise. It reads the factors before it returns.
        unsafe {
            call!(hipblasLtMatmul(
                handle.0,
                self.product,
                (&raw const alpha).cast(),
                a,
                of_a,
                b,
                of_b,
                (&raw const beta).cast(),
                c,
                of_c,
                c,
                of_c,
                &raw const self.choice.algo,
                workspace.address,
                workspace.bytes,
                stream
            ))
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: each is ours unless it is null, and queued work does not read them.
        unsafe {
            for matrix in self.matrices.into_iter().filter(|matrix| !matrix.is_null()) {
                let _ = call!(hipblasLtMatrixLayoutDestroy(matrix));
            }
            if !self.preference.is_null() {
                let _ = call!(hipblasLtMatmulPreferenceDestroy(self.preference));
            }
            if !self.product.is_null() {
                let _ = call!(hipblasLtMatmulDescDestroy(self.product));
            }
        }
    }
}
