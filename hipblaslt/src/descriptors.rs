//! The C objects that describe a [`Problem`]. They live on the host, and a call copies what it needs.

use std::ffi::c_void;
use std::ptr;

use hipblaslt_sys::{
    hipblasLtMatmulDesc_t, hipblasLtMatmulDescAttributes_t as Attribute,
    hipblasLtMatmulPreference_t, hipblasLtMatmulPreferenceAttributes_t, hipblasLtMatrixLayout_t,
    hipblasLtMatrixLayoutAttribute_t as LayoutAttribute, hipblasLtPointerMode_t,
    hipblasOperation_t,
};

use crate::Result;
use crate::problem::{Layout, Problem};

/// The device addresses that travel in the operation's descriptor. Those not used are null.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    pub(crate) bias: *const c_void,
    pub(crate) auxiliary: *const c_void,
    pub(crate) scales: [*const c_void; 3],
    pub(crate) amax: *const c_void,
    pub(crate) activation: Option<[f32; 2]>,
}

#[derive(Default)]
pub(crate) struct Descriptors {
    pub(crate) operation: hipblasLtMatmulDesc_t,
    pub(crate) matrices: [hipblasLtMatrixLayout_t; 4],
    pub(crate) preference: hipblasLtMatmulPreference_t,
}

// SAFETY: they are plain data on the heap, which belongs to no thread.
unsafe impl Send for Descriptors {}

impl Descriptors {
    pub(crate) fn new(problem: &Problem, workspace_bytes: usize) -> Result<Self> {
        let mut made = Self::default();
        let (compute, scale) = problem.compute;
        let limit =
            hipblasLtMatmulPreferenceAttributes_t::HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES;
        let bytes = workspace_bytes as u64;
        // SAFETY: each of the first two writes one handle, and the limit is a 64-bit number.
        unsafe {
            call!(hipblasLtMatmulDescCreate(
                &mut made.operation,
                compute,
                scale
            ))?;
            call!(hipblasLtMatmulPreferenceCreate(&mut made.preference))?;
            call!(hipblasLtMatmulPreferenceSetAttribute(
                made.preference,
                limit,
                (&raw const bytes).cast(),
                8
            ))?;
        }
        for (raw, layout) in made.matrices.iter_mut().zip(problem.matrices) {
            describe(raw, layout, problem.count)?;
        }
        made.set(
            Attribute::HIPBLASLT_MATMUL_DESC_TRANSA,
            operation(problem.matrices[0]),
        )?;
        made.set(
            Attribute::HIPBLASLT_MATMUL_DESC_TRANSB,
            operation(problem.matrices[1]),
        )?;
        made.set(Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE, problem.epilogue)?;
        if let Some(bias) = problem.bias {
            made.set(Attribute::HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, bias)?;
        }
        if let Some(Layout {
            leading,
            stride,
            columns,
            ..
        }) = problem.auxiliary
        {
            // hipBLASLt checks the stride of a single matrix too.
            let stride = i64::from(stride)
                .max(i64::from(leading) * i64::from(columns) * i64::from(problem.count == 1));
            made.set(
                Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD,
                i64::from(leading),
            )?;
            made.set(
                Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE,
                stride,
            )?;
        }
        if let Some(mode) = problem.scale_mode {
            made.set(Attribute::HIPBLASLT_MATMUL_DESC_A_SCALE_MODE, mode)?;
            made.set(Attribute::HIPBLASLT_MATMUL_DESC_B_SCALE_MODE, mode)?;
        }
        if problem.has_alpha_vector {
            let mode = hipblasLtPointerMode_t::HIPBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
            made.set(Attribute::HIPBLASLT_MATMUL_DESC_POINTER_MODE, mode)?;
        }
        Ok(made)
    }

    /// The problem says which addresses there are, so each call replaces all of the last one's.
    #[inline(always)]
    pub(crate) fn aim(&mut self, extras: Extras) -> Result<()> {
        let [a, b, d] = extras.scales;
        for (attribute, address) in [
            (Attribute::HIPBLASLT_MATMUL_DESC_BIAS_POINTER, extras.bias),
            (
                Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
                extras.auxiliary,
            ),
            (Attribute::HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER, a),
            (Attribute::HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER, b),
            (Attribute::HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER, d),
            (Attribute::HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER, extras.amax),
        ] {
            if !address.is_null() {
                self.set(attribute, address)?;
            }
        }
        if let Some([first, second]) = extras.activation {
            self.set(
                Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT,
                first,
            )?;
            self.set(
                Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT,
                second,
            )?;
        }
        Ok(())
    }

    fn set<T: Copy>(&mut self, attribute: Attribute, value: T) -> Result<()> {
        let address = ptr::from_ref(&value).cast();
        // SAFETY: the descriptor is ours, and hipBLASLt copies no more bytes than it is told of.
        unsafe {
            call!(hipblasLtMatmulDescSetAttribute(
                self.operation,
                attribute,
                address,
                size_of::<T>()
            ))
        }
    }
}

pub(crate) fn operation(layout: Layout) -> hipblasOperation_t {
    match layout.is_transposed {
        true => hipblasOperation_t::HIPBLAS_OP_T,
        false => hipblasOperation_t::HIPBLAS_OP_N,
    }
}

/// Makes a descriptor in `raw`, which the caller destroys even after an error.
pub(crate) fn describe(
    raw: &mut hipblasLtMatrixLayout_t,
    layout: Layout,
    count: i32,
) -> Result<()> {
    let [rows, columns] = [layout.rows, layout.columns].map(|size| size.unsigned_abs().into());
    let stride = i64::from(layout.stride);
    let of_count = LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT;
    let of_stride = LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET;
    // SAFETY: the first writes one handle, and each attribute has the size that is given.
    unsafe {
        call!(hipblasLtMatrixLayoutCreate(
            raw,
            layout.element,
            rows,
            columns,
            layout.leading.into()
        ))?;
        call!(hipblasLtMatrixLayoutSetAttribute(
            *raw,
            of_count,
            (&raw const count).cast(),
            4
        ))?;
        call!(hipblasLtMatrixLayoutSetAttribute(
            *raw,
            of_stride,
            (&raw const stride).cast(),
            8
        ))
    }
}

/// # Safety
///
/// Each is null, or the caller's own and not used again.
pub(crate) unsafe fn destroy_layouts(layouts: &[hipblasLtMatrixLayout_t]) {
    for &layout in layouts.iter().filter(|layout| !layout.is_null()) {
        // SAFETY: the caller's promise.
        let _ = unsafe { call!(hipblasLtMatrixLayoutDestroy(layout)) };
    }
}

impl Drop for Descriptors {
    fn drop(&mut self) {
        // SAFETY: each is ours unless it is null, and queued work does not read them.
        unsafe {
            destroy_layouts(&self.matrices);
            if !self.preference.is_null() {
                let _ = call!(hipblasLtMatmulPreferenceDestroy(self.preference));
            }
            if !self.operation.is_null() {
                let _ = call!(hipblasLtMatmulDescDestroy(self.operation));
            }
        }
    }
}
