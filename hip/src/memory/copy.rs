//! Copies of contiguous ranges.

use std::ffi::c_void;

use hip_sys::hipMemcpyKind;

use super::staging;
use crate::runtime::{self, lock};
use crate::{Error, ErrorKind, Op, Pod, Result, Slice, SliceMut, Stream};

impl Stream {
    /// Queues a copy between two ranges of the same length, in device or
    /// [host-visible](crate::HostBuffer) memory.
    #[doc(alias("hipMemcpyDtoDAsync", "hipMemcpyAsync"))]
    pub fn copy<'a, 'b, T: Pod>(
        &self,
        source: impl Into<Slice<'a, T>>,
        destination: impl Into<SliceMut<'b, T>>,
    ) -> Result<()> {
        let (source, destination) = (source.into(), destination.into());
        ensure_same_len("copy", source.len(), destination.len())?;
        let bytes = source.bytes();
        if bytes == 0 {
            return Ok(());
        }
        let on_device = source
            .device()
            .and(destination.as_slice().device())
            .is_some();
        self.submit(|op| {
            let (from, to) = (op.read(source)?.cast(), op.write(destination)?.cast());
            let (kind, stream) = (hipMemcpyKind::hipMemcpyDefault, op.raw_stream());
            // SAFETY: both ranges hold `bytes`, and their borrows keep them apart.
            unsafe {
                match on_device {
                    true => call!(hipMemcpyDtoDAsync(
                        to,
                        <*const _>::cast_mut(from),
                        bytes,
                        stream
                    )),
                    false => call!(hipMemcpyAsync(to, from, bytes, kind, stream)),
                }?;
            }
            op.capture().map_or(Ok(()), |it| it.note_copy(bytes))
        })
    }

    /// As [`copy`](Self::copy), between buffers on any two GPUs. It needs no peer access, but is
    /// faster with it.
    ///
    /// Before ROCm 7.2 it [allows](crate::GrowableBuffer::allow_access) the other GPUs access to a
    /// growable buffer, and fails if they cannot have that.
    #[doc(alias = "hipMemcpyPeerAsync")]
    pub fn copy_peer<'a, 'b, T: Pod>(
        &self,
        source: impl Into<Slice<'a, T>>,
        destination: impl Into<SliceMut<'b, T>>,
    ) -> Result<()> {
        let (source, destination) = (source.into(), destination.into());
        ensure_same_len("copy_peer", source.len(), destination.len())?;
        let bytes = source.bytes();
        if bytes == 0 {
            return Ok(());
        }
        let (here, ends) = (
            self.device(),
            [source.device(), destination.as_slice().device()],
        );
        let is_near =
            |end: Slice<'_, T>| end.device() == Some(here) && !end.is_taken_for_the_hosts();
        let is_any_far = ends.iter().flatten().any(|&end| end != here);
        let is_indirect = is_any_far && !is_near(source) && !is_near(destination.as_slice());
        if is_indirect && (self.is_capturing() || runtime::is_before(6, 3)) {
            // There HIP gives this GPU access to another's memory only for a copy to or from its own.
            let mut stop = self.alloc(source.len())?;
            self.copy_peer(source, &mut stop)?;
            return self.copy_peer(&stop, destination);
        }
        source.open_for_copy([Some(here), ends[1]])?;
        (destination.as_slice()).open_for_copy([Some(here), ends[0]])?;
        let ordinal = |slice: Slice<'_, T>| slice.device().unwrap_or(here).as_raw();
        let (from_gpu, to_gpu) = (ordinal(source), ordinal(destination.as_slice()));
        self.submit(|op| {
            let (from, to) = (
                op.read_peer(source)?.cast(),
                op.write_peer(destination)?.cast(),
            );
            let (kind, stream) = (hipMemcpyKind::hipMemcpyDefault, op.raw_stream());
            // SAFETY: both ranges hold `bytes`, and their borrows keep them apart.
            unsafe {
                match op.is_capturing() {
                    // HIP does not capture a peer copy: it would run at once.
                    true => call!(hipMemcpyAsync(to, from, bytes, kind, stream)),
                    false => call!(hipMemcpyPeerAsync(
                        to, to_gpu, from, from_gpu, bytes, stream
                    )),
                }?;
            }
            op.capture().map_or(Ok(()), |it| it.note_copy(bytes))
        })
    }

    /// Copies host data into a range of the same length. `source` is free again on return.
    ///
    /// Up to 64 KiB go through pinned memory of the stream's own and do not wait. A larger copy
    /// waits for the stream.
    #[doc(alias = "hipMemcpyHtoDAsync")]
    pub fn copy_from_host<'a, T: Pod>(
        &self,
        source: &[T],
        destination: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let destination = destination.into();
        ensure_same_len("copy_from_host", source.len(), destination.len())?;
        let bytes = size_of_val(source);
        if bytes == 0 {
            return Ok(());
        }
        self.submit(|op| {
            let (to, stream) = (op.write(destination)?.cast(), op.raw_stream());
            // SAFETY: the destination holds `bytes`. So does each source below, for as long as
            // the copy runs.
            let enqueue =
                |from: *const c_void| unsafe { call!(hipMemcpyHtoDAsync(to, from, bytes, stream)) };
            if let Some(capture) = op.capture() {
                enqueue(capture.preserve(bytemuck::cast_slice(source))?)?;
                capture.note_copy(bytes)
            } else if bytes <= staging::LARGEST_UPLOAD {
                lock(self.staging()).upload(self.queue(), bytemuck::cast_slice(source), enqueue)
            } else {
                enqueue(source.as_ptr().cast()).and(self.queue().drain())
            }
        })
    }

    /// Waits for the stream, and copies a range into host memory of the same length.
    #[doc(alias = "hipMemcpyDtoHAsync")]
    pub fn copy_to_host<'a, T: Pod>(
        &self,
        source: impl Into<Slice<'a, T>>,
        destination: &mut [T],
    ) -> Result<()> {
        let source = source.into();
        ensure_same_len("copy_to_host", source.len(), destination.len())?;
        // SAFETY: the destination has room for the source.
        unsafe { self.copy_to_address(source, destination.as_mut_ptr()) }
    }

    /// Waits for the stream, and copies a range into a new `Vec`.
    pub fn download<'a, T: Pod>(&self, source: impl Into<Slice<'a, T>>) -> Result<Vec<T>> {
        let source = source.into();
        let mut host = Vec::new();
        host.try_reserve_exact(source.len()).map_err(|_| {
            let reason = format_args!("the host has no room for {} bytes", source.bytes());
            Error::refused("download", ErrorKind::OutOfMemory, reason)
        })?;
        // SAFETY: there is room for the source, the copy fills it, and any bytes are a valid `T`.
        unsafe {
            self.copy_to_address(source, host.as_mut_ptr())?;
            host.set_len(source.len());
        }
        Ok(host)
    }

    /// # Safety
    ///
    /// `to` may be written for `source.len()` elements until this returns.
    unsafe fn copy_to_address<T: Pod>(&self, source: Slice<'_, T>, to: *mut T) -> Result<()> {
        let bytes = source.bytes();
        if bytes == 0 {
            return Ok(());
        }
        self.submit_download(|op| {
            let from = op.read(source)?.cast_mut();
            // SAFETY: both sides hold `bytes`, and the wait ends the copy.
            unsafe {
                call!(hipMemcpyDtoHAsync(
                    to.cast(),
                    from.cast(),
                    bytes,
                    op.raw_stream()
                ))
            }
        })
    }

    /// Submits a copy to the host's own memory, and waits for it.
    pub(super) fn submit_download<'env>(
        &'env self,
        enqueue: impl FnOnce(&mut Op<'env>) -> Result<()>,
    ) -> Result<()> {
        self.checked_wait(|| {
            self.submit(|op| {
                op.refuse_capture("a copy to the host")?;
                enqueue(op).and(self.queue().drain())
            })
        })
    }
}

pub(crate) fn ensure_same_len(
    operation: &'static str,
    source: usize,
    destination: usize,
) -> Result<()> {
    if source == destination {
        return Ok(());
    }
    let reason = format_args!("the source has {source} elements but the destination {destination}");
    Err(Error::invalid(operation, reason))
}
