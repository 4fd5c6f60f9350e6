//! Changing the layout. MIOpen's copy has no `bf16`, and reads or writes a whole stride apart in
//! neighbouring threads, which is too slow to put around every convolution.

use hip::library::Kernels;
use hip::{Grid, Slice, SliceMut, Stream};

use crate::{Element, Result};

static KERNELS: Kernels = Kernels::new(include_str!("transposition.hip"));

const TILE: usize = 32;
const MOST_BLOCKS: usize = 1 << 20;

/// Transposes each of `count` row-major matrices, which fill `x` and `y`.
pub(crate) fn transpose<T: Element>(
    stream: &Stream,
    [count, rows, columns]: [usize; 3],
    x: Slice<'_, T>,
    y: SliceMut<'_, T>,
) -> Result<()> {
    let (height, width, len) = (rows as u32, columns as u32, x.len());
    let tiles = count * rows.div_ceil(TILE) * columns.div_ceil(TILE);
    // SAFETY: both kernels stay within the matrices, and write each element of `y` once.
    unsafe {
        // Tiles would be mostly empty, and the strides are short.
        if rows.min(columns) < TILE / 2 {
            let grid = Grid::new(len.div_ceil(256), 256);
            return launch!(
                stream,
                "transpose_narrow"[T::NAME],
                grid,
                x,
                y,
                len as u32,
                height,
                width
            );
        }
        let grid = Grid::new(tiles.min(MOST_BLOCKS), 256);
        launch!(
            stream,
            "transpose"[T::NAME],
            grid,
            x,
            y,
            tiles as u32,
            height,
            width
        )
    }
}
