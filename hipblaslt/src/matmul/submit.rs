//! Shares a product between hipBLASLt and our kernels, and queues it.

use std::ffi::c_void;
use std::ptr;

use hip::library::Locked;
use hip::{ErrorKind, Op, Pod, Slice, Target};
use hipblaslt_sys::{hipblasComputeType_t, hipblasLtEpilogue_t as Epilogue};

use super::Matmul;
use crate::cures::{Afterwards, Operands, sum_lines, without_negative_zero};
use crate::descriptors::Extras;
use crate::error::{invalid, no_kernel};
use crate::handle::State;
use crate::plans::Addresses;
use crate::problem::Problem;
use crate::{Activation, Algorithm, BiasGradient, Element, Error, MatmulInput, Result};

/// What to do once the plan is at hand.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    List(u16),
    Run(Option<&'a Algorithm>),
}

/// One way to share the work.
struct Route<'a> {
    is_swapped: bool,
    /// The part that hipBLASLt gets, and its activation.
    problem: &'a Problem,
    fused: Activation,
    /// What is left to a kernel of ours, with the whole problem.
    afterwards: Option<(Afterwards, &'a Problem)>,
    /// Whether hipBLASLt makes the gradient of the bias.
    has_sums: bool,
}

impl<A: MatmulInput<B, D>, B: Element, D: Element> Matmul<'_, A, B, D> {
    pub(super) fn submit(&mut self, goal: Goal<'_>) -> Result<Vec<Algorithm>> {
        let mut state = self.lt.0.lock()?;
        let afterwards = self.afterwards(&state.target, false);
        let fused = afterwards.map_or(self.activation, |_| Activation::Identity);
        let (whole, is_swapped) = self.problem(fused)?;
        let remainder;
        let route = Route {
            is_swapped,
            problem: match afterwards {
                Some(it) => {
                    remainder = it.remainder(&whole)?;
                    &remainder
                }
                None => &whole,
            },
            fused,
            afterwards: afterwards.map(|it| (it, &whole)),
            has_sums: false,
        };
        A::FLAVOR.map_or(Ok(()), |flavor| state.ensure_computes_with(flavor))?;
        if route.fused.is_recent() && !state.version.is_at_least(1, 2) {
            let reason = format_args!("{:?} needs ROCm 7.2 or later", self.activation);
            return Err(Error::refused(
                "matmul",
                ErrorKind::UnsupportedVersion,
                reason,
            ));
        }
        if self.d.as_matrix().is_empty()
            || route.problem.count == 0
            || matches!(goal, Goal::List(0))
        {
            if matches!(goal, Goal::Run(_)) {
                self.sum_apart()?;
            }
            return Ok(Vec::new());
        }
        // Few builds have kernels for these steps, and ours stand in for them in the others.
        let has_rare_steps = self.has_scale_vectors
            || self.sums.is_some()
            || self.gradient_at.is_some()
            || self.allows_tf32;
        if has_rare_steps
            && state.version.is_at_least(1, 0)
            && let Some(done) = self.fuse_rare_steps(&mut state, goal)?
        {
            return Ok(done);
        }
        match (self.follow(&mut state, &route, goal)?, goal) {
            (Some(done), _) => Ok(done),
            (None, Goal::List(_)) => Ok(Vec::new()),
            (None, Goal::Run(None)) => Err(no_kernel(route.problem)),
            (None, Goal::Run(Some(_))) => Err(invalid(
                "the algorithm is for another problem, or a larger workspace",
            )),
        }
    }

    #[cold]
    fn fuse_rare_steps(
        &mut self,
        state: &mut Locked<'_, State>,
        goal: Goal<'_>,
    ) -> Result<Option<Vec<Algorithm>>> {
        let afterwards = self.afterwards(&state.target, true);
        let fused = afterwards.map_or(self.activation, |_| Activation::Identity);
        let (whole, is_swapped) = self.problem(fused)?;
        let mut problem = afterwards.map_or(Ok(whole), |it| it.remainder(&whole))?;
        if self.allows_tf32 {
            problem.compute.0 = hipblasComputeType_t::HIPBLAS_COMPUTE_32F_FAST_TF32;
        }
        let sums = (self.sums.as_ref()).filter(|_| afterwards.is_none() && !self.a.is_empty());
        let summing = sums.and_then(|sums| {
            let epilogue = summing(sums.of, problem.epilogue, is_swapped)?;
            Some((epilogue, sums.element))
        });
        if let Some((epilogue, element)) = summing {
            (problem.epilogue, problem.bias) = (epilogue, Some(element));
        }
        let route = Route {
            is_swapped,
            problem: &problem,
            fused,
            afterwards: afterwards.map(|it| (it, &whole)),
            has_sums: summing.is_some(),
        };
        self.follow(state, &route, goal)
    }

    /// What a kernel of ours does in place of hipBLASLt's activation.
    #[inline(always)]
    fn afterwards(&self, target: &Target, fuses_rare_steps: bool) -> Option<Afterwards> {
        let applies_scales = self.has_scale_vectors && !fuses_rare_steps;
        let (activation, has_amax) = (self.activation, self.amax.is_some());
        // `Activation::epilogue` refuses what gets nothing here.
        if self.gradient_at.is_some() {
            let is_alone = activation == Activation::Identity && self.bias.is_none();
            return Afterwards::of_gradient(target, D::TYPE, fuses_rare_steps)
                .filter(|_| is_alone && !has_amax && !applies_scales);
        }
        let is_allowed = self.saved.is_none() || activation == Activation::Gelu;
        match applies_scales {
            true => Afterwards::with_scales(activation, D::TYPE),
            false => Afterwards::of(activation, D::TYPE, has_amax),
        }
        .filter(|_| is_allowed)
    }

    /// `None` if there is no kernel for this route, and then nothing is queued.
    fn follow(
        &mut self,
        state: &mut Locked<'_, State>,
        route: &Route<'_>,
        goal: Goal<'_>,
    ) -> Result<Option<Vec<Algorithm>>> {
        let (stream, problem, afterwards) = (self.lt.stream(), route.problem, &route.afterwards);
        let done = state.submit(|state, op| {
            let workspace = state.workspace();
            let fits = |it: &Algorithm| it.workspace_bytes() <= workspace.bytes;
            let State { plans, handle, .. } = &mut **state;
            let plan = plans.of(problem, workspace.bytes)?;
            let (mut a, mut b) = (
                self.a.read_in(op)?.cast::<c_void>(),
                self.b.read_in(op)?.cast::<c_void>(),
            );
            let d = self.d.reborrow().write_in(op)?;
            let c = match self.c {
                Some(c) => c.read_in(op)?,
                None => d.cast_const(),
            };
            let (c, d) = (c.cast::<c_void>(), d.cast::<c_void>());
            let mut extras = Extras {
                bias: read(op, self.bias.map(|bias| bias.bytes))?,
                scales: [
                    read(op, self.scales[0])?,
                    read(op, self.scales[1])?,
                    read(op, self.scales[2])?,
                ],
                activation: route.fused.arguments(),
                ..Extras::default()
            };
            if let Some(saved) = &mut self.saved {
                extras.auxiliary = saved.reborrow().write_in(op)?.cast();
            } else if let Some(input) = self.gradient_at {
                extras.auxiliary = input.read_in(op)?.cast();
            }
            if let Some(amax) = &mut self.amax {
                extras.amax = op.write(amax)?.cast();
            }
            if let Some(sums) = self.sums.as_mut().filter(|_| route.has_sums) {
                extras.bias = op.write(&mut sums.bytes)?.cast();
            }
            if route.is_swapped {
                (a, b) = (b, a);
                extras.scales.swap(0, 1);
            }
            if self.a.is_empty() {
                // With an empty sum they are not read, but hipBLASLt refuses null.
                (a, b) = (workspace.address, workspace.address);
            }
            let remaining =
                (afterwards.as_ref()).map_or(extras, |(it, _)| it.remaining_extras(extras));
            plan.descriptors.aim(remaining)?;

            match goal {
                Goal::List(limit) => {
                    // SAFETY: the handle is locked, and the plan is this problem's and aimed.
                    let listed = unsafe { plan.ask(handle.0, *problem, limit) }?;
                    return Ok(Some(listed).filter(|listed| !listed.is_empty()));
                }
                // SAFETY: the same.
                Goal::Run(None) => unsafe { plan.choose(handle.0, problem) }?,
                Goal::Run(Some(chosen)) if chosen.problem == *problem && fits(chosen) => {
                    plan.choice = Some(*chosen);
                }
                Goal::Run(Some(_)) => return Ok(None),
            }
            let Some(algorithm) = plan.choice.as_ref().filter(|it| fits(it)) else {
                return Ok(None);
            };
            let alpha = match self.alpha_vector {
                Some(factors) => op.read(factors.bytes)?.cast(),
                None => (&raw const self.alpha).cast(),
            };
            let staged = match afterwards {
                Some((it, whole)) => it.stage(stream, whole)?,
                None => None,
            };
            let (beta, addend, output) = match &staged {
                Some(staged) => (
                    0.into(),
                    staged.as_raw().cast_const().cast(),
                    staged.as_raw().cast(),
                ),
                None => (without_negative_zero(self.beta), c, d),
            };
            let addresses = Addresses {
                factors: [alpha, (&raw const beta).cast()],
                inputs: [a, b, addend],
                output,
                workspace,
            };
            // SAFETY: the problem is that of the views, whose shapes agree, and hipBLASLt chose the
            // kernel for it. What is `staged` is fresh from this stream, and stands for `C` and `D`.
            unsafe { plan.run(handle.0, algorithm, addresses, op.raw_stream())? };
            if let Some((afterwards, whole)) = afterwards {
                let beta = self.beta.into();
                let operands = Operands { beta, c, d, extras };
                // SAFETY: these are this operation's, and the remainder has just been queued.
                unsafe { afterwards.apply(stream, whole, operands, staged.as_ref())? };
            }
            Ok::<_, Error>(Some(Vec::new()))
        })?;
        if done.is_some() && !route.has_sums && matches!(goal, Goal::Run(_)) {
            self.sum_apart()?;
        }
        Ok(done)
    }

    /// Makes the gradient of the bias with a kernel of ours, once `D` is queued.
    #[inline(always)]
    fn sum_apart(&mut self) -> Result<()> {
        let Some(sums) = &mut self.sums else {
            return Ok(());
        };
        let (stream, d) = (self.lt.stream(), self.d.as_matrix());
        let (bytes, element) = (sums.bytes.reborrow(), sums.element);
        // SAFETY: `problem` has checked that there is an `element` for each row or column.
        unsafe {
            match sums.of {
                BiasGradient::RowsOfA => sum_lines(stream, self.a, bytes, element),
                BiasGradient::ColumnsOfB => sum_lines(stream, self.b.t(), bytes, element),
                BiasGradient::RowsOfD => sum_lines(stream, d, bytes, element),
                BiasGradient::ColumnsOfD => sum_lines(stream, d.t(), bytes, element),
            }
        }
    }
}

/// The epilogue that makes these sums beside the work of `other`, if hipBLASLt has one. That for
/// the sums of `D` is left out: it is offered, and then fails.
fn summing(of: BiasGradient, other: Epilogue, is_swapped: bool) -> Option<Epilogue> {
    use BiasGradient::{ColumnsOfB, RowsOfA};
    const NONE: Epilogue = Epilogue::HIPBLASLT_EPILOGUE_DEFAULT;
    match (other, of, is_swapped) {
        (NONE, RowsOfA, false) | (NONE, ColumnsOfB, true) => {
            Some(Epilogue::HIPBLASLT_EPILOGUE_BGRADA)
        }
        (NONE, ColumnsOfB, false) | (NONE, RowsOfA, true) => {
            Some(Epilogue::HIPBLASLT_EPILOGUE_BGRADB)
        }
        _ => None,
    }
}

#[inline(always)]
fn read<'a, T: Pod>(op: &mut Op<'a>, operand: Option<Slice<'a, T>>) -> Result<*const c_void> {
    match operand {
        Some(operand) => Ok(op.read(operand)?.cast()),
        None => Ok(ptr::null()),
    }
}
