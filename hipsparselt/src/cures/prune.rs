//! hipSPARSELt prunes by comparing sums of sizes in `f32`. So it drops a NaN, and beside an
//! infinity or a far greater number it keeps the first element and not the next greatest.

use hip::library::Kernels;
use hip::{Grid, Stream};
use rocblas::{Matrix, MatrixMut};

use crate::{Input, Result};

static KERNELS: Kernels = Kernels::new(include_str!("prune.hip"));

/// The kernels' `Shape`, and their grid.
fn describe<T: Input>(x: Matrix<'_, T>) -> ([usize; 4], Grid) {
    let ([rows, columns], [down, across]) = (x.shape(), x.strides());
    (
        [rows, columns, down, across],
        Grid::strided(rows * columns / 4),
    )
}

/// For one matrix, whose sizes are positive multiples of four.
pub(crate) fn prune_rows<T: Input>(stream: &Stream, x: MatrixMut<'_, T>) -> Result<()> {
    let (kernel, (shape, grid)) = (
        KERNELS.get(stream.device(), "prune_rows", &[T::CODE])?,
        describe(x.as_matrix()),
    );
    stream.submit(|op| {
        let x = x.write_in(op)?;
        // SAFETY: the kernel stays within the view, which this operation has ordered.
        Ok(unsafe { kernel.on(stream).raw_arg(x).arg(shape).launch(grid) }?)
    })
}

/// For the same matrices. It waits for the stream.
pub(crate) fn is_finite<T: Input>(stream: &Stream, x: Matrix<'_, T>) -> Result<bool> {
    let (kernel, (shape, grid)) = (
        KERNELS.get(stream.device(), "find_not_finite", &[T::CODE])?,
        describe(x),
    );
    let mut found = stream.zeros::<i32>(1)?;
    stream.submit(|op| {
        let x = x.read_in(op)?;
        // SAFETY: the kernel reads the view, which this operation has ordered, and writes one integer.
        unsafe {
            kernel
                .on(stream)
                .raw_arg(x)
                .arg(shape)
                .arg(&mut found)
                .launch(grid)?
        };
        Ok::<_, crate::Error>(())
    })?;
    Ok(found.to_vec()? == [0])
}
