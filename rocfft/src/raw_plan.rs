//! The making and keeping of rocFFT's plan object.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hip::{Device, Op, Resource};
use rocfft_sys::{rocfft_plan, rocfft_result_placement};

use crate::handles::{Description, ExecutionInfo, PlanHandle, reversed};
use crate::problem::{Placement, Problem};
use crate::{Error, ErrorKind, Result, library};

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
    pub(crate) info: ExecutionInfo,
    /// The address of the stream that `info` has.
    stream: usize,
}

impl Planned {
    pub(crate) fn raw(&self) -> rocfft_plan {
        self.handle.raw()
    }

    #[inline]
    pub(crate) fn aim(&mut self, op: &Op<'_>) -> Result<()> {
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
    /// Plans a problem that is checked and not empty. `describe` says where its data lies.
    pub(crate) fn new(
        device: Device,
        problem: &Problem,
        placement: Placement,
        describe: impl FnOnce(&Description) -> Result<()>,
    ) -> Result<Self> {
        refuse_capture()?;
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
                }),
            );
            Ok(Self {
                handle,
                workspace_bytes,
            })
        })
    }

    /// Locks the plan for an execution, and keeps it alive until the work of `op` is done.
    #[inline]
    pub(crate) fn lock_for<'env>(
        &'env self,
        op: &mut Op<'env>,
    ) -> Result<MutexGuard<'env, Planned>> {
        op.keep(&self.handle)?;
        Ok(self.lock())
    }

    pub(crate) fn as_raw(&self) -> rocfft_plan {
        self.lock().raw()
    }

    pub(crate) fn print(&self) -> Result<()> {
        hip::ensure_callable()?;
        // SAFETY: the plan is alive and locked.
        unsafe { call!(rocfft_plan_get_print(self.lock().raw())) }
    }

    fn lock(&self) -> MutexGuard<'_, Planned> {
        self.handle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// rocFFT plans with blocking copies, which would spoil the capture.
fn refuse_capture() -> Result<()> {
    if hip::is_capturing() {
        let reason = "this thread is capturing a graph; make or cache the plan beforehand";
        return Err(Error::refused("plan", ErrorKind::InvalidState, reason));
    }
    Ok(())
}
