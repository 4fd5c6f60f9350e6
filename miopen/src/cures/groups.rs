//! MIOpen's group normalisation loses the variance as its other ones do, and has no backward pass.

use hip::library::Kernels;
use hip::{Grid, Stream};

use super::sums::store_totals;
use super::teams::{Channels, Teams};
use crate::{
    Affine, AffineBackward, Element, Layout, Result, Shape, Statistics, Tensor, TensorMut,
};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("teams.hip"),
    include_str!("moments.hip"),
    include_str!("groups.hip")
));

/// How the threads share a batch.
struct Groups {
    /// The kernels' `Groups`.
    raw: [u32; 9],
    grid: Grid,
    /// The partial sums of all samples.
    sums: Channels,
    /// A team for each group of each sample.
    totals: Teams,
}

impl Groups {
    /// For `count` groups in all samples together.
    fn new(x: Shape, count: usize) -> Self {
        let [samples, channels] = [x.sizes()[0], x.sizes()[1]];
        let (space, width) = (x.len() / (samples * channels), samples * channels / count);
        let sample = Channels::new(match x.layout() {
            Layout::ChannelsFirst => [1, channels, space],
            Layout::ChannelsLast => [space, channels, 1],
        });
        let mut raw = [0; 9];
        raw[..7].copy_from_slice(&sample.raw());
        raw[7..].copy_from_slice(&[samples as u32, width as u32]);
        Self {
            raw,
            grid: sample.teams.grid_for(samples),
            sums: sample.repeated(samples),
            totals: Teams::for_lines([count, sample.parts * width, 1]),
        }
    }
}

pub(crate) fn forward<T: Element>(
    stream: &Stream,
    x: Tensor<'_, T>,
    affine: Affine<'_, T>,
    epsilon: f64,
    saved: &mut Statistics<T>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let Groups {
        raw,
        grid,
        sums,
        totals,
    } = Groups::new(x.shape, saved.mean.len());
    let mut partial = sums.partial(stream)?;
    // SAFETY: the tensors have one shape, the statistics an element for each group of each sample,
    // and the scale and the bias one for each channel. Each team writes its own sums.
    unsafe {
        launch!(
            stream,
            "group_sums"[T::NAME],
            grid,
            raw,
            x.data,
            &mut partial
        )?;
        launch!(
            stream,
            "group_moments"[T::NAME],
            totals.grid(),
            totals.raw(),
            raw,
            x.data,
            &partial,
            epsilon,
            &mut saved.moments,
            &mut saved.mean,
            &mut saved.inverse_deviation
        )?;
        launch!(
            stream,
            "group_apply"[T::NAME],
            grid,
            raw,
            x.data,
            &saved.moments,
            affine.scale,
            affine.bias,
            y.data
        )
    }
}

pub(crate) fn backward<T: Element>(
    stream: &Stream,
    saved: &Statistics<T>,
    [x, dy]: [Tensor<'_, T>; 2],
    AffineBackward {
        scale,
        d_scale,
        d_bias,
    }: AffineBackward<'_, T>,
    dx: TensorMut<'_, T>,
) -> Result<()> {
    let (moments, count) = (&saved.moments, saved.mean.len());
    let Groups {
        raw,
        grid,
        sums,
        totals,
    } = Groups::new(x.shape, count);
    let (mut partial, mut trends) = (sums.partial(stream)?, stream.alloc::<[f32; 2]>(count)?);
    // SAFETY: as in the forward pass, and each group has its own of `trends`.
    unsafe {
        launch!(
            stream,
            "group_gradients"[T::NAME],
            grid,
            raw,
            x.data,
            dy.data,
            moments,
            &mut partial
        )?;
        launch!(
            stream,
            "group_trends"[T::NAME],
            totals.grid(),
            totals.raw(),
            raw,
            &partial,
            scale,
            &mut trends
        )?;
        launch!(
            stream,
            "group_backward"[T::NAME],
            grid,
            raw,
            x.data,
            dy.data,
            moments,
            scale,
            &trends,
            dx.data
        )?;
    }
    store_totals(stream, sums, &partial, d_scale, Some(d_bias))
}
