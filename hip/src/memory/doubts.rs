//! The bytes of an allocation that work which may be cut short is to write.

use std::ops::Range;

use super::Access;
use crate::Result;
use crate::library::Abortable;

#[derive(Debug, Default)]
pub(super) struct Doubts(Vec<Doubt>);

#[derive(Clone, Debug)]
struct Doubt {
    series: Abortable,
    operation: u64,
    addresses: Range<usize>,
}

impl Doubts {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, series: &Abortable, operation: u64, addresses: Range<usize>) {
        let is_same = |doubt: &&mut Doubt| doubt.series.is(series) && doubt.addresses == addresses;
        if let Some(earlier) = self.0.iter_mut().find(is_same) {
            earlier.operation = operation;
            return;
        }
        self.cut_out(&addresses, |doubt| doubt.series.is(series));
        let series = series.clone();
        self.0.push(Doubt {
            series,
            operation,
            addresses,
        });
    }

    /// Refuses a read of what was cut short. A write makes it good again.
    pub(super) fn admit(&mut self, access: Access, addresses: Range<usize>) -> Result<()> {
        let verdict = |doubt: &Doubt| doubt.series.is_whole(doubt.operation);
        self.0.retain(|doubt| !matches!(verdict(doubt), Ok(true)));
        if !self.0.iter().any(|doubt| doubt.series.has_failed()) {
            return Ok(());
        }
        if access == Access::Write {
            self.cut_out(&addresses, |doubt| verdict(doubt).is_err());
        }
        let mut touched = self.0.iter().filter(|doubt| doubt.overlaps(&addresses));
        touched.try_for_each(|doubt| verdict(doubt).map(drop))
    }

    fn cut_out(&mut self, hole: &Range<usize>, is_meant: impl Fn(&Doubt) -> bool) {
        let mut rests = Vec::new();
        for doubt in (self.0).extract_if(.., |doubt| doubt.overlaps(hole) && is_meant(doubt)) {
            let sides = [
                doubt.addresses.start..hole.start,
                hole.end..doubt.addresses.end,
            ];
            let sides = sides.into_iter().filter(|side| !side.is_empty());
            rests.extend(sides.map(|addresses| Doubt {
                addresses,
                ..doubt.clone()
            }));
        }
        self.0.append(&mut rests);
    }
}

impl Doubt {
    fn overlaps(&self, other: &Range<usize>) -> bool {
        self.addresses.start.max(other.start) < self.addresses.end.min(other.end)
    }
}
