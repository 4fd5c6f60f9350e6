//! A stream's ring of pinned memory, through which small uploads pass without waiting.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::Mutex;

use crate::Result;
use crate::call::Handle;
use crate::event::RawEvent;
use crate::runtime::{self, lock};
use crate::stream::Queue;

pub(super) const LARGEST_UPLOAD: usize = 64 << 10;
const CHUNK_BYTES: usize = 4 * LARGEST_UPLOAD;
/// A host that is this many chunks ahead of the GPU waits for it, rather than pin ever more memory.
const MOST_CHUNKS: usize = 64;

/// Chunks of streams that are gone. They are not freed, since that would wait for every device.
static SPARE: Mutex<Vec<Handle<c_void>>> = Mutex::new(Vec::new());

/// Must be dropped only once the stream has finished its work, and before the stream is destroyed.
#[derive(Debug, Default)]
pub(crate) struct Staging {
    /// The chunk that is being filled, and how much of it is taken.
    open: Option<(Handle<c_void>, usize)>,
    /// Oldest first, each with an event that follows its last copy.
    full: VecDeque<(Handle<c_void>, RawEvent)>,
}

impl Staging {
    /// Calls `enqueue` with a pinned copy of `data`, which stays until `stream` is past that work.
    pub(super) fn upload(
        &mut self,
        stream: &Queue,
        data: &[u8],
        enqueue: impl FnOnce(*const c_void) -> Result<()>,
    ) -> Result<()> {
        let (chunk, used) = match self.open {
            Some((chunk, used)) if used + data.len() <= CHUNK_BYTES => (chunk, used),
            _ => (self.next_chunk(stream)?, 0),
        };
        self.open = Some((chunk, (used + data.len()).next_multiple_of(64)));
        // SAFETY: the data fits into the rest of the chunk, which no queued copy reads.
        let staged = unsafe {
            let staged = chunk.0.byte_add(used);
            staged
                .cast::<u8>()
                .copy_from_nonoverlapping(data.as_ptr(), data.len());
            staged
        };
        enqueue(staged)
    }

    fn next_chunk(&mut self, stream: &Queue) -> Result<Handle<c_void>> {
        if let Some((chunk, _)) = self.open {
            let event = RawEvent::untimed()?;
            // SAFETY: the stream is open, and outlives its ring.
            stream.while_open(|raw| unsafe { event.record(raw) })?;
            self.full.push_back((chunk, event));
            self.open = None;
        }
        if let Some(&(oldest, ref event)) = self.full.front() {
            if self.full.len() >= MOST_CHUNKS {
                event.synchronize()?;
            }
            if event.is_done()? {
                self.full.pop_front();
                return Ok(oldest);
            }
        }
        if let Some(spare) = lock(&SPARE).pop() {
            return Ok(spare);
        }
        // SAFETY: HIP writes one pointer.
        unsafe {
            fetch!(hipHostMalloc(
                out,
                CHUNK_BYTES,
                hip_sys::hipHostMallocPortable
            ))
        }
        .map(Handle)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let full = self.full.drain(..).map(|(chunk, _)| chunk);
        let chunks: Vec<_> = full.chain(self.open.map(|(chunk, _)| chunk)).collect();
        runtime::release(move || lock(&SPARE).extend(chunks));
    }
}
