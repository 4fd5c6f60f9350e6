//! What `#[kernel]` makes a launch of, on the host. It is no part of the API.

pub use hip;
use hip::{Grid, Launch, Slice, SliceMut};

use crate::entry::SHARED_ALIGNMENT;
use crate::{NoUninit, Pod};

/// Adds a value as whole words.
#[inline]
pub fn value<T: NoUninit>(launch: &mut Launch<'_>, value: T) {
    for part in bytemuck::bytes_of(&value).chunks(8) {
        let mut word = [0; 8];
        word[..part.len()].copy_from_slice(part);
        launch.arg(u64::from_ne_bytes(word));
    }
}

/// Adds an address and a length. Even an empty slice's address is not null.
#[inline]
pub fn slice<'a, T: Pod>(launch: &mut Launch<'a>, slice: Option<Slice<'a, T>>) {
    match slice.filter(|slice| !slice.is_empty()) {
        Some(slice) => launch.arg(slice).arg(slice.len()),
        None => launch.raw_arg(core::ptr::dangling::<T>()).arg(0usize),
    };
}

/// Adds an address and a length.
#[inline]
pub fn slice_mut<'a, T: Pod>(launch: &mut Launch<'a>, slice: Option<SliceMut<'a, T>>) {
    let len = slice.as_ref().map_or(0, SliceMut::len);
    launch.arg(slice).arg(len);
}

/// Makes room in shared memory, as `entry::shared_slice` takes it. Too much is the launch's to refuse.
#[inline]
pub fn reserve<T: Pod>(used: &mut usize, len: usize) {
    const { assert!(align_of::<T>() <= SHARED_ALIGNMENT) };
    let offset = used
        .checked_next_multiple_of(align_of::<T>())
        .unwrap_or(usize::MAX);
    *used = offset.saturating_add(len.saturating_mul(size_of::<T>()));
}

/// Along any other axis, several threads would have the same element of an `Each`.
#[inline]
pub fn check_is_linear(grid: &Grid, kernel: &str) -> hip::Result<()> {
    match [grid.blocks, grid.threads]
        .iter()
        .all(|size| size.0[1] <= 1 && size.0[2] <= 1)
    {
        true => Ok(()),
        false => Err(hip::ahead::invalid_launch(format_args!(
            "{kernel} takes an `Each`, so its grid has only the axis x, and not {} blocks of {} threads",
            grid.blocks, grid.threads
        ))),
    }
}
