//! Growing the workspace for a call that finds it too small.

use hip::library::{LibraryError, Locked};
use hip::{Device, ErrorKind};

use super::Raw;
use crate::Error;

/// When a routine's workspace is made larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Growth {
    OnFailure,
    /// Before the call, since with too little it would succeed by a far slower way. It is known
    /// to need at most so many bytes.
    Ahead(usize),
}

/// Makes a call, and once more with enough workspace if it reports a lack of memory.
#[inline]
pub(crate) fn call_growing<E: LibraryError + From<Error>>(
    handle: &mut Locked<'_, Raw>,
    device: Device,
    growth: Growth,
    call: impl Fn() -> Result<(), E>,
) -> Result<(), E> {
    let is_out_of_memory = |error: &E| error.kind() == ErrorKind::OutOfMemory;
    if matches!(growth, Growth::Ahead(most) if most > handle.workspace().bytes) && handle.may_grow {
        // On a full GPU, the slower way still serves.
        if let Some(error) = grow_for(handle, &call)
            .err()
            .filter(|it| !is_out_of_memory(it))
        {
            return Err(error);
        }
    }
    match call() {
        Err(error) if is_out_of_memory(&error) && handle.may_grow => {
            if !grow_for(handle, &call)? {
                device.trim_cache()?;
            }
            call()
        }
        outcome => outcome,
    }
}

/// Asks what `call` would need, and returns whether the workspace had to grow for it.
#[inline(never)]
fn grow_for<E: From<Error>>(
    handle: &mut Locked<'_, Raw>,
    call: &dyn Fn() -> Result<(), E>,
) -> Result<bool, E> {
    let (raw, mut needed) = (handle.raw, 0);
    // SAFETY: the handle is locked, and rocBLAS writes one integer. In between, it runs nothing.
    unsafe {
        call!(rocblas_start_device_memory_size_query(raw))?;
        let asked = call();
        let stopped = call!(rocblas_stop_device_memory_size_query(raw, &raw mut needed));
        asked?;
        stopped?;
    }
    let must_grow = needed > handle.workspace().bytes;
    if must_grow {
        handle.resize_workspace(needed)?;
    }
    Ok(must_grow)
}
