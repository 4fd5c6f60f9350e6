//! Sharing memory with other libraries and other processes.

#[cfg(unix)]
pub(crate) mod descriptor;
pub mod dlpack;
#[cfg(unix)]
mod dma_buf;
mod foreign;
mod ipc_event;
mod ipc_handle;
mod ipc_memory;
mod raw;
mod untyped;

pub use foreign::{Foreign, ForeignHostBuffer};
pub use ipc_event::IpcEvent;
pub(crate) use ipc_handle::HandleKind;
pub use ipc_handle::IpcHandle;

use crate::{Error, Result};

/// How many elements make `bytes`.
fn len_of<T>(operation: &'static str, bytes: usize) -> Result<usize> {
    if bytes.checked_rem(size_of::<T>()) != Some(0) {
        let name = std::any::type_name::<T>();
        let reason = format_args!("{bytes} bytes are not a whole number of {name}");
        return Err(Error::invalid(operation, reason));
    }
    Ok(bytes / size_of::<T>())
}
