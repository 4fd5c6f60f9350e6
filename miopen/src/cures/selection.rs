//! MIOpen finds a k-th value only in long rows, and in `bf16` takes a negative NaN for the least.

use hip::library::Kernels;
use hip::{Buffer, SliceMut, Stream};

use super::teams::Teams;
use super::{is_bf16, thread_each};
use crate::{Element, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("teams.hip"),
    include_str!("selection.hip")
));

pub(crate) fn miopen_selects<T: Element>([_, size, after]: [usize; 3]) -> bool {
    size >= 300 && after == 1 && !is_bf16::<T>()
}

/// `k` is from 1 to the size of the middle axis.
pub(crate) fn kth_value<T: Element>(
    stream: &Stream,
    block @ [_, size, after]: [usize; 3],
    k: usize,
    x: Tensor<'_, T>,
    y: TensorMut<'_, T>,
    indices: SliceMut<'_, u32>,
) -> Result<()> {
    let (teams, [size, after, k]) = (
        Teams::for_lines(block),
        [size, after, k].map(|it| it as u32),
    );
    // SAFETY: `x` has the elements of `block`, and the outputs one for each line. The key that a team
    // finds is in its line.
    unsafe {
        launch!(
            stream,
            "kth_value"[T::NAME],
            teams.grid(),
            teams.raw(),
            size,
            after,
            k,
            x.data,
            y.data,
            indices
        )
    }
}

/// The two have one length.
pub(crate) fn narrow_indices(
    stream: &Stream,
    wide: &Buffer<u64>,
    indices: SliceMut<'_, u32>,
) -> Result<()> {
    let len = indices.len();
    // SAFETY: each thread has one element of both.
    unsafe { launch!(stream, "narrow_indices"[], thread_each(len), wide, indices, len as u32) }
}
