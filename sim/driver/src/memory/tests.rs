//! What a GPU may touch, and what it is told otherwise.

use rocm_sim_isa::Access::{self, Execute, Read, Write};

use super::buffers::Usage;
use super::quarantine::MAX_RANGES;
use super::*;
use crate::os::{Errno, PAGE};
use crate::testing::{GPU, PEER, Rig, host_pages};

fn place(view: View<'_>, address: u64, access: Access) -> String {
    assert_eq!(view.accessible(address, access), None);
    view.violation(address, 1, access).place
}

fn share(rig: Rig, kind: Kind, start: u64, bytes: u64) {
    let (memory, pages) = (&rig.0.memory, host::pages(start, bytes).unwrap());
    let set = || memory.set_attributes(&pages, |page| page.set_reach(GPU, Reach::InPlace));
    Intent::Share.during(set).unwrap();
    memory.open_window(kind, start, bytes);
}

#[test]
fn bounds_are_exact_for_writes_and_rounded_for_reads() {
    let rig = Rig::new(&[("ROCM_SIM_READ_GRANULE", "16")]);
    let (view, start) = (rig.view(), rig.allocate(1001).unwrap().start);
    assert_eq!(
        view.accessible(start + 1000, Write),
        Some(start..start + 1001)
    );
    assert_eq!(view.accessible(start, Read), Some(start..start + 1008));
    for (address, access, expected) in [
        (
            start + 1001,
            Write,
            "0 bytes past the end of an allocation of 1001 bytes",
        ),
        (
            start + 1008,
            Read,
            "7 bytes past the end of an allocation of 1001 bytes",
        ),
        (
            start - 1,
            Read,
            "1 byte before the start of an allocation of 1001 bytes",
        ),
        (
            start,
            Execute,
            "0 bytes into an allocation of 1001 bytes that is not executable",
        ),
        (8, Read, "where nothing is mapped"),
        (u64::MAX, Read, "where nothing is mapped"),
    ] {
        assert_eq!(place(view, address, access), expected);
    }
    let straddling = view.violation(start + 999, 4, Write).to_string();
    assert!(straddling.contains("of which byte 2 lies 0 bytes past the end"));
    assert!(
        view.copy(start, start + 1, 1001).is_err(),
        "copies get no slack"
    );
}

#[test]
fn a_peer_needs_a_mapping_of_its_own() {
    let rig = Rig::new(&[]);
    let (memory, buffer) = (&rig.0.memory, rig.allocate(64).unwrap());
    assert!(place(memory.view(PEER), buffer.start, Read).ends_with("not mapped to GPU 1"));
    // SAFETY: the buffer is at its address already.
    unsafe { memory.map_to_gpu(buffer.handle, PEER) }.unwrap();
    let generation = memory.generation();
    memory.unmap_from_gpu(buffer.handle, GPU).unwrap();
    assert_ne!(memory.generation(), generation);
    assert_eq!(memory.view(PEER).load32(buffer.start), Ok(0));
    assert!(rig.view().load32(buffer.start).is_err());
}

#[test]
fn freed_memory_stays_harmless_under_running_work() {
    let rig = Rig::new(&[]);
    let buffer = rig.allocate(100).unwrap();
    let (start, generation) = (buffer.start, rig.0.memory.generation());
    let _lease = rig.view().lease();
    rig.free(buffer);
    assert_ne!(rig.0.memory.generation(), generation);
    (0..=MAX_RANGES).for_each(|_| rig.free(rig.allocate(1).unwrap()));
    // SAFETY: the lease keeps the address writable.
    unsafe { (start as *mut u8).write_volatile(1) };
    let expected = "4 bytes into an allocation of 100 bytes that has been freed";
    assert_eq!(place(rig.view(), start + 4, Write), expected);
}

#[test]
fn the_quarantine_is_bounded() {
    let rig = Rig::new(&[]);
    let first = rig.allocate(1).unwrap();
    let pages = first.pages.clone();
    let is_held = || rig.0.memory.space.read().unwrap().quarantine.holds(&pages);
    rig.free(first);
    (1..MAX_RANGES).for_each(|_| rig.free(rig.allocate(1).unwrap()));
    assert!(is_held());
    rig.free(rig.allocate(1).unwrap());
    assert!(!is_held());
}

#[test]
fn vram_is_counted_and_runs_out() {
    let rig = Rig::new(&[("ROCM_SIM_VRAM", "64M")]);
    let (memory, bytes) = (&rig.0.memory, (40 << 20) + 1);
    let buffer = rig.allocate(bytes).unwrap();
    assert_eq!(memory.usage(Kind::Device), Usage { count: 1, bytes });
    assert_eq!(memory.vram_available(GPU), (24 << 20) - PAGE);
    assert_eq!(rig.allocate(24 << 20).unwrap_err(), Errno::NO_MEMORY);
    rig.free(buffer);
    assert_eq!(memory.usage(Kind::Device), Usage::default());
    rig.allocate(64 << 20).unwrap();
}

#[test]
fn an_imported_buffer_shares_its_bytes_and_its_bounds() {
    let (exporter, importer) = (Rig::new(&[]), Rig::new(&[]));
    let buffer = exporter.allocate(100).unwrap();
    exporter.view().store32(buffer.start, 7).unwrap();
    let token = exporter.0.memory.storage(buffer.handle).unwrap().token();
    let (memory, start) = (&importer.0.memory, host_pages(PAGE).start);
    let handle = memory.import(Storage::redeem(token).unwrap(), start);
    // SAFETY: the page has just been set aside.
    unsafe { memory.map_to_gpu(handle.unwrap(), GPU) }.unwrap();
    assert_eq!(importer.view().load32(start), Ok(7));
    assert_eq!(
        importer.view().accessible(start, Write),
        Some(start..start + 100)
    );
    exporter.free(buffer);
    assert!(Storage::redeem(token).is_err());
}

#[test]
fn virtual_mappings_have_rights_and_an_end() {
    let rig = Rig::new(&[]);
    let (memory, buffer) = (&rig.0.memory, rig.allocate(2 * PAGE).unwrap());
    rig.view().store32(buffer.start + PAGE, 9).unwrap();
    let (pages, mut rights) = (host_pages(PAGE), Rights::default());
    rights.read = true;
    // SAFETY: the page has just been set aside.
    let map = |offset| unsafe { memory.map_virtual(buffer.handle, offset, &pages, GPU, rights) };
    assert_eq!((map(2 * PAGE), map(PAGE)), (Err(Errno::INVALID), Ok(())));
    assert_eq!(rig.view().load32(pages.start), Ok(9));
    assert!(place(rig.view(), pages.start, Write).ends_with("read-only"));
    memory.unmap_virtual(&pages, GPU).unwrap();
    assert!(place(rig.view(), pages.start, Read).ends_with("has been unmapped"));
}

#[test]
fn host_memory_is_in_reach_only_while_it_is_registered() {
    let rig = Rig::new(&[]);
    let (view, start) = (rig.view(), host_pages(2 * PAGE).start + 24);
    share(rig, Kind::Registered, start, 5000);
    share(rig, Kind::Registered, start, 8);
    rig.0.memory.close_window(start);
    // The answer for a write may be a part of the range, depending on where the pages lie.
    let reach = |address| view.accessible(address, Write).unwrap();
    assert_eq!(reach(start).start, start);
    assert_eq!(reach(start + 4999).end, start + 5000);
    rig.0.memory.close_window(start);
    assert!(place(view, start, Read).contains("not registered"));
}

#[test]
fn a_loan_that_is_over_lasts_for_the_packets_that_were_waiting() {
    let rig = Rig::new(&[]);
    let (memory, start) = (&rig.0.memory, rig.allocate(4096).unwrap().start);
    let from = |queue, position| View {
        packet: Some(Packet { queue, position }),
        ..rig.view()
    };
    memory.lend(start + 1024, 1000, 1024);
    assert_eq!(
        from(0, 0).accessible(start, Write),
        Some(start..start + 1024)
    );
    let (start, rest) = (start + 1024, start + 2048..start + 4096);
    assert_eq!(from(0, 0).accessible(rest.start, Write), Some(rest));
    let backlog = |queue, positions| Backlog { queue, positions };
    memory.take_back(start, &[backlog(0, 3..5), backlog(1, 7..7)]);
    for late in [from(0, 5), from(1, 7), from(2, 0)] {
        let expected = "8 bytes into a cached buffer of 1000 bytes that has been freed";
        assert_eq!(place(late, start + 8, Read), expected);
    }

    memory.lend(start, 600, 1024);
    let last = start + 999;
    assert_eq!(
        from(0, 4).accessible(last, Write),
        Some(start..start + 1000)
    );
    assert_eq!(from(0, 4).accessible(last + 1, Write), None);
    let expected = "399 bytes past the end of a cached buffer of 600 bytes";
    assert_eq!(place(from(0, 5), last, Write), expected);
    memory.forget_queue(0);
    assert_eq!(from(0, 4).accessible(last, Write), None);
}

#[test]
fn advice_does_not_change_the_bounds_of_managed_memory() {
    let rig = Rig::new(&[]);
    let (memory, pages) = (&rig.0.memory, host_pages(2 * PAGE));
    share(rig, Kind::Managed, pages.start, 5000);
    share(rig, Kind::Managed, pages.start + PAGE, PAGE);
    assert!(place(rig.view(), pages.start + 5000, Write).starts_with("0 bytes past the end"));

    let first = pages.start..pages.start + PAGE;
    memory
        .set_attributes(&first, |page| page.preferred_location = 0)
        .unwrap();
    assert_eq!(memory.attributes(&first).preferred_location, 0);
    assert_eq!(memory.attributes(&pages).preferred_location, u32::MAX);

    // SAFETY: the pages are this test's.
    unsafe { memory.unmap(pages.clone()) }.unwrap();
    assert!(place(rig.view(), pages.start, Read).ends_with("has been freed"));
    assert_eq!(
        memory.set_attributes(&pages, |_| ()),
        Err(Errno::BAD_ADDRESS)
    );
}
