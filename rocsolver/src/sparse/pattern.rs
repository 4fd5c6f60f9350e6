//! Where a sparse matrix and its factors have entries. All of this is on the host.

use crate::Result;
use crate::call::Routine;

/// The places of a square matrix in CSR form. The columns of each row ascend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    pub(super) offsets: Vec<i32>,
    pub(super) columns: Vec<i32>,
}

impl Pattern {
    pub(super) fn checked(routine: Routine<'_>, offsets: &[i32], columns: &[i32]) -> Result<Self> {
        let len = columns.len();
        let is_whole =
            offsets.first() == Some(&0) && offsets.last().map(|&end| end as usize) == Some(len);
        if !is_whole || !offsets.is_sorted() || i32::try_from(offsets.len()).is_err() {
            let reason = format_args!("the offsets do not ascend from 0 to the {len} entries");
            return Err(routine.invalid(reason));
        }
        let pattern = Self {
            offsets: offsets.to_vec(),
            columns: columns.to_vec(),
        };
        let n = pattern.size();
        for (i, row) in pattern.rows().enumerate() {
            if let Some(column) = row.iter().find(|&&j| j as usize >= n) {
                let reason = format_args!("row {i} names column {column} of a {n}x{n} matrix");
                return Err(routine.invalid(reason));
            }
            if !row.is_sorted_by(|a, b| a < b) {
                let reason =
                    format_args!("the columns of row {i} do not ascend, or one is repeated");
                return Err(routine.invalid(reason));
            }
        }
        Ok(pattern)
    }

    fn empty() -> Self {
        Self {
            offsets: vec![0],
            columns: Vec::new(),
        }
    }

    pub(super) fn size(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn row(&self, i: usize) -> &[i32] {
        &self.columns[self.offsets[i] as usize..self.offsets[i + 1] as usize]
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[i32]> {
        (0..self.size()).map(|i| self.row(i))
    }

    /// The place of the entry (`i`, `i`) among all, or -1.
    pub(super) fn diagonal(&self, i: i32) -> i32 {
        let found = self.row(i as usize).binary_search(&i);
        found.map_or(-1, |place| self.offsets[i as usize] + place as i32)
    }

    pub(super) fn push_row(
        &mut self,
        routine: Routine<'_>,
        row: impl IntoIterator<Item = i32>,
    ) -> Result<()> {
        self.columns.extend(row);
        let end = i32::try_from(self.columns.len());
        let reason = "the factors have more entries than rocSOLVER's 32 bits can count";
        self.offsets
            .push(end.map_err(|_| routine.unsupported(reason))?);
        Ok(())
    }

    /// That of `L + U`, for the matrix with these `rows` and the columns moved to these `places`.
    pub(super) fn of_lu(&self, routine: Routine<'_>, rows: &[i32], places: &[i32]) -> Result<Self> {
        let moved = |i: usize| {
            self.row(rows[i] as usize)
                .iter()
                .map(|&j| places[j as usize])
        };
        let (n, mut lu) = (self.size(), Self::empty());
        // The part of each row of U that a later row must look at, as a range of all entries.
        let mut needed = Vec::<std::ops::Range<usize>>::with_capacity(n);
        let (mut seen_by, mut row, mut pending) = (vec![usize::MAX; n], Vec::new(), Vec::new());
        for i in 0..n {
            pending.extend(moved(i).chain([i as i32]));
            while let Some(j) = pending.pop() {
                if std::mem::replace(&mut seen_by[j as usize], i) != i {
                    row.push(j);
                    let fill = needed.get(j as usize).map(|part| &lu.columns[part.clone()]);
                    pending.extend(fill.unwrap_or_default());
                }
            }
            row.sort_unstable();
            let left = row.partition_point(|&j| (j as usize) < i);
            // If rows k and i name each other, what k has past column i is reached through row i.
            for &k in &row[..left] {
                let part = &mut needed[k as usize];
                if let Ok(place) = lu.columns[part.clone()].binary_search(&(i as i32)) {
                    part.end = part.start + place + 1;
                }
            }
            let start = lu.columns.len();
            needed.push(start + left + 1..start + row.len());
            lu.push_row(routine, row.drain(..))?;
        }
        Ok(lu)
    }

    /// That of `L`, for the symmetric matrix with this lower triangle, moved to these `places`.
    pub(super) fn of_cholesky(&self, routine: Routine<'_>, places: &[i32]) -> Result<Self> {
        let n = self.size();
        let mut lower = vec![Vec::new(); n];
        for (i, row) in self.rows().enumerate() {
            for &j in row.iter().take_while(|&&j| (j as usize) < i) {
                let (i, j) = (places[i], places[j as usize]);
                lower[i.max(j) as usize].push(i.min(j) as usize);
            }
        }
        // A row has the paths from its entries up the elimination tree.
        let (mut parents, mut seen_by) = (vec![None; n], vec![usize::MAX; n]);
        let (mut factor, mut row) = (Self::empty(), Vec::new());
        for (i, entries) in lower.into_iter().enumerate() {
            seen_by[i] = i;
            for mut j in entries {
                while std::mem::replace(&mut seen_by[j], i) != i {
                    row.push(j as i32);
                    j = *parents[j].get_or_insert(i);
                }
            }
            row.sort_unstable();
            factor.push_row(routine, row.drain(..).chain([i as i32]))?;
        }
        Ok(factor)
    }
}

/// The place of each index in `order`, which must have each of `0..n` once.
pub(super) fn places(
    routine: Routine<'_>,
    name: &str,
    order: &[i32],
    n: usize,
) -> Result<Vec<i32>> {
    routine.expect_len(name, order.len(), n)?;
    let mut places = vec![-1; n];
    for (place, &index) in (0..).zip(order) {
        match places.get_mut(index as usize) {
            Some(slot @ -1) => *slot = place,
            Some(_) => return Err(routine.invalid(format_args!("{name} has {index} twice"))),
            None => {
                let reason = format_args!("{name} has {index}, in a {n}x{n} matrix");
                return Err(routine.invalid(reason));
            }
        }
    }
    Ok(places)
}
