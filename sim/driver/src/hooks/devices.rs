//! libc's functions that talk to a device or change the process's mappings.

use std::ffi::{c_int, c_long, c_ulong, c_void};

use super::as_libc;
use super::files::device_of;
use crate::driver::Driver;
use crate::ioctl::{Call, is_for_gpu};
use crate::memory::host::{self, Map};
use crate::memory::{Memory, Span};
use crate::os::{Errno, PAGE};

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(file: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    let Some(device) = is_for_gpu(request).then(|| device_of(file)).flatten() else {
        // SAFETY: these are the caller's arguments.
        return unsafe { libc::syscall(libc::SYS_ioctl, c_long::from(file), request, argument) }
            as c_int;
    };
    as_libc(-1, || {
        // Like KFD, refuse a descriptor that a forked child has inherited.
        let driver = Driver::current().ok_or(Errno::BAD_FILE)?;
        // SAFETY: the caller passes what the request prescribes.
        let call = unsafe { Call::new(driver, argument as u64) };
        call.serve(device, request).map(|()| 0)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    address: u64,
    bytes: u64,
    protection: c_int,
    flags: c_int,
    file: c_int,
    offset: u64,
) -> u64 {
    let map = Map {
        address,
        bytes,
        protection,
        flags,
        file,
        offset,
    };
    as_libc(libc::MAP_FAILED as u64, || {
        if flags & libc::MAP_ANONYMOUS == 0 && device_of(file).is_some() {
            let driver = Driver::current().ok_or(Errno::BAD_FILE)?;
            // SAFETY: the caller answers for the addresses.
            return unsafe { driver.memory.map_to_host(map) };
        }
        match watched(address, bytes).filter(|_| flags & libc::MAP_FIXED != 0) {
            // SAFETY: as above.
            Some((memory, _)) => unsafe { memory.replace(map) },
            // SAFETY: as above.
            None => unsafe { map.apply() },
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap64(
    address: u64,
    bytes: u64,
    protection: c_int,
    flags: c_int,
    file: c_int,
    offset: u64,
) -> u64 {
    // SAFETY: both functions have the same contract.
    unsafe { mmap(address, bytes, protection, flags, file, offset) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(address: u64, bytes: u64) -> c_int {
    as_libc(-1, || {
        let result = match watched(address, bytes) {
            // SAFETY: the caller gives the pages up.
            Some((memory, pages)) => unsafe { memory.unmap(pages) },
            // SAFETY: as above.
            None => unsafe { host::unmap(address, bytes) },
        };
        result.map(|()| 0)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mprotect(address: u64, bytes: u64, protection: c_int) -> c_int {
    // Garbage collectors lift protections from signal handlers, where no lock may be taken.
    let restricts = protection & libc::PROT_WRITE == 0;
    let kept = || watched(address, bytes).is_some_and(|(memory, at)| memory.keeps_protection(&at));
    if restricts && as_libc(false, || Ok(kept())) {
        return 0;
    }
    // SAFETY: these are the caller's arguments.
    unsafe { libc::syscall(libc::SYS_mprotect, address, bytes, c_long::from(protection)) as c_int }
}

/// The pages of a call that may concern the GPUs. Bad arguments are left for the system to refuse.
fn watched(address: u64, bytes: u64) -> Option<(&'static Memory, Span)> {
    let driver = Driver::current().filter(|_| address.is_multiple_of(PAGE) && bytes > 0)?;
    Some((&driver.memory, host::pages(address, bytes).ok()?))
}
