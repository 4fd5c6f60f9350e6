//! The file descriptors that HIP gives and takes.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd, RawFd};

use crate::{Error, ErrorKind, Result};

/// # Safety
///
/// `number` is negative, or stays open during `'a`.
pub(crate) unsafe fn borrow<'a>(operation: &'static str, number: RawFd) -> Result<BorrowedFd<'a>> {
    if number < 0 {
        return Err(Error::refused(
            operation,
            ErrorKind::Other,
            "HIP gave no descriptor",
        ));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { BorrowedFd::borrow_raw(number) })
}

/// Takes a descriptor over. The result is closed on `exec`, as Rust's are and HIP's need not be.
///
/// # Safety
///
/// `number` is negative, or open and ours to close.
pub(crate) unsafe fn adopt(operation: &'static str, number: RawFd) -> Result<OwnedFd> {
    // SAFETY: the caller's promise, and `borrow` has refused a negative number.
    let (borrowed, _original) =
        unsafe { (borrow(operation, number)?, OwnedFd::from_raw_fd(number)) };
    duplicate(operation, borrowed)
}

pub(crate) fn duplicate(operation: &'static str, descriptor: BorrowedFd<'_>) -> Result<OwnedFd> {
    descriptor.try_clone_to_owned().map_err(|error| {
        Error::refused(
            operation,
            ErrorKind::Other,
            format_args!("cannot copy a descriptor: {error}"),
        )
    })
}

/// The size of the memory behind a descriptor. A dma-buf tells it only to a seek.
pub(crate) fn size(operation: &'static str, descriptor: BorrowedFd<'_>) -> Result<usize> {
    let mut file = File::from(duplicate(operation, descriptor)?);
    let end = file
        .seek(SeekFrom::End(0))
        .and_then(|end| usize::try_from(end).map_err(io::Error::other));
    end.map_err(|error| {
        Error::invalid(
            operation,
            format_args!("the descriptor is not one of memory: {error}"),
        )
    })
}

pub(crate) fn ensure_holds(
    operation: &'static str,
    descriptor: BorrowedFd<'_>,
    bytes: usize,
) -> Result<()> {
    match size(operation, descriptor)? {
        size if size >= bytes => Ok(()),
        size => Err(Error::invalid(
            operation,
            format_args!("the descriptor holds {size} bytes, not {bytes}"),
        )),
    }
}
