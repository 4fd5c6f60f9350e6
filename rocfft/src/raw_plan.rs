//! rocFFT's own objects, with no types and no checks.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use hip::{Buffer, Device, Op, Resource, Stream};
use rocfft_sys::{
    rocfft_execution_info, rocfft_plan, rocfft_plan_description, rocfft_precision,
    rocfft_result_placement, rocfft_transform_type,
};

use crate::{Result, library};

/// Defines the owner of one of rocFFT's handles.
macro_rules! owner {
    ($name:ident($raw:ty), $destroy:ident) => {
        #[derive(Debug)]
        struct $name($raw);

        impl $name {
            /// `create` may write a handle and then fail; it is destroyed all the same.
            fn new(create: impl FnOnce(*mut $raw) -> Result<()>) -> Result<Self> {
                let mut owner = Self(ptr::null_mut());
                create(&raw mut owner.0)?;
                Ok(owner)
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                if !self.0.is_null() {
                    // SAFETY: we own the handle, and no queued work needs it any more.
                    let _ = unsafe { call!($destroy(self.0)) };
                }
            }
        }
    };
}

owner!(
    Description(rocfft_plan_description),
    rocfft_plan_description_destroy
);
owner!(
    ExecutionInfo(rocfft_execution_info),
    rocfft_execution_info_destroy
);
owner!(Handle(rocfft_plan), rocfft_plan_destroy);

// SAFETY: a plan is tied to its device and not to a thread.
unsafe impl Send for Handle {}

#[derive(Clone, Debug)]
pub(crate) struct RawPlan {
    /// Locked, because an execution writes to the plan.
    handle: Resource<Mutex<Handle>>,
    work_bytes: usize,
}

impl RawPlan {
    pub(crate) fn new(
        device: Device,
        placement: rocfft_result_placement,
        kind: rocfft_transform_type,
        precision: rocfft_precision,
        lengths: &[usize],
        batch: usize,
        scale: f64,
    ) -> Result<Self> {
        let _planning = library::lock_for_planning()?;
        // SAFETY: each call gets live handles and room for its answer, and `lengths` with its length.
        device.with_current(|| unsafe {
            let description = Description::new(|out| call!(rocfft_plan_description_create(out)))?;
            call!(rocfft_plan_description_set_scale_factor(
                description.0,
                scale
            ))?;
            let (rank, lengths) = (lengths.len(), lengths.as_ptr());
            let create = |out| {
                call!(rocfft_plan_create(
                    out,
                    placement,
                    kind,
                    precision,
                    rank,
                    lengths,
                    batch,
                    description.0
                ))
            };
            // rocFFT has no status of its own for running out of memory.
            let handle = device.retry_after_trim(|_| true, || Handle::new(create))?;
            let mut work_bytes = 0;
            call!(rocfft_plan_get_work_buffer_size(
                handle.0,
                &raw mut work_bytes
            ))?;
            let handle = Resource::new(device, Mutex::new(handle));
            Ok(Self { handle, work_bytes })
        })
    }

    pub(crate) fn work_bytes(&self) -> usize {
        self.work_bytes
    }

    /// The scratch memory for one execution.
    pub(crate) fn allocate_work(&self, stream: &Stream) -> Result<Option<Buffer<u8>>> {
        let allocate = || stream.alloc(self.work_bytes);
        Ok((self.work_bytes > 0).then(allocate).transpose()?)
    }

    /// # Safety
    ///
    /// `input` and `output` are writable operands of `op`, with the types and sizes that the plan
    /// was made for, and `work` is from [`allocate_work`](Self::allocate_work).
    pub(crate) unsafe fn execute<'env>(
        &'env self,
        op: &mut Op<'env>,
        work: Option<&'env mut Buffer<u8>>,
        mut input: *mut c_void,
        mut output: *mut c_void,
    ) -> Result<()> {
        let handle = op
            .keep(&self.handle)?
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller vouches for the buffers, and rocFFT is done with `info` on return.
        unsafe {
            let info = ExecutionInfo::new(|out| call!(rocfft_execution_info_create(out)))?;
            call!(rocfft_execution_info_set_stream(
                info.0,
                op.raw_stream().cast()
            ))?;
            if let Some(work) = work {
                let work = op.write(work)?.cast();
                call!(rocfft_execution_info_set_work_buffer(
                    info.0,
                    work,
                    self.work_bytes
                ))?;
            }
            call!(rocfft_execute(
                handle.0,
                &raw mut input,
                &raw mut output,
                info.0
            ))
        }
    }
}
