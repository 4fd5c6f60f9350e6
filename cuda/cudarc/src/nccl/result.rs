//! NCCL's statuses, and its groups.

use hip::ErrorKind;

use super::call;
use super::sys::ncclResult_t;
use crate::driver::DriverError;

status_error!(
    /// A failure of RCCL.
    NcclError(ncclResult_t)
);

/// How a call ended that did not fail. Here it is always [`Success`](Self::Success).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NcclStatus {
    /// The work is queued.
    Success,
    /// The call goes on in the background.
    InProgress,
    /// The number of statuses.
    NumResults,
}

impl crate::status::FromCause<rccl::Error> for NcclError {
    fn from_cause(error: rccl::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidArgument => ncclResult_t::ncclInvalidArgument,
            ErrorKind::InvalidState | ErrorKind::NotSupported => ncclResult_t::ncclInvalidUsage,
            ErrorKind::TimedOut => ncclResult_t::ncclRemoteError,
            ErrorKind::Fault | ErrorKind::OutOfMemory => ncclResult_t::ncclUnhandledCudaError,
            _ => ncclResult_t::ncclSystemError,
        };
        Self::because(status, error)
    }
}

impl crate::status::FromCause<DriverError> for NcclError {
    fn from_cause(error: DriverError) -> Self {
        Self::because(ncclResult_t::ncclUnhandledCudaError, error)
    }
}

/// Holds this thread's calls back until [`group_end`]. Their slices must live until then, and belong
/// to their communicator's stream. [`Comm::group`](super::Comm::group) sees to both.
pub fn group_start() -> Result<NcclStatus, NcclError> {
    call::start_group().map(|()| NcclStatus::Success)
}

/// Ends a group. The outermost one queues all the calls as one.
pub fn group_end() -> Result<NcclStatus, NcclError> {
    call::end_group().map(|()| NcclStatus::Success)
}
