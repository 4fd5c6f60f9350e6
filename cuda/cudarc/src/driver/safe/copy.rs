//! Filling and copying.

use std::sync::Arc;

use hip::{Slice, SliceMut};

use super::{
    CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceRepr, DriverError, HostSlice,
    ValidAsZeroBits, as_bytes, as_bytes_mut,
};
use crate::status::Told;

fn ensure_room(source: usize, destination: usize) -> Result<(), DriverError> {
    match source <= destination {
        true => Ok(()),
        false => Err(DriverError::invalid(format_args!(
            "the source has {source} elements but the destination {destination}"
        ))),
    }
}

impl CudaStream {
    #[inline]
    fn reading<T>(
        &self,
        source: &impl DevicePtr<T>,
        work: impl FnOnce(Slice<'_, u8>) -> Result<(), DriverError>,
    ) -> Result<(), DriverError> {
        // SAFETY: these are all of its elements, which are only read. A guard orders a bare address.
        unsafe {
            match source.known_span() {
                Some(span) => work(span.bytes_on(self, source.len()).into_slice()),
                None => {
                    let (address, _guard) = source.device_ptr(self);
                    work(self.queue.at(address, source.num_bytes()).into_slice())
                }
            }
        }
    }

    /// Lends the first `len` elements.
    #[inline]
    fn writing<T>(
        &self,
        destination: &mut impl DevicePtrMut<T>,
        len: usize,
        work: impl FnOnce(SliceMut<'_, u8>) -> Result<(), DriverError>,
    ) -> Result<(), DriverError> {
        ensure_room(len, destination.len())?;
        // SAFETY: it has so many, and is borrowed mutably. A guard orders a bare address.
        unsafe {
            if let Some(span) = destination.known_span() {
                return work(span.bytes_on(self, len));
            }
            let (address, _guard) = destination.device_ptr_mut(self);
            work(self.queue.at(address, len * size_of::<T>()))
        }
    }

    /// Queues the setting of all bytes to zero.
    pub fn memset_zeros<T: DeviceRepr + ValidAsZeroBits, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        dst: &mut Dst,
    ) -> Result<(), DriverError> {
        let (stream, len) = (self.ready()?, dst.len());
        self.writing(dst, len, |to| stream.fill(to, 0).told())
    }

    /// Allocates a copy of host data.
    pub fn clone_htod<T: DeviceRepr, Src: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>, DriverError> {
        let mut slice = self.allocate(src.len())?;
        self.memcpy_htod(src, &mut slice).map(|()| slice)
    }

    /// Copies host data to the start of `dst`. Up to 64 KiB, and from pinned memory, it does not wait.
    pub fn memcpy_htod<T: DeviceRepr, Src: HostSlice<T> + ?Sized, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<(), DriverError> {
        let stream = self.ready()?;
        if let Some(span) = src.visible_span() {
            // SAFETY: these are all of its elements, which are only read.
            let from = unsafe { span.bytes_on(self, span.len) };
            return self.writing(dst, span.len, |to| stream.copy(&from, to).told());
        }
        // SAFETY: the copy has finished with the elements before the guard goes.
        let (from, _guard) = unsafe { src.stream_synced_slice(self) };
        self.writing(dst, from.len(), |to| {
            stream.copy_from_host(as_bytes(from), to).told()
        })
    }

    /// Waits for the stream, and copies into a new `Vec`.
    pub fn clone_dtoh<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<Vec<T>, DriverError> {
        let (stream, len) = (self.ready()?, src.len());
        let mut host = Vec::<T>::new();
        host.try_reserve_exact(len).map_err(|error| {
            DriverError::because(
                crate::driver::sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY,
                error,
            )
        })?;
        // SAFETY: there is room for the elements, and the copy fills it.
        unsafe {
            let to = as_bytes_mut(&mut host.spare_capacity_mut()[..len]);
            self.reading(src, |from| stream.copy_to_host(from, to).told())?;
            host.set_len(len);
        }
        Ok(host)
    }

    /// Copies to the start of `dst`. Unless that is pinned or unified, it waits for the stream.
    pub fn memcpy_dtoh<T: DeviceRepr, Src: DevicePtr<T>, Dst: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<(), DriverError> {
        let (stream, len) = (self.ready()?, src.len());
        ensure_room(len, dst.len())?;
        // SAFETY: it has so many elements and is borrowed mutably. They get those of the source.
        unsafe {
            if let Some(span) = dst.visible_span() {
                return self.reading(src, |from| {
                    stream.copy(from, span.bytes_on(self, len)).told()
                });
            }
            let (to, _guard) = dst.stream_synced_mut_slice(self);
            self.reading(src, |from| {
                stream
                    .copy_to_host(from, as_bytes_mut(&mut to[..len]))
                    .told()
            })
        }
    }

    /// Queues a copy to the start of `dst`. The two may be on different GPUs.
    pub fn memcpy_dtod<T, Src: DevicePtr<T>, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<(), DriverError> {
        let stream = self.ready()?;
        let is_here = |slice: Slice<'_, u8>| slice.device().is_none_or(|it| it == stream.device());
        self.reading(src, |from| {
            self.writing(dst, src.len(), |to| {
                match is_here(from) && is_here(to.as_slice()) {
                    true => Ok(stream.copy(from, to).told()?),
                    false => Ok(stream.copy_peer(from, to).told()?),
                }
            })
        })
    }

    /// Allocates a copy of device data.
    pub fn clone_dtod<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>, DriverError> {
        let mut slice = self.allocate(src.len())?;
        self.memcpy_dtod(src, &mut slice).map(|()| slice)
    }

    /// The old name of [`clone_htod`](Self::clone_htod).
    #[deprecated = "use clone_htod"]
    pub fn memcpy_stod<T: DeviceRepr, Src: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>, DriverError> {
        self.clone_htod(src)
    }

    /// The old name of [`clone_dtoh`](Self::clone_dtoh).
    #[deprecated = "use clone_dtoh"]
    pub fn memcpy_dtov<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<Vec<T>, DriverError> {
        self.clone_dtoh(src)
    }
}
