//! MIOpen's multi-margin loss takes only a few classes, and has no backward pass.

use hip::library::Kernels;
use hip::{Slice, SliceMut, Stream};

use super::teams::Teams;
use crate::{Element, MultiMargin, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("teams.hip"),
    include_str!("margin.hip")
));

/// The most that MIOpen takes in every type.
pub(crate) const FEW_CLASSES: usize = 33;

/// Launches a kernel with a team for each sample.
macro_rules! launch_on_samples {
    ($stream:expr, $name:literal, $loss:ident, $x:ident, $($rest:expr),*) => {{
        let (samples, classes) = ($loss.targets.len(), $x.shape.sizes()[1]);
        let teams = Teams::for_lines([samples, classes, 1]);
        launch!($stream, $name[T::NAME], teams.grid(), teams.raw(), classes as u32, $x.data, $loss.targets,
            $loss.weights, $loss.margin, $loss.is_squared, $($rest),*)
    }};
}

pub(crate) fn forward<T: Element>(
    stream: &Stream,
    loss: MultiMargin<'_, T>,
    x: Tensor<'_, T>,
    losses: SliceMut<'_, T>,
) -> Result<()> {
    // SAFETY: there is a target and a loss for each row, and a weight for each column or none. The
    // kernel checks each target.
    unsafe { launch_on_samples!(stream, "margin_loss", loss, x, losses) }
}

pub(crate) fn backward<T: Element>(
    stream: &Stream,
    loss: MultiMargin<'_, T>,
    x: Tensor<'_, T>,
    d_losses: Slice<'_, T>,
    dx: TensorMut<'_, T>,
) -> Result<()> {
    // SAFETY: as in the forward pass, and `dx` has the shape of `x`.
    unsafe { launch_on_samples!(stream, "margin_backward", loss, x, d_losses, dx.data) }
}
