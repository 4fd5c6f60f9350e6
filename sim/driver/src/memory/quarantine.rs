//! Keeps the addresses of freed memory from being used again soon, and from vanishing under a kernel.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::c_int;

use super::Span;
use super::host::{self, Map};
use super::ranges::{RangeMap, intersection};
use crate::os::Result;

/// Each range counts against the host's limit on mappings, which is 65530 by default.
pub(super) const MAX_RANGES: usize = 4096;
const MAX_BYTES: u64 = 256 << 30;

/// A moment in the order in which work starts and memory is retired.
pub(super) type Moment = u64;

#[derive(Debug, Default)]
pub(super) struct Quarantine {
    now: Moment,
    /// When each kernel and copy that still runs was started.
    running: BTreeSet<Moment>,
    /// The addresses that are ours to unmap.
    held: RangeMap<Moment>,
    oldest_first: VecDeque<(Span, Moment)>,
    bytes: u64,
}

impl Quarantine {
    pub(super) fn start_work(&mut self) -> Moment {
        self.now += 1;
        self.running.insert(self.now);
        self.now
    }

    pub(super) fn finish_work(&mut self, started: Moment) {
        self.running.remove(&started);
    }

    /// The protection for pages that GPUs have just lost. The host should fault on them, but work
    /// that is running may be in the middle of an access that was allowed.
    pub(super) fn protection(&self) -> c_int {
        match self.running.is_empty() {
            true => libc::PROT_NONE,
            false => host::READ_WRITE,
        }
    }

    pub(super) fn holds(&self, pages: &Span) -> bool {
        self.held.overlaps(pages)
    }

    /// Gives up addresses that have been mapped anew.
    pub(super) fn forget(&mut self, pages: &Span) {
        self.held.remove(pages);
    }

    /// Frees the memory of `pages` but keeps their addresses. Returns those that it let go instead.
    ///
    /// # Safety
    /// The pages must be the caller's to give up.
    pub(super) unsafe fn admit(&mut self, pages: Span) -> Result<Vec<Span>> {
        // SAFETY: the caller gives them up.
        unsafe { Map::blank(&pages, self.protection()).apply() }?;
        self.now += 1;
        self.bytes += pages.end - pages.start;
        self.held.insert(pages.clone(), self.now);
        self.oldest_first.push_back((pages, self.now));

        let mut released = Vec::new();
        while let Some((span, admitted)) = self.take_surplus() {
            let pieces = self.held.overlapping(&span).filter(|p| *p.1 == admitted);
            released.extend(pieces.map(|(piece, _)| intersection(&piece, &span)));
        }
        for piece in &released {
            self.held.remove(piece);
            // SAFETY: the piece was ours, and all work that could know it has ended.
            unsafe { host::unmap(piece.start, piece.end - piece.start) }?;
        }
        Ok(released)
    }

    fn take_surplus(&mut self) -> Option<(Span, Moment)> {
        let full = self.oldest_first.len() > MAX_RANGES || self.bytes > MAX_BYTES;
        let oldest_work = self.running.first().copied().unwrap_or(Moment::MAX);
        let due = |(_, admitted): &mut (Span, Moment)| full && *admitted < oldest_work;
        let (span, admitted) = self.oldest_first.pop_front_if(due)?;
        self.bytes -= span.end - span.start;
        Some((span, admitted))
    }
}
