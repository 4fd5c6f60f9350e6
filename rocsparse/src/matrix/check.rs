//! The checks of indices, on the host. Kernels trust whatever has passed them.

use std::fmt::Display;
use std::ops::Range;

use hip::Pod;

use super::{Kind, Stored};
use crate::{Error, Result};

/// An integer type that indices can be given in. On the GPU they are kept as `i32`, or as `i64`
/// in the formats that say so.
pub trait Index: Pod + Display + TryInto<i32> + Sealed {}

pub trait Sealed {
    const IS_SIGNED: bool;

    fn wide(self) -> Option<i64>;
}

macro_rules! indices {
    ($($type:ty),*) => {$(
        impl Index for $type {}
        impl Sealed for $type {
            const IS_SIGNED: bool = <$type>::MIN != 0;

            fn wide(self) -> Option<i64> {
                i64::try_from(self).ok()
            }
        }
    )*};
}

indices!(i16, u16, i32, u32, i64, u64, isize, usize);

/// Converts indices, each of which must be below `end`.
pub(super) fn below<S: Stored>(
    operation: &'static str,
    name: &str,
    indices: &[impl Index],
    end: usize,
) -> Result<Vec<S>> {
    let is_inside = |index: &i64| usize::try_from(*index).is_ok_and(|index| index < end);
    (indices.iter().enumerate())
        .map(|(at, &index)| {
            let stored = index
                .wide()
                .filter(is_inside)
                .and_then(|it| S::try_from(it).ok());
            stored.ok_or_else(|| outside(operation, name, at, index, 0..end as i128))
        })
        .collect()
}

pub(super) fn outside(
    operation: &'static str,
    name: &str,
    at: usize,
    index: impl Display,
    range: Range<i128>,
) -> Error {
    let reason = format_args!("{name}[{at}] is {index}, outside {range:?}");
    Error::invalid(operation, reason)
}

/// Checks the indices of a matrix of `m` by `n` blocks, in a format without padding.
pub(super) fn of_kind<S: Stored>(
    operation: &'static str,
    kind: Kind,
    shape @ [m, n]: [usize; 2],
    major: &[impl Index],
    minor: &[impl Index],
) -> Result<[Vec<S>; 2]> {
    match kind {
        Kind::Csc => compressed(operation, [n, m], major, "rows", minor),
        Kind::Coo => coordinates(operation, shape, major, minor),
        Kind::CooPairs => {
            let pairs = minor.as_chunks().0.iter().map(|&[i, j]| (i, j));
            let (rows, columns): (Vec<_>, Vec<_>) = pairs.collect();
            let [rows, columns] = coordinates(operation, shape, &rows, &columns)?;
            let pairs = rows.into_iter().zip(columns).flat_map(<[S; 2]>::from);
            Ok([Vec::new(), pairs.collect()])
        }
        _ => compressed(operation, shape, major, "columns", minor),
    }
}

/// Checks that offsets, of which there is at least one, run from 0 to `count` and never fall.
pub(crate) fn offsets<S: Stored>(
    operation: &'static str,
    offsets: &[S],
    count: usize,
) -> Result<()> {
    let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
    let reason = match offsets.array_windows().position(|[start, end]| start > end) {
        _ if first.place() != 0 || last.place() != count => {
            format!("offsets run from {first} to {last}, not from 0 to {count}")
        }
        Some(at) => format!(
            "offsets[{}] falls from {} to {}",
            at + 1,
            offsets[at],
            offsets[at + 1]
        ),
        None => return Ok(()),
    };
    Err(Error::invalid(operation, reason))
}

/// Checks the offsets of `lines` rows or columns, and the indices within each.
pub(super) fn compressed<S: Stored>(
    operation: &'static str,
    [lines, line_len]: [usize; 2],
    offsets: &[impl Index],
    name: &str,
    indices: &[impl Index],
) -> Result<[Vec<S>; 2]> {
    let refuse = |reason| Err(Error::invalid(operation, reason));
    Error::ensure_len(operation, "offsets", offsets.len(), lines + 1)?;
    S::ensure_entries(operation, name, indices.len())?;
    let indices = below::<S>(operation, name, indices, line_len)?;
    let count = indices.len();
    let offsets = below::<S>(operation, "offsets", offsets, count + 1)?;
    self::offsets(operation, &offsets, count)?;
    for &[start, end] in offsets.array_windows() {
        let within = &indices[start.place()..end.place()];
        if let Some(before) = within.array_windows().position(|[a, b]| a >= b) {
            let at = start.place() + before + 1;
            let (index, before) = (indices[at], indices[at - 1]);
            return refuse(format!(
                "{name}[{at}] is {index} after {before}, but they must rise"
            ));
        }
    }
    Ok([offsets, indices])
}

/// Checks a row and a column for each entry.
pub(super) fn coordinates<S: Stored>(
    operation: &'static str,
    shape: [usize; 2],
    rows: &[impl Index],
    columns: &[impl Index],
) -> Result<[Vec<S>; 2]> {
    S::ensure_size(operation, "entries", rows.len())?;
    Error::ensure_len(operation, "columns", columns.len(), rows.len())?;
    let rows = below::<S>(operation, "rows", rows, shape[0])?;
    let columns = below::<S>(operation, "columns", columns, shape[1])?;
    let place = |at: usize| (rows[at].place(), columns[at].place());
    if let Some(at) = (1..rows.len()).find(|&at| place(at - 1) >= place(at)) {
        let (before, place) = (place(at - 1), place(at));
        let reason = format_args!(
            "entry {at} is at {place:?} after {before:?}, but they must rise; `from_triplets` sorts"
        );
        return Err(Error::invalid(operation, reason));
    }
    Ok([rows, columns])
}

/// Checks the indices of a vector of `len` elements.
pub(crate) fn rising<S: Stored>(
    operation: &'static str,
    indices: &[impl Index],
    len: usize,
) -> Result<Vec<S>> {
    S::ensure_size(operation, "elements", len)?;
    let [_, indices] = compressed(operation, [1, len], &[0, indices.len()], "indices", indices)?;
    Ok(indices)
}

/// Checks that an order names each of its places once.
pub(crate) fn permutation(operation: &'static str, order: &[impl Index]) -> Result<Vec<i32>> {
    i32::ensure_size(operation, "places", order.len())?;
    let order = below::<i32>(operation, "order", order, order.len())?;
    let mut is_taken = vec![false; order.len()];
    let is_repeat = |place: &i32| std::mem::replace(&mut is_taken[place.place()], true);
    match order.iter().position(is_repeat) {
        Some(at) => Err(Error::invalid(
            operation,
            format_args!("order[{at}] is {} again", order[at]),
        )),
        None => Ok(order),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_of_compressed_indices_is_named() {
        let check = |offsets: &[i64], columns: &[i64]| {
            compressed::<i32>("new", [3, 4], offsets, "columns", columns)
                .map_err(|it| it.to_string())
        };
        assert!(check(&[0, 2, 2, 3], &[1, 3, 0]).is_ok());
        let faults: [(&[i64], &[i64], &str); 10] = [
            (&[], &[], "offsets has 0 elements, where 4"),
            (&[1, 2, 2, 3], &[1, 3, 0], "from 1 to 3"),
            (&[0, 2, 2, 2], &[1, 3, 0], "not from 0 to 3"),
            (&[0, 9, 2, 3], &[1, 3, 0], "offsets[1] is 9"),
            (&[0, 2, 1, 3], &[1, 3, 0], "offsets[2] falls from 2 to 1"),
            (&[0, 2, 2, 3], &[1, 4, 0], "columns[1] is 4, outside 0..4"),
            (&[0, 2, 2, 3], &[1, 3, -1], "columns[2] is -1"),
            (&[0, 2, 2, 3], &[1, 3, 1 << 32], "columns[2] is 4294967296"),
            (&[0, 2, 2, 3], &[3, 1, 0], "columns[1] is 1 after 3"),
            (&[0, 2, 2, 3], &[1, 1, 0], "columns[1] is 1 after 1"),
        ];
        for (offsets, columns, words) in faults {
            let message = check(offsets, columns).unwrap_err();
            assert!(message.contains(words), "{message}");
        }
    }

    #[test]
    fn coordinates_must_rise_within_the_shape() {
        let is_ok = |rows: &[u32], columns: &[u32]| {
            coordinates::<i32>("new", [2, 3], rows, columns).is_ok()
        };
        assert!(is_ok(&[0, 0, 1], &[1, 2, 0]) && is_ok(&[], &[]));
        assert!(!is_ok(&[1, 0], &[0, 1]) && !is_ok(&[0, 0], &[1, 1]));
        assert!(!is_ok(&[2], &[0]) && !is_ok(&[0], &[3]) && !is_ok(&[0, 1], &[0]));
    }
}
