//! Batch normalisation for inference, joined to its neighbours. MIOpen's fused forms have few
//! activations, and their ReLU makes 0 of a NaN or a NaN of -∞.

use hip::library::Kernels;
use hip::{SliceMut, Stream};

use super::activation::Cured;
use super::teams::{Channels, Teams};
use crate::{Activation, Element, FrozenNorm, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("teams.hip"),
    include_str!("activation.hip"),
    include_str!("epilogue.hip"),
    include_str!("inference.hip")
));

pub(crate) fn normalise<T: Element>(
    stream: &Stream,
    block: [usize; 3],
    norm: FrozenNorm<'_>,
    activation: Activation,
    x: Tensor<'_, T>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let (channels, Cured(name, parameter)) = (Channels::new(block), Cured::any(Some(activation)));
    // SAFETY: the tensors have the elements of `block`, and the vectors one for each channel.
    unsafe {
        launch!(
            stream,
            "normalise"[T::NAME, name],
            channels.teams.grid(),
            channels.raw(),
            norm.affine.scale,
            norm.affine.bias,
            norm.mean,
            norm.variance,
            norm.epsilon as f32,
            parameter,
            x.data,
            y.data
        )
    }
}

/// There is at least one channel, but `w` may be empty.
pub(crate) fn fold<T: Element>(
    stream: &Stream,
    norm: FrozenNorm<'_>,
    w: TensorMut<'_, T>,
    bias: SliceMut<'_, T>,
) -> Result<()> {
    let size = w.shape.len() / bias.len();
    let teams = Teams::for_lines([bias.len(), size, 1]);
    // SAFETY: each channel has `size` weights, one element of each vector, and a team of its own.
    unsafe {
        launch!(
            stream,
            "fold"[T::NAME],
            teams.grid(),
            teams.raw(),
            size as u32,
            norm.affine.scale,
            norm.affine.bias,
            norm.mean,
            norm.variance,
            norm.epsilon,
            w.data,
            bias
        )
    }
}
