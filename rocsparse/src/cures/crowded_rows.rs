//! A solve of a matrix reads a row into shared memory in pieces of 64 entries or more. In an upper
//! triangle it passes over those up to the diagonal with no barrier after them, so where they fill
//! a piece, one wave can overwrite what another has yet to read.

use hip::{Grid, Stream};

use super::KERNELS;
use crate::Result;
use crate::matrix::{Indices, Pattern};

/// The most right-hand sides that a solve with the upper triangle of `a`, or of its transpose, can
/// take at once. It waits for the stream.
///
/// # Safety
///
/// `a` is square and has rows but no blocks, and `offsets` are those of its rows.
pub(crate) unsafe fn columns_at_once(
    stream: &Stream,
    a: &Pattern,
    offsets: &Indices,
    is_transposed: bool,
) -> Result<usize> {
    let rows = a.shape[0];
    let (mut counts, mut is_crowded) = (stream.zeros::<i32>(rows)?, stream.zeros::<i32>(1)?);
    let kernel = KERNELS.get(
        stream.device(),
        "find_crowded_row",
        &[offsets.kernel_type()],
    )?;
    let mut launch = kernel.on(stream);
    with_width!(offsets.is_wide(), S => launch.arg(offsets.of_format::<S>()).arg(a.minor.of_format::<S>()));
    launch
        .arg(rows)
        .arg(is_transposed)
        .arg(&mut counts)
        .arg(&mut is_crowded);
    // SAFETY: the caller's promise, and each row has a count.
    unsafe { launch.launch(Grid::strided(rows))? };
    // Up to 64 columns have 64 threads, and a single one goes to the kernel for vectors.
    Ok(
        match (
            is_crowded.to_vec()? == [0],
            stream.device().properties()?.wave_size,
        ) {
            (true, _) => usize::MAX,
            (false, 64) => 64,
            (false, _) => 1,
        },
    )
}
