//! Memory as a kernel's argument, for the code that exists once for all element types.

use hip::{Launch, Slice, SliceMut};

/// [`Launch::arg`] would refuse bytes for a pointer to another type.
pub(crate) trait Untyped<'a> {
    /// `None` is a null pointer.
    fn reads(&mut self, bytes: impl Into<Option<Slice<'a, u8>>>) -> &mut Self;

    fn writes(&mut self, bytes: impl Into<Option<SliceMut<'a, u8>>>) -> &mut Self;
}

impl<'a> Untyped<'a> for Launch<'a> {
    fn reads(&mut self, bytes: impl Into<Option<Slice<'a, u8>>>) -> &mut Self {
        match bytes.into() {
            Some(bytes) => self.raw_arg(bytes.as_raw()).uses(bytes),
            None => self.null_arg(),
        }
    }

    fn writes(&mut self, bytes: impl Into<Option<SliceMut<'a, u8>>>) -> &mut Self {
        match bytes.into() {
            Some(bytes) => self.raw_arg(bytes.as_raw()).uses(bytes),
            None => self.null_arg(),
        }
    }
}
