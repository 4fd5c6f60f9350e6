//! Which values of a spectrum are wanted, and the taking of those from all of them.

use std::ops::Range;

use hip::library::Kernels;
use hip::{Buffer, SliceMut};

use crate::call::Operand::{Read, Write};
use crate::call::{Flat, Routine, each_element};
use crate::{Field, Matrix, MatrixMut, Outcome, Result};

static KERNELS: Kernels = kernels!("subset.hip");

/// A part of a spectrum. A range of `usize` converts to one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("rocblas_erange", "rocblas_srange"))]
pub enum Subset {
    /// These places among all values, from zero. `0..k` are the k lowest eigenvalues, or the k
    /// largest singular values.
    Places(Range<usize>),
    /// The values in a half-open interval, whose ends may be infinite.
    ///
    /// Room that is left over gets NaN for a value and zeros for a vector. With too little, the
    /// first values are written and the member [fails](crate::FailureCause::NoRoom).
    Interval {
        /// They are greater than this.
        above: f64,
        /// They are at most this.
        up_to: f64,
    },
}

impl From<Range<usize>> for Subset {
    fn from(places: Range<usize>) -> Self {
        Self::Places(places)
    }
}

/// How many values of each member are in a [`Subset`].
#[derive(Debug)]
pub struct Counts(Buffer<u32>);

impl Counts {
    /// Waits, and gives the count of each member.
    pub fn to_vec(&self) -> Result<Vec<usize>> {
        Ok(Vec::from_iter(
            self.0.to_vec()?.into_iter().map(|count| count as usize),
        ))
    }
}

/// All values of each member, and where the wanted ones are among them.
pub(super) struct Selection<'a, T: Field> {
    routine: Routine<'a>,
    subset: Subset,
    all: Buffer<T::Real>,
    size: usize,
    /// For each member, in the outputs.
    room: usize,
    firsts: Buffer<u32>,
    counts: Buffer<u32>,
}

impl<'a, T: Field> Selection<'a, T> {
    /// For members with `size` values, and an output of `len` values.
    pub(super) fn new(
        routine: Routine<'a>,
        subset: Subset,
        size: usize,
        len: usize,
    ) -> Result<Self> {
        let room = match subset {
            Subset::Places(Range { start, end }) if start > end || end > size => {
                let reason = format_args!("{start}..{end} are not places among {size} values");
                return Err(routine.invalid(reason));
            }
            Subset::Places(ref places) => places.len(),
            Subset::Interval { above, up_to } if above <= up_to => len / routine.count.max(1),
            Subset::Interval { above, up_to } => {
                return Err(routine.invalid(format_args!("({above}, {up_to}] is no interval")));
            }
        };
        routine.expect_len("values", len, room)?;
        Ok(Self {
            routine,
            subset,
            all: routine.scratch(size)?,
            size,
            room,
            firsts: routine.scratch(1)?,
            counts: routine.scratch(1)?,
        })
    }

    /// Refuses an output that has not a column for each value.
    pub(super) fn expect_columns(
        &self,
        name: &str,
        rows: usize,
        vectors: Option<&MatrixMut<'_, T>>,
    ) -> Result<()> {
        vectors.map_or(Ok(()), |vectors| {
            let is_empty_batch = self.routine.count == 0;
            let columns = if is_empty_batch {
                vectors.shape()[1]
            } else {
                self.room
            };
            (self.routine).expect(name, vectors.as_matrix(), [rows, columns])
        })
    }

    /// For all values, which must be sorted.
    pub(super) fn all(&mut self) -> SliceMut<'_, T::Real> {
        self.all.as_slice_mut()
    }

    /// Writes the wanted values, and adds to `outcome` the members that have too many.
    pub(super) fn choose(
        &mut self,
        values: SliceMut<'_, T::Real>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        self.routine.expect_len("values", values.len(), self.room)?;
        let (places, ends) = match &self.subset {
            Subset::Places(places) => ([places.start, places.end], [f64::NAN; 2]),
            &Subset::Interval { above, up_to } => ([0; 2], [above, up_to]),
        };
        let flats = [
            Flat::read(&self.all),
            Flat::write(values)?,
            Flat::write(&mut self.firsts)?,
            Flat::write(&mut self.counts)?,
            outcome.operand()?,
        ];
        let (routine, sizes) = (self.routine, [self.routine.count, self.size, self.room]);
        // SAFETY: each member has these sizes, a first place, a count and an `info`.
        unsafe {
            routine.launch::<T, 0, 5>(
                (&KERNELS, "choose"),
                routine.each_member(64),
                [],
                flats,
                |launch| {
                    launch.arg(sizes[0]).arg(sizes[1]).arg(sizes[2]);
                    launch
                        .arg(places[0])
                        .arg(places[1])
                        .arg(ends[0])
                        .arg(ends[1]);
                },
            )
        }
    }

    /// Copies the columns that go with the values that were chosen.
    pub(super) fn take_columns(&self, from: Matrix<'_, T>, to: MatrixMut<'_, T>) -> Result<()> {
        let (routine, [rows, _]) = (self.routine, to.shape());
        routine.expect("all vectors", from, [rows, self.size])?;
        self.expect_columns("the vectors", rows, Some(&to))?;
        let grid = each_element(to.as_matrix());
        let flats = [Flat::read(&self.firsts), Flat::read(&self.counts)];
        // SAFETY: the rows and batches agree, and the kernel checks each column.
        unsafe {
            routine.launch(
                (&KERNELS, "take_columns"),
                grid,
                [Read(from), Write(to)],
                flats,
                |_| (),
            )
        }
    }

    pub(super) fn into_counts(self) -> Counts {
        Counts(self.counts)
    }
}
