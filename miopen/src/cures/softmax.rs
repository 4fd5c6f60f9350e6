//! MIOpen's softmax lacks a barrier, so a line that takes more than one wave is a race. It also
//! sums `f16` in `f16`, and cuts off the logarithm's range.

use hip::Stream;
use hip::library::Kernels;

use super::is_f32;
use super::teams::Teams;
use crate::{Element, Result, Softmax, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("teams.hip"),
    include_str!("softmax.hip")
));

const SMALLEST_WAVE: usize = 32;

pub(crate) fn is_needed<T: Element>(kind: Softmax, [_, size, _]: [usize; 3]) -> bool {
    size > SMALLEST_WAVE || kind == Softmax::Log || !is_f32::<T>()
}

/// MIOpen gives adjacent elements to its kernel for attention, which includes rocRAND's headers. So
/// that fails to compile where they are not installed.
pub(crate) fn is_needed_forward<T: Element>(
    kind: Softmax,
    block @ [.., after]: [usize; 3],
) -> bool {
    after == 1 || is_needed::<T>(kind, block)
}

pub(crate) fn forward<T: Element>(
    stream: &Stream,
    kind: Softmax,
    block: [usize; 3],
    x: Tensor<'_, T>,
    y: TensorMut<'_, T>,
) -> Result<()> {
    let (teams, [_, size, after]) = (Teams::for_lines(block), block.map(|size| size as u32));
    let is_log = kind == Softmax::Log;
    // SAFETY: both have the elements of `block`, and only `y` is written.
    unsafe {
        launch!(
            stream,
            "softmax"[T::NAME],
            teams.grid(),
            teams.raw(),
            size,
            after,
            is_log,
            x.data,
            y.data
        )
    }
}

pub(crate) fn backward<T: Element>(
    stream: &Stream,
    kind: Softmax,
    block: [usize; 3],
    [y, dy]: [Tensor<'_, T>; 2],
    dx: TensorMut<'_, T>,
) -> Result<()> {
    let (teams, [_, size, after]) = (Teams::for_lines(block), block.map(|size| size as u32));
    let is_log = kind == Softmax::Log;
    // SAFETY: all three have the elements of `block`, and only `dx` is written.
    unsafe {
        launch!(
            stream,
            "softmax_backward"[T::NAME],
            teams.grid(),
            teams.raw(),
            size,
            after,
            is_log,
            y.data,
            dy.data,
            dx.data
        )
    }
}
