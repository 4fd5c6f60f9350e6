//! Level 3: routines on matrices.
//!
//! rocBLAS writes by columns. For a row-major output each routine solves the transposed problem,
//! whose output lies by columns in the same memory.

mod elementwise;
mod gemm;
mod plain;
mod rank_updates;
mod symmetric;
mod triangular;
mod tuning;

pub use elementwise::Semiring;
pub(crate) use gemm::Product;
use rocblas_sys::rocblas_side;
pub use tuning::Solution;

use crate::{Matrix, Order, Result, Scalar};

/// Where the special matrix `A` stands in a product with `B`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `A * B`.
    Left,
    /// `B * A`.
    Right,
}

impl Side {
    /// The side in the problem that rocBLAS sees.
    fn as_raw(self, is_transposed: bool) -> rocblas_side {
        match (self == Self::Left) != is_transposed {
            true => rocblas_side::rocblas_side_left,
            false => rocblas_side::rocblas_side_right,
        }
    }

    /// The size of a square matrix on this side of one with `shape`.
    fn size(self, [rows, columns]: [usize; 2]) -> usize {
        match self {
            Self::Left => rows,
            Self::Right => columns,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symmetry {
    Plain,
    Hermitian,
}

/// Gives `express` the output as a column-major matrix, and says whether that is its transpose. A
/// single row or column can be seen either way, so then it may be asked twice.
#[inline]
pub(crate) fn by_columns<'a, T: Scalar, R>(
    output: Matrix<'a, T>,
    express: impl Fn(Matrix<'a, T>, bool) -> Result<R>,
) -> Result<R> {
    let [direct, transposed] = [output, output.t()].map(|matrix| matrix.prefer(Order::ColumnMajor));
    match [direct.order(), transposed.order()] {
        [Order::RowMajor, _] => express(transposed, true),
        [_, Order::RowMajor] => express(direct, false),
        _ => express(direct, false).or_else(|_| express(transposed, true)),
    }
}

/// The matrix, or its transpose in the transposed problem.
#[inline]
fn turned<T: Scalar>(matrix: Matrix<'_, T>, is_transposed: bool) -> Matrix<'_, T> {
    if is_transposed { matrix.t() } else { matrix }
}
