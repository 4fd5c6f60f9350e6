//! MIOpen has no forward pass of a PReLU, and its backward pass gives a whole channel to one wave.

use hip::library::Kernels;
use hip::{Slice, SliceMut, Stream};

use super::sums::store_totals;
use super::teams::Channels;
use crate::{Element, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("teams.hip"),
    include_str!("prelu.hip")
));

/// The most elements of a channel that are left to one wave.
pub(crate) const SHORT_CHANNEL: usize = 2048;

pub(crate) fn forward<T: Element>(
    stream: &Stream,
    block: [usize; 3],
    x: Tensor<'_, T>,
    slopes: Slice<'_, T>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let channels = Channels::new(block);
    // SAFETY: the tensors have the elements of `block`, and there is a slope for each channel.
    unsafe {
        launch!(
            stream,
            "prelu"[T::NAME],
            channels.teams.grid(),
            channels.raw(),
            x.data,
            slopes,
            y.data
        )
    }
}

pub(crate) fn backward<T: Element>(
    stream: &Stream,
    block: [usize; 3],
    [x, dy]: [Tensor<'_, T>; 2],
    slopes: Slice<'_, T>,
    d_slopes: SliceMut<'_, T>,
    dx: TensorMut<'_, T>,
) -> Result<()> {
    let channels = Channels::new(block);
    let (mut partial, grid) = (channels.partial(stream)?, channels.teams.grid());
    // SAFETY: as in the forward pass, and each team writes its own of `partial`.
    unsafe {
        launch!(
            stream,
            "prelu_backward"[T::NAME],
            grid,
            channels.raw(),
            x.data,
            slopes,
            dy.data,
            &mut partial,
            dx.data
        )?
    };
    store_totals(stream, channels, &partial, d_slopes, None)
}
