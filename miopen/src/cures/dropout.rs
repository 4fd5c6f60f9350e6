//! MIOpen's dropout never stores its generators' states back, so every call drops the same
//! elements. Ours takes each mask from a counter.

use hip::library::Kernels;
use hip::{Buffer, Grid, Stream};

use super::activation::grid;
use crate::{Element, Mask, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("activation.hip"),
    include_str!("dropout.hip")
));

/// Returns the number in `next`, which has one element, and counts it up.
pub(crate) fn draw(stream: &Stream, next: &mut Buffer<u64>) -> Result<Buffer<u64>> {
    let mut drawn = stream.alloc(1)?;
    // SAFETY: one thread touches one element of each.
    unsafe { launch!(stream, "draw"[], Grid::new(1, 1), next, &mut drawn)? };
    Ok(drawn)
}

pub(crate) fn apply<T: Element>(
    stream: &Stream,
    mask: &Mask,
    x: Tensor<'_, T>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let (len, probability) = (x.shape.len(), mask.probability);
    let threshold = (probability * 2f64.powi(32)) as u64;
    let scale = (1.0 - probability).recip() as f32;
    // SAFETY: the tensors have `len` elements, and the mask's number has one.
    unsafe {
        launch!(
            stream,
            "dropout"[T::NAME],
            grid(len),
            x.data,
            y.data,
            len as u32,
            mask.seed,
            &mask.number,
            threshold,
            scale
        )
    }
}
