//! rocSPARSE's banded solvers fail on some matrices that have an inverse, and on very small or large
//! ones. So each equation is scaled, each solution is checked, and a wrong one is found again.

use hip::library::Kernels;
use hip::{Grid, Op, Stream};
use rocblas::{Batch, Field, MatrixMut, Vector};

use crate::error::narrow;
use crate::scalar::kernel_type;
use crate::{Error, Result};

static KERNELS: Kernels = Kernels::new(include_str!("bands.hip"));

/// A smaller system is filled up with the identity: rocSPARSE refuses it, or reads before its start.
const LEAST_ROWS: usize = 4;

/// Checked operands. Each column of each member is one system.
pub(crate) struct Systems<'a, T> {
    diagonals: &'a [Vector<'a, T>],
    b: MatrixMut<'a, T>,
}

/// How rocSPARSE wants the systems.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    /// One after the other, with the diagonals of only the first.
    OneMatrix,
    /// One after the other.
    Strided,
    /// The first elements of all, then the second ones, and so on.
    Interleaved,
}

/// Copies that a solver may overwrite. Each diagonal has an element for each row.
pub(crate) struct Packed<T> {
    pub(crate) rows: usize,
    pub(crate) count: usize,
    /// From the lowest. Three leave the last two unused.
    pub(crate) diagonals: [*mut T; 5],
    /// The right-hand sides, and then the solutions.
    pub(crate) x: *mut T,
}

/// The distance between the members of a batch that has `count` or is none.
fn stride_of(routine: &'static str, name: &str, batch: Batch, count: usize) -> Result<usize> {
    match batch {
        Batch::Single => Ok(0),
        Batch::Strided {
            count: members,
            stride,
        } if members == count => Ok(stride),
        Batch::Strided { count: members, .. } => {
            let reason = format_args!("{name} has {members} members, where {count} are needed");
            Err(Error::invalid(routine, reason))
        }
        Batch::Pointers { .. } => Err(Error::unsupported(
            routine,
            format_args!("{name} is a batch of pointers"),
        )),
    }
}

impl<'a, T: Field> Systems<'a, T> {
    /// There are three diagonals or five.
    pub(crate) fn new(
        routine: &'static str,
        diagonals: &'a [Vector<'a, T>],
        b: MatrixMut<'a, T>,
    ) -> Result<Self> {
        let ([n, columns], batch) = (b.shape(), b.as_matrix().batch());
        stride_of(routine, "B", batch, batch.count())?;
        for (index, diagonal) in diagonals.iter().enumerate() {
            let (name, len) = (
                format!("diagonal {index}"),
                n.saturating_sub(index.abs_diff(diagonals.len() / 2)),
            );
            Error::ensure_len(routine, &name, diagonal.len(), len)?;
            stride_of(routine, &name, diagonal.batch(), batch.count())?;
        }
        let count = columns.saturating_mul(batch.count());
        narrow(routine, "rows", n)?;
        narrow(routine, "unknowns", count.saturating_mul(n.max(LEAST_ROWS)))?;
        Ok(Self { diagonals, b })
    }

    pub(crate) fn rows(&self) -> usize {
        self.b.shape()[0].max(LEAST_ROWS)
    }

    pub(crate) fn count(&self) -> usize {
        self.b.shape()[1] * self.b.as_matrix().batch().count()
    }

    pub(crate) fn has_one_matrix(&self) -> bool {
        (self.diagonals.iter()).all(|diagonal| diagonal.batch().count() == 1)
    }

    /// Overwrites `b` with the solutions, of which `attempt` finds the first guess. `op` is on `stream`.
    pub(crate) fn solve(
        self,
        stream: &Stream,
        op: &mut Op<'a>,
        packing: Packing,
        attempt: impl FnOnce(Packed<T>) -> Result<()>,
    ) -> Result<()> {
        let (rows, count, bands) = (self.rows(), self.count(), self.diagonals.len());
        if self.b.as_matrix().is_empty() || count == 0 {
            return Ok(());
        }
        // Fresh from this stream, these need no ordering.
        let (copies, x) = (
            stream.alloc::<T>(bands * rows * count)?,
            stream.alloc::<T>(rows * count)?,
        );
        let norms = stream.zeros::<[u64; 2]>(count)?;
        let steps = match packing {
            Packing::Interleaved => [count, 1],
            Packing::OneMatrix | Packing::Strided => [1, rows],
        };
        let packed_matrices = if packing == Packing::OneMatrix {
            1
        } else {
            count
        };
        let given = self.describe(op)?;
        let launch = |name, threads| {
            let mut launch = KERNELS
                .get(stream.device(), name, &[kernel_type::<T>()])?
                .on(stream);
            launch
                .arg(given)
                .arg([rows, count, steps[0], steps[1], packed_matrices]);
            launch
                .raw_arg(copies.as_raw())
                .raw_arg(x.as_raw())
                .raw_arg(norms.as_raw());
            // SAFETY: `op` orders the operands, whose lengths agree, and the copies have their sizes.
            Ok::<_, Error>(unsafe { launch.launch(Grid::strided(threads)) }?)
        };
        launch("pack", rows * count)?;
        attempt(Packed {
            rows,
            count,
            diagonals: std::array::from_fn(|band| {
                copies.as_raw().wrapping_add(band * rows * count)
            }),
            x: x.as_raw(),
        })?;
        launch("measure", rows * count)?;
        launch("repair", count)?;
        launch("unpack", rows * count)
    }

    /// `Given` of `bands.hip`.
    fn describe(self, op: &mut Op<'a>) -> Result<[usize; 22]> {
        let stride = |batch| match batch {
            Batch::Strided { stride, .. } => stride,
            _ => 0,
        };
        let view = self.b.as_matrix();
        let ([n, columns], [down, across], members) =
            (view.shape(), view.strides(), stride(view.batch()));
        let (mut given, b) = ([0; 22], self.b.write_in(op)?.expose_provenance());
        given[..7].copy_from_slice(&[
            b,
            n,
            columns,
            down,
            across,
            members,
            self.diagonals.len() / 2,
        ]);
        for (diagonal, words) in self.diagonals.iter().zip(given[7..].chunks_mut(3)) {
            let increment = diagonal.increment();
            let before = diagonal.len().saturating_sub(1) * increment.min(0).unsigned_abs();
            let first = diagonal
                .read_in(op)?
                .wrapping_add(before)
                .expose_provenance();
            words.copy_from_slice(&[first, increment as usize, stride(diagonal.batch())]);
        }
        Ok(given)
    }
}
