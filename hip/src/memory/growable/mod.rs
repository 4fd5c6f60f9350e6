//! Virtual memory: a buffer that grows and shrinks in place.

mod mapping;
mod physical;
#[cfg(unix)]
mod sharing;

use std::fmt;
use std::ops::RangeBounds;
use std::sync::{Arc, Mutex};

use mapping::Mapping;
pub use physical::PhysicalMemory;

use super::peers::full_access;
use super::{Allocation, Backing, Order, Storage, bytes_of, release_after_work};
use crate::runtime::{self, Quiet, lock};
use crate::{Buffer, Device, Error, Pod, Rejected, Result, Slice, SliceMut, Stream};

/// An array in a GPU's memory that grows with no copy, and whose address never changes.
///
/// It reserves addresses for its greatest length, which costs no memory, and maps pieces of
/// [`PhysicalMemory`] as it grows. It is an operand like any [`Buffer`], and may grow while work
/// on it is queued or a graph holds it.
///
/// ```no_run
/// # let stream = hip::Device::new(0)?.create_stream()?;
/// let mut tokens = stream.alloc_growable::<u32>(1 << 32)?;
/// tokens.resize(1000)?;
/// stream.fill(&mut tokens, 7)?;
/// tokens.resize(1_000_000)?; // the first 1000 stay where they are
/// # Ok::<(), hip::Error>(())
/// ```
pub struct GrowableBuffer<T> {
    buffer: Buffer<T>,
    max_len: usize,
    /// Shared with the allocation, which may outlive this value.
    mapping: Arc<Mutex<Mapping>>,
}

impl Backing for Arc<Mutex<Mapping>> {
    fn release(self: Box<Self>, order: Order) {
        // SAFETY: the allocation is gone, and so is its buffer. Its work is done by then.
        release_after_work(order, move || drop(unsafe { lock(&self).free() }));
    }
}

impl<T: Pod> Slice<'_, T> {
    fn mapping(&self) -> Option<&Arc<Mutex<Mapping>>> {
        self.allocation().storage().get()
    }

    /// Whether a memset may fail on it: before 6.4, HIP refuses one that goes past a piece's end.
    pub(crate) fn is_in_too_many_pieces(&self) -> bool {
        (self.mapping()).is_some_and(|it| runtime::is_before(6, 4) && lock(it).pieces().len() > 1)
    }

    /// HIP 6.4 copies virtual memory as if it were the host's. HIP 7.2 does not, and those between
    /// are untried.
    pub(super) fn is_taken_for_the_hosts(&self) -> bool {
        self.mapping().is_some() && runtime::is_before(7, 2)
    }

    /// Readies it for a copy that involves these GPUs, any of which HIP may then run it on.
    pub(super) fn open_for_copy(&self, users: [Option<Device>; 2]) -> Result<()> {
        let mapping = self.mapping().filter(|_| self.is_taken_for_the_hosts());
        let (Some(mapping), Some(owner)) = (mapping, self.device()) else {
            return Ok(());
        };
        let _current = owner.enter()?;
        let mut users = users.into_iter().flatten();
        users.try_for_each(|user| lock(mapping).allow(full_access(user, owner)?))
    }
}

impl Stream {
    /// An empty buffer, at home on this stream, that can grow to `max_len` elements.
    #[doc(alias("hipMemAddressReserve", "hipMemAddressFree"))]
    pub fn alloc_growable<T: Pod>(&self, max_len: usize) -> Result<GrowableBuffer<T>> {
        let _current = self.device().enter()?;
        let mapping = Mapping::reserve(self.device(), bytes_of::<T>("alloc_growable", max_len)?)?;
        let (start, mapping) = (mapping.start(), Arc::new(Mutex::new(mapping)));
        let storage = Storage::Other(Box::new(mapping.clone()));
        // SAFETY: it has no elements yet, and the range is ours until the storage is released.
        let buffer = unsafe { Buffer::over(self, start, 0, storage) };
        Ok(GrowableBuffer {
            buffer,
            max_len,
            mapping,
        })
    }
}

impl<T: Pod> GrowableBuffer<T> {
    /// Sets the length. New elements have unspecified contents, and no memory is given back.
    ///
    /// Growing past the mapped memory maps one more piece, so grow in large steps.
    ///
    /// # Errors
    ///
    /// Past [`max_len`](Self::max_len), or if the GPU has no room. The buffer is then unchanged.
    #[doc(alias("hipMemMap", "hipMemSetAccess"))]
    pub fn resize(&mut self, len: usize) -> Result<()> {
        let _current = self.device().enter()?;
        if len > self.max_len {
            let reason = format_args!(
                "{len} elements exceed the {} that were reserved",
                self.max_len
            );
            return Err(Error::invalid("resize", reason));
        }
        let mut mapping = lock(&self.mapping);
        let missing = (len * size_of::<T>()).saturating_sub(mapping.mapped());
        if missing > 0 {
            mapping.push(self.device().create_physical_memory(missing)?)?;
        }
        // SAFETY: that many elements are mapped.
        unsafe { self.buffer.set_len(len) };
        Ok(())
    }

    /// Maps `piece` after the memory that is mapped already. The length stays as it is, and
    /// [`resize`](Self::resize) then uncovers the piece's contents.
    ///
    /// # Errors
    ///
    /// If the piece belongs to another GPU, or does not fit into the reserved addresses.
    pub fn push(&mut self, piece: PhysicalMemory) -> Result<(), Rejected<PhysicalMemory>> {
        let (theirs, ours) = (piece.device(), self.device());
        if theirs != ours {
            let reason = format_args!("the piece is on {theirs} but the buffer is on {ours}");
            return Err(Rejected::new(piece, Error::invalid("push", reason)));
        }
        let (_current, piece) = Rejected::unless(ours.enter(), piece)?;
        lock(&self.mapping).push(piece)
    }

    /// Waits for its work and unmaps its last piece, which keeps its contents. The length is cut to
    /// what is left.
    ///
    /// # Errors
    ///
    /// If a graph holds the buffer, or any thread is capturing one.
    #[doc(alias = "hipMemUnmap")]
    pub fn pop(&mut self) -> Result<Option<PhysicalMemory>> {
        let _current = self.device().enter()?;
        if Quiet::is_on() {
            return Err(Error::not_now(
                "pop",
                "memory cannot be unmapped while a graph is being captured",
            ));
        }
        let mut mapping = lock(&self.mapping);
        let piece = Allocation::change(self.buffer.allocation_mut(), "pop", |order, _| {
            order.wait()?;
            // SAFETY: its work is done, nothing else holds the memory, and the length is cut below.
            unsafe { mapping.pop() }
        })?;
        let room = mapping
            .mapped()
            .checked_div(size_of::<T>())
            .unwrap_or(usize::MAX);
        // SAFETY: that many elements are still mapped.
        unsafe { self.buffer.set_len(self.buffer.len().min(room)) };
        Ok(piece)
    }

    /// Frees the pieces that lie wholly past the length. If there are any, it waits and can fail as
    /// [`pop`](Self::pop) does.
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        runtime::ensure_callable()?;
        let needed = self.as_slice().bytes();
        let has_spare = |mapping: &Mapping| {
            mapping
                .pieces()
                .last()
                .is_some_and(|last| mapping.mapped() - last.bytes() >= needed)
        };
        while has_spare(&lock(&self.mapping)) {
            self.pop()?;
        }
        Ok(())
    }

    /// Lets kernels on `peer` read and write the buffer, as it is and as it grows.
    pub fn allow_access(&mut self, peer: Device) -> Result<()> {
        let _current = self.device().enter()?;
        lock(&self.mapping).allow(full_access(peer, self.device())?)
    }

    /// Whether kernels on `device` may read and write the buffer.
    #[doc(alias = "hipMemGetAccess")]
    pub fn is_accessible_from(&self, device: Device) -> Result<bool> {
        let _current = self.device().enter()?;
        lock(&self.mapping).allows(device)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// The length that it can grow to.
    pub fn max_len(&self) -> usize {
        self.max_len
    }

    /// How many bytes of the GPU's memory it has mapped.
    pub fn mapped_bytes(&self) -> Result<usize> {
        runtime::ensure_callable()?;
        Ok(lock(&self.mapping).mapped())
    }

    /// Its home stream.
    pub fn stream(&self) -> &Stream {
        self.buffer.stream()
    }

    /// The GPU that it lies on.
    pub fn device(&self) -> Device {
        self.buffer.device()
    }

    /// Makes `stream` its home. See [`Buffer::move_to`].
    pub fn move_to(&mut self, stream: &Stream) -> Result<()> {
        self.buffer.move_to(stream)
    }

    /// Fixes its length, and makes it an ordinary buffer. Nothing is copied.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }

    /// Borrows all of it for reading.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.buffer.as_slice()
    }

    /// Borrows all of it for writing.
    #[inline]
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        self.buffer.as_slice_mut()
    }

    /// Borrows a range for reading. A range that leaves the buffer is an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.buffer.slice(range)
    }

    /// Borrows a range for writing. A range that leaves the buffer is an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.buffer.slice_mut(range)
    }

    /// Waits for the work on it, and copies it to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.buffer.to_vec()
    }

    /// Its device address, with no ordering: use [`Stream::submit`] to queue work on it.
    pub fn as_raw(&self) -> *mut T {
        self.buffer.as_raw()
    }
}

impl<'a, T: Pod> From<&'a GrowableBuffer<T>> for Slice<'a, T> {
    #[inline]
    fn from(growable: &'a GrowableBuffer<T>) -> Self {
        growable.as_slice()
    }
}

impl<'a, T: Pod> From<&'a mut GrowableBuffer<T>> for SliceMut<'a, T> {
    #[inline]
    fn from(growable: &'a mut GrowableBuffer<T>) -> Self {
        growable.as_slice_mut()
    }
}

impl<T: Pod> fmt::Debug for GrowableBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().describe("GrowableBuffer", f)
    }
}
