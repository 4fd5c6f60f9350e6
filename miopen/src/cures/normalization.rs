//! MIOpen takes a variance as the mean of the squares less the square of the mean, in `f32`, which
//! loses it where the mean is large. Its gradients lose digits too, as they start from a
//! rounded mean.

use hip::library::Kernels;
use hip::{Buffer, Slice, SliceMut, Stream};

use super::sums::store_totals;
use super::teams::{Channels, Teams};
use crate::{Affine, AffineBackward, Element, Result, Running, Statistics, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("teams.hip"),
    include_str!("moments.hip"),
    include_str!("normalization.hip")
));

/// The kernels' `Moments`.
pub(crate) type Moments = [f32; 3];

/// Fills `saved`, and updates `running`. All their vectors have an element for each channel.
pub(crate) fn measure_batch<T: Element>(
    stream: &Stream,
    block: [usize; 3],
    x: Tensor<'_, T>,
    epsilon: f64,
    running: Option<Running<'_>>,
    saved: &mut Statistics<f32>,
) -> Result<()> {
    let channels = Channels::new(block);
    let (mut partial, totals) = (channels.partial(stream)?, channels.totals);
    let (momentum, mean, variance) = match running {
        Some(running) => (running.momentum, Some(running.mean), Some(running.variance)),
        None => (0.0, None, None),
    };
    // SAFETY: `x` has the elements of `block`, and each team writes its own sums or channel.
    unsafe {
        launch!(
            stream,
            "batch_sums"[T::NAME],
            channels.teams.grid(),
            channels.raw(),
            x.data,
            &mut partial
        )?;
        launch!(
            stream,
            "batch_moments"[T::NAME],
            totals.grid(),
            totals.raw(),
            channels.raw(),
            x.data,
            &partial,
            epsilon,
            &mut saved.moments,
            &mut saved.mean,
            &mut saved.inverse_deviation,
            momentum,
            mean,
            variance
        )
    }
}

pub(crate) fn normalise_batch<T: Element>(
    stream: &Stream,
    block: [usize; 3],
    x: Tensor<'_, T>,
    saved: &Statistics<f32>,
    affine: Affine<'_, f32>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let channels = Channels::new(block);
    // SAFETY: the tensors have the elements of `block`, and the vectors one for each channel.
    unsafe {
        launch!(
            stream,
            "batch_apply"[T::NAME],
            channels.teams.grid(),
            channels.raw(),
            x.data,
            &saved.moments,
            affine.scale,
            affine.bias,
            y.data
        )
    }
}

pub(crate) fn batch_backward<T: Element>(
    stream: &Stream,
    block: [usize; 3],
    saved: &Statistics<f32>,
    [x, dy]: [Tensor<'_, T>; 2],
    affine: AffineBackward<'_, f32>,
    dx: TensorMut<'_, T>,
) -> Result<()> {
    let AffineBackward {
        scale,
        mut d_scale,
        mut d_bias,
    } = affine;
    let channels = Channels::new(block);
    let (mut partial, grid) = (channels.partial(stream)?, channels.teams.grid());
    // SAFETY: as in the forward pass, and each team writes its own of `partial`.
    unsafe {
        launch!(
            stream,
            "batch_gradients"[T::NAME],
            grid,
            channels.raw(),
            x.data,
            dy.data,
            &saved.moments,
            &mut partial
        )?;
        store_totals(
            stream,
            channels,
            &partial,
            d_scale.reborrow(),
            Some(d_bias.reborrow()),
        )?;
        launch!(
            stream,
            "batch_backward"[T::NAME],
            grid,
            channels.raw(),
            x.data,
            dy.data,
            &saved.moments,
            scale,
            d_scale.as_slice(),
            d_bias.as_slice(),
            dx.data
        )
    }
}

pub(crate) fn layer_forward<T: Element>(
    stream: &Stream,
    x: Tensor<'_, T>,
    affine: Affine<'_, T>,
    epsilon: f64,
    saved: &mut Statistics<T>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let (rows, columns) = (saved.mean.len(), affine.scale.len());
    let teams = Teams::for_lines([rows, columns, 1]);
    // SAFETY: the tensors are `rows` by `columns`, the statistics have an element for each row, and
    // the scale and the bias one for each column.
    unsafe {
        launch!(
            stream,
            "layer_forward"[T::NAME],
            teams.grid(),
            teams.raw(),
            columns as u32,
            x.data,
            affine.scale,
            affine.bias,
            epsilon,
            &mut saved.moments,
            &mut saved.mean,
            &mut saved.inverse_deviation,
            y.data
        )
    }
}

pub(crate) fn layer_backward<T: Element>(
    stream: &Stream,
    saved: &Statistics<T>,
    [x, dy]: [Tensor<'_, T>; 2],
    affine: AffineBackward<'_, T>,
    dx: TensorMut<'_, T>,
) -> Result<()> {
    let block @ [_, columns, _] = [saved.mean.len(), affine.scale.len(), 1];
    let (teams, channels) = (Teams::for_lines(block), Channels::new(block));
    let mut partial = channels.partial(stream)?;
    // SAFETY: as in the forward pass, and each team writes its own of `partial`.
    unsafe {
        launch!(
            stream,
            "layer_backward"[T::NAME],
            teams.grid(),
            teams.raw(),
            columns as u32,
            x.data,
            dy.data,
            affine.scale,
            &saved.moments,
            dx.data
        )?;
        launch!(
            stream,
            "layer_gradients"[T::NAME],
            channels.teams.grid(),
            channels.raw(),
            x.data,
            dy.data,
            &saved.moments,
            &mut partial
        )?;
    }
    store_totals(
        stream,
        channels,
        &partial,
        affine.d_scale,
        Some(affine.d_bias),
    )
}

/// One of MIOpen's kernels for the scale's gradient misplaces the threads of a block that is not full.
pub(crate) fn rms_backward<T: Element>(
    stream: &Stream,
    [x, dy]: [Tensor<'_, T>; 2],
    scale: Slice<'_, T>,
    epsilon: f64,
    d_scale: SliceMut<'_, T>,
    dx: TensorMut<'_, T>,
) -> Result<()> {
    let block @ [rows, columns, _] = [x.shape.len() / scale.len(), scale.len(), 1];
    let (teams, channels) = (Teams::for_lines(block), Channels::new(block));
    let mut moments: Buffer<Moments> = stream.alloc(rows)?;
    let mut partial = channels.partial(stream)?;
    // SAFETY: the tensors are `rows` by `columns`, and each team writes its own row or sums.
    unsafe {
        launch!(
            stream,
            "rms_backward"[T::NAME],
            teams.grid(),
            teams.raw(),
            columns as u32,
            x.data,
            dy.data,
            scale,
            epsilon,
            &mut moments,
            dx.data
        )?;
        launch!(
            stream,
            "layer_gradients"[T::NAME],
            channels.teams.grid(),
            channels.raw(),
            x.data,
            dy.data,
            &moments,
            &mut partial
        )?;
    }
    store_totals(stream, channels, &partial, d_scale, None)
}
