//! Small things from the operating system: error numbers, the clock and locks.

use std::sync::{LockResult, PoisonError};
use std::{fmt, io};

/// The size of a page, on the host and on the GPU.
pub(crate) const PAGE: u64 = 4096;

/// The failure of a request, as the kernel would report it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Errno(pub i32);

pub(crate) type Result<T = (), E = Errno> = std::result::Result<T, E>;

impl Errno {
    pub(crate) const BAD_ADDRESS: Self = Self(libc::EFAULT);
    pub(crate) const BAD_FILE: Self = Self(libc::EBADF);
    pub(crate) const INVALID: Self = Self(libc::EINVAL);
    pub(crate) const IO: Self = Self(libc::EIO);
    pub(crate) const NO_ENTRY: Self = Self(libc::ENOENT);
    pub(crate) const NO_MEMORY: Self = Self(libc::ENOMEM);
    pub(crate) const UNKNOWN_REQUEST: Self = Self(libc::ENOTTY);

    pub(crate) fn last() -> Self {
        io::Error::last_os_error().into()
    }

    /// Stores the number in this thread's `errno`.
    pub(crate) fn set(self) {
        // SAFETY: libc gives every thread a valid place for it.
        unsafe { *libc::__errno_location() = self.0 }
    }
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        error.raw_os_error().map_or(Self::IO, Self)
    }
}

impl fmt::Display for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        io::Error::from_raw_os_error(self.0).fmt(f)
    }
}

/// The system clock, which all processes share.
pub(crate) fn nanoseconds() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Lets the process open as many files as it is allowed to, since each buffer is one.
pub(crate) fn raise_file_limit() {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: both calls only use `limit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

/// Makes this thread's short sleeps end on time, rather than up to 50 µs late.
pub(crate) fn sharpen_timers() {
    // SAFETY: the option takes a number of nanoseconds.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1000 as libc::c_ulong) };
}

/// Takes a lock even if its holder panicked, so that one reported panic does not cause more.
pub(crate) fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
