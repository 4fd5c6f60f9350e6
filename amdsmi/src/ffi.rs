//! The one way into the library, and the conversion of what comes out of it.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use crate::error::{Error, Result};

/// Calls a C function through [`Smi::enter`](crate::Smi::enter). It needs an `unsafe` block.
macro_rules! call {
    ($smi:expr, $since:ident, $function:ident($($argument:expr),* $(,)?)) => {
        $smi.enter(stringify!($function), $crate::version::Since::$since, || {
            amdsmi_sys::$function($($argument),*)
        })
    };
}

/// Calls a C function that takes a GPU and plain values.
macro_rules! set {
    ($gpu:expr, $since:ident, $function:ident $(, $value:expr)*) => {
        // SAFETY: the handle lives as long as the GPU, and no other argument is an address.
        unsafe { call!($gpu.smi(), $since, $function($gpu.as_raw() $(, $value)*)) }
    };
}

/// Returns the result of a C function that takes a GPU, other arguments and a place for one result.
/// The other arguments must be plain values, live handles, or references to one number.
macro_rules! get {
    ($gpu:expr, $since:ident, $function:ident $(, $value:expr)*) => {{
        let mut out = $crate::ffi::Out::new(1);
        // SAFETY: the handle lives as long as the GPU. The function writes one value, whose layout
        // is known from this version on, and zeros are valid for all of the library's types.
        unsafe {
            call!($gpu.smi(), $since, $function($gpu.as_raw(), $($value,)* out.pointer()))
                .map(|()| out.values(1)[0])
        }
    }};
}

/// Returns the result of a C function that takes a GPU, a place for a string and its size.
macro_rules! get_text {
    ($gpu:expr, $since:ident, $function:ident) => {{
        let mut out = [0; $crate::ffi::TEXT_BYTES + 1];
        let (text, room) = (out.as_mut_ptr(), $crate::ffi::TEXT_BYTES as _);
        // SAFETY: the handle lives as long as the GPU, and `text` has `room` bytes.
        unsafe { call!($gpu.smi(), $since, $function($gpu.as_raw(), text, room)) }
            .map(|()| $crate::ffi::text(&out))
    }};
}

pub(crate) const TEXT_BYTES: usize = 512;

/// Zeroed room for results. No struct carries its size, and some grow within a major version, so
/// there is room to spare.
pub(crate) struct Out<T>(Box<[MaybeUninit<T>]>);

impl<T: Copy> Out<T> {
    pub(crate) fn new(count: usize) -> Self {
        const SPARE_BYTES: usize = 1024;
        Self(Box::new_zeroed_slice(
            2 * count + SPARE_BYTES / size_of::<T>(),
        ))
    }

    pub(crate) fn pointer(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }

    /// Room in which each `(from, to, bytes)` of this has moved, and all else is zeros.
    ///
    /// # Safety
    /// Both ends of each move lie within a `T`.
    pub(crate) unsafe fn rearranged(&self, moves: &[(usize, usize, usize)]) -> Self {
        let mut moved = Self::new(1);
        let (old, new) = (self.0.as_ptr().cast::<u8>(), moved.pointer().cast::<u8>());
        for &(from, to, bytes) in moves {
            // SAFETY: as the caller promises, and the two are separate allocations.
            unsafe { old.add(from).copy_to_nonoverlapping(new.add(to), bytes) };
        }
        moved
    }

    /// At most `count` values.
    ///
    /// # Safety
    /// Zeros, and whatever has been written, must be valid values.
    pub(crate) unsafe fn values(&self, count: usize) -> &[T] {
        // SAFETY: every value is zeroed or written, and valid as the caller promises.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), count.min(self.0.len())) }
    }
}

/// A list from a function that gives its length for a null array, and otherwise fills the array.
///
/// # Safety
/// As for [`Out::values`].
pub(crate) unsafe fn list<T: Copy>(
    mut fill: impl FnMut(*mut u32, *mut T) -> Result<()>,
) -> Result<Vec<T>> {
    const ATTEMPTS: u32 = 4;
    let mut attempt = 1;
    loop {
        let mut count = 0;
        fill(&mut count, std::ptr::null_mut())?;
        if count == 0 {
            return Ok(Vec::new());
        }
        // The list may grow between the calls.
        let room = count.saturating_add(16 * attempt);
        let mut out = Out::new(room as usize);
        count = room;
        match fill(&mut count, out.pointer()) {
            Err(error) if error.wants_more_room() && attempt < ATTEMPTS => attempt += 1,
            // SAFETY: as the caller promises.
            result => return result.map(|()| unsafe { out.values(count as usize) }.to_vec()),
        }
    }
}

/// The used part of an array, even if the library's count is too large.
pub(crate) fn first<T>(array: &[T], count: impl Into<u64>) -> &[T] {
    &array[..count.into().min(array.len() as u64) as usize]
}

/// The string in an array, which need not hold a NUL.
pub(crate) fn text(array: &[c_char]) -> String {
    let bytes = array.iter().map(|c| c.to_ne_bytes()[0]);
    let bytes: Vec<u8> = bytes.take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).trim().to_owned()
}

/// The same, unless it is one of the library's ways to say nothing.
pub(crate) fn known_text(array: &[c_char]) -> Option<String> {
    Some(text(array)).filter(|text| !matches!(text.as_str(), "" | "N/A" | "UNKNOWN"))
}

/// A number, unless it is all ones: the library's "no value".
pub(crate) fn known<T: Copy + Into<u64>>(value: T) -> Option<T> {
    (value.into() != u64::MAX >> (64 - 8 * size_of::<T>())).then_some(value)
}

/// A counter that the firmware may keep in 32 bits, whose "no value" is then only widened.
pub(crate) fn known_counter(value: u64) -> Option<u64> {
    known(value).filter(|value| *value != u32::MAX.into())
}

/// A reading that the firmware keeps in 16 bits, whatever the width that it arrives in.
pub(crate) fn known_small(value: impl TryInto<u16>) -> Option<u32> {
    value.try_into().ok().and_then(known).map(u32::from)
}

/// Turns a "no value" that is a call's whole result into an error.
pub(crate) fn required<T>(what: &'static str, value: Option<T>) -> Result<T> {
    value.ok_or(Error::NoValue { what })
}

#[cfg(test)]
mod tests {
    use amdsmi_sys::amdsmi_status_t as Status;

    use super::*;
    use crate::error::check;

    #[test]
    fn all_ones_is_no_value_in_any_width() {
        assert_eq!([known(255u8), known(254)], [None, Some(254)]);
        assert_eq!([known(65535u32), known(u32::MAX)], [Some(65535), None]);
        assert_eq!(
            [65535, u64::MAX, 92].map(known_small),
            [None, None, Some(92)]
        );
        assert_eq!(
            [0xffff_ffff, 1 << 32].map(known_counter),
            [None, Some(1 << 32)]
        );
    }

    #[test]
    fn arrays_are_never_overrun() {
        assert_eq!(text(&[65, 66]), "AB");
        assert_eq!(first(&[1, 2], u32::MAX), [1, 2]);
    }

    #[test]
    fn a_list_that_grows_is_asked_for_again() {
        let mut lengths = [1, 40, 40, 40].into_iter();
        // SAFETY: any bytes are a `u8`, and no more are written than there is room for.
        let values = unsafe {
            list(|count, out: *mut u8| {
                let length = lengths.next().unwrap();
                let room = count.replace(length);
                if !out.is_null() && room < length {
                    return check("list", Status::AMDSMI_STATUS_OUT_OF_RESOURCES);
                }
                if !out.is_null() {
                    out.write_bytes(7, length as usize);
                }
                Ok(())
            })
        };
        assert_eq!(values.unwrap(), [7; 40]);
    }
}
