//! A map from ranges of addresses that do not overlap.

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) type Span = Range<u64>;

pub(super) fn intersection(a: &Span, b: &Span) -> Span {
    a.start.max(b.start)..a.end.min(b.end)
}

pub(super) fn covers(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

#[derive(Debug)]
pub(super) struct RangeMap<T> {
    /// The end and the value of each range, by its start.
    entries: BTreeMap<u64, (u64, T)>,
}

impl<T> Default for RangeMap<T> {
    fn default() -> Self {
        let entries = BTreeMap::new();
        Self { entries }
    }
}

impl<T: Clone> RangeMap<T> {
    pub(super) fn get(&self, address: u64) -> Option<(Span, &T)> {
        let (start, (end, value)) = self.entries.range(..=address).next_back()?;
        (address < *end).then_some((*start..*end, value))
    }

    /// The whole of each entry that has a part in `span`, in order.
    pub(super) fn overlapping(&self, span: &Span) -> impl Iterator<Item = (Span, &T)> + use<'_, T> {
        let first = self.get(span.start).map_or(span.start, |(s, _)| s.start);
        let starts = first..if span.is_empty() { first } else { span.end };
        let entries = self.entries.range(starts);
        entries.map(|(start, (end, value))| (*start..*end, value))
    }

    pub(super) fn overlaps(&self, span: &Span) -> bool {
        self.overlapping(span).next().is_some()
    }

    /// Replaces whatever lay in `span`.
    pub(super) fn insert(&mut self, span: Span, value: T) {
        if !span.is_empty() {
            self.remove(&span);
            self.entries.insert(span.start, (span.end, value));
        }
    }

    /// Cuts `span` out, and returns the pieces that lay in it.
    pub(super) fn remove(&mut self, span: &Span) -> Vec<(Span, T)> {
        if !self.overlaps(span) {
            return Vec::new();
        }
        self.split(span.start);
        self.split(span.end);
        let pieces = self.entries.extract_if(span.clone(), |_, _| true);
        pieces.map(|(at, (end, value))| (at..end, value)).collect()
    }

    /// Replaces the value of each piece of `span`, gaps included.
    pub(super) fn update(&mut self, span: &Span, mut change: impl FnMut(Option<T>) -> Option<T>) {
        let mut pieces = Vec::new();
        let mut reached = span.start;
        for (piece, value) in self.remove(span) {
            pieces.push((reached..piece.start, None));
            reached = piece.end;
            pieces.push((piece, Some(value)));
        }
        pieces.push((reached..span.end, None));
        for (piece, old) in pieces.into_iter().filter(|(piece, _)| !piece.is_empty()) {
            if let Some(new) = change(old) {
                self.entries.insert(piece.start, (piece.end, new));
            }
        }
    }

    /// Joins the equal neighbours in and around `span`.
    pub(super) fn coalesce(&mut self, span: &Span)
    where
        T: PartialEq,
    {
        let borders: Vec<u64> = self
            .entries
            .range(span.start..=span.end)
            .map(|e| *e.0)
            .collect();
        for border in borders {
            let (end, value) = self.entries[&border].clone();
            if let Some((_, before)) = self.entries.range_mut(..border).next_back()
                && *before == (border, value)
            {
                before.0 = end;
                self.entries.remove(&border);
            }
        }
    }

    fn split(&mut self, at: u64) {
        if let Some((_, (end, value))) = self.entries.range_mut(..at).next_back()
            && *end > at
        {
            let tail = (std::mem::replace(end, at), value.clone());
            self.entries.insert(at, tail);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_changes_match_an_array() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut map, mut model) = (RangeMap::default(), [None; 64]);
        for value in 0..2000u32 {
            let start = random.u64(..64);
            let span = start..random.u64(start..=64);
            let cells = &mut model[span.start as usize..span.end as usize];
            assert_eq!(map.overlaps(&span), cells.iter().any(Option::is_some));
            let change = |old: Option<u32>| old.map_or(Some(value), |old| old.checked_sub(value));
            match random.u8(..3) {
                0 => {
                    map.insert(span, value);
                    cells.fill(Some(value));
                }
                1 => {
                    let removed = map.remove(&span).into_iter().flat_map(|(piece, _)| piece);
                    assert_eq!(removed.count(), cells.iter().flatten().count());
                    cells.fill(None);
                }
                _ => {
                    map.update(&span, change);
                    cells.iter_mut().for_each(|cell| *cell = change(*cell));
                }
            }
            map.coalesce(&(0..64));
            let found = std::array::from_fn(|at| map.get(at as u64).map(|(_, value)| *value));
            assert_eq!(model, found);
        }
    }
}
