//! What can be passed to a kernel, and the list that a launch packs it into.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use bytemuck::NoUninit;

use super::short_list::ShortList;
use super::signature::{Fingerprint, Given};
use crate::memory::{Access, Allocation};
use crate::{Kernel, Pod, Result, Slice, SliceMut};

/// Up to these sizes nothing is on the heap.
const INLINE_ARGUMENTS: usize = 64;
const INLINE_WORDS: usize = 128;
const INLINE_OPERANDS: usize = 32;

/// What [`Launch::arg`](crate::Launch::arg) takes: a [`BufferArgument`] for a pointer, and for
/// anything else a value without padding, such as a number, a `bool` or a [`Pod`] struct.
///
/// `Kind` only keeps the implementations apart, and is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "pass `&buffer`, `&mut buffer`, a slice of one, an `Option` of those, or a `Pod` value"
)]
pub trait Argument<'a, Kind>: sealed::Argument<'a, Kind> {}

impl<'a, Kind, A: sealed::Argument<'a, Kind>> Argument<'a, Kind> for A {}

/// Memory for a kernel: whatever converts to a [`Slice`], which it may read, or to a [`SliceMut`],
/// which it may write too, or a [`Texture`](crate::Texture) or [`Surface`](crate::Surface). An `Option`
/// of one is a null pointer when it is `None`.
///
/// `Kind` only keeps the implementations apart, and is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not memory that a kernel can use",
    note = "pass `&buffer`, `&mut buffer`, a slice of one, or an `Option` of those"
)]
pub trait BufferArgument<'a, Kind>: sealed::Buffer<'a, Kind> {}

impl<'a, Kind, B: sealed::Buffer<'a, Kind>> BufferArgument<'a, Kind> for B {}

// A sealed trait's methods are public in name only.
#[allow(private_interfaces)]
mod sealed {
    use std::marker::PhantomData;

    use super::{Access, Arguments, Given, NoUninit, Operand, Pod, Slice, SliceMut};
    use crate::{Surface, Texture};

    pub trait Argument<'a, Kind> {
        fn push_to(self, arguments: &mut Arguments<'a>);
    }

    pub trait Buffer<'a, Kind> {
        fn given(&self) -> Given;

        /// The device address, and what there is to order.
        fn into_operand(self) -> (usize, Option<Operand<'a>>);
    }

    #[derive(Debug)]
    pub struct Value;
    #[derive(Debug)]
    pub struct Borrowed;
    #[derive(Debug)]
    pub struct Memory<Kind>(PhantomData<Kind>);
    #[derive(Debug)]
    pub struct Read<T>(PhantomData<T>);
    #[derive(Debug)]
    pub struct Written<T>(PhantomData<T>);
    #[derive(Debug)]
    pub struct Texels;

    impl<'a, T: NoUninit> Argument<'a, Value> for T {
        #[inline]
        fn push_to(self, arguments: &mut Arguments<'a>) {
            arguments.push_value(&self);
        }
    }

    impl<'a, T: NoUninit> Argument<'a, Borrowed> for &T {
        #[inline]
        fn push_to(self, arguments: &mut Arguments<'a>) {
            arguments.push_value(self);
        }
    }

    impl<'a, Kind, B: Buffer<'a, Kind>> Argument<'a, Memory<Kind>> for B {
        #[inline]
        fn push_to(self, arguments: &mut Arguments<'a>) {
            let (given, (address, operand)) = (self.given(), self.into_operand());
            arguments.push_pointer(given, address, operand);
        }
    }

    impl<'a, T: Pod, S: Into<Slice<'a, T>>> Buffer<'a, Read<T>> for S {
        #[inline]
        fn given(&self) -> Given {
            Given::read::<T>()
        }

        #[inline]
        fn into_operand(self) -> (usize, Option<Operand<'a>>) {
            Operand::of(self.into(), Access::Read)
        }
    }

    impl<'a, T: Pod, S: Into<SliceMut<'a, T>>> Buffer<'a, Written<T>> for S {
        #[inline]
        fn given(&self) -> Given {
            Given::written::<T>()
        }

        #[inline]
        fn into_operand(self) -> (usize, Option<Operand<'a>>) {
            Operand::of(self.into().into_slice(), Access::Write)
        }
    }

    impl<'a> Buffer<'a, Texels> for Texture<'a> {
        fn given(&self) -> Given {
            Given::ADDRESS
        }

        fn into_operand(self) -> (usize, Option<Operand<'a>>) {
            Operand::at(self.as_raw(), self.allocation, Access::Read)
        }
    }

    impl<'a> Buffer<'a, Texels> for Surface<'a> {
        fn given(&self) -> Given {
            Given::ADDRESS
        }

        fn into_operand(self) -> (usize, Option<Operand<'a>>) {
            Operand::at(self.as_raw(), self.allocation, Access::Write)
        }
    }

    impl<'a, Kind, B: Buffer<'a, Kind>> Buffer<'a, Option<Kind>> for Option<B> {
        #[inline]
        fn given(&self) -> Given {
            self.as_ref().map_or(Given::ADDRESS, B::given)
        }

        #[inline]
        fn into_operand(self) -> (usize, Option<Operand<'a>>) {
            self.map_or((0, None), B::into_operand)
        }
    }
}

/// Memory that a launch uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) access: Access,
    pub(crate) may_be_peer: bool,
}

impl<'a> Operand<'a> {
    #[inline]
    pub(super) fn of<T: Pod>(slice: Slice<'a, T>, access: Access) -> (usize, Option<Self>) {
        Self::at(slice.as_raw(), slice.allocation(), access)
    }

    #[inline]
    fn at<T>(
        address: *const T,
        allocation: &'a Arc<Allocation>,
        access: Access,
    ) -> (usize, Option<Self>) {
        let operand = Self {
            allocation,
            access,
            may_be_peer: false,
        };
        (address.expose_provenance(), Some(operand))
    }
}

type Pointers = ShortList<*mut c_void, INLINE_ARGUMENTS>;

/// A launch's arguments so far. It has no `Drop` of its own, so its borrows end at its last use.
#[derive(Debug, Default)]
pub(crate) struct Arguments<'a> {
    given: ShortList<Given, INLINE_ARGUMENTS>,
    fingerprint: Fingerprint,
    /// Each argument starts a new word, since HIP reads small ones as aligned integers.
    words: ShortList<u64, INLINE_WORDS>,
    operands: ShortList<Operand<'a>, INLINE_OPERANDS>,
    /// Whether any argument is not exactly one word.
    is_ragged: bool,
}

#[inline]
fn words_in(given: Given) -> usize {
    given.shape().bytes().div_ceil(size_of::<u64>())
}

impl<'a> Arguments<'a> {
    #[inline]
    fn push_given(&mut self, given: Given) {
        self.given.push(given);
        self.fingerprint.add(given);
    }

    #[inline]
    fn push_value<T: NoUninit>(&mut self, value: &T) {
        self.push_given(Given::value::<T>());
        self.is_ragged |= size_of::<T>().div_ceil(size_of::<u64>()) != 1;
        for chunk in bytemuck::bytes_of(value).chunks(size_of::<u64>()) {
            let mut word = [0; size_of::<u64>()];
            word[..chunk.len()].copy_from_slice(chunk);
            self.words.push(u64::from_ne_bytes(word));
        }
    }

    #[inline]
    pub(super) fn push_pointer(
        &mut self,
        given: Given,
        address: usize,
        operand: Option<Operand<'a>>,
    ) {
        self.push_given(given);
        self.words.push(address as u64);
        self.note(operand);
    }

    #[inline]
    pub(super) fn note(&mut self, operand: Option<Operand<'a>>) {
        if let Some(operand) = operand {
            self.operands.push(operand);
        }
    }

    #[inline]
    pub(crate) fn operands(&self) -> impl Iterator<Item = Operand<'a>> {
        self.operands.iter().copied()
    }

    /// Lends HIP's `kernelParams` to `call`. They point into `self`, and HIP only reads through them.
    #[inline]
    pub(crate) fn with_pointers<R>(&self, call: impl FnOnce(*mut *mut c_void) -> R) -> R {
        let mut many = Pointers::default();
        self.pointers().for_each(|pointer| many.push(pointer));
        call(many.as_ptr().cast_mut())
    }

    /// Writes the same to `few`, if this is the usual list: a short one, with a word for each.
    #[inline(always)]
    pub(super) fn point_at_few(&self, few: &mut [MaybeUninit<*const u64>; 16]) -> bool {
        let (count, first) = (self.given.len(), self.words.as_ptr_while_short());
        let Some(few) = few.get_mut(..count).filter(|_| !self.is_ragged) else {
            return false;
        };
        for (index, pointer) in few.iter_mut().enumerate() {
            pointer.write(first.wrapping_add(index));
        }
        true
    }

    /// The address of each argument.
    #[inline]
    pub(crate) fn pointers(&self) -> impl Iterator<Item = *mut c_void> {
        self.given
            .iter()
            .scan(self.words.as_ptr().cast_mut(), |next, given| {
                Some(std::mem::replace(next, next.wrapping_add(words_in(*given))).cast())
            })
    }

    /// Compares the arguments with the kernel's parameters, by which HIP reads them.
    #[inline]
    pub(crate) fn check(&self, kernel: &Kernel) -> Result<()> {
        match self.are_accepted_by(kernel) {
            true => Ok(()),
            false => (kernel.0.signature).check(kernel.name(), &self.given, self.fingerprint),
        }
    }

    /// Whether they are like the last that passed the [check](Self::check).
    #[inline]
    pub(super) fn are_accepted_by(&self, kernel: &Kernel) -> bool {
        kernel.0.signature.has_accepted(self.fingerprint)
    }
}
