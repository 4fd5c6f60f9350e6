//! MIOpen's gated linear unit takes only the two halves of a whole tensor.

use hip::Stream;
use hip::library::Kernels;

use super::thread_each;
use crate::{Element, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(include_str!("gating.hip"));

/// `y` is rows of `width`, and `x` as many of twice that.
pub(crate) fn forward<T: Element>(
    stream: &Stream,
    width: usize,
    x: Tensor<'_, T>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let len = y.shape.len();
    // SAFETY: each thread has one element of `y`, and its two of `x`.
    unsafe {
        launch!(
            stream,
            "glu"[T::NAME],
            thread_each(len),
            x.data,
            y.data,
            len as u32,
            width as u32
        )
    }
}

pub(crate) fn backward<T: Element>(
    stream: &Stream,
    width: usize,
    [x, dy]: [Tensor<'_, T>; 2],
    dx: TensorMut<'_, T>,
) -> Result<()> {
    let len = dy.shape.len();
    // SAFETY: each thread has one element of `dy`, and its two of `x` and of `dx`.
    unsafe {
        launch!(
            stream,
            "glu_backward"[T::NAME],
            thread_each(len),
            x.data,
            dy.data,
            dx.data,
            len as u32,
            width as u32
        )
    }
}
