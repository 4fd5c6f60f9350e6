//! hipSPARSELt prunes by comparing sums of sizes in `f32`. So it drops a NaN, and beside an
//! infinity or a far greater number it keeps the first element and not the next greatest.

use hip::library::Kernels;
use hip::{Grid, Stream};
use rocblas::Matrix;

use crate::descriptor::Layout;
use crate::{Input, Result};

static KERNELS: Kernels = Kernels::new(include_str!("prune.hip"));

/// The kernels' `Shape`, and their grid.
fn describe(layout: Layout) -> ([usize; 3], Grid) {
    let ([rows, columns], count) = (layout.shape, layout.distinct_members());
    (
        [count, rows, columns],
        Grid::strided(count * rows * columns / 4),
    )
}

/// The kernels' `Batch`.
fn batch<T>(at: *const T, layout: Layout) -> [usize; 4] {
    let [stride, down, across] = layout.strides();
    [at.addr(), stride, down, across]
}

/// Stores the first of the matrices, pruned, in the second.
///
/// # Safety
///
/// They have one shape, and the operation that is open on `stream` has ordered them. They are the
/// same or do not overlap.
pub(crate) unsafe fn prune_rows<T: Input>(
    stream: &Stream,
    (x, of_x): (*const T, Layout),
    (y, of_y): (*mut T, Layout),
) -> Result<()> {
    let (shape, grid) = describe(of_x);
    let mut launch = KERNELS
        .get(stream.device(), "prune_rows", &[T::CODE])?
        .on(stream);
    launch.arg(shape).arg(batch(x, of_x)).arg(batch(y, of_y));
    // SAFETY: the caller's promise, and the kernel stays within the layouts.
    Ok(unsafe { launch.launch(grid) }?)
}

/// For a view with this layout. It waits for the stream.
pub(crate) fn is_finite<T: Input>(
    stream: &Stream,
    x: Matrix<'_, T>,
    layout: Layout,
) -> Result<bool> {
    let kernel = KERNELS.get(stream.device(), "find_not_finite", &[T::CODE])?;
    let ((shape, grid), mut found) = (describe(layout), stream.zeros::<i32>(1)?);
    stream.submit(|op| {
        let x = batch(x.read_in(op)?, layout);
        // SAFETY: the kernel reads the view, which this operation has ordered, and writes one integer.
        unsafe {
            kernel
                .on(stream)
                .arg(shape)
                .arg(x)
                .arg(&mut found)
                .launch(grid)?
        };
        Ok::<_, crate::Error>(())
    })?;
    Ok(found.to_vec()? == [0])
}
