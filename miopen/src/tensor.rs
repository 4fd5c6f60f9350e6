//! Checked views of buffers.

use hip::{Pod, Slice, SliceMut};
use miopen_sys::miopenDataType_t;

use crate::{Error, Result, Shape};

mod sealed {
    pub trait Sealed: hip::library::KernelType {
        const TYPE: miopen_sys::miopenDataType_t;

        fn round(value: f32) -> Self;
    }
}

/// What a tensor holds: `f32`, and with the feature `f16` also `f16` and `bf16`.
pub trait Element: Pod + Default + Send + Sync + sealed::Sealed {}

macro_rules! elements {
    ($($element:ty => $name:ident, $round:expr);*) => {$(
        impl Element for $element {}

        impl sealed::Sealed for $element {
            const TYPE: miopenDataType_t = miopenDataType_t::$name;

            fn round(value: f32) -> Self {
                $round(value)
            }
        }
    )*};
}

elements!(f32 => miopenFloat, f32::from);
#[cfg(feature = "f16")]
elements!(
    hip::f16 => miopenHalf, hip::f16::from_f32;
    hip::bf16 => miopenBFloat16, hip::bf16::from_f32
);

/// The start of a buffer, seen with a [`Shape`] that fits in it.
#[derive(Clone, Copy, Debug)]
pub struct Tensor<'a, T: Element> {
    pub(crate) data: Slice<'a, T>,
    pub(crate) shape: Shape,
}

/// A [`Tensor`] that a layer may write.
#[derive(Debug)]
pub struct TensorMut<'a, T: Element> {
    pub(crate) data: SliceMut<'a, T>,
    pub(crate) shape: Shape,
}

impl<T: Element> Tensor<'_, T> {
    /// Its sizes and layout.
    pub fn shape(&self) -> Shape {
        self.shape
    }
}

impl<T: Element> TensorMut<'_, T> {
    /// Its sizes and layout.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The same elements, for reading.
    pub fn as_tensor(&self) -> Tensor<'_, T> {
        Tensor {
            data: self.data.as_slice(),
            shape: self.shape,
        }
    }

    /// Lends it to a call, so that it can be used again.
    pub fn reborrow(&mut self) -> TensorMut<'_, T> {
        TensorMut {
            data: self.data.reborrow(),
            shape: self.shape,
        }
    }
}

impl<'a, T: Element> From<Tensor<'a, T>> for Slice<'a, T> {
    fn from(tensor: Tensor<'a, T>) -> Self {
        tensor.data
    }
}

impl<'a, T: Element> From<TensorMut<'a, T>> for SliceMut<'a, T> {
    fn from(tensor: TensorMut<'a, T>) -> Self {
        tensor.data
    }
}

/// Views a buffer, a slice of one, or another tensor.
pub trait AsTensor<'a, T: Element>: Into<Slice<'a, T>> {
    /// Its first `shape.len()` elements, or an error if it has fewer.
    #[inline]
    fn tensor(self, shape: Shape) -> Result<Tensor<'a, T>> {
        let data = self.into();
        let len = data.len();
        match data.slice(..shape.len()) {
            Ok(data) => Ok(Tensor { data, shape }),
            Err(_) => Err(too_short("tensor", shape, len)),
        }
    }
}

/// As [`AsTensor`], for writing.
pub trait AsTensorMut<'a, T: Element>: Into<SliceMut<'a, T>> {
    /// Its first `shape.len()` elements, or an error if it has fewer.
    #[inline]
    fn tensor_mut(self, shape: Shape) -> Result<TensorMut<'a, T>> {
        let data = self.into();
        let len = data.len();
        match data.slice_mut(..shape.len()) {
            Ok(data) => Ok(TensorMut { data, shape }),
            Err(_) => Err(too_short("tensor_mut", shape, len)),
        }
    }
}

impl<'a, T: Element, S: Into<Slice<'a, T>>> AsTensor<'a, T> for S {}

impl<'a, T: Element, S: Into<SliceMut<'a, T>>> AsTensorMut<'a, T> for S {}

#[cold]
fn too_short(operation: &'static str, shape: Shape, len: usize) -> Error {
    let needed = shape.len();
    let reason = format_args!("{shape} needs {needed} elements, but there are {len}");
    Error::invalid(operation, reason)
}

/// Refuses a vector whose length is not the one that the tensors call for.
pub(crate) fn ensure_len(
    operation: &'static str,
    name: &str,
    len: usize,
    wanted: usize,
) -> Result<()> {
    if len != wanted {
        let reason = format_args!("{name} has {len} elements, where {wanted} are needed");
        return Err(Error::invalid(operation, reason));
    }
    Ok(())
}
