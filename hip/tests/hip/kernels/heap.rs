//! A launch allocates nothing on Rust's heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use hip::{Grid, Result};

use super::module;
use crate::support::stream;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn only_the_first_launch_on_a_stream_allocates() -> Result<()> {
    // The trace of `cargo xtask coverage` allocates at the first call from each place.
    allocations_of_three_launches()?;
    let [first, later @ ..] = allocations_of_three_launches()?;
    assert_ne!(first, 0);
    assert_eq!(later, [0, 0]);
    Ok(())
}

/// On a new stream.
fn allocations_of_three_launches() -> Result<[usize; 3]> {
    let (stream, module) = (stream(), module());
    let affine = module.kernel("affine")?;
    let (x, mut y) = (stream.upload(&[1u32, 2])?, stream.zeros::<u32>(2)?);
    let bias = stream.upload(&[10u32, 20])?.freeze()?;
    let mut allocations = |a: u32| -> Result<usize> {
        let before = ALLOCATIONS.get();
        let mut launch = affine.on(&stream);
        launch.arg(&mut y).arg(&x).arg(&bias).arg(a).arg(2usize);
        // SAFETY: all buffers have `n` elements.
        unsafe { launch.launch(Grid::for_elements(2))? };
        Ok(ALLOCATIONS.get() - before)
    };
    let (first, second) = (allocations(1)?, allocations(2)?);
    let _total = module.global::<u32>(&stream, "total")?;
    let third = allocations(3)?;
    assert_eq!(y.to_vec()?, [13, 26]);
    Ok([first, second, third])
}
