//! How much of an algorithm's sequence each distribution uses.

use crate::Algorithm;

/// So many of an algorithm's `words` make so many `elements`. A rest takes a whole group too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Words {
    words: usize,
    elements: usize,
}

impl Words {
    pub(crate) const ONE_EACH: Self = Self::new(1, 1);

    const fn new(words: usize, elements: usize) -> Self {
        Self { words, elements }
    }

    pub(crate) fn of_bits<T>(algorithm: Algorithm) -> Self {
        Self::new(1, algorithm.word_bytes() / size_of::<T>())
    }

    pub(crate) fn of_uniform<T>(algorithm: Algorithm) -> Self {
        match size_of::<T>() {
            2 => Self::of_bits::<T>(algorithm),
            bytes => Self::new(bytes.div_ceil(algorithm.word_bytes()), 1),
        }
    }

    pub(crate) fn of_normal<T>(algorithm: Algorithm) -> Self {
        match (size_of::<T>(), algorithm) {
            // Its block is too small for a pair.
            (8, Algorithm::Threefry2x32) => Self::ONE_EACH,
            (bytes, _) => Self::new((2 * bytes).div_ceil(algorithm.word_bytes()), 2),
        }
    }

    /// The offset of a pseudo-random generator after `len` elements, if one describes its state.
    pub(crate) fn advance(self, algorithm: Algorithm, offset: u64, len: usize) -> Option<u64> {
        // An offset deals the words to the engines on the GPU one by one, and a group does not.
        if algorithm.has_state_on_device() && self != Self::ONE_EACH {
            return None;
        }
        offset.checked_add((len.div_ceil(self.elements) * self.words) as u64)
    }
}
