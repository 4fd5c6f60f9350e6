//! The calling thread's context, which is HIP's current device.

use std::collections::BTreeMap;
use std::ffi::c_uint;
use std::sync::Mutex;

use hip::{Device, Limit, WaitPolicy};

use super::{DriverError, hip_call};
use crate::driver::inner::{Queue, context_device, context_of};
use crate::driver::sys::{CUcontext, CUctx_flags, CUdevice, CUfunc_cache, CUlimit, CUresult};
use crate::status::{Told, lock};

static CACHE_PREFERENCES: Mutex<BTreeMap<usize, CUfunc_cache>> = Mutex::new(BTreeMap::new());

/// Makes the device's one context current, as HIP has no others. `flags` are a [`CUctx_flags`].
pub unsafe fn create_v3(flags: c_uint, dev: CUdevice) -> Result<CUcontext, DriverError> {
    use CUctx_flags::*;
    let context = context_of(Device::from_raw(dev).told()?);
    // SAFETY: it is a context.
    unsafe { set_current(context)? };
    let known = [
        CU_CTX_SCHED_SPIN,
        CU_CTX_SCHED_YIELD,
        CU_CTX_SCHED_BLOCKING_SYNC,
    ];
    match known.into_iter().find(|known| *known as c_uint == flags) {
        Some(flags) => set_flags(flags).map(|()| context),
        None if flags == 0 => Ok(context),
        None => Err(DriverError::unsupported(format_args!(
            "context flags {flags:#x}"
        ))),
    }
}

/// Makes a context this thread's.
pub unsafe fn set_current(ctx: CUcontext) -> Result<(), DriverError> {
    let ordinal = context_device(ctx)?.as_raw();
    // SAFETY: it takes a number, which HIP checks.
    unsafe { hip_call!(hipSetDevice(ordinal)) }
}

/// This thread's context, which is the first device's until another is set.
pub fn get_current() -> Result<Option<CUcontext>, DriverError> {
    Ok(Some(context_of(Queue::current_device()?)))
}

/// Sets how the host waits for the device.
pub fn set_flags(flags: CUctx_flags) -> Result<(), DriverError> {
    Queue::current_device()?
        .set_wait_policy(match flags {
            CUctx_flags::CU_CTX_SCHED_AUTO => WaitPolicy::Auto,
            CUctx_flags::CU_CTX_SCHED_SPIN => WaitPolicy::Spin,
            CUctx_flags::CU_CTX_SCHED_YIELD => WaitPolicy::Yield,
            CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC => WaitPolicy::Block,
        })
        .told()
}

/// Waits for all work on the device.
pub fn synchronize() -> Result<(), DriverError> {
    let device = Queue::current_device()?;
    device.synchronize().told()?;
    let mut queues = Queue::all();
    queues.retain(|queue| queue.stream.device() == device);
    queues
        .iter()
        .map(|queue| queue.failure.take())
        .fold(Ok(()), Result::and)
}

/// A limit. That on `printf` is `usize::MAX`, as its output is not buffered. Those on launches from a
/// kernel are zero, as there are none.
pub fn get_limit(limit: CUlimit) -> Result<usize, DriverError> {
    let device = Queue::current_device()?;
    Ok(match limit {
        CUlimit::CU_LIMIT_STACK_SIZE => device.limit(Limit::Stack).told()?,
        CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE => device.limit(Limit::Heap).told()?,
        CUlimit::CU_LIMIT_PRINTF_FIFO_SIZE => usize::MAX,
        CUlimit::CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH
        | CUlimit::CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT => 0,
    })
}

/// Sets the size of the stack or the heap. Another limit cannot be raised.
pub fn set_limit(limit: CUlimit, value: usize) -> Result<(), DriverError> {
    let device = Queue::current_device()?;
    match limit {
        CUlimit::CU_LIMIT_STACK_SIZE => Ok(device.set_limit(Limit::Stack, value).told()?),
        CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE => Ok(device.set_limit(Limit::Heap, value).told()?),
        _ if value <= get_limit(limit)? => Ok(()),
        _ => Err(DriverError::because(
            CUresult::CUDA_ERROR_UNSUPPORTED_LIMIT,
            "a kernel cannot launch another on an AMD GPU",
        )),
    }
}

/// The preference that was set last.
pub fn get_cache_config() -> Result<CUfunc_cache, DriverError> {
    let ordinal = Queue::current_device()?.ordinal();
    let preference = lock(&CACHE_PREFERENCES).get(&ordinal).copied();
    Ok(preference.unwrap_or(CUfunc_cache::CU_FUNC_CACHE_PREFER_NONE))
}

/// Notes a preference. As on any GPU whose cache and shared memory have fixed sizes, that is all.
pub fn set_cache_config(config: CUfunc_cache) -> Result<(), DriverError> {
    let ordinal = Queue::current_device()?.ordinal();
    lock(&CACHE_PREFERENCES).insert(ordinal, config);
    Ok(())
}
