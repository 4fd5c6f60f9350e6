//! The library's own heap is always glibc's. A program's replacement for `malloc` calls `mmap` and
//! `munmap`, whose hooks must not call back into it or wait for a thread that does.

use std::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn __libc_memalign(alignment: usize, bytes: usize) -> *mut u8;
    fn __libc_calloc(count: usize, bytes: usize) -> *mut u8;
    fn __libc_free(block: *mut u8);
}

/// What glibc aligns every block to.
const NATURAL_ALIGNMENT: usize = 16;

struct Glibc;

#[global_allocator]
static HEAP: Glibc = Glibc;

// SAFETY: glibc returns null, or a block of its own with the size and the alignment asked for.
unsafe impl GlobalAlloc for Glibc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a layout's alignment is a power of two.
        unsafe { __libc_memalign(layout.align(), layout.size()) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is valid, and a block that is not null has its size.
        unsafe {
            if layout.align() <= NATURAL_ALIGNMENT {
                return __libc_calloc(1, layout.size());
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from this allocator.
        unsafe { __libc_free(block) }
    }
}
