//! Launches of our own kernels on a routine's operands.

use hip::library::{KernelType, Kernels};
use hip::{Grid, Launch};
use rocblas::{Batch, Complex32, Complex64, Field, Matrix};

use super::{Flat, Operand, Routine, is_complex, is_double};
use crate::Result;

/// The [`Kernels`] in a file, which may use `view.hip`.
macro_rules! kernels {
    ($file:literal) => {
        hip::library::Kernels::new(concat!(
            include_str!("../call/view.hip"),
            include_str!($file)
        ))
    };
}

/// The elements of a matrix that count. For a lower triangle, transpose the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    All,
    Upper,
    /// The upper triangle, with a real diagonal, standing for the whole.
    Hermitian,
    /// What is on and below the diagonal that ends in the last element. It cannot be copied.
    Trailing,
}

/// A grid for `View::for_each`. A thread takes a few elements, since to start one costs more.
pub(crate) fn each_element<T: Field>(matrix: Matrix<'_, T>) -> Grid {
    let [rows, columns] = matrix.shape();
    Grid::strided((rows * columns * matrix.batch().count()).div_ceil(4))
}

/// `View` of `view.hip`, but for the address in its first word.
fn describe<T: Field>(matrix: Matrix<'_, T>) -> [usize; 8] {
    let ([rows, columns], [down, across]) = (matrix.shape(), matrix.strides());
    let (stride, is_table) = match matrix.batch() {
        Batch::Single => (0, false),
        Batch::Strided { stride, .. } => (stride, false),
        Batch::Pointers { .. } => (0, true),
    };
    let flags = usize::from(is_table) | usize::from(matrix.is_conjugated()) << 1;
    let count = matrix.batch().count();
    [0, count, stride, rows, columns, down, across, flags]
}

impl Routine<'_> {
    /// A grid for a kernel whose blocks each take whole members.
    pub(crate) fn each_member(self, threads: usize) -> Grid {
        Grid::new(self.count.min(1 << 20), threads)
    }

    /// Launches a kernel that is a template of `T`. Its parameters are a `View` of each matrix, the
    /// address of each of `flats`, and what `add_rest` adds.
    ///
    /// # Safety
    ///
    /// The kernel stays within these operands, and writes only those that are lent for that.
    pub(crate) unsafe fn launch<'env, T: Field, const N: usize, const K: usize>(
        self,
        (kernels, name): (&'static Kernels, &'static str),
        grid: Grid,
        matrices: [Operand<'env, T>; N],
        flats: [Flat<'env>; K],
        add_rest: impl FnOnce(&mut Launch<'_>),
    ) -> Result<()> {
        if grid.blocks.volume() == 0 {
            return Ok(());
        }
        let element = match (is_complex::<T>(), is_double::<T>()) {
            (false, false) => f32::NAME,
            (false, true) => f64::NAME,
            (true, false) => Complex32::NAME,
            (true, true) => Complex64::NAME,
        };
        let stream = self.solver.stream();
        let kernel = kernels.get(stream.device(), name, &[element])?;
        stream.submit(|op| {
            let mut launch = kernel.on(stream);
            for matrix in matrices {
                let mut view = matrix.view().map(describe).unwrap_or_default();
                view[0] = matrix.order(op)?.at.expose_provenance();
                launch.arg(view);
            }
            for flat in flats {
                launch.raw_arg(flat.order(op)?);
            }
            add_rest(&mut launch);
            // SAFETY: `op` orders the operands, and the caller vouches for the kernel.
            Ok(unsafe { launch.launch(grid) }?)
        })
    }
}
