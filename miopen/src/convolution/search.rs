//! Timing the algorithms, through the one interface of MIOpen's that says which solver took how long.

use std::ffi::c_void;
use std::time::Duration;
use std::{env, ptr};

use miopen_sys::{
    miopenConvSolution_t, miopenConvolutionFindMode_t as Mode, miopenHandle_t,
    miopenProblemDirection_t as Direction, miopenTensorArgumentId_t as Id,
    miopenTuningPolicy_t as Policy,
};

use super::problem::{MAX_SOLUTIONS, Operands, Problem};
use super::{Algorithm, Pass, Search};
use crate::Result;
use crate::descriptor::Descriptor;

const X: Id = Id::miopenTensorConvolutionX;
const W: Id = Id::miopenTensorConvolutionW;
const Y: Id = Id::miopenTensorConvolutionY;

pub(super) type Solution = Descriptor<miopen_sys::miopenSolution>;

/// What a search is to do.
#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) search: Search,
    /// Whether its solutions hold their compiled kernels, so that they can be saved.
    pub(super) keeps_kernels: bool,
}

impl Operands {
    /// Each tensor's address, with MIOpen's name for it.
    pub(super) fn named(self, pass: Pass) -> [(Id, *mut c_void); 3] {
        let [first, second, third] = match pass {
            Pass::Forward => [X, W, Y],
            Pass::BackwardData => [Y, W, X],
            Pass::BackwardWeights => [Y, X, W],
        };
        let [a, b] = self.inputs.map(<*const _>::cast_mut);
        [(first, a), (second, b), (third, self.output)]
    }
}

impl Problem {
    /// Makes searches try every solver, unless the user's variable says otherwise. Left alone,
    /// MIOpen passes over those that it would have to compile for the shape.
    ///
    /// # Safety
    ///
    /// The handle that this problem is used with is locked.
    pub(super) unsafe fn widen_search(&self, trusts_databases: bool) {
        let mode = match trusts_databases {
            true => Mode::miopenConvolutionFindModeHybrid,
            false => Mode::miopenConvolutionFindModeNormal,
        };
        if env::var_os("MIOPEN_FIND_MODE").is_none() {
            // SAFETY: the descriptor is ours, and no other thread uses it. An old MIOpen lacks the
            // function, and searches as it likes.
            let _ = unsafe { call!(miopenSetConvolutionFindMode(self.raw().3, mode)) };
        }
    }

    /// The solutions that can do with the workspace, the fastest first.
    ///
    /// # Safety
    ///
    /// The handle is live and locked. The operands have the pass's shapes, and the workspace has
    /// the size that they state.
    pub(super) unsafe fn search(
        &self,
        handle: miopenHandle_t,
        pass: Pass,
        operands: Operands,
        wanted: Options,
    ) -> Result<Vec<Solution>> {
        let (x, w, y, layer) = self.raw();
        let direction = match pass {
            Pass::Forward => Direction::miopenProblemDirectionForward,
            Pass::BackwardData => Direction::miopenProblemDirectionBackward,
            Pass::BackwardWeights => Direction::miopenProblemDirectionBackwardWeights,
        };
        let (mut problem, mut count) = (ptr::null_mut(), 0);
        let mut solutions = [ptr::null_mut(); MAX_SOLUTIONS];
        // SAFETY: the caller's promise. Each object is adopted once, with its own destructor, and
        // MIOpen writes no more solutions than there is room for.
        unsafe {
            call!(miopenCreateConvProblem(&raw mut problem, layer, direction))?;
            let problem = Descriptor::adopt(problem, miopen_sys::miopenDestroyProblem);
            for (id, tensor) in [(X, x), (W, w), (Y, y)] {
                call!(miopenSetProblemTensorDescriptor(problem.raw, id, tensor))?;
            }
            let options = Descriptor::new(
                "miopenCreateFindOptions",
                miopen_sys::miopenCreateFindOptions,
                miopen_sys::miopenDestroyFindOptions,
            )?;
            call!(miopenSetFindOptionTuning(
                options.raw,
                (wanted.search != Search::Quick).into()
            ))?;
            if wanted.keeps_kernels {
                call!(miopenSetFindOptionAttachBinaries(options.raw, 1))?;
            }
            call!(miopenSetFindOptionPreallocatedWorkspace(
                options.raw,
                operands.workspace,
                operands.workspace_bytes
            ))?;
            for (id, address) in operands.named(pass) {
                call!(miopenSetFindOptionPreallocatedTensor(
                    options.raw,
                    id,
                    address
                ))?;
            }
            let mut find = || {
                call!(miopenFindSolutions(
                    handle,
                    problem.raw,
                    options.raw,
                    solutions.as_mut_ptr(),
                    &raw mut count,
                    MAX_SOLUTIONS
                ))
            };
            match wanted.search {
                Search::Retune => ignoring_records(handle, find)?,
                Search::Quick | Search::Exhaustive => find()?,
            }
            let adopt = |&raw| Descriptor::adopt(raw, miopen_sys::miopenDestroySolution);
            Ok(solutions.iter().take(count).map(adopt).collect())
        }
    }
}

/// Runs a search that tunes anew, and leaves the handle's policy as it was.
///
/// # Safety
///
/// The handle is live and locked.
unsafe fn ignoring_records(
    handle: miopenHandle_t,
    search: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut before = Policy::miopenTuningPolicyNone;
    // SAFETY: the caller's promise, and MIOpen writes one policy.
    unsafe {
        call!(miopenGetTuningPolicy(handle, &raw mut before))?;
        call!(miopenSetTuningPolicy(
            handle,
            Policy::miopenTuningPolicySearchDbUpdate
        ))?;
        search().and(call!(miopenSetTuningPolicy(handle, before)))
    }
}

/// The time of the kernels that one call of MIOpen's runs, without the gaps between them. It waits.
///
/// # Safety
///
/// The handle is live and locked.
pub(super) unsafe fn kernel_time(
    handle: miopenHandle_t,
    run: impl FnOnce() -> Result<()>,
) -> Result<Option<Duration>> {
    let mut milliseconds = 0.0;
    // SAFETY: the caller's promise, and MIOpen writes one number.
    unsafe {
        call!(miopenEnableProfiling(handle, true))?;
        let timed = run().and_then(|()| call!(miopenGetKernelTime(handle, &raw mut milliseconds)));
        timed.and(call!(miopenEnableProfiling(handle, false)))?;
    }
    Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).ok())
}

pub(super) fn describe(solution: &Solution) -> Result<Algorithm> {
    let mut facts = miopenConvSolution_t::default();
    // SAFETY: the solution is live, and each call writes one number.
    unsafe {
        call!(miopenGetSolutionSolverId(
            solution.raw,
            &raw mut facts.solution_id
        ))?;
        call!(miopenGetSolutionTime(solution.raw, &raw mut facts.time))?;
        call!(miopenGetSolutionWorkspaceSize(
            solution.raw,
            &raw mut facts.workspace_size
        ))?;
        call!(miopenGetSolverIdConvAlgorithm(
            facts.solution_id,
            &raw mut facts.algorithm
        ))?;
    }
    Ok(Algorithm::new(&facts))
}
