//! The way around the faults of rocSPARSE's IC(0) kernel.

use std::ops::Range;

use rocblas::{Complex64, Field};

use super::lu;
use crate::scalar::{is_complex, nearest, one, widen};
use crate::solve::{Factoriser, Method, Rows, factorise};
use crate::{Csr, PivotFault, Result, Sparse, ZeroPivot};

/// A lower triangle on the host, each of whose rows ends on the diagonal.
pub(crate) struct Lower<T> {
    pub(crate) rows: Rows,
    pub(crate) values: Vec<T>,
}

impl<T: Field> Lower<T> {
    pub(crate) fn of(whole: &Rows, diagonal: &[i32], all: &[T]) -> Self {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for (row, &diagonal) in whole.ranges().zip(diagonal) {
            columns.extend(&whole.columns[row.start..=diagonal as usize]);
            values.extend(&all[row.start..=diagonal as usize]);
            offsets.push(columns.len() as i32);
        }
        let rows = Rows { offsets, columns };
        Self { rows, values }
    }

    /// The values of its factor, or the row at which that breaks down.
    pub(crate) fn checked_factor(&self, sparse: &Sparse) -> Result<Result<Vec<T>, ZeroPivot>> {
        let factor = self.factor(sparse)?;
        Ok(self.first_not_positive(&factor).map_or(Ok(factor), Err))
    }

    pub(super) fn factor(&self, sparse: &Sparse) -> Result<Vec<T>> {
        match is_complex::<T>() {
            true => self.by_lu(sparse),
            false => self.by_cholesky(sparse),
        }
    }

    /// The kernel keeps a row in a hash table, whose size is the longest row's rounded up to a power
    /// of two. A search of a full table for an absent column never ends. One longer row at the end,
    /// on which no other depends, makes the table larger.
    ///
    /// Some versions also refuse a longest row of 513 to 1,024 entries, which is cured the same way.
    fn by_cholesky(&self, sparse: &Sparse) -> Result<Vec<T>> {
        let (mut rows, mut values) = (self.rows.clone(), self.values.clone());
        let longest = rows.ranges().map(|row| row.len()).max().unwrap_or(0);
        let mut wanted = longest + usize::from(longest >= 32 && longest.is_power_of_two());
        if (513..=1024).contains(&wanted) && lacks_large_table(sparse)? {
            wanted = 1025;
        }
        if wanted > longest {
            // Rows of the identity give a small matrix the columns for it.
            let size = rows.offsets.len() - 1;
            let last = size.max(wanted - 1);
            for row in size..=last {
                let before = if row == last { last + 1 - wanted } else { row };
                rows.columns.extend(before as i32..=row as i32);
                rows.offsets.push(rows.columns.len() as i32);
                values.resize(rows.columns.len() - 1, T::zeroed());
                values.push(one());
            }
        }
        let mut factor = on_device(sparse, Method::Cholesky, &rows, &values)?;
        factor.truncate(self.values.len());
        Ok(factor)
    }

    /// The kernel conjugates the wrong side of each product. So this takes the ILU(0) of the whole
    /// Hermitian matrix, which is `L D L^H`, and scales the columns of `L` by the roots of `D`.
    fn by_lu(&self, sparse: &Sparse) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        for (i, row) in (0..).zip(self.rows.ranges()) {
            for (&j, &value) in self.rows.columns[row.clone()].iter().zip(&self.values[row]) {
                // As in LAPACK, the imaginary part of the diagonal is not read.
                let real = || nearest(widen(value).re.into());
                entries.push((i, j, if i == j { real() } else { value }));
                entries.extend((j < i).then(|| (j, i, nearest(widen(value).conj()))));
            }
        }
        entries.sort_unstable_by_key(|&(i, j, _)| (i, j));
        let (rows, columns, values): (Vec<_>, Vec<_>, Vec<T>) = entries.into_iter().collect();
        let start_of = |row| rows.partition_point(|&i| (i as usize) < row) as i32;
        let offsets = (0..self.rows.offsets.len()).map(start_of).collect();
        let whole = Rows { offsets, columns };
        let lu = on_device(sparse, Method::Lu, &whole, &values)?;

        let (mut factor, mut roots) = (Vec::new(), Vec::<f64>::new());
        for (row, lower) in whole.ranges().zip(self.rows.ranges()) {
            let diagonal = row.start + lower.len() - 1;
            let scale = |at: usize| nearest::<T>(widen(lu[at]) * roots[whole.columns[at] as usize]);
            factor.extend((row.start..diagonal).map(scale));
            let root = widen(lu[diagonal]).re.sqrt();
            factor.push(nearest(Complex64::from(root)));
            roots.push(root);
        }
        Ok(factor)
    }

    /// The kernel takes the root of a pivot's magnitude, so the sign is worked out again here.
    pub(super) fn first_not_positive(&self, factor: &[T]) -> Option<ZeroPivot> {
        let is_positive = |row: Range<usize>| {
            let diagonal = row.end - 1;
            let squares = factor[row.start..diagonal]
                .iter()
                .map(|&it| widen(it).norm_sqr());
            widen(self.values[diagonal]).re > squares.sum() && widen(factor[diagonal]).re > 0.0
        };
        let row = self.rows.ranges().position(|row| !is_positive(row))?;
        let fault = PivotFault::NotPositive;
        Some(ZeroPivot { row, fault })
    }
}

fn lacks_large_table(sparse: &Sparse) -> Result<bool> {
    Ok(!sparse.version()?.is_at_least(4, 6))
}

fn on_device<T: Field>(
    sparse: &Sparse,
    method: Method,
    rows: &Rows,
    values: &[T],
) -> Result<Vec<T>> {
    let shape = [rows.offsets.len() - 1; 2];
    let mut a = Csr::from_host(sparse.stream(), shape, &rows.offsets, &rows.columns, values)?;
    let factoriser = &mut Factoriser::new(sparse, method, None)?;
    // SAFETY: it is square, and this file makes no row without its diagonal entry.
    unsafe {
        match method {
            Method::Lu => lu::factor("ic0", sparse, factoriser, &mut a)?,
            Method::Cholesky => factorise(sparse, factoriser, &mut a)?,
        }
    }
    Ok(a.values().to_vec()?)
}
