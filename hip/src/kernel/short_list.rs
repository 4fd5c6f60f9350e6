//! A list that is on the stack while it is short.
//!
//! `tinyvec` clears all of its room first, which costs a tenth of a launch. `smallvec` has a `Drop`,
//! which would keep a launch's buffers borrowed to the end of its scope.

use std::fmt;
use std::mem::MaybeUninit;
use std::ops::Deref;

pub(crate) struct ShortList<T: Copy, const N: usize> {
    len: usize,
    /// The first `len` are the items, if there are at most `N`.
    inline: [MaybeUninit<T>; N],
    /// All the items, if there are more.
    spilled: Vec<T>,
}

impl<T: Copy, const N: usize> ShortList<T, N> {
    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        match self.inline.get_mut(self.len) {
            Some(place) => _ = place.write(item),
            None => self.spill(item),
        }
        self.len += 1;
    }

    /// Where the items are, as long as there are at most `N`.
    #[inline]
    pub(crate) fn as_ptr_while_short(&self) -> *const T {
        self.inline.as_ptr().cast()
    }

    #[cold]
    fn spill(&mut self, item: T) {
        if self.len == N {
            self.spilled = self.to_vec();
        }
        self.spilled.push(item);
    }
}

impl<T: Copy, const N: usize> Default for ShortList<T, N> {
    #[inline]
    fn default() -> Self {
        Self {
            len: 0,
            inline: [const { MaybeUninit::uninit() }; N],
            spilled: Vec::new(),
        }
    }
}

impl<T: Copy, const N: usize> Deref for ShortList<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self.inline.get(..self.len) {
            // SAFETY: `push` has written each of them.
            Some(items) => unsafe { items.assume_init_ref() },
            None => &self.spilled,
        }
    }
}

impl<T: Copy + fmt::Debug, const N: usize> fmt::Debug for ShortList<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        <[T]>::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_its_items_as_it_outgrows_the_stack() {
        let mut list = ShortList::<usize, 3>::default();
        for len in 0..6 {
            assert!(list.iter().copied().eq(0..len), "{list:?}");
            list.push(len);
        }
    }
}
