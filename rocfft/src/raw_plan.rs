//! The making and keeping of rocFFT's plan object.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hip::{Device, Op, Resource};
use rocfft_sys::{rocfft_plan, rocfft_result_placement};

use crate::handles::{Description, PlanHandle, reversed};
use crate::problem::{Placement, Problem};
use crate::{Error, ErrorKind, Result, library};

#[derive(Debug)]
pub(crate) struct RawPlan {
    /// Locked, because an execution writes to the plan.
    handle: Resource<Mutex<PlanHandle>>,
    pub(crate) work_bytes: usize,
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
            let mut work_bytes = 0;
            call!(rocfft_plan_get_work_buffer_size(
                handle.raw(),
                &raw mut work_bytes
            ))?;
            let handle = Resource::new(device, Mutex::new(handle));
            Ok(Self { handle, work_bytes })
        })
    }

    /// Locks the plan for an execution, and keeps it alive until the work of `op` is done.
    pub(crate) fn lock_for<'env>(
        &'env self,
        op: &mut Op<'env>,
    ) -> Result<MutexGuard<'env, PlanHandle>> {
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

    fn lock(&self) -> MutexGuard<'_, PlanHandle> {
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
