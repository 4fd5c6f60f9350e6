//! hipBLASLt has kernels for the gradient of a bias only for some types and orders, on Instinct GPUs.

use hip::library::Kernels;
use hip::sys::hipDataType;
use hip::{Grid, SliceMut, Stream};
use rocblas::Matrix;

use super::activation::wide_float;
use crate::error::unsupported;
use crate::problem::narrow;
use crate::{Element, Result};

static KERNELS: Kernels = Kernels::new(include_str!("sums.hip"));

/// Stores the sum of each row of `x`, or of its first member.
///
/// # Safety
///
/// `sums` has one `element` for each row.
pub(crate) unsafe fn sum_lines<T: Element>(
    stream: &Stream,
    x: Matrix<'_, T>,
    sums: SliceMut<'_, u8>,
    element: hipDataType,
) -> Result<()> {
    let ([rows, columns], [down, across]) = (x.shape(), x.strides());
    let (Some(input), Some(output), Some(x)) =
        (wide_float(T::TYPE), wide_float(element), x.memory())
    else {
        return Err(unsupported(format_args!(
            "{:?} has no gradient of a bias",
            T::TYPE
        )));
    };
    if rows == 0 {
        return Ok(());
    }
    let width: usize = if across == 1 && columns > 32 { 1 } else { 32 };
    let mut launch = KERNELS
        .get(stream.device(), "sum_rows", &[input, output])?
        .on(stream);
    launch.raw_arg(x.as_raw()).uses(x);
    launch
        .arg(narrow(rows)?.cast_unsigned())
        .arg(narrow(columns)?.cast_unsigned());
    launch.arg(down).arg(across).arg(width.ilog2());
    launch.raw_arg(sums.as_raw()).uses(sums);
    // SAFETY: the kernel reads the view's elements, and writes those that the caller has promised.
    Ok(unsafe { launch.launch(Grid::new(rows.div_ceil(width), 256)) }?)
}
