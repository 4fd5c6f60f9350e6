//! Blocked and sliced ELL, to and from which rocSPARSE has no conversion.

use std::sync::Arc;

use hip::library::refuse_capture;
use hip::{Buffer, Grid, Slice};
use rocblas::Field;

use super::{KERNELS, Parts};
use crate::error::narrow;
use crate::matrix::{Pattern, Slices, check};
use crate::{
    BlockedEll, Error, ErrorKind, Format, Result, SlicedEll, Sparse, SparseMatrix, SparseView,
};

/// Columns and values, with the padding or without.
type Entries<'a, T> = (Slice<'a, i32>, Slice<'a, T>);

/// How compressed rows lie in slices.
#[derive(Clone, Copy)]
struct Arrangement<'a> {
    offsets: Slice<'a, i32>,
    /// None if there is one slice.
    starts: Option<Slice<'a, i32>>,
    size: usize,
    /// The values of an entry.
    area: usize,
}

impl Sparse {
    /// A copy of `a` as [`BlockedEll`], in blocks of `block_size` by `block_size`, which must tile
    /// its shape.
    ///
    /// # Errors
    ///
    /// From rocSPARSE 5.0 on, which lays the format out in another way.
    pub fn to_blocked_ell<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        block_size: usize,
    ) -> Result<BlockedEll<T>> {
        const NAME: &str = "to_blocked_ell";
        refuse_capture(NAME)?;
        self.ensure_blocked_ell(NAME)?;
        let ([offsets, columns], values) = self.blocks_of(a.view(), block_size)?;
        let (entries, size) = (
            (columns.as_slice(), values.as_slice()),
            (offsets.len() - 1).max(1),
        );
        // SAFETY: rocSPARSE made them from checked indices, and the padded columns are those.
        unsafe {
            let ([_, columns], values) = self.with_padding(
                NAME,
                offsets.as_slice(),
                entries,
                size,
                block_size * block_size,
            )?;
            BlockedEll::from_trusted(a.shape(), block_size, [offsets, columns], values)
        }
    }

    /// A copy of `a` as [`SlicedEll`], with `slice_size` rows in a slice, or all rows if it has fewer.
    /// The width of the GPU's waves is a good size.
    pub fn to_sliced_ell<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        slice_size: usize,
    ) -> Result<SlicedEll<T>> {
        const NAME: &str = "to_sliced_ell";
        if slice_size == 0 {
            return Err(Error::invalid(
                NAME,
                "a slice has 0 rows, where 1 or more are needed",
            ));
        }
        let size = slice_size.min(a.shape()[0].max(1));
        self.via_csr(NAME, a.view(), |a| {
            let offsets = self.stream().duplicate(a.pattern.major.narrow()?)?;
            let entries = (a.pattern.minor.narrow()?.as_slice(), a.values);
            // SAFETY: the indices are checked, and the padded columns are those.
            unsafe {
                let ([starts, columns], values) =
                    self.with_padding(NAME, offsets.as_slice(), entries, size, 1)?;
                let slices = Slices {
                    size,
                    starts: starts.freeze()?,
                    entries: a.values.len(),
                };
                Self::sliced(NAME, a.shape(), slices, [offsets, columns], values)
            }
        })
    }

    pub(crate) fn ensure_blocked_ell(&self, routine: &'static str) -> Result<()> {
        let version = self.version()?;
        if version.is_at_least(5, 0) {
            let reason =
                format_args!("rocSPARSE {version} has another layout of blocked ELL; see `to_bsr`");
            return Err(Error::refused(
                routine,
                ErrorKind::UnsupportedVersion,
                reason,
            ));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `from_trusted`, and the columns lie in these slices.
    pub(crate) unsafe fn sliced<T: Field, F: Format>(
        routine: &'static str,
        shape: [usize; 2],
        slices: Slices,
        indices: [Buffer<i32>; 2],
        values: Buffer<T>,
    ) -> Result<SparseMatrix<T, F>> {
        // The kernels count whole slices of rows in 32 bits.
        narrow(
            routine,
            "rows and padding",
            shape[0].next_multiple_of(slices.size),
        )?;
        // SAFETY: the caller's promise.
        unsafe {
            let mut pattern = Pattern::new(F::KIND, shape, 1, indices)?;
            pattern.slices = Some(slices);
            Ok(SparseMatrix::from_shared(Arc::new(pattern), values))
        }
    }

    /// The offsets of CSR, for `rows` rows in slices of `size`, whose columns are in range or -1.
    /// Refuses slices and rows that are not as those of the padded formats.
    pub(crate) fn checked_padding(
        &self,
        routine: &'static str,
        [rows, size]: [usize; 2],
        starts: &Buffer<i32>,
        columns: &Buffer<i32>,
    ) -> Result<Buffer<i32>> {
        let (stream, on_host) = (self.stream(), starts.to_vec()?);
        Error::ensure_len(routine, "offsets", starts.len(), rows.div_ceil(size) + 1)?;
        check::offsets(routine, &on_host, columns.len())?;
        if let Some(at) = on_host
            .iter()
            .position(|&it| !(it as usize).is_multiple_of(size))
        {
            let reason = format_args!(
                "offsets[{at}] is {}, which slices of {size} rows do not fill",
                on_host[at]
            );
            return Err(Error::invalid(routine, reason));
        }
        let (mut offsets, mut stray) =
            (stream.zeros::<i32>(rows + 1)?, stream.filled(1, u64::MAX)?);
        let mut launch = KERNELS
            .get(stream.device(), "count_padded", &[])?
            .on(stream);
        launch
            .arg(rows)
            .arg(starts)
            .arg(size)
            .arg(columns)
            .arg(&mut offsets)
            .arg(&mut stray);
        // SAFETY: the starts have just been checked, and each row has room for its length.
        unsafe { launch.launch(Grid::strided(rows.max(1)))? };
        match stray.to_vec()?[0] {
            u64::MAX => self.accumulate(&mut offsets).map(|()| offsets),
            row => {
                let reason =
                    format_args!("the columns of row {row} must rise, and end at its padding");
                Err(Error::invalid(routine, reason))
            }
        }
    }

    /// The parts of CSR for sliced ELL, and of BSR for blocked ELL.
    pub(super) fn without_padding<T: Field>(&self, a: SparseView<'_, T>) -> Result<Parts<T>> {
        let (stream, pattern, [rows, _]) = (self.stream(), a.pattern, a.pattern.blocks());
        let offsets = stream.duplicate(pattern.major.narrow()?)?;
        let (count, area) = (
            offsets.slice(rows..)?.to_vec()?[0] as usize,
            pattern.block * pattern.block,
        );
        let (mut columns, mut values) = (stream.zeros(count)?, stream.alloc(count * area)?);
        let arrangement = Arrangement {
            offsets: offsets.as_slice(),
            starts: pattern.slices.as_ref().map(|it| it.starts.as_slice()),
            size: pattern.slices.as_ref().map_or(rows, |it| it.size),
            area,
        };
        let from = (pattern.minor.narrow()?.as_slice(), a.values);
        // SAFETY: the offsets count the entries that are no padding, and each has its room.
        unsafe { self.move_entries(false, arrangement, from, (&mut columns, &mut values))? };
        Ok(([offsets, columns], values))
    }

    /// The starts, columns and values of slices of `size` rows, which is not zero.
    ///
    /// # Safety
    ///
    /// The offsets are checked, and each entry has `area` values.
    unsafe fn with_padding<T: Field>(
        &self,
        routine: &'static str,
        offsets: Slice<'_, i32>,
        entries: Entries<'_, T>,
        size: usize,
        area: usize,
    ) -> Result<Parts<T>> {
        let (stream, rows) = (self.stream(), offsets.len() - 1);
        let (mut starts, mut total) = (
            stream.zeros::<i32>(rows.div_ceil(size) + 1)?,
            stream.zeros::<u64>(1)?,
        );
        let mut launch = KERNELS
            .get(stream.device(), "measure_slices", &[])?
            .on(stream);
        launch
            .arg(offsets)
            .arg(rows)
            .arg(size)
            .arg(&mut starts)
            .arg(&mut total);
        // SAFETY: each row has two offsets, and each slice a place for its room.
        unsafe { launch.launch(Grid::strided(rows.max(1)))? };
        let total = total.to_vec()?[0] as usize;
        narrow(
            routine,
            "or more values and padding",
            total.saturating_mul(area),
        )?;
        self.accumulate(&mut starts)?;
        let (mut columns, mut values) = (stream.filled(total, -1)?, stream.zeros(total * area)?);
        let arrangement = Arrangement {
            offsets,
            starts: Some(starts.as_slice()),
            size,
            area,
        };
        // SAFETY: the caller's promise, and each slice has room for its longest row.
        unsafe { self.move_entries(true, arrangement, entries, (&mut columns, &mut values))? };
        Ok(([starts, columns], values))
    }

    /// # Safety
    ///
    /// The padded side, which is the target if it `pads`, and the other both have this arrangement.
    unsafe fn move_entries<T: Field>(
        &self,
        pads: bool,
        Arrangement {
            offsets,
            starts,
            size,
            area,
        }: Arrangement<'_>,
        (columns, values): Entries<'_, T>,
        (to_columns, to): (&mut Buffer<i32>, &mut Buffer<T>),
    ) -> Result<()> {
        let (stream, rows, words) = (self.stream(), offsets.len() - 1, area * size_of::<T>() / 4);
        let lanes = words.min(64);
        let mut launch = KERNELS
            .get(stream.device(), "move_entries", &[])?
            .on(stream);
        launch.arg(pads).arg(offsets).arg(rows);
        match starts {
            Some(starts) => launch.arg(starts),
            None => launch.null_arg(),
        };
        launch
            .arg(size)
            .arg(words)
            .arg(lanes)
            .arg(columns)
            .arg(values.cast::<u32>()?);
        launch.arg(to_columns).arg(to.as_slice_mut().cast::<u32>()?);
        // SAFETY: the caller's promise.
        Ok(unsafe { launch.launch(Grid::strided((rows * lanes).max(1))) }?)
    }
}
