//! Borrowed ranges of memory that a GPU can reach.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::{Allocation, Order};
use crate::call::Handle;
use crate::{Device, Error, Pod, Result, Stream};

/// A range of a buffer, borrowed for reading: the GPU's `&[T]`.
///
/// Operations take `impl Into<Slice>`, so `&buffer` does as well.
pub struct Slice<'a, T> {
    allocation: &'a Arc<Allocation>,
    address: Handle<T>,
    len: usize,
}

/// A range of a buffer, borrowed for writing: the GPU's `&mut [T]`.
///
/// Operations take `impl Into<SliceMut>`, so `&mut buffer` does as well. Methods that narrow it
/// consume it; [`reborrow`](Self::reborrow) first to keep it.
pub struct SliceMut<'a, T>(Slice<'a, T>);

impl<'a, T: Pod> Slice<'a, T> {
    /// # Safety
    ///
    /// `len` aligned elements at `address` lie inside `allocation`, and no [`SliceMut`] of them is
    /// used during `'a`.
    #[inline]
    pub(crate) unsafe fn new(allocation: &'a Arc<Allocation>, address: *mut T, len: usize) -> Self {
        let address = Handle(address);
        Self {
            allocation,
            address,
            len,
        }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The GPU that it lies on, or `None` for [host-visible](crate::HostBuffer) memory.
    pub fn device(&self) -> Option<Device> {
        self.allocation.home().map(Stream::device)
    }

    /// The home stream of its buffer, or `None` for [host-visible](crate::HostBuffer) memory.
    pub fn stream(&self) -> Option<&'a Stream> {
        self.allocation.home()
    }

    /// Whether it is part of a [`Frozen`](crate::Frozen) buffer, which any stream reads with no fence.
    #[inline]
    pub fn is_frozen(&self) -> bool {
        matches!(self.allocation.order(), Order::Frozen(..))
    }

    /// Takes back the right to write, for a view that keeps a [`SliceMut`] as a `Slice`.
    ///
    /// # Safety
    ///
    /// It is all or part of what [`SliceMut::into_slice`] gave, and no other copy of it is used
    /// while the result is.
    #[inline]
    pub unsafe fn assume_exclusive(self) -> SliceMut<'a, T> {
        SliceMut(self)
    }

    /// A part of it. A range that leaves the slice is an error.
    #[inline]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let (start, end) = resolve(&range, self.len)?;
        Ok(Self {
            address: Handle(self.address.0.wrapping_add(start)),
            len: end - start,
            ..self
        })
    }

    /// The elements before `middle`, and the rest.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((self.slice(..middle)?, self.slice(middle..)?))
    }

    /// The same bytes as elements of another type.
    ///
    /// # Errors
    ///
    /// If they are not aligned for `U`, or are not a whole number of `U`s.
    pub fn cast<U: Pod>(self) -> Result<Slice<'a, U>> {
        let (bytes, address) = (self.bytes(), self.address.0.cast::<U>());
        let name = std::any::type_name::<U>();
        if bytes.checked_rem(size_of::<U>()) != Some(0) {
            let reason = format_args!("{bytes} bytes are not a whole number of {name}");
            return Err(Error::invalid("cast", reason));
        } else if !address.is_aligned() {
            let reason = format_args!("the address {address:p} is not aligned for {name}");
            return Err(Error::invalid("cast", reason));
        }
        // SAFETY: these are the same bytes under the same borrow, and aligned.
        Ok(unsafe { Slice::new(self.allocation, address, bytes / size_of::<U>()) })
    }

    /// The same memory as bytes.
    #[inline]
    pub fn as_bytes(self) -> Slice<'a, u8> {
        // SAFETY: these are the same bytes under the same borrow.
        unsafe { Slice::new(self.allocation, self.address.0.cast(), self.bytes()) }
    }

    /// Waits for the work on it, and copies it to the host.
    pub fn to_vec(self) -> Result<Vec<T>> {
        match self.allocation.home() {
            Some(home) => home.download(self),
            None => Device::new(0)?.create_stream()?.download(self),
        }
    }

    /// Its device address, with no ordering: use [`Stream::submit`](crate::Stream::submit) to
    /// queue work on it.
    #[inline]
    pub fn as_raw(&self) -> *const T {
        self.address.0
    }

    #[inline]
    pub(crate) fn allocation(&self) -> &'a Arc<Allocation> {
        self.allocation
    }

    #[inline]
    pub(crate) fn addresses(&self) -> std::ops::Range<usize> {
        let start = self.as_raw().addr();
        start..start + self.bytes()
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(super) fn describe(&self, kind: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = std::any::type_name::<T>();
        write!(f, "{kind}([{element}; {}] at {:?})", self.len, self.address)
    }
}

impl<'a, T: Pod> SliceMut<'a, T> {
    /// # Safety
    ///
    /// No other borrow of these elements is used during `'a`.
    #[inline]
    pub(crate) unsafe fn new(slice: Slice<'a, T>) -> Self {
        Self(slice)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Borrows it for reading.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.0
    }

    /// Gives up the right to write.
    #[inline]
    pub fn into_slice(self) -> Slice<'a, T> {
        self.0
    }

    /// Borrows it again for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> SliceMut<'_, T> {
        SliceMut(self.0)
    }

    /// A part of it. A range that leaves the slice is an error.
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(Self)
    }

    /// The elements before `middle`, and the rest.
    pub fn split_at_mut(self, middle: usize) -> Result<(Self, Self)> {
        let (head, tail) = self.0.split_at(middle)?;
        Ok((Self(head), Self(tail)))
    }

    /// The same bytes as elements of another type. See [`Slice::cast`].
    pub fn cast<U: Pod>(self) -> Result<SliceMut<'a, U>> {
        self.0.cast().map(SliceMut)
    }

    /// Its device address, with no ordering: use [`Stream::submit`](crate::Stream::submit) to
    /// queue work on it.
    #[inline]
    pub fn as_raw(&self) -> *mut T {
        self.0.address.0
    }
}

#[inline]
fn resolve(range: &impl RangeBounds<usize>, len: usize) -> Result<(usize, usize)> {
    // Wider than usize, so that a bound of usize::MAX does not wrap.
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&start) => start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => len as u128,
    };
    if start > end || end > len as u128 {
        let reason = format_args!("{start}..{end} is not a range within {len} elements");
        return Err(Error::invalid("slice", reason));
    }
    Ok((start as usize, end as usize))
}

impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<'_, T> {}

impl<'a, T: Pod> From<&Slice<'a, T>> for Slice<'a, T> {
    fn from(slice: &Slice<'a, T>) -> Self {
        *slice
    }
}

impl<'a, T: Pod> From<&'a SliceMut<'_, T>> for Slice<'a, T> {
    fn from(slice: &'a SliceMut<'_, T>) -> Self {
        slice.as_slice()
    }
}

impl<'a, T: Pod> From<&'a mut SliceMut<'_, T>> for SliceMut<'a, T> {
    fn from(slice: &'a mut SliceMut<'_, T>) -> Self {
        slice.reborrow()
    }
}

impl<T: Pod> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("Slice", f)
    }
}

impl<T: Pod> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe("SliceMut", f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_resolve_as_they_do_for_host_slices() {
        let host = [0u8; 3];
        let bounds = |n| [Bound::Included(n), Bound::Excluded(n), Bound::Unbounded];
        let all = || [0, 1, 2, 3, 4, usize::MAX].into_iter().flat_map(bounds);
        for range in all().flat_map(|start| all().map(move |end| (start, end))) {
            let ours = resolve(&range, host.len())
                .ok()
                .map(|(start, end)| end - start);
            assert_eq!(ours, host.get(range).map(<[u8]>::len), "{range:?}");
        }
    }
}
