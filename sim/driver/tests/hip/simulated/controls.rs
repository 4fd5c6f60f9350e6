//! The settings, and the functions that steer the simulator from inside a process.

use std::ptr::null_mut;
use std::time::Duration;

use hip_sys::*;

use crate::child::in_child;
use crate::gpu::*;

const OUT_OF_MEMORY: Result<usize, hipError_t> = Err(hipError_t::hipErrorOutOfMemory);

/// Shows that a kernel waits between `stop` and `resume`, and is counted once it has run.
fn stalls_between(stop: impl Fn() -> u64, resume: impl Fn() -> u64) {
    let (poke, flag) = (Kernel::compile(c"poke"), allocate_pinned(2));
    poke.launch(flag);
    ok!(hipDeviceSynchronize());
    let dispatches = control(c"rocm_sim_dispatch_count", &[]);
    stop();
    poke.launch(flag + 1);
    std::thread::sleep(Duration::from_millis(50));
    assert_eq!(
        status!(hipStreamQuery(null_mut())),
        hipError_t::hipErrorNotReady
    );
    assert_eq!(glance(flag + 1), 0);
    resume();
    ok!(hipDeviceSynchronize());
    assert_eq!(glance(flag + 1), 42);
    assert_eq!(control(c"rocm_sim_dispatch_count", &[]), dispatches + 1);
}

in_child!(
    a_hold_keeps_work_back,
    || stalls_between(
        || control(c"rocm_sim_hold_queues", &[]),
        || control(c"rocm_sim_release_queues", &[])
    ),
    is_silent()
);

in_child!(
    a_delay_keeps_work_back_until_it_is_lifted,
    || stalls_between(
        || control(c"rocm_sim_set_delay", &[u64::MAX, 0, 0]),
        || control(c"rocm_sim_set_delay", &[0, 0, 0])
    ),
    is_silent()
);

in_child!(
    just_the_nth_allocation_fails,
    || {
        free(allocate(1));
        control(c"rocm_sim_fail_allocation", &[3]);
        let failed = [8; 5].map(|bytes| try_allocate(bytes) == OUT_OF_MEMORY);
        assert_eq!(failed, [false, false, true, false, false]);
        assert_eq!(control(c"rocm_sim_fail_allocation", &[0]), 0);
    },
    is_silent()
);

in_child!(
    large_allocations_fail,
    ROCM_SIM_FAIL_ABOVE = "32M",
    || {
        allocate(32 << 20);
        assert_eq!(try_allocate((32 << 20) + 1), OUT_OF_MEMORY);
        control(c"rocm_sim_fail_allocations_above", &[u64::MAX]);
        allocate(64 << 20);
    },
    is_silent()
);

in_child!(
    vram_runs_out_and_comes_back,
    ROCM_SIM_VRAM = "1G",
    || {
        let first = allocate(600 << 20);
        let (mut available, mut total) = (0, 0);
        ok!(hipMemGetInfo(&mut available, &mut total));
        assert!(total == 1 << 30 && available <= 424 << 20);
        assert_eq!(try_allocate(600 << 20), OUT_OF_MEMORY);
        free(first);
        allocate(600 << 20);
    },
    is_silent()
);

in_child!(
    live_allocations_are_counted_to_the_byte,
    || {
        let names = [
            c"rocm_sim_live_allocations",
            c"rocm_sim_live_bytes",
            c"rocm_sim_live_pinned_allocations",
            c"rocm_sim_live_pinned_bytes",
        ];
        let live = || names.map(|name| control(name, &[]));
        // HIP makes allocations of its own when it first waits for the device.
        free(allocate(1));
        let before = live();
        let (a, b, pinned) = (allocate(1001), allocate(3), allocate_pinned(77));
        let added: Vec<_> = live()
            .iter()
            .zip(before)
            .map(|(now, then)| now - then)
            .collect();
        assert_eq!(added, [2, 1004, 1, 77]);
        [a, b].into_iter().for_each(free);
        ok!(hipHostFree(pointer(pinned)));
        assert_eq!(live(), before);
    },
    is_silent()
);

in_child!(
    a_bad_setting_is_named_and_leaves_no_gpu,
    ROCM_SIM_GPUS = "many",
    || assert_eq!(try_allocate(1), Err(hipError_t::hipErrorNoDevice)),
    passes_and_says(&[r#"ROCM_SIM_GPUS is "many", but must be a whole number from 1 to 8"#])
);
