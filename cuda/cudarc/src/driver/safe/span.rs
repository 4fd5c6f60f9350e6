//! A range of elements with what orders it, which every slice and view is made of.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use hip::{Slice, SliceMut};

use super::pointer::Use;
use super::{CudaStream, SyncOnDrop};
use crate::driver::sys::CUdeviceptr;

/// It is public in name only, for the traits' hidden methods.
#[derive(Debug)]
pub struct Span<'a, T> {
    /// The buffer that holds the elements, or an empty one that stands for it.
    pub(super) anchor: Slice<'a, u8>,
    pub(super) address: CUdeviceptr,
    pub(super) len: usize,
    pub(super) stream: &'a Arc<CudaStream>,
    /// Whether no other stream may use it.
    pub(super) is_attached: bool,
    element: PhantomData<&'a [T]>,
}

impl<T> Clone for Span<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<'_, T> {}

impl<'a, T> Span<'a, T> {
    #[inline]
    pub(super) fn new(
        anchor: Slice<'a, u8>,
        address: CUdeviceptr,
        len: usize,
        stream: &'a Arc<CudaStream>,
    ) -> Self {
        Self {
            anchor,
            address,
            len,
            stream,
            is_attached: false,
            element: PhantomData,
        }
    }

    #[inline]
    pub(super) fn part(self, bounds: impl RangeBounds<usize>) -> Option<Self> {
        let start = match bounds.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.checked_add(1)?,
            Bound::Unbounded => 0,
        };
        let end = match bounds.end_bound() {
            Bound::Included(end) => end.checked_add(1)?,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        (start <= end && end <= self.len).then(|| Self {
            address: self.address + (start * size_of::<T>()) as CUdeviceptr,
            len: end - start,
            ..self
        })
    }

    #[inline]
    #[track_caller]
    pub(super) fn expect_part(self, bounds: impl RangeBounds<usize>) -> Self {
        let range = (bounds.start_bound().cloned(), bounds.end_bound().cloned());
        match self.part(range) {
            Some(part) => part,
            None => panic!("{range:?} is not a range within {} elements", self.len),
        }
    }

    #[track_caller]
    pub(super) fn chunks(self, size: usize) -> impl Iterator<Item = Self> {
        let len = self.len;
        assert!(
            size > 0 && len.is_multiple_of(size),
            "{size} does not divide {len} elements"
        );
        (0..len / size).map(move |index| self.expect_part(index * size..(index + 1) * size))
    }

    pub(super) fn cast<S>(self, len: usize) -> Option<Span<'a, S>> {
        let fits = len.checked_mul(size_of::<S>())? <= self.len * size_of::<T>();
        fits.then(|| Span {
            is_attached: self.is_attached,
            ..Span::new(self.anchor, self.address, len, self.stream)
        })
    }

    /// What work on `stream` must name to be ordered with the other uses of these elements.
    #[inline(always)]
    pub(super) fn anchor_on(self, stream: &'a CudaStream) -> Slice<'a, u8> {
        if self.is_attached {
            stream.context().record_err(self.check_attachment(stream));
        }
        match stream.context().is_event_tracking() {
            true => self.anchor,
            false => self.untracked_anchor_on(stream),
        }
    }

    /// A graph must still hold the memory, and the host must still wait for what it can see.
    #[inline(always)]
    fn untracked_anchor_on(self, stream: &'a CudaStream) -> Slice<'a, u8> {
        match self.anchor.device() == Some(stream.context().device) && !hip::is_capturing() {
            true => stream.queue.anchor(),
            false => self.anchor,
        }
    }

    /// The first `len` elements, as an operand of work on `stream`.
    ///
    /// # Safety
    ///
    /// There are so many, and they are written only if the span was borrowed mutably.
    #[inline]
    pub(super) unsafe fn bytes_on(self, stream: &'a CudaStream, len: usize) -> SliceMut<'a, u8> {
        let address = with_exposed_provenance_mut(self.address as usize);
        // SAFETY: the caller's promise, and the anchor orders these elements.
        unsafe { (self.anchor_on(stream)).standing_for(address, len * size_of::<T>()) }
    }

    /// Its address, for work that is queued on `stream` until the guard is dropped.
    #[inline]
    pub(super) fn pointer(
        self,
        stream: &'a CudaStream,
        is_written: bool,
    ) -> (CUdeviceptr, SyncOnDrop<'a>) {
        (
            self.address,
            Use::begin(self.anchor_on(stream), stream, is_written),
        )
    }
}

/// The methods that give shared views of a type with a `span()`. `$view` lives for `$life`.
macro_rules! shared_views {
    ($view:ident<$life:lifetime>) => {
        /// A part of it.
        ///
        /// # Panics
        ///
        /// If the range leaves it.
        #[inline]
        #[track_caller]
        #[must_use]
        pub fn slice(&self, bounds: impl ::std::ops::RangeBounds<usize>) -> $view<$life, T> {
            $view::of(self.span().expect_part(bounds))
        }

        /// A part of it, unless the range leaves it.
        pub fn try_slice(
            &self,
            bounds: impl ::std::ops::RangeBounds<usize>,
        ) -> Option<$view<$life, T>> {
            self.span().part(bounds).map($view::of)
        }

        /// The elements before `mid`, and the rest.
        ///
        /// # Panics
        ///
        /// If `mid` is past its end.
        #[track_caller]
        pub fn split_at(&self, mid: usize) -> ($view<$life, T>, $view<$life, T>) {
            (self.slice(..mid), self.slice(mid..))
        }

        /// As [`split_at`](Self::split_at), unless `mid` is past its end.
        pub fn try_split_at(&self, mid: usize) -> Option<($view<$life, T>, $view<$life, T>)> {
            self.try_slice(..mid).zip(self.try_slice(mid..))
        }

        /// Its first bytes as `len` elements of another type, if it has so many.
        ///
        /// # Safety
        ///
        /// The bytes are aligned and valid for `S`.
        pub unsafe fn transmute<S>(&self, len: usize) -> Option<$view<$life, S>> {
            self.span().cast(len).map($view::of)
        }

        /// The number of elements.
        #[inline]
        pub fn len(&self) -> usize {
            self.span().len
        }

        /// Whether it has no elements.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// Its size in bytes.
        pub fn num_bytes(&self) -> usize {
            self.len() * size_of::<T>()
        }
    };
}

/// The methods that give views of a type that can be written.
macro_rules! mutable_views {
    ($view:ident, $view_mut:ident) => {
        shared_views!($view<'_>);

        /// Borrows all of it for reading.
        pub fn as_view(&self) -> $view<'_, T> {
            $view::of(self.span())
        }

        /// Borrows all of it for writing.
        pub fn as_view_mut(&mut self) -> $view_mut<'_, T> {
            $view_mut::of(self.span())
        }

        /// As [`slice`](Self::slice), for writing.
        #[track_caller]
        pub fn slice_mut(
            &mut self,
            bounds: impl ::std::ops::RangeBounds<usize>,
        ) -> $view_mut<'_, T> {
            $view_mut::of(self.span().expect_part(bounds))
        }

        /// As [`try_slice`](Self::try_slice), for writing.
        pub fn try_slice_mut(
            &mut self,
            bounds: impl ::std::ops::RangeBounds<usize>,
        ) -> Option<$view_mut<'_, T>> {
            self.span().part(bounds).map($view_mut::of)
        }

        /// As [`split_at`](Self::split_at), for writing.
        #[track_caller]
        pub fn split_at_mut(&mut self, mid: usize) -> ($view_mut<'_, T>, $view_mut<'_, T>) {
            let span = self.span();
            (
                $view_mut::of(span.expect_part(..mid)),
                $view_mut::of(span.expect_part(mid..)),
            )
        }

        /// As [`try_split_at`](Self::try_split_at), for writing.
        pub fn try_split_at_mut(
            &mut self,
            mid: usize,
        ) -> Option<($view_mut<'_, T>, $view_mut<'_, T>)> {
            (mid <= self.len()).then(|| self.split_at_mut(mid))
        }

        /// As [`transmute`](Self::transmute), for writing.
        ///
        /// # Safety
        ///
        /// The bytes are aligned and valid for `S`, and what is written is valid for `T`.
        pub unsafe fn transmute_mut<S>(&mut self, len: usize) -> Option<$view_mut<'_, S>> {
            self.span().cast(len).map($view_mut::of)
        }
    };
}

/// Makes a type with a `span()` an operand, and with `mut` one that can be written.
macro_rules! operand {
    (mut $type:ty) => {
        operand!($type);

        impl<T> $crate::driver::DevicePtrMut<T> for $type {
            #[inline]
            fn device_ptr_mut<'a>(
                &'a mut self,
                stream: &'a $crate::driver::CudaStream,
            ) -> (
                $crate::driver::sys::CUdeviceptr,
                $crate::driver::SyncOnDrop<'a>,
            ) {
                self.span().pointer(stream, true)
            }
        }

        // SAFETY: the memory stays borrowed until the launch, which orders it.
        unsafe impl<'a, 'b: 'a, T> $crate::driver::PushKernelArg<&'b mut $type>
            for $crate::driver::LaunchArgs<'a>
        {
            #[inline(always)]
            fn arg(&mut self, arg: &'b mut $type) -> &mut Self {
                self.memory(arg.span(), true)
            }
        }
    };
    ($type:ty) => {
        impl<T> $crate::driver::DeviceSlice<T> for $type {
            #[inline]
            fn len(&self) -> usize {
                self.span().len
            }

            fn stream(&self) -> &::std::sync::Arc<$crate::driver::CudaStream> {
                self.span().stream
            }

            #[inline]
            fn known_span(&self) -> Option<Span<'_, T>> {
                Some(self.span())
            }
        }

        impl<T> $crate::driver::DevicePtr<T> for $type {
            #[inline]
            fn device_ptr<'a>(
                &'a self,
                stream: &'a $crate::driver::CudaStream,
            ) -> (
                $crate::driver::sys::CUdeviceptr,
                $crate::driver::SyncOnDrop<'a>,
            ) {
                self.span().pointer(stream, false)
            }
        }

        // SAFETY: the memory stays borrowed until the launch, which orders it.
        unsafe impl<'a, 'b: 'a, T> $crate::driver::PushKernelArg<&'b $type>
            for $crate::driver::LaunchArgs<'a>
        {
            #[inline(always)]
            fn arg(&mut self, arg: &'b $type) -> &mut Self {
                self.memory(arg.span(), false)
            }
        }
    };
}

/// A pair of view types.
macro_rules! views {
    ($(#[$doc:meta])* $view:ident, $(#[$doc_mut:meta])* $view_mut:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $view<'a, T>(Span<'a, T>);

        $(#[$doc_mut])*
        #[derive(Debug)]
        pub struct $view_mut<'a, T>(Span<'a, T>, ::std::marker::PhantomData<&'a mut [T]>);

        impl<'a, T> $view<'a, T> {
            #[inline]
            pub(super) fn of(span: Span<'a, T>) -> Self {
                Self(span)
            }

            #[inline]
            fn span(&self) -> Span<'a, T> {
                self.0
            }

            shared_views!($view<'a>);
        }

        impl<'a, T> $view_mut<'a, T> {
            #[inline]
            pub(super) fn of(span: Span<'a, T>) -> Self {
                Self(span, ::std::marker::PhantomData)
            }

            #[inline]
            fn span(&self) -> Span<'_, T> {
                self.0
            }

            mutable_views!($view, $view_mut);
        }

        operand!($view<'_, T>);
        operand!(mut $view_mut<'_, T>);
    };
}
