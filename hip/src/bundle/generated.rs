//! What the code that `rocm-kernel-build` writes is made of.

use crate::{Pod, Slice, SliceMut};

/// Declares the kernels that `rocm_kernel_build::Build::compile` has built under `name`.
///
/// Put it in a module of its own. That gets a [`Bundle`](crate::Bundle) called `BUNDLE`, a type for
/// each kernel and launcher, and the structs that these take.
///
/// ```text
/// mod kernels {
///     hip::include_kernels!("kernels");
/// }
///
/// let saxpy = kernels::saxpy::load(device)?;
/// unsafe { saxpy.launch(&stream, Grid::for_elements(n), 2.0, &x, &mut y, n)? };
/// ```
#[macro_export]
macro_rules! include_kernels {
    ($name:literal) => {
        use $crate::ahead::hip as __hip;
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/", $name, ".rs"));
    };
}

/// Keeps its items only if there are types for the 16-bit floats.
#[cfg(feature = "f16")]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_f16 {
    ($($item:item)*) => { $($item)* };
}

/// Keeps its items only if there are types for the 16-bit floats.
#[cfg(not(feature = "f16"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_f16 {
    ($($item:item)*) => {};
}

/// What a typed kernel takes for a `const T*`: whatever converts to a [`Slice`] of `T`, or an
/// `Option<Slice>`, which is a null pointer when it is `None`.
#[diagnostic::on_unimplemented(
    message = "the kernel takes a buffer of `{T}` here, and not `{Self}`",
    note = "pass `&buffer`, a slice of one, or `None`"
)]
pub trait ConstPointer<'a, T> {
    /// The memory, if there is any.
    fn into_optional(self) -> Option<Slice<'a, T>>;
}

/// What a typed kernel takes for a `T*`. See [`ConstPointer`].
#[diagnostic::on_unimplemented(
    message = "the kernel takes a buffer of `{T}` to write here, and not `{Self}`",
    note = "pass `&mut buffer`, a mutable slice of one, or `None`"
)]
pub trait MutPointer<'a, T> {
    /// The memory, if there is any.
    fn into_optional(self) -> Option<SliceMut<'a, T>>;
}

macro_rules! pointers {
    ($($trait:ident: $slice:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: Pod, S: Into<$slice<'a, T>>> $trait<'a, T> for S {
            #[inline]
            fn into_optional(self) -> Option<$slice<'a, T>> {
                Some(self.into())
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Pod> $trait<'a, T> for Option<$slice<'a, T>> {
            #[inline]
            fn into_optional(self) -> Self {
                self
            }
        }
    )*};
}

pointers!(ConstPointer: Slice, MutPointer: SliceMut);
