//! Matrices from entries on the GPU that are in any order, and may be repeated.

use hip::library::refuse_capture;
use hip::{Buffer, Grid, Slice};
use rocblas::Field;

use super::KERNELS;
use crate::descriptor::Properties;
use crate::error::narrow;
use crate::matrix::device::{Given, InRange};
use crate::matrix::{Kind, blocks_in};
use crate::scalar::kernel_type;
use crate::{Coo, Csc, Csr, Error, Format, Index, Result, Sparse, SparseMatrix};

macro_rules! from_triplets {
    ($($matrix:ident = $alias:literal;)*) => {$(
        impl<T: Field> $matrix<T> {
            /// As [`from_triplets`](Self::from_triplets), from device memory, as in the assembly of
            /// finite elements. The entries are checked, sorted and summed on the GPU, and this waits
            /// for the outcome.
            #[doc(alias($alias, "coalesce", "sum_duplicates"))]
            pub fn from_device_triplets<'a, I: Index>(
                sparse: &Sparse,
                shape: [usize; 2],
                rows: impl Into<Slice<'a, I>>,
                columns: impl Into<Slice<'a, I>>,
                values: impl Into<Slice<'a, T>>,
            ) -> Result<Self> {
                let indices = [rows.into(), columns.into()];
                sparse.assemble("from_device_triplets", (Kind::Coo, shape), indices, values.into())
            }
        }
    )*};
}

from_triplets! {
    Csr = "coosort_by_row";
    Csc = "coosort_by_column";
    Coo = "coosort_by_row";
}

macro_rules! from_unsorted {
    ($($matrix:ident($minor:ident) = $alias:literal;)*) => {$(
        impl<T: Field> $matrix<T> {
            /// As [`from_device`](Self::from_device), where the indices of each line are in any
            /// order, as hypre has them. Entries at one place are summed.
            #[doc(alias($alias, "sort_indices"))]
            pub fn from_unsorted<'a, I: Index>(
                sparse: &Sparse,
                shape: [usize; 2],
                offsets: impl Into<Slice<'a, I>>,
                $minor: impl Into<Slice<'a, I>>,
                values: impl Into<Slice<'a, T>>,
            ) -> Result<Self> {
                let indices = [offsets.into(), $minor.into()];
                sparse.assemble("from_unsorted", (Kind::$matrix, shape), indices, values.into())
            }
        }
    )*};
}

from_unsorted! {
    Csr(columns) = "csrsort";
    Csc(rows) = "cscsort";
}

impl Sparse {
    fn assemble<T: Field, F: Format, I: Index>(
        &self,
        routine: &'static str,
        (kind, shape): (Kind, [usize; 2]),
        indices: [Slice<'_, I>; 2],
        values: Slice<'_, T>,
    ) -> Result<SparseMatrix<T, F>> {
        refuse_capture(routine)?;
        blocks_in::<i32>(routine, shape, 1)?;
        let given = InRange::new(
            (routine, self.stream()),
            kind,
            shape,
            indices.map(Given::of),
        )?;
        self.sorted(routine, given, values)
    }

    /// `F` is CSR, CSC or COO with 32-bit indices. The entries are given in it, or as COO.
    pub(crate) fn sorted<T: Field, F: Format>(
        &self,
        routine: &'static str,
        given: InRange<i32>,
        values: Slice<'_, T>,
    ) -> Result<SparseMatrix<T, F>> {
        let (stream, shape, count) = (self.stream(), given.blocks, given.indices[1].len());
        Error::ensure_len(routine, "values", values.len(), count)?;
        narrow(routine, "entries", count + 1)?;
        let ([major, minor], values) = match count {
            0 => ([stream.alloc(0)?, stream.alloc(0)?], stream.alloc(0)?),
            _ => self.summed(self.sort(given, F::KIND == Kind::Csc)?, values)?,
        };
        // SAFETY: the entries are in range, and have just been sorted and made distinct.
        unsafe {
            let major = match F::KIND {
                Kind::Coo => major,
                kind => self.compressed(major.as_slice(), shape[usize::from(kind == Kind::Csc)])?,
            };
            SparseMatrix::from_trusted(shape, 1, [major, minor], values)
        }
    }

    /// The line of each entry, its place in that and its origin, in order. There are entries.
    fn sort(&self, given: InRange<i32>, by_columns: bool) -> Result<[Buffer<i32>; 3]> {
        let InRange {
            indices: [mut major, mut minor],
            kind,
            blocks: [m, n],
            ..
        } = given;
        if kind == Kind::Coo {
            // If each entry has a row of its own, rocSPARSE before 5.2 overwrites a count in its
            // workspace. So the first is repeated, with no value.
            (major, minor) = (
                self.with_first_again(&major)?,
                self.with_first_again(&minor)?,
            );
        }
        let (len, general) = (minor.len(), Properties::shared()?.as_raw());
        let origins = self.stream().zeros::<i32>(len)?;
        self.run(|handle, op| {
            let (major, minor) = (op.write(&mut major)?, op.write(&mut minor)?);
            let (order, mut bytes) = (origins.as_raw(), 0usize);
            // SAFETY: the indices are in range and the offsets are right. Each entry has an origin,
            // and the workspace has its size.
            unsafe {
                cast_call!(rocsparse_create_identity_permutation => (handle, len, order))?;
                match kind {
                    Kind::Csr => cast_call!(rocsparse_csrsort_buffer_size => (handle, m, n, len, major, minor, &raw mut bytes)),
                    Kind::Csc => cast_call!(rocsparse_cscsort_buffer_size => (handle, m, n, len, major, minor, &raw mut bytes)),
                    _ => cast_call!(rocsparse_coosort_buffer_size => (handle, m, n, len, major, minor, &raw mut bytes)),
                }?;
                let workspace = self.workspace(bytes)?;
                let scratch = workspace.as_raw();
                match kind {
                    Kind::Csr => cast_call!(rocsparse_csrsort => (handle, m, n, len, general, major, minor, order, scratch)),
                    Kind::Csc => cast_call!(rocsparse_cscsort => (handle, m, n, len, general, major, minor, order, scratch)),
                    _ if by_columns => cast_call!(rocsparse_coosort_by_column => (handle, m, n, len, major, minor, order, scratch)),
                    _ => cast_call!(rocsparse_coosort_by_row => (handle, m, n, len, major, minor, order, scratch)),
                }
            }
        })?;
        Ok(match kind {
            Kind::Coo if by_columns => [minor, major, origins],
            Kind::Coo => [major, minor, origins],
            // SAFETY: the offsets are right.
            _ => [
                unsafe { self.expanded(major.as_slice(), len)? },
                minor,
                origins,
            ],
        })
    }

    fn with_first_again(&self, indices: &Buffer<i32>) -> Result<Buffer<i32>> {
        let (stream, len) = (self.stream(), indices.len());
        let mut longer = stream.alloc(len + 1)?;
        stream.copy(indices, longer.slice_mut(..len)?)?;
        stream.copy(indices.slice(..1)?, longer.slice_mut(len..)?)?;
        Ok(longer)
    }

    /// One entry for each place among those that [`sort`](Self::sort) gives.
    fn summed<T: Field>(
        &self,
        [major, minor, origins]: [Buffer<i32>; 3],
        values: Slice<'_, T>,
    ) -> Result<super::Parts<T>> {
        let (stream, len) = (self.stream(), minor.len());
        let mut places = stream.zeros::<i32>(len + 1)?;
        let mut launch = KERNELS.get(stream.device(), "mark_firsts", &[])?.on(stream);
        launch.arg(&major).arg(&minor).arg(len).arg(&mut places);
        // SAFETY: all have this length.
        unsafe { launch.launch(Grid::strided(len))? };
        self.accumulate(&mut places)?;
        let count = places.slice(len..)?.to_vec()?[0] as usize;
        let (mut lines, mut indices, mut sums) = (
            stream.zeros(count)?,
            stream.zeros(count)?,
            stream.alloc(count)?,
        );
        let mut launch = KERNELS
            .get(stream.device(), "sum_repeats", &[kernel_type::<T>()])?
            .on(stream);
        launch
            .arg(&major)
            .arg(&minor)
            .arg(&origins)
            .arg(&places)
            .arg(len);
        launch.arg(values).arg(values.len());
        launch.arg(&mut lines).arg(&mut indices).arg(&mut sums);
        // SAFETY: these are the lengths, and each place has its room.
        unsafe { launch.launch(Grid::strided(len))? };
        Ok(([lines, indices], sums))
    }
}
