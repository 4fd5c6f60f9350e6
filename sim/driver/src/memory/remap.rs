//! Changes to the process's mappings: the program's own, and those of virtual memory management.

use super::host::{self, Map};
use super::space::{Allocation, Kind, Rights, Space};
use super::{Memory, Span};
use crate::os::{Result, unpoisoned};
use crate::topology::Gpu;

impl Space {
    /// Whether all of `pages` is mapped by virtual memory management. ROCr takes the host's access
    /// to such pages away without meaning the GPUs', which here is the same mapping.
    fn is_virtual(&self, pages: &Span) -> bool {
        let mut reached = pages.start;
        for (piece, mapping) in self.mappings.overlapping(pages) {
            if piece.start > reached || mapping.allocation.kind != Kind::Virtual {
                return false;
            }
            reached = piece.end;
        }
        !pages.is_empty() && reached >= pages.end
    }

    /// Takes pages away from the GPUs, and tells whether any of them has known them.
    fn vacate(&mut self, pages: &Span) -> bool {
        let before = std::mem::take(&mut self.shrunk);
        self.bury(pages);
        let known = self.shrunk || self.graves.overlaps(pages) || self.quarantine.holds(pages);
        self.shrunk |= before;
        known
    }
}

impl Memory {
    /// Serves `munmap`.
    ///
    /// # Safety
    /// The pages must be the caller's to give up.
    pub(crate) unsafe fn unmap(&self, pages: Span) -> Result {
        self.change(|space| {
            if space.is_virtual(&pages) {
                return Ok(());
            }
            if !space.vacate(&pages) {
                // SAFETY: the caller gives them up, and no GPU knows them.
                return unsafe { host::unmap(pages.start, pages.end - pages.start) };
            }
            // SAFETY: the caller gives them up.
            for released in unsafe { space.quarantine.admit(pages) }? {
                space.graves.remove(&released);
            }
            Ok(())
        })
    }

    /// Serves `mmap` with `MAP_FIXED` of anything but a device.
    ///
    /// # Safety
    /// As for [`Map::apply`].
    pub(crate) unsafe fn replace(&self, mut map: Map) -> Result<u64> {
        let pages = host::pages(map.address, map.bytes)?;
        self.change(|space| {
            let reserving = map.protection == libc::PROT_NONE;
            if reserving && space.is_virtual(&pages) {
                return Ok(map.address);
            }
            if space.vacate(&pages) && reserving {
                map.protection = space.quarantine.protection();
            } else {
                space.graves.remove(&pages);
            }
            space.quarantine.forget(&pages);
            // SAFETY: the caller answers for the addresses.
            unsafe { map.apply() }
        })
    }

    /// Whether `mprotect` must leave these pages as they are, for the sake of the GPUs.
    pub(crate) fn keeps_protection(&self, pages: &Span) -> bool {
        let space = unpoisoned(self.space.read());
        let in_use = space.quarantine.protection() != libc::PROT_NONE;
        let just_unmapped = |(_, grave): (Span, &Allocation)| in_use && grave.kind == Kind::Virtual;
        space.is_virtual(pages) || space.graves.get(pages.start).is_some_and(just_unmapped)
    }

    /// Maps a buffer, from `offset` on, into a reserved range.
    ///
    /// # Safety
    /// The pages must have been set aside for it.
    pub(crate) unsafe fn map_virtual(
        &self,
        handle: u64,
        offset: u64,
        pages: &Span,
        gpu: Gpu,
        rights: Rights,
    ) -> Result {
        let storage = self.storage(handle)?;
        let place = Map {
            offset,
            ..Map::blank(pages, host::READ_WRITE)
        };
        let exact_bytes = storage.label()?.exact_bytes.saturating_sub(offset);
        let allocation = Allocation::new(Kind::Virtual, pages.start, place.bytes.min(exact_bytes));
        self.change(|space| {
            // SAFETY: the caller answers for the addresses.
            unsafe { storage.map(place) }?;
            space.grant(pages, allocation, gpu, rights);
            Ok(())
        })
    }

    /// Takes a range away from one GPU, and frees it once no GPU has it.
    pub(crate) fn unmap_virtual(&self, pages: &Span, gpu: Gpu) -> Result {
        self.change(|space| {
            if !space.is_virtual(pages) {
                return Ok(());
            }
            space.revoke(pages, gpu);
            let rights = space.mappings.overlapping(pages).flat_map(|m| m.1.rights);
            if { rights }.all(|rights| rights == Rights::default()) {
                space.bury(pages);
                // SAFETY: these pages were mapped by `map_virtual`, and stay reserved.
                unsafe { Map::blank(pages, space.quarantine.protection()).apply() }?;
            }
            Ok(())
        })
    }
}
