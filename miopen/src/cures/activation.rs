//! MIOpen multiplies by a comparison, which makes a NaN of an infinity, and clips a NaN away. Its
//! ELU and softplus lose small results, and its absolute value has a slope at zero.

use hip::library::Kernels;
use hip::{Grid, Stream};

use crate::{Activation, Element, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(include_str!("activation.hip"));

/// A function that MIOpen gets wrong, by its name in our kernels, and its parameter.
#[derive(Clone, Copy)]
pub(crate) struct Cured(pub(super) &'static str, pub(super) f32);

impl Cured {
    pub(crate) fn of(function: Activation) -> Option<Self> {
        match function {
            Activation::Relu => Some(Self("Relu", 0.0)),
            Activation::ClippedRelu(ceiling) => Some(Self("ClippedRelu", ceiling)),
            Activation::Elu(factor) => Some(Self("Elu", factor)),
            Activation::Softplus => Some(Self("Softplus", 0.0)),
            Activation::Abs => Some(Self("Abs", 0.0)),
            Activation::LeakyRelu(_) | Activation::Sigmoid | Activation::Tanh => None,
        }
    }

    pub(crate) fn forward<T: Element>(
        self,
        stream: &Stream,
        x: Option<Tensor<'_, T>>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let (Self(name, parameter), len, x) = (self, y.shape.len(), x.map(|x| x.data));
        // SAFETY: both have `len` elements, and each is read by the thread that writes its result.
        unsafe {
            launch!(stream, "activate"[T::NAME, name], grid(len), x, y.data, len as u32, parameter)
        }
    }

    pub(crate) fn backward<T: Element>(
        self,
        stream: &Stream,
        [x, dy]: [Tensor<'_, T>; 2],
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        let (Self(name, parameter), len) = (self, x.shape.len());
        // SAFETY: all three have `len` elements, and only `dx` is written.
        unsafe {
            launch!(stream, "activate_backward"[T::NAME, name], grid(len), x.data, dy.data, dx.data, len as u32, parameter)
        }
    }
}

pub(super) fn grid(len: usize) -> Grid {
    Grid::new(len.div_ceil(4 * 256), 256)
}
