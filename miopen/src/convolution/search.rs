//! Timing the algorithms, through the one interface of MIOpen's that says which solver took how long.

use std::ptr;

use miopen_sys::{
    miopenConvSolution_t, miopenHandle_t, miopenProblemDirection_t as Direction,
    miopenTensorArgumentId_t as Id,
};

use super::problem::{MAX_SOLUTIONS, Operands, Problem};
use super::{Algorithm, Pass, Search};
use crate::Result;
use crate::descriptor::Descriptor;

const X: Id = Id::miopenTensorConvolutionX;
const W: Id = Id::miopenTensorConvolutionW;
const Y: Id = Id::miopenTensorConvolutionY;

impl Problem {
    /// The algorithms that can do with the workspace, the fastest first.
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
        search: Search,
    ) -> Result<Vec<Algorithm>> {
        let (x, w, y, layer) = self.raw();
        let (direction, roles) = match pass {
            Pass::Forward => (Direction::miopenProblemDirectionForward, [X, W, Y]),
            Pass::BackwardData => (Direction::miopenProblemDirectionBackward, [Y, W, X]),
            Pass::BackwardWeights => (Direction::miopenProblemDirectionBackwardWeights, [Y, X, W]),
        };
        let [a, b] = operands.inputs.map(<*const _>::cast_mut);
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
                (search == Search::Exhaustive).into()
            ))?;
            call!(miopenSetFindOptionPreallocatedWorkspace(
                options.raw,
                operands.workspace,
                operands.workspace_bytes
            ))?;
            for (id, address) in roles.into_iter().zip([a, b, operands.output]) {
                call!(miopenSetFindOptionPreallocatedTensor(
                    options.raw,
                    id,
                    address
                ))?;
            }
            call!(miopenFindSolutions(
                handle,
                problem.raw,
                options.raw,
                solutions.as_mut_ptr(),
                &raw mut count,
                MAX_SOLUTIONS
            ))?;
            let adopt = |&raw| Descriptor::adopt(raw, miopen_sys::miopenDestroySolution);
            let solutions: Vec<_> = solutions.iter().take(count).map(adopt).collect();
            solutions.iter().map(describe).collect()
        }
    }
}

fn describe(solution: &Descriptor<miopen_sys::miopenSolution>) -> Result<Algorithm> {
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
    Ok(Algorithm::new(&facts, true))
}
