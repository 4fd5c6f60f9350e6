//! The making and keeping of rocFFT's plan object.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hip::{Device, Op, Resource};
use rocfft_sys::{rocfft_plan, rocfft_result_placement};
use rocm_loader::Library;

use crate::callback::Entries;
use crate::handles::{Description, ExecutionInfo, PlanHandle, reversed};
use crate::operand::Addresses;
use crate::problem::{Placement, Problem, Side};
use crate::{Result, library};

#[derive(Debug)]
pub(crate) struct RawPlan {
    /// Locked, because an execution writes to the plan.
    handle: Resource<Mutex<Planned>>,
    pub(crate) workspace_bytes: usize,
}

#[derive(Debug)]
pub(crate) struct Planned {
    handle: PlanHandle,
    /// Kept between executions, each of which sets its own work buffer and callbacks.
    info: ExecutionInfo,
    /// The address of the stream that `info` has.
    stream: usize,
    /// ROCm 7's plan keeps its last callbacks, and their data's addresses, until it is told
    /// otherwise.
    has_had_callbacks: bool,
}

impl Planned {
    pub(crate) fn raw(&self) -> rocfft_plan {
        self.handle.raw()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn aim(&mut self, op: &Op<'_>) -> Result<()> {
        let stream = op.raw_stream();
        if self.stream != stream.addr() {
            // SAFETY: the info is ours, and the stream is live.
            unsafe {
                call!(rocfft_execution_info_set_stream(
                    self.info.raw(),
                    stream.cast()
                ))?
            };
            self.stream = stream.addr();
        }
        Ok(())
    }
}

impl RawPlan {
    /// As [`new`](Self::new), with each side's distance and then its strides.
    pub(crate) fn strided(
        device: Device,
        problem: &Problem,
        placement: Placement,
        strides: [&[usize]; 2],
    ) -> Result<Self> {
        let describe = |description: &_| describe(description, problem, strides);
        Self::new(device, problem, placement, describe)
    }

    /// Plans a problem that is checked and not empty. `describe` says where its data lies.
    pub(crate) fn new(
        device: Device,
        problem: &Problem,
        placement: Placement,
        describe: impl FnOnce(&Description) -> Result<()>,
    ) -> Result<Self> {
        // rocFFT plans with blocking copies.
        let plan = || Self::create(device, problem, placement, describe);
        hip::library::between_captures("plan", plan)
    }

    fn create(
        device: Device,
        problem: &Problem,
        placement: Placement,
        describe: impl FnOnce(&Description) -> Result<()>,
    ) -> Result<Self> {
        let _planning = library::lock()?;
        let lengths = reversed(&problem.shape);
        let placement = match placement {
            Placement::InPlace => rocfft_result_placement::rocfft_placement_inplace,
            Placement::OutOfPlace => rocfft_result_placement::rocfft_placement_notinplace,
        };
        // SAFETY: each call gets live handles and room for its answer, and `lengths` with its length.
        device.with_current(|| unsafe {
            let description = Description::new(|out| call!(rocfft_plan_description_create(out)))?;
            call!(rocfft_plan_description_set_scale_factor(
                description.raw(),
                problem.scale()
            ))?;
            describe(&description)?;
            let create = |out| {
                let _compiling = hip::library::may_compile(Library::Rocfft);
                call!(rocfft_plan_create(
                    out,
                    placement,
                    problem.transform_type(),
                    problem.storage[0].precision,
                    lengths.len(),
                    lengths.as_ptr(),
                    problem.batch,
                    description.raw()
                ))
            };
            // rocFFT has no status of its own for running out of memory.
            let handle = device.retry_after_trim(|_| true, || PlanHandle::new(create))?;
            let mut workspace_bytes = 0;
            call!(rocfft_plan_get_work_buffer_size(
                handle.raw(),
                &raw mut workspace_bytes
            ))?;
            let info = ExecutionInfo::new(|out| call!(rocfft_execution_info_create(out)))?;
            let handle = Resource::new(
                device,
                Mutex::new(Planned {
                    handle,
                    info,
                    stream: 0,
                    has_had_callbacks: false,
                }),
            );
            Ok(Self {
                handle,
                workspace_bytes,
            })
        })
    }

    /// Locks the plan for an execution, and keeps it alive until the work of `op` is done.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn lock_for<'env>(
        &'env self,
        op: &mut Op<'env>,
    ) -> Result<MutexGuard<'env, Planned>> {
        op.keep(&self.handle)?;
        Ok(self.lock())
    }

    /// # Safety
    ///
    /// The input, the output and `workspace_bytes` at `workspace` are ordered on the operation's
    /// stream, and lie as planned. The callbacks suit them.
    #[inline(always)]
    pub(crate) unsafe fn enqueue<'env>(
        &'env self,
        op: &mut Op<'env>,
        [mut input, mut output]: [Addresses; 2],
        workspace: *mut c_void,
        mut entries: Entries,
    ) -> Result<()> {
        let mut plan = self.lock_for(op)?;
        plan.aim(op)?;
        plan.has_had_callbacks |= !entries.is_empty();
        let info = plan.info.raw();
        // SAFETY: the caller's promise, and the lock keeps `info` ours.
        unsafe {
            if self.workspace_bytes > 0 {
                call!(rocfft_execution_info_set_work_buffer(
                    info,
                    workspace,
                    self.workspace_bytes
                ))?;
            }
            if plan.has_had_callbacks {
                entries.install(&plan.info)?;
            }
            call!(rocfft_execute(
                plan.raw(),
                input.as_mut_ptr(),
                output.as_mut_ptr(),
                info
            ))
        }
    }

    pub(crate) fn as_raw(&self) -> rocfft_plan {
        self.lock().raw()
    }

    pub(crate) fn print(&self) -> Result<()> {
        hip::ensure_callable()?;
        // SAFETY: the plan is alive and locked.
        unsafe { call!(rocfft_plan_get_print(self.lock().raw())) }
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, Planned> {
        self.handle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn describe(description: &Description, problem: &Problem, strides: [&[usize]; 2]) -> Result<()> {
    let [input, output] = strides.map(reversed);
    let rank = problem.shape.len();
    // SAFETY: each array has `rank` strides and then the distance, and offsets may be null.
    unsafe {
        call!(rocfft_plan_description_set_data_layout(
            description.raw(),
            problem.array_type(Side::Input),
            problem.array_type(Side::Output),
            ptr::null(),
            ptr::null(),
            rank,
            input.as_ptr(),
            input[rank],
            rank,
            output.as_ptr(),
            output[rank]
        ))
    }
}
