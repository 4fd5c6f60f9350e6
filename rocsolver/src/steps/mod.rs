//! The steps that factorisations are made of, for those who write their own.
//!
//! rocSOLVER has no batched forms of them, so each member of a batch is one call.

mod householder;
mod panel;
mod sequences;

use hip::library::Kernels;
pub use panel::Panel;
use rocsolver_sys::rocblas_direct;
pub use sequences::Planes;

use crate::call::Operand::Write;
use crate::call::{Routine, each_element};
use crate::{Field, MatrixMut, Result};

static KERNELS: Kernels = kernels!("kernels.hip");

/// The order of a sequence of exchanges, rotations or reflections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "rocblas_direct")]
pub enum Direction {
    /// From the first to the last.
    Forward,
    /// From the last to the first.
    Backward,
}

impl Direction {
    fn raw(self) -> rocblas_direct {
        match self {
            Self::Forward => rocblas_direct::rocblas_forward_direction,
            Self::Backward => rocblas_direct::rocblas_backward_direction,
        }
    }
}

/// Puts zeros above the diagonal that starts in row `offset`, and if `is_unit` ones on it.
fn clear_above<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    offset: usize,
    is_unit: bool,
) -> Result<()> {
    let (kernel, grid) = ((&KERNELS, "clear_above"), each_element(a.as_matrix()));
    // SAFETY: the kernel stays in the view.
    unsafe {
        routine.launch(kernel, grid, [Write(a)], [], |launch| {
            launch.arg(offset as i32).arg(i32::from(is_unit));
        })
    }
}
