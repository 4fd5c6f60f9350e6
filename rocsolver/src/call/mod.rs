//! What every routine does between checking its shapes and calling C.

#[macro_use]
mod dispatch;
#[macro_use]
mod kernel;
mod operand;
mod staging;

use std::fmt;

pub(crate) use kernel::{Part, each_element};
pub(crate) use operand::{
    Dense, Flat, Operand, adjoint_if, fill_of, in_memory, memory_of, run_of, side_of, turned_if,
};
use rocblas::sys::rocblas_handle;
use rocblas::{Batch, Field, Matrix};
pub(crate) use staging::Scratch;

use crate::outcome::Meaning;
use crate::{Blocking, Error, ErrorKind, Outcome, Result, Solver};

pub(crate) const fn is_complex<T: Field>() -> bool {
    size_of::<T>() != size_of::<T::Real>()
}

pub(crate) const fn is_double<T: Field>() -> bool {
    size_of::<T::Real>() == size_of::<f64>()
}

pub(crate) const fn epsilon<T: Field>() -> f64 {
    match is_double::<T>() {
        true => f64::EPSILON,
        false => f32::EPSILON as f64,
    }
}

pub(crate) fn number<T: Field>(real: f32) -> T {
    let (single, double) = ([real, 0.0], [f64::from(real), 0.0]);
    let bytes = match is_double::<T>() {
        true => bytemuck::bytes_of(&double),
        false => bytemuck::bytes_of(&single),
    };
    bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
}

/// Which of a routine's three C functions is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    Single,
    Strided,
    Pointers,
}

/// The facts that choose and start a C function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) handle: rocblas_handle,
    pub(crate) form: Form,
    pub(crate) count: usize,
    pub(crate) blocking: Blocking,
}

impl Call {
    /// Calls a function that has no batched form. All members need the same workspace, so only the
    /// first can lack it.
    pub(crate) fn each_member(self, call: impl FnMut(usize) -> Result<()>) -> Result<()> {
        (0..self.count).try_for_each(call)
    }
}

/// One use of a routine, on a batch of `count` matrices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Routine<'a> {
    pub(crate) solver: &'a Solver,
    pub(crate) name: &'static str,
    pub(crate) count: usize,
}

impl<'a> Routine<'a> {
    /// Starts a routine whose batch is that of `matrix`.
    pub(crate) fn on<T: Field>(
        solver: &'a Solver,
        name: &'static str,
        matrix: Matrix<'_, T>,
    ) -> Result<Self> {
        let count = matrix.batch().count();
        let routine = Self {
            solver,
            name,
            count,
        };
        routine.ensure_narrow(matrix).map(|()| routine)
    }

    /// Starts a routine that takes no batch.
    pub(crate) fn single(solver: &'a Solver, name: &'static str) -> Self {
        Self {
            solver,
            name,
            count: 1,
        }
    }

    pub(crate) fn invalid(self, reason: impl fmt::Display) -> Error {
        Error::invalid(self.name, reason)
    }

    pub(crate) fn unsupported(self, reason: impl fmt::Display) -> Error {
        Error::refused(self.name, ErrorKind::NotSupported, reason)
    }

    /// rocSOLVER's kernels index a matrix with 32 bits.
    fn ensure_narrow<T: Field>(self, matrix: Matrix<'_, T>) -> Result<()> {
        let ([rows, columns], [_, lines]) = (matrix.shape(), in_memory(matrix));
        let span = matrix.leading().saturating_mul(lines);
        let largest = span.max(rows).max(columns).max(self.count);
        if i32::try_from(largest).is_err() {
            return Err(self.unsupported(format_args!(
                "a size, a batch or a matrix's span of {largest} is past rocSOLVER's 32 bits"
            )));
        }
        Ok(())
    }

    /// Refuses an operand whose shape or batch is not what the others call for.
    pub(crate) fn expect<T: Field>(
        self,
        name: &str,
        matrix: Matrix<'_, T>,
        wanted: [usize; 2],
    ) -> Result<()> {
        let ([rows, columns], [m, n]) = (matrix.shape(), wanted);
        if [rows, columns] != wanted {
            let reason = format_args!("{name} is {rows}x{columns}, where {m}x{n} is needed");
            return Err(self.invalid(reason));
        }
        let (members, count) = (matrix.batch().count(), self.count);
        if members != count {
            let reason = format_args!("{name} has {members} members, where {count} are needed");
            return Err(self.invalid(reason));
        }
        self.ensure_narrow(matrix)
    }

    /// As [`expect`](Self::expect) for an input, of which one matrix may serve the whole batch.
    pub(crate) fn expect_input<T: Field>(
        self,
        name: &str,
        matrix: Matrix<'_, T>,
        wanted: [usize; 2],
    ) -> Result<()> {
        let count = match matrix.batch() {
            Batch::Single => 1,
            _ => self.count,
        };
        Self { count, ..self }.expect(name, matrix, wanted)
    }

    /// Refuses a buffer that has not `each` elements for every member.
    pub(crate) fn expect_len(self, name: &str, len: usize, each: usize) -> Result<()> {
        let wanted = each * self.count;
        if len != wanted {
            let reason = format_args!("{name} has {len} elements, where {wanted} are needed");
            return Err(self.invalid(reason));
        }
        Ok(())
    }

    /// Refuses what was `made` for another number of members.
    pub(crate) fn expect_count(self, name: &str, made: usize) -> Result<()> {
        let count = self.count;
        if made != count {
            let reason = format_args!("{name} are for {made} members, not for {count}");
            return Err(self.invalid(reason));
        }
        Ok(())
    }

    /// Room for `each` elements for every member.
    pub(crate) fn scratch<T: hip::Pod>(self, each: usize) -> Result<hip::Buffer<T>> {
        Ok(self.solver.stream().alloc(each * self.count)?)
    }

    /// An outcome for the C function to fill in.
    pub(crate) fn outcome(self, meaning: Meaning) -> Result<Outcome> {
        Ok(Outcome::new(self.name, self.scratch(1)?, meaning))
    }

    /// Orders the operands, and gives `enqueue` their addresses. It may run again, to ask for the
    /// size of its workspace and to retry with that.
    pub(crate) fn run<'env, T: Field, const N: usize, const K: usize>(
        self,
        matrices: [Operand<'env, T>; N],
        flats: [Flat<'env>; K],
        enqueue: impl Fn(Call, [Dense; N], [*mut u8; K]) -> Result<()>,
    ) -> Result<()>
    where
        'a: 'env,
    {
        let count = self.count;
        if count == 0 {
            return Ok(());
        }
        let form = matrices
            .iter()
            .map(Operand::form)
            .fold(Form::Single, Form::max);
        let mut tables = Vec::new();
        let prepare = |op: &mut hip::Op<'env>| {
            let mut dense = [Dense::ABSENT; N];
            for (dense, matrix) in dense.iter_mut().zip(matrices) {
                let needs_table = form == Form::Pointers && matrix.could_be_pointers();
                *dense = matrix.order(op)?;
                if needs_table {
                    let member = |index| dense.member::<T>(index).addr();
                    // Fresh from this stream, it needs no ordering, and a capture holds it.
                    let table = Vec::from_iter((0..count).map(member));
                    let table = self.solver.stream().upload(&table)?;
                    dense.at = table.as_raw().cast();
                    tables.push(table);
                }
            }
            let mut addresses = [std::ptr::null_mut(); K];
            for (address, flat) in addresses.iter_mut().zip(flats) {
                *address = flat.order(op)?;
            }
            Ok(move |handle| {
                let call = Call {
                    handle,
                    form,
                    count,
                    blocking: self.solver.blocking,
                };
                crate::log::take_turn(self.name, || enqueue(call, dense, addresses))
            })
        };
        // Outside the retry, since other kernels may have run.
        hip::checking_launches(|| self.solver.blas().with_raw_growing(prepare))
    }
}
