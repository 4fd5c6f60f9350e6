//! A routine's buffers, and their addresses.

use std::ptr;

use hip::{Op, Pod, Slice, SliceMut};
use rocblas::sys::{rocblas_fill, rocblas_operation, rocblas_side};
use rocblas::{Batch, Field, Matrix, MatrixMut, Order, Side, Triangle};

use super::{Form, is_complex};
use crate::Result;

/// The shape that rocSOLVER sees, which reads memory of any order by columns.
pub(crate) fn in_memory<T: Field>(matrix: Matrix<'_, T>) -> [usize; 2] {
    match matrix.order() {
        Order::ColumnMajor => matrix.shape(),
        Order::RowMajor => matrix.t().shape(),
    }
}

/// The column-major view of the same memory.
pub(crate) fn memory_of<T: Field>(matrix: MatrixMut<'_, T>) -> MatrixMut<'_, T> {
    match matrix.as_matrix().order() {
        Order::ColumnMajor => matrix,
        Order::RowMajor => matrix.t(),
    }
}

/// Borrows a matrix or its transpose.
pub(crate) fn turned_if<'a, T: Field>(
    is_turned: bool,
    matrix: &'a mut MatrixMut<'_, T>,
) -> MatrixMut<'a, T> {
    let matrix = matrix.reborrow();
    if is_turned { matrix.t() } else { matrix }
}

/// The flag for the adjoint. rocSOLVER refuses that of complex types for real ones.
pub(crate) fn adjoint_if<T: Field>(is_adjoint: bool) -> rocblas_operation {
    match (is_adjoint, is_complex::<T>()) {
        (false, _) => rocblas_operation::rocblas_operation_none,
        (true, false) => rocblas_operation::rocblas_operation_transpose,
        (true, true) => rocblas_operation::rocblas_operation_conjugate_transpose,
    }
}

/// Where rocSOLVER finds a triangle of a view of this order.
pub(crate) fn fill_of(triangle: Triangle, order: Order) -> rocblas_fill {
    match (triangle, order) {
        (Triangle::Upper, Order::ColumnMajor) | (Triangle::Lower, Order::RowMajor) => {
            rocblas_fill::rocblas_fill_upper
        }
        _ => rocblas_fill::rocblas_fill_lower,
    }
}

/// The side from which rocSOLVER multiplies the memory of a view of this order.
pub(crate) fn side_of(side: Side, order: Order) -> rocblas_side {
    match (side == Side::Left) == (order == Order::ColumnMajor) {
        true => rocblas_side::rocblas_side_left,
        false => rocblas_side::rocblas_side_right,
    }
}

/// The run of one member in a [`Flat`] that has `each` elements for every member.
pub(crate) fn run_of<T>(flat: *mut u8, each: usize, index: usize) -> *mut T {
    flat.cast::<T>().wrapping_add(index * each)
}

pub(crate) enum Operand<'a, T> {
    Read(Matrix<'a, T>),
    Write(MatrixMut<'a, T>),
    /// An output that has a stride in every form, and so is no batch of pointers.
    Strided(MatrixMut<'a, T>),
    Absent,
}

/// A matrix as C gets it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dense {
    /// Of the elements, or of an array of such addresses.
    pub(crate) at: *mut u8,
    pub(crate) ld: usize,
    pub(crate) stride: usize,
}

impl Dense {
    pub(super) const ABSENT: Self = Self {
        at: ptr::null_mut(),
        ld: 1,
        stride: 0,
    };

    /// The address of one member of a strided batch.
    pub(crate) fn member<T>(self, index: usize) -> *mut T {
        self.at.cast::<T>().wrapping_add(index * self.stride)
    }
}

impl<'a, T: Field> Operand<'a, T> {
    pub(super) fn view(&self) -> Option<Matrix<'_, T>> {
        match self {
            Self::Read(matrix) => Some(*matrix),
            Self::Write(matrix) | Self::Strided(matrix) => Some(matrix.as_matrix()),
            Self::Absent => None,
        }
    }

    pub(super) fn form(&self) -> Form {
        match self.view().map(|matrix| matrix.batch()) {
            None | Some(Batch::Single) => Form::Single,
            Some(Batch::Strided { .. }) => Form::Strided,
            Some(Batch::Pointers { .. }) => Form::Pointers,
        }
    }

    /// Whether the form for pointers wants an array of addresses that this view lacks.
    pub(super) fn could_be_pointers(&self) -> bool {
        self.form() != Form::Pointers && !matches!(self, Self::Strided(_) | Self::Absent)
    }

    pub(super) fn order(self, op: &mut Op<'a>) -> Result<Dense> {
        let Some(view) = self.view() else {
            return Ok(Dense::ABSENT);
        };
        let (ld, batch) = (view.leading(), view.batch());
        let at = match self {
            Self::Read(matrix) => matrix.read_in(op)?.cast_mut(),
            Self::Write(matrix) | Self::Strided(matrix) => matrix.write_in(op)?,
            Self::Absent => ptr::null_mut(),
        };
        let stride = match batch {
            Batch::Strided { stride, .. } => stride,
            _ => 0,
        };
        Ok(Dense {
            at: at.cast(),
            ld,
            stride,
        })
    }
}

/// A buffer that holds a run of numbers for each member, one run after the other.
pub(crate) enum Flat<'a> {
    Read(Slice<'a, u8>),
    Write(SliceMut<'a, u8>),
    Absent,
}

impl<'a> Flat<'a> {
    pub(crate) fn read<T: Pod>(slice: impl Into<Slice<'a, T>>) -> Self {
        Self::Read(slice.into().as_bytes())
    }

    pub(crate) fn write<T: Pod>(slice: impl Into<SliceMut<'a, T>>) -> Result<Self> {
        Ok(Self::Write(slice.into().cast()?))
    }

    pub(super) fn order(self, op: &mut Op<'a>) -> Result<*mut u8> {
        Ok(match self {
            Self::Read(bytes) => op.read(bytes)?.cast_mut(),
            Self::Write(bytes) => op.write(bytes)?,
            Self::Absent => ptr::null_mut(),
        })
    }
}
