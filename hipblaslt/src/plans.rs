//! hipBLASLt's choice of kernels, and the cache that spares asking again.

use std::collections::hash_map::Entry;
use std::ffi::c_void;

use hip::library::Workspace;
use hip::sys::hipStream_t;
use hipblaslt_sys::{
    hipblasLtHandle_t, hipblasLtMatmulAlgo_t, hipblasLtMatmulHeuristicResult_t, hipblasStatus_t,
};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::descriptors::Descriptors;
use crate::error::unsupported;
use crate::problem::Problem;

const MOST_PLANS: usize = 1024;

/// One of hipBLASLt's kernels, for the one problem that [`Matmul::algorithms`](crate::Matmul::algorithms)
/// was asked about.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "hipblasLtMatmulAlgo_t")]
pub struct Algorithm {
    pub(crate) problem: Problem,
    raw: hipblasLtMatmulAlgo_t,
    workspace_bytes: usize,
}

impl Algorithm {
    /// Its number in this build of hipBLASLt, as `hipblaslt-bench` prints it.
    pub fn index(&self) -> i32 {
        let [a, b, c, d, ..] = self.raw.data;
        i32::from_ne_bytes([a, b, c, d])
    }

    /// The workspace that it needs.
    pub fn workspace_bytes(&self) -> usize {
        self.workspace_bytes
    }
}

pub(crate) struct Plan {
    pub(crate) descriptors: Descriptors,
    /// `None` until hipBLASLt has been asked, or told.
    pub(crate) choice: Option<Algorithm>,
    /// Whether hipBLASLt has been asked, and has no kernel.
    is_unserved: bool,
    last_use: u64,
}

/// The addresses of a product. The factors are on the host, unless the problem has a vector of alphas.
pub(crate) struct Addresses {
    pub(crate) factors: [*const c_void; 2],
    pub(crate) inputs: [*const c_void; 3],
    pub(crate) output: *mut c_void,
    pub(crate) workspace: Workspace,
}

impl Plan {
    /// Unless a kernel has been chosen, takes hipBLASLt's first, if it has any.
    ///
    /// # Safety
    ///
    /// As for [`ask`](Self::ask).
    #[inline(always)]
    pub(crate) unsafe fn choose(
        &mut self,
        handle: hipblasLtHandle_t,
        problem: &Problem,
    ) -> Result<()> {
        if self.choice.is_none() && !self.is_unserved {
            // SAFETY: the caller's promise.
            self.choice = unsafe { self.ask(handle, *problem, 1) }?.pop();
            self.is_unserved = self.choice.is_none();
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`ask`](Self::ask). The algorithm is for the plan's problem and fits the workspace,
    /// and the addresses are those of its matrices, ordered on `stream`.
    #[inline(always)]
    pub(crate) unsafe fn run(
        &self,
        handle: hipblasLtHandle_t,
        algorithm: &Algorithm,
        Addresses {
            factors: [alpha, beta],
            inputs: [a, b, c],
            output,
            workspace,
        }: Addresses,
        stream: hipStream_t,
    ) -> Result<()> {
        let [of_a, of_b, of_c, of_d] = self.descriptors.matrices;
        // SAFETY: the caller's promise. It reads the factors on the host before it returns.
        unsafe {
            call!(hipblasLtMatmul(
                handle,
                self.descriptors.operation,
                alpha,
                a,
                of_a,
                b,
                of_b,
                beta,
                c,
                of_c,
                output,
                of_d,
                &algorithm.raw,
                workspace.address,
                workspace.bytes,
                stream
            ))
        }
    }

    /// At most `limit` kernels, the most promising first.
    ///
    /// # Safety
    ///
    /// `handle` is live and locked. The plan is that of `problem`, and has been aimed.
    pub(crate) unsafe fn ask(
        &self,
        handle: hipblasLtHandle_t,
        problem: Problem,
        limit: u16,
    ) -> Result<Vec<Algorithm>> {
        let Descriptors {
            operation,
            matrices: [a, b, c, d],
            preference,
        } = self.descriptors;
        let (mut results, mut found) = (
            vec![hipblasLtMatmulHeuristicResult_t::default(); limit.into()],
            0,
        );
        // SAFETY: the caller's promise, and there is room for `limit` results.
        let asked = unsafe {
            call!(hipblasLtMatmulAlgoGetHeuristic(
                handle,
                operation,
                a,
                b,
                c,
                d,
                preference,
                limit.into(),
                results.as_mut_ptr(),
                &mut found
            ))
        };
        match asked {
            // Our arguments are checked, so this is its answer for a catalogue that it cannot read.
            Err(error) if error.status() == Some(hipblasStatus_t::HIPBLAS_STATUS_INVALID_VALUE) => {
                let target = problem.device.target()?;
                let gpu = target.architecture();
                return Err(unsupported(format_args!(
                    "this build of hipBLASLt has no kernels for {gpu}"
                )));
            }
            asked => asked?,
        }
        results.truncate(found.try_into().unwrap_or(0));
        results.retain(|result| result.state == hipblasStatus_t::HIPBLAS_STATUS_SUCCESS);
        let algorithm = |result: &hipblasLtMatmulHeuristicResult_t| Algorithm {
            problem,
            raw: result.algo,
            workspace_bytes: result.workspaceSize,
        };
        Ok(results.iter().map(algorithm).collect())
    }
}

/// The plans of the problems that were met last.
#[derive(Default)]
pub(crate) struct Plans {
    by_problem: FxHashMap<Problem, Plan>,
    clock: u64,
}

impl Plans {
    pub(crate) fn len(&self) -> usize {
        self.by_problem.len()
    }

    #[inline]
    pub(crate) fn of(&mut self, problem: &Problem, workspace_bytes: usize) -> Result<&mut Plan> {
        if self.len() >= MOST_PLANS && !self.by_problem.contains_key(problem) {
            let oldest = self.by_problem.values().map(|plan| plan.last_use).min();
            self.by_problem
                .retain(|_, plan| Some(plan.last_use) != oldest);
        }
        let plan = match self.by_problem.entry(*problem) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => room.insert(Plan {
                descriptors: Descriptors::new(problem, workspace_bytes)?,
                choice: None,
                is_unserved: false,
                last_use: 0,
            }),
        };
        self.clock += 1;
        plan.last_use = self.clock;
        Ok(plan)
    }
}
