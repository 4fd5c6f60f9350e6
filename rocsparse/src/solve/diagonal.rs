//! Finds the rows and the diagonal of a matrix on the GPU, in the width of its indices.

use hip::library::Kernels;
use hip::{Buffer, Grid, Slice, Stream};
use rocblas::Field;

use crate::Result;
use crate::matrix::{Indices, Kind, Pattern};
use crate::scalar::kernel_type;
use crate::zero_pivot::{PivotFault, ZeroPivot};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("../search.hip"),
    include_str!("diagonal.hip")
));

/// The offsets with which COO is CSR. Other formats need none.
pub(super) fn offsets_of(stream: &Stream, a: &Pattern) -> Result<Option<Indices>> {
    if a.kind != Kind::Coo {
        return Ok(None);
    }
    let rows = a.shape[0];
    let kernel = KERNELS.get(stream.device(), "offsets_of_rows", &[a.major.kernel_type()])?;
    with_width!(a.major.is_wide(), S => {
        let (mut offsets, mut launch) = (stream.alloc::<S>(rows + 1)?, kernel.on(stream));
        launch.arg(a.major.of_format::<S>()).arg(a.major.len()).arg(rows).arg(&mut offsets);
        // SAFETY: these are the lengths.
        unsafe { launch.launch(Grid::strided(rows + 1))? };
        Indices::freeze(offsets).map(Some)
    })
}

/// The position of each diagonal element among the values.
///
/// # Safety
///
/// `a` is square, and `offsets` are those of its rows of entries.
pub(super) unsafe fn positions(
    stream: &Stream,
    a: &Pattern,
    offsets: &Indices,
) -> Result<Result<Indices, ZeroPivot>> {
    let (rows, mut missing) = (a.shape[0], stream.filled(1, u64::MAX)?);
    let kernel = KERNELS.get(stream.device(), "find_diagonal", &[offsets.kernel_type()])?;
    let positions = with_width!(offsets.is_wide(), S => {
        let (mut positions, mut launch) = (stream.alloc::<S>(rows)?, kernel.on(stream));
        launch.arg(rows).arg(a.block).arg(offsets.of_format::<S>()).arg(a.minor.of_format::<S>());
        launch.arg(&mut positions).arg(&mut missing);
        // SAFETY: the caller's promise, and each row has room.
        unsafe { launch.launch(Grid::strided(rows.max(1)))? };
        Indices::freeze(positions)?
    });
    Ok(reported(&missing, PivotFault::Missing)?.map_or(Ok(positions), Err))
}

/// # Safety
///
/// The positions are among the values.
pub(super) unsafe fn first_zero<T: Field>(
    stream: &Stream,
    positions: &Indices,
    values: Slice<'_, T>,
) -> Result<Option<ZeroPivot>> {
    let (rows, mut first) = (positions.len(), stream.filled(1, u64::MAX)?);
    let of = [kernel_type::<T>(), positions.kernel_type()];
    let mut launch = KERNELS.get(stream.device(), "find_zero", &of)?.on(stream);
    with_width!(positions.is_wide(), S => launch.arg(rows).arg(positions.of_format::<S>()));
    launch.arg(values).arg(&mut first);
    // SAFETY: the caller's promise.
    unsafe { launch.launch(Grid::strided(rows.max(1)))? };
    reported(&first, PivotFault::Zero)
}

fn reported(row: &Buffer<u64>, fault: PivotFault) -> Result<Option<ZeroPivot>> {
    let row = row.to_vec()?.pop().filter(|&row| row != u64::MAX);
    Ok(row
        .map(|row| row as usize)
        .map(|row| ZeroPivot { row, fault }))
}
