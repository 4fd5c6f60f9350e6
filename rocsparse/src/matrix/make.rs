//! The checked ways to make a matrix.

use std::ops::Add;

use hip::library::refuse_capture;
use hip::{Buffer, Slice, Stream};
use rocblas::Field;

use super::device::{Given, InRange};
use super::{
    BlockShape, Bsr, Coo, Coo64, CooPairs, Csc, Csc64, Csr, Csr64, Format, Gebsr, Index, Kind,
    SparseMatrix, Stored, check,
};
use crate::{Error, Result};

impl<T: Field, F: Format> SparseMatrix<T, F> {
    /// The format has no padding.
    pub(super) fn checked(
        operation: &'static str,
        stream: &Stream,
        size: ([usize; 2], impl BlockShape),
        indices: (&[impl Index], &[impl Index]),
        values: &[T],
    ) -> Result<Self> {
        match const { F::IS_WIDE } {
            true => Self::checked_as::<i64>(operation, stream, size, indices, values),
            false => Self::checked_as::<i32>(operation, stream, size, indices, values),
        }
    }

    fn checked_as<S: Stored>(
        operation: &'static str,
        stream: &Stream,
        size @ (shape, block): ([usize; 2], impl BlockShape),
        (major, minor): (&[impl Index], &[impl Index]),
        values: &[T],
    ) -> Result<Self> {
        refuse_capture(operation)?;
        let blocks = blocks_in::<S>(operation, shape, block)?;
        let [major, minor] = check::of_kind::<S>(operation, F::KIND, blocks, major, minor)?;
        let indices = [stream.upload(&major)?, stream.upload(&minor)?];
        // SAFETY: these are copies of what has just been checked.
        unsafe { Self::with_count(operation, size, indices, stream.upload(values)?) }
    }

    /// The format has no padding.
    fn checked_on_device<I: Index>(
        stream: &Stream,
        size: ([usize; 2], impl BlockShape),
        indices: [Slice<'_, I>; 2],
        values: Slice<'_, T>,
    ) -> Result<Self> {
        const NAME: &str = "from_device";
        refuse_capture(NAME)?;
        let (at, indices) = ((NAME, stream), indices.map(Given::of));
        with_width!(F::IS_WIDE, S => {
            let blocks = blocks_in::<S>(NAME, size.0, size.1)?;
            let indices = InRange::<S>::new(at, F::KIND, blocks, indices)?.rising(NAME)?;
            // SAFETY: they have just been checked.
            unsafe { Self::with_count(NAME, size, indices, stream.duplicate(values)?) }
        })
    }

    /// # Safety
    ///
    /// As for [`from_trusted`](Self::from_trusted), but for the number of values.
    pub(crate) unsafe fn with_count<S: Stored>(
        operation: &'static str,
        (shape, block): ([usize; 2], impl BlockShape),
        indices: [Buffer<S>; 2],
        values: Buffer<T>,
    ) -> Result<Self> {
        let entries = indices[1].len() >> usize::from(F::KIND == Kind::CooPairs);
        let count = block
            .sides()
            .into_iter()
            .fold(entries, usize::saturating_mul);
        S::ensure_entries(operation, "values", count)?;
        Error::ensure_len(operation, "values", values.len(), count)?;
        // SAFETY: the caller's promise.
        unsafe { Self::from_trusted(shape, block, indices, values) }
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
        Self::checked(NAME, stream, (shape, 1), (&major, &minor), &values)
    }
}

macro_rules! block_constructors {
    ($($matrix:ident($block:ident: $type:ty) = $alias:literal;)*) => {$(
        impl<T: Field> $matrix<T> {
            /// Checks and uploads a matrix of `shape` elements, whose indices count blocks.
            ///
            /// # Errors
            ///
            /// If the blocks do not tile the shape, and as for [`Csr::from_host`].
            #[doc(alias = $alias)]
            pub fn from_host<I: Index>(
                stream: &Stream,
                shape: [usize; 2],
                $block: $type,
                offsets: &[I],
                columns: &[I],
                values: &[T],
            ) -> Result<Self> {
                Self::checked("from_host", stream, (shape, $block), (offsets, columns), values)
            }

            /// As [`from_host`](Self::from_host), from device memory. See [`Csr::from_device`].
            pub fn from_device<'a, I: Index>(
                stream: &Stream,
                shape: [usize; 2],
                $block: $type,
                offsets: impl Into<Slice<'a, I>>,
                columns: impl Into<Slice<'a, I>>,
                values: impl Into<Slice<'a, T>>,
            ) -> Result<Self> {
                Self::checked_on_device(stream, (shape, $block), [offsets.into(), columns.into()], values.into())
            }
        }
    )*};
}

block_constructors! {
    Bsr(block_size: usize) = "rocsparse_create_bsr_descr";
    Gebsr(block_shape: [usize; 2]) = "gebsr";
}

impl<T: Field> CooPairs<T> {
    /// Checks and uploads a matrix, with a row and a column for each value. See [`Coo::from_host`].
    pub fn from_host<I: Index>(
        stream: &Stream,
        shape: [usize; 2],
        pairs: &[[I; 2]],
        values: &[T],
    ) -> Result<Self> {
        i32::ensure_size("from_host", "indices", 2 * pairs.len())?;
        Self::checked(
            "from_host",
            stream,
            (shape, 1),
            (&[0; 0], pairs.as_flattened()),
            values,
        )
    }

    /// As [`from_host`](Self::from_host), from device memory that has rows and columns in turn. See
    /// [`Csr::from_device`].
    pub fn from_device<'a, I: Index>(
        stream: &Stream,
        shape: [usize; 2],
        pairs: impl Into<Slice<'a, I>>,
        values: impl Into<Slice<'a, T>>,
    ) -> Result<Self> {
        let (pairs, values) = (pairs.into(), values.into());
        Error::ensure_len("from_device", "pairs", pairs.len(), 2 * values.len())?;
        Self::checked_on_device(stream, (shape, 1), [pairs; 2], values)
    }
}

/// The shape in blocks.
pub(crate) fn blocks_in<S: Stored>(
    operation: &'static str,
    [m, n]: [usize; 2],
    block: impl BlockShape,
) -> Result<[usize; 2]> {
    let [down, across] = block.sides();
    S::ensure_size(operation, "rows", m)?;
    S::ensure_size(operation, "columns", n)?;
    S::ensure_size(operation, "values in a block", down.saturating_mul(across))?;
    if down == 0 || across == 0 || m % down != 0 || n % across != 0 {
        let reason = format_args!("blocks of {down}x{across} do not tile a {m}x{n} matrix");
        return Err(Error::invalid(operation, reason));
    }
    Ok([m / down, n / across])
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
                Self::checked("from_host", stream, (shape, 1), ($major, $minor), values)
            }

            /// As [`from_host`](Self::from_host), from device memory, which is copied. The indices
            /// are checked on the GPU, and this waits for the outcome.
            pub fn from_device<'a, I: Index>(
                stream: &Stream,
                shape: [usize; 2],
                $major: impl Into<Slice<'a, I>>,
                $minor: impl Into<Slice<'a, I>>,
                values: impl Into<Slice<'a, T>>,
            ) -> Result<Self> {
                Self::checked_on_device(stream, (shape, 1), [$major.into(), $minor.into()], values.into())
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
