//! A driver of its own for each unit test, used the way ROCr uses one.

use crate::driver::Driver;
use crate::memory::host::{self, Map};
use crate::memory::{Intent, Label, Span, View, flags};
use crate::os::{PAGE, Result};
use crate::settings::Settings;
use crate::topology::Gpu;

pub(crate) const GPU: Gpu = Gpu(0);
pub(crate) const PEER: Gpu = Gpu(1);

/// Fresh pages of the host, which belong to the caller.
pub(crate) fn host_pages(bytes: u64) -> Span {
    let map = Map {
        flags: libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
        ..Map::blank(&(0..bytes), host::READ_WRITE)
    };
    // SAFETY: the system chooses the address.
    host::pages(unsafe { map.apply() }.unwrap(), bytes).unwrap()
}

#[derive(Debug)]
pub(crate) struct Buffer {
    pub handle: u64,
    pub start: u64,
    pub pages: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Rig(pub &'static Driver);

impl Rig {
    pub(crate) fn new(variables: &[(&str, &str)]) -> Self {
        Self(Box::leak(Box::new(Driver::new(
            Settings::with(variables).unwrap(),
        ))))
    }

    pub(crate) fn view(self) -> View<'static> {
        self.0.memory.view(GPU)
    }

    /// Device memory that [`GPU`] may read and write, with a page of room on either side.
    pub(crate) fn allocate(self, bytes: u64) -> Result<Buffer> {
        self.allocate_with(bytes, flags::VRAM | flags::WRITABLE)
    }

    pub(crate) fn allocate_with(self, bytes: u64, flags: u32) -> Result<Buffer> {
        let start = host_pages(bytes + 2 * PAGE).start + PAGE;
        let pages = host::pages(start, bytes)?;
        let label = Label::new(pages.end - start, GPU.id(), flags);
        let allocate = || self.0.memory.allocate(GPU, start, label, &self.0.controls);
        let handle = Intent::Allocate { bytes }.during(allocate)?;
        // SAFETY: the pages have just been set aside.
        unsafe { self.0.memory.map_to_gpu(handle, GPU) }?;
        Ok(Buffer {
            handle,
            start,
            pages,
        })
    }

    pub(crate) fn free(self, buffer: Buffer) {
        self.0.memory.free(buffer.handle).unwrap();
        // SAFETY: the pages were the buffer's.
        unsafe { self.0.memory.unmap(buffer.pages) }.unwrap();
    }
}
