//! Temporary matrices, and copies of operands whose layout rocSOLVER has no flag for.

use hip::Buffer;
use hip::library::Kernels;
use rocblas::{Batch, Field, Matrix, MatrixMut, Order, View, ViewMut};

use super::Operand::{Absent, Read, Write};
use super::{Part, Routine, each_element, is_complex};
use crate::Result;

static KERNELS: Kernels = kernels!("copy.hip");

type Work<'w, T> = &'w mut dyn FnMut(MatrixMut<'_, T>) -> Result<()>;

/// A packed column-major matrix for each member of a routine's batch.
pub(crate) struct Scratch<T: Field> {
    buffer: Buffer<T>,
    shape: [usize; 2],
    count: usize,
}

impl<T: Field> Scratch<T> {
    pub(crate) fn new(routine: Routine<'_>, shape @ [rows, columns]: [usize; 2]) -> Result<Self> {
        let scratch = Self {
            // The view of an empty batch is made from that of one member too.
            buffer: (routine.solver.stream()).alloc(rows * columns * routine.count.max(1))?,
            shape,
            count: routine.count,
        };
        routine.ensure_narrow(scratch.view()?)?;
        Ok(scratch)
    }

    /// Of an input, of which one matrix may serve the whole batch.
    pub(crate) fn copy_of(routine: Routine<'_>, matrix: Matrix<'_, T>) -> Result<Self> {
        let mut scratch = Self::new(routine, matrix.shape())?;
        let each = match matrix.batch() {
            Batch::Single => matrix.batched(routine.count, 0)?,
            _ => matrix,
        };
        routine.copy(each, scratch.view_mut()?)?;
        Ok(scratch)
    }

    pub(crate) fn identity(routine: Routine<'_>, shape: [usize; 2]) -> Result<Self> {
        let mut scratch = Self::new(routine, shape)?;
        routine.embed(None, Part::All, 0, 1.0, scratch.view_mut()?)?;
        Ok(scratch)
    }

    pub(crate) fn view(&self) -> Result<Matrix<'_, T>> {
        let [rows, columns] = self.shape;
        let first = self.buffer.column_major(rows, columns)?;
        Ok(match self.count {
            1 => first,
            count => first.batched(count, rows * columns)?,
        })
    }

    pub(crate) fn view_mut(&mut self) -> Result<MatrixMut<'_, T>> {
        let [rows, columns] = self.shape;
        let first = self.buffer.column_major_mut(rows, columns)?;
        Ok(match self.count {
            1 => first,
            count => first.batched(count, rows * columns)?,
        })
    }
}

impl Routine<'_> {
    /// Copies between any two layouts, to the bit.
    pub(crate) fn copy<T: Field>(self, from: Matrix<'_, T>, to: MatrixMut<'_, T>) -> Result<()> {
        self.embed(Some(from), Part::All, 0, 0.0, to)
    }

    /// Copies what fits of a part of `from` to the place (`start`, `start`) of `to`. The rest of
    /// that becomes zero, with `diagonal` on its diagonal.
    pub(crate) fn embed<T: Field>(
        self,
        from: Option<Matrix<'_, T>>,
        part: Part,
        start: usize,
        diagonal: f64,
        to: MatrixMut<'_, T>,
    ) -> Result<()> {
        self.expect("a copy", to.as_matrix(), to.shape())?;
        if let Some(from) = from {
            let [rows, columns] = from.shape();
            let is_mirrored = part == Part::Hermitian;
            let wanted = [rows, if is_mirrored { rows } else { columns }];
            self.expect("a copy's source", from, wanted)?;
        }
        let grid = each_element(to.as_matrix());
        let matrices = [from.map_or(Absent, Read), Write(to)];
        // SAFETY: the batches match, the kernel checks each index, and what it mirrors is square.
        unsafe {
            self.launch((&KERNELS, "copy"), grid, matrices, [], |launch| {
                launch.arg(part as i32).arg(start as i32).arg(diagonal);
            })
        }
    }

    /// Has `work` change `matrix` as a column-major one, through a copy if it is not.
    pub(crate) fn by_columns<T: Field>(
        self,
        mut matrix: MatrixMut<'_, T>,
        work: Work<'_, T>,
    ) -> Result<()> {
        match matrix.reborrow().in_order(Order::ColumnMajor) {
            Some(matrix) => work(matrix),
            None => self.through_copy(matrix, false, work),
        }
    }

    /// As [`by_columns`](Self::by_columns), where `work` sees the conjugate if `conjugate` is set.
    pub(crate) fn conjugated_if<T: Field>(
        self,
        conjugate: bool,
        matrix: MatrixMut<'_, T>,
        work: Work<'_, T>,
    ) -> Result<()> {
        match conjugate && is_complex::<T>() {
            true => self.through_copy(matrix, true, work),
            false => self.by_columns(matrix, work),
        }
    }

    /// As [`by_columns`](Self::by_columns), for an optional output that cannot be pointers.
    pub(crate) fn strided_by_columns<T: Field>(
        self,
        matrix: Option<MatrixMut<'_, T>>,
        work: &mut dyn FnMut(Option<MatrixMut<'_, T>>) -> Result<()>,
    ) -> Result<()> {
        match matrix {
            None => work(None),
            Some(matrix) => {
                self.strided(matrix, Order::ColumnMajor, &mut |matrix| work(Some(matrix)))
            }
        }
    }

    /// Has `work` change `matrix` as one of this order that is no batch of pointers.
    pub(crate) fn strided<T: Field>(
        self,
        mut matrix: MatrixMut<'_, T>,
        order: Order,
        work: Work<'_, T>,
    ) -> Result<()> {
        let is_pointers = matches!(matrix.as_matrix().batch(), Batch::Pointers { .. });
        match (matrix.reborrow().in_order(order), order) {
            (Some(matrix), _) if !is_pointers => work(matrix),
            (_, Order::ColumnMajor) => self.through_copy(matrix, false, work),
            (_, Order::RowMajor) => {
                self.through_copy(matrix.t(), false, &mut |copy| work(copy.t()))
            }
        }
    }

    fn through_copy<T: Field>(
        self,
        matrix: MatrixMut<'_, T>,
        conjugate: bool,
        work: Work<'_, T>,
    ) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        let mut copy = Scratch::new(self, matrix.shape())?;
        let assign = |from: Matrix<'_, T>, to: MatrixMut<'_, T>| {
            self.copy(if conjugate { from.t().adjoint() } else { from }, to)
        };
        assign(matrix.as_matrix(), copy.view_mut()?)?;
        work(copy.view_mut()?)?;
        assign(copy.view()?, matrix)
    }
}
