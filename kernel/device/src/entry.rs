//! What `#[kernel]` makes a kernel's parameters of, on the GPU. It is no part of the API.

use core::marker::PhantomData;

use crate::{Atomics, Each, NoUninit, Output, Pod, Shared, SharedSlice};

/// The most words of one value, for each of which a kernel has a parameter.
pub const WORDS: usize = 32;
/// The alignment of a block's shared memory.
pub const SHARED_ALIGNMENT: usize = 64;

/// The kernel's ABI is unstable, and only this macro's own text may name it.
#[cfg(target_arch = "amdgpu")]
#[allow_internal_unstable(abi_gpu_kernel)]
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($symbol:literal $parameters:tt $body:block) => {
        #[unsafe(export_name = $symbol)]
        unsafe extern "gpu-kernel" fn __entry $parameters $body
    };
}

/// rustc passes a struct to a kernel as a pointer, which HIP does not. So it goes as words, and the
/// parameters past its end have no size.
#[derive(Debug)]
pub struct Slot<const IS_USED: bool>;

/// The type of a [`Slot`].
pub trait HasWord {
    /// `u64` or nothing.
    type Word;

    /// Zero for nothing.
    fn bits(word: Self::Word) -> u64;
}

impl HasWord for Slot<true> {
    type Word = u64;

    #[inline(always)]
    fn bits(word: u64) -> u64 {
        word
    }
}

impl HasWord for Slot<false> {
    type Word = ();

    #[inline(always)]
    fn bits((): ()) -> u64 {
        0
    }
}

/// # Safety
///
/// The words start with the bytes of a `T`.
#[inline(always)]
pub unsafe fn value<T: NoUninit>(words: [u64; WORDS]) -> T {
    // SAFETY: the caller's promise.
    unsafe { words.as_ptr().cast::<T>().read_unaligned() }
}

macro_rules! buffers {
    ($($name:ident -> $type:ident: $wrap:expr;)*) => {$(
        /// # Safety
        ///
        /// The launch may write so many elements there.
        #[inline(always)]
        pub unsafe fn $name<'a, T: Pod>(start: *mut T, len: usize) -> $type<'a, T> {
            $wrap(Output { start, len, borrow: PhantomData })
        }
    )*};
}

buffers! {
    output -> Output: core::convert::identity;
    each -> Each: Each;
    atomics -> Atomics: Atomics;
}

/// # Safety
///
/// The launch has made room for it after the first `used` bytes.
#[inline(always)]
pub unsafe fn shared_slice<'a, T: Pod>(used: &mut usize, len: usize) -> SharedSlice<'a, T> {
    linked!(safe fn shared_memory() -> *mut u8);
    let offset = used.next_multiple_of(align_of::<T>());
    *used = offset + len * size_of::<T>();
    // SAFETY: the caller's promise.
    SharedSlice(unsafe { output(shared_memory().add(offset).cast(), len) })
}

/// # Safety
///
/// As for [`shared_slice`].
#[inline(always)]
pub unsafe fn shared<'a, T: Pod, const N: usize>(used: &mut usize) -> Shared<'a, T, N> {
    // SAFETY: the caller's promise.
    Shared(unsafe { shared_slice(used, N) }.0)
}
