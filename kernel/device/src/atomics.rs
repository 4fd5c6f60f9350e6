//! Operations that no other thread of the GPU can come between.

use crate::{Output, Pod};

/// `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
pub trait Atomic: Pod + sealed::Number {}

/// `u32`, `i32`, `u64` or `i64`.
pub trait AtomicInteger: Atomic + sealed::Integer {}

/// Memory that all threads may use at once. An index out of range panics.
///
/// Each operation returns the value from before it. They are relaxed: they order nothing else.
#[derive(Clone, Copy, Debug)]
pub struct Atomics<'a, T>(pub(crate) Output<'a, T>);

macro_rules! operations {
    ($($public:ident, $sealed:ident for $types:tt $operations:tt)*) => {
        mod sealed {
            $(operations!(@trait $sealed $operations);)*
        }
        $(operations!(@methods $public $operations);
        operations!(@types $public $sealed $types $operations);)*
    };
    (@trait $sealed:ident { $(#[$doc:meta] $name:ident($($argument:ident),*))* }) => {
        pub trait $sealed: Sized {
            $(unsafe fn $name(address: *mut Self $(, $argument: Self)*) -> Self;)*
        }
    };
    (@methods $public:ident { $(#[$doc:meta] $name:ident($($argument:ident),*))* }) => {
        impl<T: $public> Atomics<'_, T> {$(
            #[$doc]
            #[inline(always)]
            pub fn $name(&self, index: usize $(, $argument: T)*) -> T {
                // SAFETY: it is inside, and any use that is not atomic has promised not to race.
                unsafe { T::$name(self.0.at(index) $(, $argument)*) }
            }
        )*}
    };
    (@types $public:ident $sealed:ident [$($type:ident),*] $operations:tt) => {$(
        impl $public for $type {}
        operations!(@type $sealed $type $operations);
    )*};
    (@type $sealed:ident $type:ident { $(#[$doc:meta] $name:ident($($argument:ident),*))* }) => {
        impl sealed::$sealed for $type {$(
            #[inline(always)]
            unsafe fn $name(address: *mut Self $(, $argument: Self)*) -> Self {
                linked!(unsafe fn $name[$type](address: *mut $type $(, $argument: $type)*) -> $type);
                // SAFETY: the caller's address is valid.
                unsafe { $name(address $(, $argument)*) }
            }
        )*}
    };
}

operations! {
    Atomic, Number for [u32, i32, u64, i64, f32, f64] {
        /// Reads an element.
        load()
        /// Replaces an element.
        swap(value)
        /// Replaces an element if it has the bits of `expected`.
        compare_and_swap(expected, value)
        /// Adds to an element. Integers wrap around.
        fetch_add(value)
        /// Keeps the smaller of the element and `value`.
        fetch_min(value)
        /// Keeps the larger of the element and `value`.
        fetch_max(value)
    }
    AtomicInteger, Integer for [u32, i32, u64, i64] {
        /// Clears the bits that `value` lacks.
        fetch_and(value)
        /// Sets the bits of `value`.
        fetch_or(value)
        /// Flips the bits of `value`.
        fetch_xor(value)
    }
}

impl<T: Atomic> Atomics<'_, T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
