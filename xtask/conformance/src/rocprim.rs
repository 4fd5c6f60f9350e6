//! Draws cases from each of rocPRIM's test programs.

use anyhow::Result;

use crate::folder::{self, Unfit};
use crate::program::Program;
use crate::sample::Sample;

pub(crate) const FOLDER: &str = "libexec/rocm/librocprim-tests";
pub(crate) const ACCEPTED_SKIPS: &[&str] = &[
    "Cannot run test of block size",
    "Cannot run test of warp size",
    "Unsupported test warp size",
    // With no words, where an algorithm is not stable or does not take the block's size.
    "test_block_sort.hpp:",
];

const UNFIT: &[Unfit] = &[
    (
        &["test_intrinsics_atomic"],
        "each case has a million threads that loop a thousand times",
    ),
    (
        &["test_device_batch_memcpy:*/14.*"],
        "the case copies a million buffers",
    ),
    (
        &["test_device_find_first_of", "test_device_partial_sort"],
        "each case makes hundreds of calls on up to a million elements",
    ),
    (
        &["*Large*", "*Over4G*"],
        "the cases have up to billions of elements",
    ),
    (
        &["test_linking"],
        "the program looks for its libraries where Debian would install them",
    ),
    (
        &["test_texture_cache_iterator"],
        "the simulator has no typed buffers",
    ),
];

pub(crate) fn draw(programs: &mut Program, seed: u32) -> Result<Sample> {
    // Left alone, each case runs with several seeds.
    programs.command.env("ROCPRIM_TEST_RUNS", "1");
    folder::draw(programs, UNFIT, seed)
}
