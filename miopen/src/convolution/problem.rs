//! A convolution's descriptors, and MIOpen's functions for each pass behind one signature.

use std::ffi::{c_int, c_void};

use miopen_sys::{
    miopenConvSolution_t, miopenConvolutionAttrib_t, miopenConvolutionDescriptor,
    miopenConvolutionMode_t, miopenHandle_t,
};

use super::{Pass, Settings};
use crate::descriptor::{Descriptor, TensorDescriptor, narrow};
use crate::{Element, Result, Shape};

/// More than MIOpen has for one pass.
pub(super) const MAX_SOLUTIONS: usize = 256;

#[derive(Debug)]
pub(super) struct Problem {
    x: TensorDescriptor,
    w: TensorDescriptor,
    y: TensorDescriptor,
    layer: Descriptor<miopenConvolutionDescriptor>,
}

/// The addresses for a pass. Its inputs are `x` and `w`, `dy` and `w`, or `dy` and `x`.
#[derive(Clone, Copy)]
pub(super) struct Operands {
    pub(super) inputs: [*const c_void; 2],
    pub(super) output: *mut c_void,
    pub(super) workspace: *mut c_void,
    pub(super) workspace_bytes: usize,
}

/// Calls the pass's function, of three that take the descriptors in orders of their own.
macro_rules! ask {
    ($problem:ident, $handle:ident, $pass:ident, [$forward:ident, $data:ident, $weights:ident], $($rest:expr),*) => {{
        let (x, w, y, layer) = $problem.raw();
        match $pass {
            Pass::Forward => call!($forward($handle, w, x, layer, y, $($rest),*)),
            Pass::BackwardData => call!($data($handle, y, w, layer, x, $($rest),*)),
            Pass::BackwardWeights => call!($weights($handle, y, x, layer, w, $($rest),*)),
        }
    }};
}

type RawTensor = miopen_sys::miopenTensorDescriptor_t;

/// Each `unsafe` method needs a handle that is live and locked.
impl Problem {
    /// For shapes that `output_shape` has accepted, none of them empty.
    pub(super) fn new<T: Element>(settings: &Settings, [x, w, y]: [Shape; 3]) -> Result<Self> {
        let window = &settings.window;
        let [padding, stride, dilation] =
            [window.padding, window.stride, window.dilation].map(narrow);
        // SAFETY: the functions are a pair, the descriptor is ours, and the rank is at most 3.
        let layer = unsafe {
            let layer = Descriptor::new(
                "miopenCreateConvolutionDescriptor",
                miopen_sys::miopenCreateConvolutionDescriptor,
                miopen_sys::miopenDestroyConvolutionDescriptor,
            )?;
            call!(miopenInitConvolutionNdDescriptor(
                layer.raw,
                window.raw_rank() as c_int,
                padding.as_ptr(),
                stride.as_ptr(),
                dilation.as_ptr(),
                miopenConvolutionMode_t::miopenConvolution
            ))?;
            call!(miopenSetConvolutionGroupCount(
                layer.raw,
                settings.groups as c_int
            ))?;
            call!(miopenSetConvolutionAttribute(
                layer.raw,
                miopenConvolutionAttrib_t::MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC,
                settings.is_deterministic.into()
            ))?;
            layer
        };
        Ok(Self {
            x: window.describe::<T>(x)?,
            w: window.describe::<T>(w)?,
            y: window.describe::<T>(y)?,
            layer,
        })
    }

    pub(super) fn raw(
        &self,
    ) -> (
        RawTensor,
        RawTensor,
        RawTensor,
        *mut miopenConvolutionDescriptor,
    ) {
        (self.x.raw, self.w.raw, self.y.raw, self.layer.raw)
    }

    /// Those that apply, the best first.
    pub(super) unsafe fn solutions(
        &self,
        handle: miopenHandle_t,
        pass: Pass,
    ) -> Result<Vec<miopenConvSolution_t>> {
        let (mut solutions, mut count) = (vec![miopenConvSolution_t::default(); MAX_SOLUTIONS], 0);
        // SAFETY: MIOpen writes a count, and no more solutions than there is room for.
        unsafe {
            ask!(
                self,
                handle,
                pass,
                [
                    miopenConvolutionForwardGetSolution,
                    miopenConvolutionBackwardDataGetSolution,
                    miopenConvolutionBackwardWeightsGetSolution
                ],
                MAX_SOLUTIONS,
                &raw mut count,
                solutions.as_mut_ptr()
            )?
        };
        solutions.truncate(count);
        Ok(solutions)
    }

    /// Compiles one of the `solutions`, and returns the size of its workspace. The size in the
    /// list may come from another build's database.
    pub(super) unsafe fn compile(
        &self,
        handle: miopenHandle_t,
        pass: Pass,
        id: u64,
    ) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: MIOpen writes one integer.
        unsafe {
            ask!(
                self,
                handle,
                pass,
                [
                    miopenConvolutionForwardGetSolutionWorkspaceSize,
                    miopenConvolutionBackwardDataGetSolutionWorkspaceSize,
                    miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize
                ],
                id,
                &raw mut bytes
            )?;
            ask!(
                self,
                handle,
                pass,
                [
                    miopenConvolutionForwardCompileSolution,
                    miopenConvolutionBackwardDataCompileSolution,
                    miopenConvolutionBackwardWeightsCompileSolution
                ],
                id
            )?;
        }
        Ok(bytes)
    }

    pub(super) unsafe fn search_workspace(
        &self,
        handle: miopenHandle_t,
        pass: Pass,
    ) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: MIOpen writes one integer.
        unsafe {
            ask!(
                self,
                handle,
                pass,
                [
                    miopenConvolutionForwardGetWorkSpaceSize,
                    miopenConvolutionBackwardDataGetWorkSpaceSize,
                    miopenConvolutionBackwardWeightsGetWorkSpaceSize
                ],
                &raw mut bytes
            )?
        };
        Ok(bytes)
    }

    /// # Safety
    ///
    /// The operands have the pass's shapes. MIOpen has named `id` for this problem and pass, and
    /// the workspace is what `compile` said.
    pub(super) unsafe fn run(
        &self,
        handle: miopenHandle_t,
        pass: Pass,
        operands: Operands,
        id: u64,
    ) -> Result<()> {
        let (x, w, y, layer) = self.raw();
        let Operands {
            inputs: [a, b],
            output,
            workspace,
            workspace_bytes,
        } = operands;
        // SAFETY: the caller's promise.
        unsafe {
            match pass {
                Pass::Forward => call!(miopenConvolutionForwardImmediate(
                    handle,
                    w,
                    b,
                    x,
                    a,
                    layer,
                    y,
                    output,
                    workspace,
                    workspace_bytes,
                    id
                )),
                Pass::BackwardData => call!(miopenConvolutionBackwardDataImmediate(
                    handle,
                    y,
                    a,
                    w,
                    b,
                    layer,
                    x,
                    output,
                    workspace,
                    workspace_bytes,
                    id
                )),
                Pass::BackwardWeights => call!(miopenConvolutionBackwardWeightsImmediate(
                    handle,
                    y,
                    a,
                    x,
                    b,
                    layer,
                    w,
                    output,
                    workspace,
                    workspace_bytes,
                    id
                )),
            }
        }
    }
}
