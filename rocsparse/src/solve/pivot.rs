//! Diagonals, and what can be wrong with them.
//!
//! rocSPARSE's own record of a zero pivot is never cleared and misses some, so we look for ourselves.

use std::ops::Range;

use hip::library::refuse_capture;
use rocblas::Field;

use crate::error::widely;
use crate::matrix::Kind;
use crate::zero_pivot::{PivotFault, ZeroPivot};
use crate::{Error, Result, Sparse, SparseView};

/// The indices of a square CSR or BSR matrix, on the host.
#[derive(Clone)]
pub(crate) struct Rows {
    pub(crate) offsets: Vec<i32>,
    pub(crate) columns: Vec<i32>,
}

pub(super) fn ensure_analysable<T: Field>(
    routine: &'static str,
    a: SparseView<'_, T>,
) -> Result<()> {
    refuse_capture(routine)?;
    a.ensure_among(routine, &[Kind::Csr, Kind::Coo, Kind::Bsr])?;
    // To transpose it, a kernel has a thread for each entry.
    if a.is_transposed {
        widely(routine, "entries", a.pattern.minor.len())?;
    }
    Error::ensure_shape(routine, "A", a.shape(), [a.shape()[0]; 2])?;
    ensure_launchable(routine, a.shape()[0], 1)
}

/// The kernels give a row a wave, or a thread for each column rounded up to whole groups. A launch
/// has fewer than 2^32 threads, and rocSPARSE does not notice one that fails.
pub(crate) fn ensure_launchable(routine: &'static str, rows: usize, columns: usize) -> Result<()> {
    let group = columns.clamp(64, 1024).next_power_of_two();
    let threads = rows.next_multiple_of(16) as u64 * columns.next_multiple_of(group) as u64;
    if u32::try_from(threads).is_err() {
        let reason = format_args!("{rows} rows by {columns} columns are too many for one kernel");
        return Err(Error::unsupported(routine, reason));
    }
    Ok(())
}

impl Rows {
    pub(crate) fn empty() -> Self {
        let (offsets, columns) = (vec![0], Vec::new());
        Self { offsets, columns }
    }

    /// Makes a row of the columns that were added since the last.
    pub(crate) fn end_row(&mut self) {
        self.offsets.push(self.columns.len() as i32);
    }

    pub(crate) fn of<T: Field>(sparse: &Sparse, a: SparseView<'_, T>) -> Result<Self> {
        Ok(Self {
            offsets: sparse.stream().download(a.pattern.major.narrow()?)?,
            columns: sparse.stream().download(a.pattern.minor.narrow()?)?,
        })
    }

    pub(crate) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        (self.offsets.array_windows()).map(|&[start, end]| start as usize..end as usize)
    }

    /// The row and the column of each value, where entries are blocks with this side.
    pub(crate) fn places(&self, block: usize) -> impl Iterator<Item = (usize, usize)> {
        let entries = self.ranges().enumerate();
        let entries =
            entries.flat_map(|(i, row)| self.columns[row].iter().map(move |&j| (i, j as usize)));
        entries.flat_map(move |(i, j)| {
            (0..block * block).map(move |k| (i * block + k / block, j * block + k % block))
        })
    }

    /// The position of each diagonal element among the values, where entries are such blocks.
    pub(crate) fn diagonal(&self, block: usize) -> Result<Vec<i32>, ZeroPivot> {
        let fault = PivotFault::Missing;
        let mut positions = Vec::new();
        for (line, range) in self.ranges().enumerate() {
            let (row, found) = (
                line * block,
                self.columns[range.clone()].binary_search(&(line as i32)),
            );
            let first =
                (range.start + found.map_err(|_| ZeroPivot { row, fault })?) * block * block;
            positions.extend((0..block).map(|i| (first + i * (block + 1)) as i32));
        }
        Ok(positions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solve_stays_below_the_threads_of_a_launch() {
        let fits = |rows, columns| ensure_launchable("solve", rows, columns).is_ok();
        assert!(fits((1 << 26) - 16, 64) && !fits(1 << 26, 1));
        assert!(fits(1 << 25, 64) && !fits(1 << 25, 65));
    }
}
