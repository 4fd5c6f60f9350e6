//! MIOpen's fusion plans, for a convolution, a bias and perhaps an activation.

use std::ptr;

use hip::library::between_captures;
use hip::{Slice, SliceMut};
use miopen_sys::{
    Library, miopenConvFwdAlgorithm_t, miopenFusionDirection_t, miopenFusionPlanDescriptor,
    miopenOperatorArgs,
};

use super::Plan;
use super::problem::Problem;
use crate::descriptor::{Descriptor, ONE, TensorDescriptor, ZERO, workspace_address};
use crate::{Activation, Element, Error, Result};

#[derive(Debug)]
pub(super) struct Fusion {
    steps: Descriptor<miopenFusionPlanDescriptor>,
    /// Set anew for each call, under the handle's lock.
    arguments: Descriptor<miopenOperatorArgs>,
    activation: Option<Activation>,
    workspace_bytes: usize,
}

fn problem_of<T: Element>(plan: &Plan<T>) -> Result<&Problem> {
    let problem = plan.problem.as_ref();
    problem.ok_or_else(|| Error::unsupported("fuse", "the problem is empty"))
}

impl Fusion {
    /// For a plan over two axes, with channels first.
    pub(super) fn new<T: Element>(plan: &Plan<T>, activation: Option<Activation>) -> Result<Self> {
        hip::load_library(Library::Miopen)?.symbol(c"miopenExecuteFusionPlan_v2")?;
        let (x, w, _, layer) = problem_of(plan)?.raw();
        let bias = TensorDescriptor::row_major::<T, 4>([1, plan.y.sizes()[1], 1, 1])?;
        // SAFETY: the handle is locked and the descriptors are live. Each object is adopted once,
        // with its own destructor, and the plan owns its steps.
        let create = |handle| unsafe {
            let (mut steps, mut step, mut workspace_bytes) = (ptr::null_mut(), ptr::null_mut(), 0);
            let in_series = miopenFusionDirection_t::miopenVerticalFusion;
            call!(miopenCreateFusionPlan(&raw mut steps, in_series, x))?;
            let steps = Descriptor::adopt(steps, miopen_sys::miopenDestroyFusionPlan);
            call!(miopenCreateOpConvForward(
                steps.raw,
                &raw mut step,
                layer,
                w
            ))?;
            call!(miopenCreateOpBiasForward(
                steps.raw,
                &raw mut step,
                bias.raw
            ))?;
            if let Some((mode, _)) = activation.map(Activation::raw) {
                call!(miopenCreateOpActivationForward(
                    steps.raw,
                    &raw mut step,
                    mode
                ))?;
            }
            call!(miopenCompileFusionPlan(handle, steps.raw))?;
            call!(miopenFusionPlanGetWorkSpaceSize(
                handle,
                steps.raw,
                &raw mut workspace_bytes,
                miopenConvFwdAlgorithm_t::miopenConvolutionFwdAlgoDirect
            ))?;
            let arguments = Descriptor::new(
                "miopenCreateOperatorArgs",
                miopen_sys::miopenCreateOperatorArgs,
                miopen_sys::miopenDestroyOperatorArgs,
            )?;
            Ok(Self {
                steps,
                arguments,
                activation,
                workspace_bytes,
            })
        };
        // Compiling times the kernels, on tensors that MIOpen allocates and frees.
        let fusion = between_captures("fuse", || plan.dnn.with_raw(|handle, _| create(handle)))?;
        if fusion.workspace_bytes > plan.settings.workspace_limit {
            return Err(Error::unsupported("fuse", "the workspace is too large"));
        }
        Ok(fusion)
    }

    /// # Safety
    ///
    /// It was made for `plan`. `x`, `w` and `y` have that one's shapes, and `bias` its channels.
    pub(super) unsafe fn run<T: Element>(
        &self,
        plan: &Plan<T>,
        [x, w, bias]: [Slice<'_, T>; 3],
        y: SliceMut<'_, T>,
    ) -> Result<()> {
        let (from, _, to, _) = problem_of(plan)?.raw();
        let mut workspace = plan.dnn.stream().alloc(self.workspace_bytes)?;
        let (steps, arguments) = (self.steps.raw, self.arguments.raw);
        let step = |index| {
            let mut step = ptr::null_mut();
            // SAFETY: MIOpen checks the index, and writes one pointer.
            unsafe { call!(miopenFusionPlanGetOp(steps, index, &raw mut step)) }.map(|()| step)
        };
        plan.dnn.with_raw(|handle, op| {
            let (x, w, bias) = (
                op.read(x)?.cast(),
                op.read(w)?.cast(),
                op.read(bias)?.cast(),
            );
            let (y, workspace) = (op.write(y)?.cast(), workspace_address(op, &mut workspace)?);
            // SAFETY: the caller's promise. The steps are those of `new`, in that order.
            unsafe {
                let (convolve, add_bias) = (step(0)?, step(1)?);
                call!(miopenSetOpArgsConvForward(
                    arguments, convolve, ONE, ZERO, w
                ))?;
                call!(miopenSetOpArgsBiasForward(
                    arguments, add_bias, ONE, ZERO, bias
                ))?;
                if let Some((_, alpha)) = self.activation.map(Activation::raw) {
                    let (step, alpha) = (step(2)?, alpha.into());
                    call!(miopenSetOpArgsActivForward(
                        arguments, step, ONE, ZERO, alpha, 1.0, 1.0
                    ))?;
                }
                let bytes = self.workspace_bytes;
                call!(miopenExecuteFusionPlan_v2(
                    handle, steps, from, x, to, y, arguments, workspace, bytes
                ))
            }
        })
    }
}
