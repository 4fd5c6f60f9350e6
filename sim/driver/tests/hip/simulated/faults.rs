//! Mistakes that must be reported, and their nearest neighbours that must not.

use std::ffi::CStr;
use std::ptr::null_mut;

use hip_sys::*;

use crate::child::in_child;
use crate::gpu::*;

const ODD: usize = 1001;
const ILLEGAL_ADDRESS: hipError_t = hipError_t::hipErrorIllegalAddress;

/// Submits work under a hold, since HIP 7 would return a quick fault from the submission itself.
fn expect_error(expected: hipError_t, submit: impl FnOnce()) {
    control(c"rocm_sim_hold_queues", &[]);
    submit();
    control(c"rocm_sim_release_queues", &[]);
    assert_eq!(synchronize(), expected);
}

fn fault(kernel: &CStr, address: usize) {
    expect_error(ILLEGAL_ADDRESS, || Kernel::compile(kernel).launch(address));
}

in_child!(
    the_first_and_the_last_byte_are_fine,
    || {
        let (poke, peek) = (Kernel::compile(c"poke"), Kernel::compile(c"peek"));
        for allocate in [allocate, allocate_pinned, allocate_managed, register] {
            let start = allocate(ODD);
            for address in [start, start + ODD - 1] {
                poke.launch(address);
                peek.launch(address);
                ok!(hipDeviceSynchronize());
                assert_eq!(download(address), 42);
            }
        }
    },
    is_silent()
);

in_child!(
    past_the_end,
    || fault(c"poke", allocate(ODD) + ODD),
    reports(&[
        "GPU 0: kernel `poke` wrote 1 byte at 0x",
        ", 0 bytes past the end of an allocation of 1001 bytes"
    ])
);

in_child!(
    past_the_end_of_pinned_memory,
    || fault(c"poke", allocate_pinned(ODD) + ODD),
    reports(&[", 0 bytes past the end of a pinned allocation of 1001 bytes"])
);

in_child!(
    past_the_end_of_managed_memory,
    || fault(c"poke", allocate_managed(ODD) + ODD),
    reports(&[", 0 bytes past the end of a managed allocation of 1001 bytes"])
);

in_child!(
    past_the_end_of_registered_memory,
    || fault(c"poke", register(ODD) + ODD),
    reports(&[", 0 bytes past the end of a registered range of 1001 bytes"])
);

in_child!(
    a_read_past_the_end,
    || fault(c"peek", allocate(1024) + 1024),
    reports(&["kernel `peek` read 1 byte", ", 0 bytes past the end"])
);

in_child!(
    before_the_start,
    || fault(c"poke", allocate(ODD) - 1),
    reports(&[", 1 byte before the start of an allocation of 1001 bytes"])
);

/// The smallest gap between allocations of a page each.
fn narrowest_gap(allocate: fn(usize) -> usize) -> usize {
    let mut starts = [4096; 32].map(allocate);
    starts.sort_unstable();
    starts
        .windows(2)
        .map(|pair| pair[1] - pair[0] - 4096)
        .min()
        .unwrap()
}

in_child!(
    allocations_have_no_direct_neighbours,
    || {
        assert!(narrowest_gap(allocate) >= 1 << 20);
        assert!(narrowest_gap(allocate_pinned) >= 1 << 20);
        assert!(narrowest_gap(allocate_managed) >= 4096);
    },
    is_silent()
);

in_child!(
    memory_of_any_size_can_be_shared_with_another_process,
    || {
        let memory = pointer(allocate(ODD));
        ok!(hipIpcGetMemHandle(&mut Default::default(), memory));
        // ROCr's shutdown races with the thread that this starts, so one more user holds it off.
        let init = hip_sys::Library::Hsa.load().unwrap().symbol(c"hsa_init");
        // SAFETY: this is its signature.
        let init: extern "C" fn() -> u32 = unsafe { std::mem::transmute_copy(&init.unwrap()) };
        assert_eq!(init(), 0);
    },
    is_silent()
);

in_child!(
    after_free,
    || {
        let freed = allocate(ODD);
        free(freed);
        assert!(!([ODD; 50].map(allocate)).contains(&freed));
        fault(c"poke", freed + 8);
    },
    reports(&[", 8 bytes into an allocation of 1001 bytes that has been freed"])
);

in_child!(
    after_managed_memory_is_freed,
    || {
        let freed = allocate_managed(ODD);
        free(freed);
        fault(c"peek", freed);
    },
    reports(&["a managed allocation of 1001 bytes that has been freed"])
);

in_child!(
    after_unregistering,
    || {
        let start = register(1 << 20);
        ok!(hipHostUnregister(pointer(start)));
        fault(c"poke", start + (1 << 19));
    },
    reports(&["in host memory that is not registered"])
);

in_child!(
    a_wild_pointer,
    || fault(c"poke", 0x1234),
    reports(&["at 0x1234, where nothing is mapped"])
);

in_child!(
    a_plain_host_pointer,
    || {
        let host = vec![0u8; 1 << 20];
        fault(c"poke", host[1 << 19..].as_ptr() as usize);
        assert!(host.iter().all(|byte| *byte == 0));
    },
    reports(&["in host memory that is not registered"])
);

in_child!(
    the_memory_of_a_peer_without_access,
    ROCM_SIM_GPUS = "2",
    || {
        let start = allocate(ODD);
        ok!(hipSetDevice(1));
        fault(c"poke", start);
    },
    reports(&["GPU 1: kernel `poke`", "that is not mapped to GPU 1"])
);

in_child!(
    the_memory_of_a_peer_with_access_is_fine,
    ROCM_SIM_GPUS = "2",
    || {
        let start = allocate(ODD);
        ok!(hipSetDevice(1));
        ok!(hipDeviceEnablePeerAccess(0, 0));
        Kernel::compile(c"poke").launch(start);
        ok!(hipDeviceSynchronize());
        assert_eq!(download(start), 42);
    },
    is_silent()
);

in_child!(
    a_copy_past_the_end,
    || {
        // HIP refuses a copy that is too long, unless it is the memory that has become too short.
        let bytes = 4 << 20;
        let (device, host) = (allocate(bytes), map_and_register(bytes));
        let kind = hipMemcpyKind::hipMemcpyDeviceToHost;
        expect_error(ILLEGAL_ADDRESS, || {
            ok!(hipMemcpyAsync(
                pointer(host),
                pointer(device),
                bytes,
                kind,
                null_mut()
            ));
            unmap(host + bytes - 4096, 4096);
        });
    },
    // For some models ROCr leaves the last byte to a second packet.
    reports(&["a copy wrote 419430", "of which byte 4190208 lies"])
);

in_child!(
    memory_that_is_unmapped_under_a_running_kernel,
    || {
        let host = map_and_register(4096);
        Kernel::compile(c"poke_for_ever").launch(host);
        while glance(host) != 42 {
            std::thread::yield_now();
        }
        unmap(host, 4096);
        assert_eq!(synchronize(), ILLEGAL_ADDRESS);
    },
    reports(&["kernel `poke_for_ever` wrote 1 byte", "freed"])
);

in_child!(
    registered_memory_that_went_back_to_the_heap,
    || {
        let poke = Kernel::compile(c"poke");
        let mut host = vec![0u8; 64 << 20];
        ok!(hipHostRegister(host.as_mut_ptr().cast(), host.len(), 0));
        poke.launch(host.as_ptr() as usize);
        ok!(hipDeviceSynchronize());
        expect_error(ILLEGAL_ADDRESS, || {
            poke.launch(host.as_ptr() as usize);
            drop(host);
        });
    },
    reports(&["a registered range of 67108864 bytes that the host has freed"])
);

in_child!(
    a_write_to_registered_pages_that_are_read_only,
    || {
        let host = map_and_register(8192);
        Kernel::compile(c"poke").launch(host + 4096);
        ok!(hipDeviceSynchronize());
        // SAFETY: the page is this test's.
        let outcome = unsafe { libc::mprotect(pointer(host + 4096), 4096, libc::PROT_READ) };
        assert_eq!(outcome, 0);
        Kernel::compile(c"poke").launch(host);
        Kernel::compile(c"peek").launch(host + 4096);
        ok!(hipDeviceSynchronize());
        fault(c"poke", host + 4096);
    },
    reports(&[
        "`poke` wrote",
        "4096 bytes into a registered range of 8192 bytes that is read-only"
    ])
);

in_child!(
    a_write_to_virtual_memory_that_is_read_only,
    || {
        const BYTES: usize = 2 << 20;
        let mut properties = hipMemAllocationProp {
            type_: hipMemAllocationType::hipMemAllocationTypePinned,
            ..Default::default()
        };
        properties.location.type_ = hipMemLocationType::hipMemLocationTypeDevice;
        let (mut start, mut handle) = (null_mut(), null_mut());
        ok!(hipMemAddressReserve(&mut start, BYTES, 0, null_mut(), 0));
        ok!(hipMemCreate(&mut handle, BYTES, &properties, 0));
        ok!(hipMemMap(start, BYTES, 0, handle, 0));
        for (flags, kernel) in [
            (hipMemAccessFlags::hipMemAccessFlagsProtReadWrite, c"poke"),
            (hipMemAccessFlags::hipMemAccessFlagsProtRead, c"peek"),
        ] {
            let location = properties.location;
            ok!(hipMemSetAccess(
                start,
                BYTES,
                &hipMemAccessDesc { location, flags },
                1
            ));
            Kernel::compile(kernel).launch(start as usize);
            ok!(hipDeviceSynchronize());
        }
        assert_eq!(download(start as usize), 42);
        fault(c"poke", start as usize);
    },
    reports(&[
        "`poke` wrote",
        "a mapped range of 2097152 bytes that is read-only"
    ])
);

in_child!(
    a_trap,
    || {
        let give_up = Kernel::compile(c"give_up");
        expect_error(hipError_t::hipErrorLaunchFailure, || give_up.launch(0));
    },
    reports(&["kernel `give_up` stopped: trap 2"])
);

/// Registers pages that have a mapping of their own.
fn map_and_register(bytes: usize) -> usize {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the system chooses the address.
    let start = unsafe { libc::mmap(null_mut(), bytes, protection, flags, -1, 0) };
    ok!(hipHostRegister(start, bytes, 0));
    start as usize
}

fn unmap(start: usize, bytes: usize) {
    // SAFETY: the pages are from `map_and_register`, and only a GPU still uses them.
    assert_eq!(unsafe { libc::munmap(pointer(start), bytes) }, 0);
}
