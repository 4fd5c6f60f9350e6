//! What follows a convolution, in one kernel. MIOpen fuses it for few shapes, types and GPUs, and
//! its fused activations have the faults of its plain ones.

use hip::library::Kernels;
use hip::{Slice, Stream};

use super::activation::{Cured, grid};
use super::is_f32;
use crate::{Activation, Element, Layout, Result, Shape, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("activation.hip"),
    include_str!("epilogue.hip")
));

impl Cured {
    /// Any function or none, for kernels that include epilogue.hip.
    pub(super) fn any(activation: Option<Activation>) -> Self {
        match activation {
            Some(Activation::LeakyRelu(slope)) => Self("LeakyRelu", slope),
            Some(Activation::Sigmoid) => Self("Sigmoid", 0.0),
            Some(Activation::Tanh) => Self("Tanh", 0.0),
            other => other.and_then(Self::of).unwrap_or(Self("Identity", 0.0)),
        }
    }
}

/// Whether MIOpen's fused kernels may be tried. They have been checked only for images in `f32`.
pub(crate) fn can_be_miopens<T: Element>(x: Shape, activation: Option<Activation>) -> bool {
    let is_planar = x.sizes().len() == 4 && x.layout() == Layout::ChannelsFirst;
    is_f32::<T>() && is_planar && activation.and_then(Cured::of).is_none()
}

/// `y` and the residual have the elements of `block`, and the bias one for each channel.
pub(crate) fn apply<T: Element>(
    stream: &Stream,
    [_, channels, after]: [usize; 3],
    bias: Slice<'_, T>,
    residual: Option<Tensor<'_, T>>,
    activation: Option<Activation>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let Cured(name, parameter) = Cured::any(activation);
    let (len, residual) = (y.shape.len(), residual.map(|residual| residual.data));
    // SAFETY: the operands have those lengths, and each thread writes only elements that it reads.
    unsafe {
        launch!(stream, "finish"[T::NAME, name], grid(len), bias, residual, y.data, len as u32, channels as u32, after as u32, parameter)
    }
}
