//! MIOpen joins only a few tensors into a large one, and splits none.

use hip::library::Kernels;
use hip::{Slice, SliceMut, Stream};

use super::thread_each;
use crate::{Element, Result};

static KERNELS: Kernels = Kernels::new(include_str!("joining.hip"));

/// Whether MIOpen takes so many parts of `len` elements in all. The rows are its grid's second axis.
pub(crate) fn miopen_joins(parts: usize, rows: usize, len: usize) -> bool {
    (2..=8).contains(&parts) && rows < 1 << 16 && len >= 1_000_000
}

/// Each side has `rows` rows of at least `width` elements, which start its pitch apart.
pub(crate) fn copy_rows<T: Element>(
    stream: &Stream,
    [rows, width]: [usize; 2],
    (x, x_pitch): (Slice<'_, T>, usize),
    (y, y_pitch): (SliceMut<'_, T>, usize),
) -> Result<()> {
    let grid = thread_each(rows * width);
    let [x_pitch, y_pitch, len, width] =
        [x_pitch, y_pitch, rows * width, width].map(|it| it as u32);
    // SAFETY: each thread copies one element of those rows.
    unsafe {
        launch!(
            stream,
            "copy_rows"[T::NAME],
            grid,
            x,
            x_pitch,
            y,
            y_pitch,
            len,
            width
        )
    }
}
