//! MIOpen's kernels misplace the threads of a last block that is not full, and negate a `bf16` as
//! if it were an integer.

use hip::library::Kernels;
use hip::{Grid, Stream};

use crate::{Element, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(include_str!("rotary.hip"));

/// The angles are of an even number, which divides that of the elements.
pub(crate) fn rotate<T: Element>(
    stream: &Stream,
    is_backward: bool,
    [x, cos, sin]: [Tensor<'_, T>; 3],
    y: TensorMut<'_, T>,
) -> Result<()> {
    let (len, angles) = (x.shape.len(), cos.shape.len() as u32);
    let grid = Grid::new(len.div_ceil(2 * 256), 256);
    // SAFETY: `x` and `y` have `len` elements and the other two `angles`. Each thread writes one pair.
    unsafe {
        launch!(
            stream,
            "rotate"[T::NAME],
            grid,
            x.data,
            cos.data,
            sin.data,
            y.data,
            len as u32,
            angles,
            is_backward
        )
    }
}
