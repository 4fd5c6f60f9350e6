//! The checked ways to make a matrix.

use std::ops::Add;

use hip::library::refuse_capture;
use hip::{Slice, Stream};
use rocblas::Field;

use super::{
    Bsr, Coo, Coo64, Csc, Csc64, Csr, Csr64, Format, Index, Kind, SparseMatrix, Stored, check,
};
use crate::{Error, Result};

pub(super) enum Values<'a, T> {
    Host(&'a [T]),
    Device(Slice<'a, T>),
}

impl<T: Field, F: Format> SparseMatrix<T, F> {
    pub(super) fn checked(
        operation: &'static str,
        stream: &Stream,
        size: ([usize; 2], usize),
        indices: (&[impl Index], &[impl Index]),
        values: Values<'_, T>,
    ) -> Result<Self> {
        match const { F::IS_WIDE } {
            true => Self::checked_as::<i64>(operation, stream, size, indices, values),
            false => Self::checked_as::<i32>(operation, stream, size, indices, values),
        }
    }

    fn checked_as<S: Stored>(
        operation: &'static str,
        stream: &Stream,
        (shape, block): ([usize; 2], usize),
        (major, minor): (&[impl Index], &[impl Index]),
        values: Values<'_, T>,
    ) -> Result<Self> {
        refuse_capture(operation)?;
        let [m, n] = blocks_in::<S>(operation, shape, block)?;
        let [major, minor]: [Vec<S>; 2] = match F::KIND {
            Kind::Csr | Kind::Bsr => check::compressed(operation, [m, n], major, "columns", minor)?,
            Kind::Csc => check::compressed(operation, [n, m], major, "rows", minor)?,
            Kind::Coo => check::coordinates(operation, shape, major, minor)?,
            Kind::Ell => return Err(Error::unsupported(operation, "only `to_ell` makes an Ell")),
        };
        let count = minor.len().saturating_mul(block).saturating_mul(block);
        S::ensure_entries(operation, "values", count)?;
        let values = match values {
            Values::Host(values) => stream.upload(values)?,
            Values::Device(values) => stream.duplicate(values)?,
        };
        Error::ensure_len(operation, "values", values.len(), count)?;
        let indices = [stream.upload(&major)?, stream.upload(&minor)?];
        // SAFETY: these are copies of what has just been checked.
        unsafe { Self::from_trusted(shape, block, indices, values) }
    }

    /// What is checked is the download, so it does not matter who writes the originals meanwhile.
    fn downloaded<I: Index>(
        stream: &Stream,
        size: ([usize; 2], usize),
        [major, minor]: [Slice<'_, I>; 2],
        values: Slice<'_, T>,
    ) -> Result<Self> {
        refuse_capture("from_device")?;
        let (major, minor) = (stream.download(major)?, stream.download(minor)?);
        Self::checked(
            "from_device",
            stream,
            size,
            (&major, &minor),
            Values::Device(values),
        )
    }

    fn sorted(
        stream: &Stream,
        shape: [usize; 2],
        mut entries: Vec<(usize, usize, T)>,
    ) -> Result<Self>
    where
        T: Add<Output = T>,
    {
        const NAME: &str = "from_triplets";
        let [m, n] = match F::IS_WIDE {
            true => blocks_in::<i64>(NAME, shape, 1)?,
            false => blocks_in::<i32>(NAME, shape, 1)?,
        };
        if let Some((i, j, _)) = entries.iter().find(|(i, j, _)| *i >= m || *j >= n) {
            let reason = format_args!("({i}, {j}) is outside a {m}x{n} matrix");
            return Err(Error::invalid(NAME, reason));
        }
        let mut lines = m;
        if F::KIND == Kind::Csc {
            lines = n;
            entries.iter_mut().for_each(|(i, j, _)| (*i, *j) = (*j, *i));
        }
        entries.sort_by_key(|&(i, j, _)| (i, j));
        entries.dedup_by(|later, kept| {
            let is_repeat = (later.0, later.1) == (kept.0, kept.1);
            if is_repeat {
                kept.2 = kept.2 + later.2;
            }
            is_repeat
        });
        let (mut major, minor, values): (Vec<_>, Vec<_>, Vec<_>) = entries.into_iter().collect();
        if F::KIND != Kind::Coo {
            let start_of = |line| major.partition_point(|&other| other < line);
            major = (0..=lines).map(start_of).collect();
        }
        Self::checked(
            NAME,
            stream,
            (shape, 1),
            (&major, &minor),
            Values::Host(&values),
        )
    }
}

impl<T: Field> Bsr<T> {
    /// Checks and uploads a matrix of `shape` elements, whose indices count blocks of
    /// `block_size` by `block_size`.
    ///
    /// # Errors
    ///
    /// If the blocks do not tile the shape, and as for [`Csr::from_host`].
    #[doc(alias = "rocsparse_create_bsr_descr")]
    pub fn from_host<I: Index>(
        stream: &Stream,
        shape: [usize; 2],
        block_size: usize,
        offsets: &[I],
        columns: &[I],
        values: &[T],
    ) -> Result<Self> {
        let (size, values) = ((shape, block_size), Values::Host(values));
        Self::checked("from_host", stream, size, (offsets, columns), values)
    }

    /// As [`from_host`](Self::from_host), from device memory. See [`Csr::from_device`].
    pub fn from_device<'a, I: Index>(
        stream: &Stream,
        shape: [usize; 2],
        block_size: usize,
        offsets: impl Into<Slice<'a, I>>,
        columns: impl Into<Slice<'a, I>>,
        values: impl Into<Slice<'a, T>>,
    ) -> Result<Self> {
        let indices = [offsets.into(), columns.into()];
        Self::downloaded(stream, (shape, block_size), indices, values.into())
    }
}

/// The shape in blocks.
pub(crate) fn blocks_in<S: Stored>(
    operation: &'static str,
    [m, n]: [usize; 2],
    block: usize,
) -> Result<[usize; 2]> {
    S::ensure_size(operation, "rows", m)?;
    S::ensure_size(operation, "columns", n)?;
    S::ensure_size(operation, "values in a block", block.saturating_mul(block))?;
    if block == 0 || m % block != 0 || n % block != 0 {
        let reason = format_args!("blocks of {block}x{block} do not tile a {m}x{n} matrix");
        return Err(Error::invalid(operation, reason));
    }
    Ok([m / block, n / block])
}

macro_rules! constructors {
    ($($matrix:ident($major:ident, $minor:ident) = $alias:literal;)*) => {$(
        impl<T: Field> $matrix<T> {
            /// Checks and uploads a matrix.
            ///
            /// # Errors
            ///
            /// If the lengths disagree, or an index is out of range, out of order or repeated. The
            /// error names it.
            #[doc(alias = $alias)]
            pub fn from_host<I: Index>(
                stream: &Stream,
                shape: [usize; 2],
                $major: &[I],
                $minor: &[I],
                values: &[T],
            ) -> Result<Self> {
                Self::checked("from_host", stream, (shape, 1), ($major, $minor), Values::Host(values))
            }

            /// As [`from_host`](Self::from_host), from device memory, which is copied. The indices
            /// pass through the host to be checked, so this waits for the stream.
            pub fn from_device<'a, I: Index>(
                stream: &Stream,
                shape: [usize; 2],
                $major: impl Into<Slice<'a, I>>,
                $minor: impl Into<Slice<'a, I>>,
                values: impl Into<Slice<'a, T>>,
            ) -> Result<Self> {
                Self::downloaded(stream, (shape, 1), [$major.into(), $minor.into()], values.into())
            }

            /// Uploads `(row, column, value)` entries in any order. Those at one place are summed.
            pub fn from_triplets(
                stream: &Stream,
                shape: [usize; 2],
                entries: impl IntoIterator<Item = (usize, usize, T)>,
            ) -> Result<Self>
            where
                T: Add<Output = T>,
            {
                Self::sorted(stream, shape, entries.into_iter().collect())
            }
        }
    )*};
}

constructors! {
    Csr(offsets, columns) = "rocsparse_create_csr_descr";
    Csc(offsets, rows) = "rocsparse_create_csc_descr";
    Coo(rows, columns) = "rocsparse_create_coo_descr";
    Csr64(offsets, columns) = "rocsparse_create_csr_descr";
    Csc64(offsets, rows) = "rocsparse_create_csc_descr";
    Coo64(rows, columns) = "rocsparse_create_coo_descr";
}
