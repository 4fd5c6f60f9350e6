//! MIOpen's local response normalisation keeps a running sum over the channels, so one large or
//! infinite element spoils all later ones.

use hip::Stream;
use hip::library::Kernels;

use super::thread_each;
use crate::{Element, LocalResponse, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(include_str!("response.hip"));

/// The kernels' `Layer`.
fn raw(layer: LocalResponse, [before, channels, after]: [usize; 3]) -> [u32; 7] {
    let [len, channels, after, size] =
        [before * channels * after, channels, after, layer.size].map(|it| it as u32);
    let [alpha, beta, k] = [layer.alpha, layer.beta, layer.k].map(f32::to_bits);
    [len, channels, after, size, alpha, beta, k]
}

pub(crate) fn forward<T: Element>(
    stream: &Stream,
    layer: LocalResponse,
    block: [usize; 3],
    x: Tensor<'_, T>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let (layer, grid) = (raw(layer, block), thread_each(x.shape.len()));
    // SAFETY: the tensors have the elements of `block`, and a window ends with the channels.
    unsafe { launch!(stream, "response"[T::NAME], grid, layer, x.data, y.data) }
}

pub(crate) fn backward<T: Element>(
    stream: &Stream,
    layer: LocalResponse,
    block: [usize; 3],
    [x, dy]: [Tensor<'_, T>; 2],
    dx: TensorMut<'_, T>,
) -> Result<()> {
    let (layer, grid) = (raw(layer, block), thread_each(x.shape.len()));
    let mut shares = stream.alloc::<[f32; 2]>(x.shape.len())?;
    // SAFETY: as in the forward pass, and each element has its own of `shares`.
    unsafe {
        launch!(
            stream,
            "response_shares"[T::NAME],
            grid,
            layer,
            x.data,
            dy.data,
            &mut shares
        )?;
        launch!(
            stream,
            "response_backward"[T::NAME],
            grid,
            layer,
            x.data,
            &shares,
            dx.data
        )
    }
}
