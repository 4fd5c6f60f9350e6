//! Memory that threads write.

use core::marker::PhantomData;
use core::ops::Deref;

use crate::{Atomic, Atomics, Pod, global_index, global_size};

/// Waits until every thread of the block is here. Each then sees what the others wrote before.
///
/// All threads of the block that are still running must reach the same call.
#[doc(alias = "__syncthreads")]
#[inline(always)]
pub fn barrier() {
    linked!(safe fn release_to_block() -> ());
    linked!(safe fn acquire_from_block() -> ());
    release_to_block();
    let () = together!(s_barrier());
    acquire_from_block();
}

/// A buffer of which each thread has elements to itself. The grid has only the axis x.
#[derive(Debug)]
pub struct Each<'a, T>(pub(crate) Output<'a, T>);

impl<T: Pod> Each<'_, T> {
    /// The element at [`global_index`], if the buffer is that long.
    #[inline(always)]
    pub fn get(&mut self) -> Option<&mut T> {
        let index = global_index();
        // SAFETY: it is in the buffer, and no other thread has this index.
        (index < self.0.len).then(|| unsafe { &mut *self.0.start.add(index) })
    }

    /// That element and every one a whole grid further on, each with its index.
    #[inline(always)]
    pub fn strided(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let (Output { start, len, .. }, mut next) = (self.0, global_index());
        core::iter::from_fn(move || {
            let index = Some(next).filter(|index| *index < len)?;
            next += global_size();
            // SAFETY: it is in the buffer, comes up once, and is no other thread's.
            Some((index, unsafe { &mut *start.add(index) }))
        })
    }

    /// The length of the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether the buffer has no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Memory of which any thread may use any element. An index out of range panics.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a, T> {
    pub(crate) start: *mut T,
    pub(crate) len: usize,
    pub(crate) borrow: PhantomData<&'a ()>,
}

impl<'a, T: Pod> Output<'a, T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of the first.
    #[inline(always)]
    pub fn as_mut_ptr(&self) -> *mut T {
        self.start
    }

    #[inline(always)]
    pub(crate) fn at(&self, index: usize) -> *mut T {
        assert!(index < self.len);
        // SAFETY: it is inside.
        unsafe { self.start.add(index) }
    }

    /// Reads an element.
    ///
    /// # Safety
    ///
    /// No other thread writes it, unless a [`barrier`] of both lies between.
    #[inline(always)]
    pub unsafe fn read(&self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.at(index).read() }
    }

    /// Writes an element.
    ///
    /// # Safety
    ///
    /// No other thread uses it, unless a [`barrier`] of both lies between.
    #[inline(always)]
    pub unsafe fn write(&self, index: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.at(index).write(value) }
    }

    /// The same memory, for atomic operations.
    #[inline(always)]
    pub fn atomics(&self) -> Atomics<'a, T>
    where
        T: Atomic,
    {
        Atomics(*self)
    }
}

/// `N` elements that the threads of a block share, and that start with any values.
///
/// The launch makes room for them, and the host passes nothing.
#[derive(Clone, Copy, Debug)]
#[doc(alias("__shared__", "LDS"))]
pub struct Shared<'a, T, const N: usize>(pub(crate) Output<'a, T>);

/// As [`Shared`], with the length that the host passes.
#[derive(Clone, Copy, Debug)]
pub struct SharedSlice<'a, T>(pub(crate) Output<'a, T>);

impl<'a, T, const N: usize> Deref for Shared<'a, T, N> {
    type Target = Output<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, T> Deref for SharedSlice<'a, T> {
    type Target = Output<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
