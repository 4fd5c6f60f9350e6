//! Copies and fills of rectangles and boxes.

use std::ffi::c_void;

use hip_sys::{hipError_t, hipExtent, hipMemcpy3DParms, hipMemcpyKind, hipStream_t};

use super::fill::Pattern;
use super::pitched::{Spacing, extent_of, is_empty};
use crate::{Error, ErrorKind, Pitched, Pod, Result, Slice, SliceMut, Stream, runtime};

/// # Safety
///
/// The box fits at both ends, which do not overlap and stay valid while the copy runs.
pub(super) unsafe fn enqueue(
    source: (*const c_void, Spacing),
    destination: (*mut c_void, Spacing),
    extent: hipExtent,
    direction: hipMemcpyKind,
    stream: hipStream_t,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let copy = |kind| unsafe { enqueue_as(source, destination, extent, kind, stream) };
    if !runtime::is_before(6, 4) {
        return copy(hipMemcpyKind::hipMemcpyDefault);
    }
    // Left to find the direction, HIP 6.0 adds an address's offset in pinned memory a second time.
    copy(direction).or_else(|error| {
        error.unless(hipError_t::hipErrorInvalidValue)?;
        let reason = "HIP refuses the box; one that spans pieces of virtual memory needs ROCm 6.4";
        Err(Error::refused(
            "copy",
            ErrorKind::UnsupportedVersion,
            reason,
        ))
    })
}

/// # Safety
///
/// As for [`enqueue`].
unsafe fn enqueue_as(
    (from, source): (*const c_void, Spacing),
    (to, destination): (*mut c_void, Spacing),
    extent: hipExtent,
    kind: hipMemcpyKind,
    stream: hipStream_t,
) -> Result<()> {
    if extent.depth == 1 {
        let hipExtent { width, height, .. } = extent;
        // SAFETY: the caller's promise.
        return unsafe {
            call!(hipMemcpy2DAsync(
                to,
                destination.row_bytes,
                from,
                source.row_bytes,
                width,
                height,
                kind,
                stream
            ))
        };
    }
    // Given a width, HIP refuses a box whose last layer is not there in full.
    let parameters = hipMemcpy3DParms {
        srcPtr: source.at(from.cast_mut(), 0),
        dstPtr: destination.at(to, 0),
        extent,
        kind,
        ..Default::default()
    };
    // SAFETY: the caller's promise.
    unsafe { call!(hipMemcpy3DAsync(&raw const parameters, stream)) }
}

/// Names a copy's operands to `stream` and returns its parameters, for a graph's node. `None` if the
/// box is empty, or a side is not device memory.
pub(crate) fn box_on_device<T: Pod>(
    stream: &Stream,
    source: &Pitched<Slice<'_, T>>,
    destination: &mut Pitched<SliceMut<'_, T>>,
    extent: [usize; 3],
) -> Result<Option<hipMemcpy3DParms>> {
    let devices = [source.data.device(), destination.data.as_slice().device()];
    if is_empty::<T>(extent) || devices.contains(&None) {
        return Ok(None);
    }
    let from = source.fit::<T>("copy", source.data.len(), extent)?;
    let to = destination.fit::<T>("copy", destination.data.len(), extent)?;
    stream.submit(|op| {
        Ok(Some(hipMemcpy3DParms {
            srcPtr: from.at(op.read(source.data)?.cast_mut().cast(), 0),
            dstPtr: to.at(op.write(&mut destination.data)?.cast(), 0),
            extent: extent_of::<T>(extent),
            kind: hipMemcpyKind::hipMemcpyDeviceToDevice,
            ..Default::default()
        }))
    })
}

impl Stream {
    /// Queues a copy of `[rows, columns]` elements. What lies between the rows is left alone.
    ///
    /// # Errors
    ///
    /// If the rectangle leaves either side, or is wider than a pitch.
    #[doc(alias = "hipMemcpy2DAsync")]
    pub fn copy_2d<'a, 'b, T: Pod>(
        &self,
        source: Pitched<impl Into<Slice<'a, T>>>,
        destination: Pitched<impl Into<SliceMut<'b, T>>>,
        [rows, columns]: [usize; 2],
    ) -> Result<()> {
        self.copy_3d(source, destination, [1, rows, columns])
    }

    /// As [`copy_2d`](Self::copy_2d), for a box of `[layers, rows, columns]`.
    #[doc(alias = "hipMemcpy3DAsync")]
    pub fn copy_3d<'a, 'b, T: Pod>(
        &self,
        source: Pitched<impl Into<Slice<'a, T>>>,
        destination: Pitched<impl Into<SliceMut<'b, T>>>,
        extent: [usize; 3],
    ) -> Result<()> {
        if is_empty::<T>(extent) {
            return Ok(());
        }
        let (source, destination) = (source.map(Into::into), destination.map(Into::into));
        let from = source.fit::<T>("copy", source.data.len(), extent)?;
        let to = destination.fit::<T>("copy", destination.data.len(), extent)?;
        self.submit(|op| {
            let (from, to) = (
                (op.read(source.data)?.cast(), from),
                (op.write(destination.data)?.cast(), to),
            );
            let direction = hipMemcpyKind::hipMemcpyDeviceToDevice;
            // SAFETY: the box fits both operands, and their borrows keep them apart.
            unsafe { enqueue(from, to, extent_of::<T>(extent), direction, op.raw_stream()) }
        })
    }

    /// As [`copy_2d`](Self::copy_2d), from host memory. It waits for the stream.
    pub fn copy_2d_from_host<'a, T: Pod>(
        &self,
        source: Pitched<&[T]>,
        destination: Pitched<impl Into<SliceMut<'a, T>>>,
        [rows, columns]: [usize; 2],
    ) -> Result<()> {
        self.copy_3d_from_host(source, destination, [1, rows, columns])
    }

    /// As [`copy_3d`](Self::copy_3d), from host memory. It waits for the stream.
    pub fn copy_3d_from_host<'a, T: Pod>(
        &self,
        source: Pitched<&[T]>,
        destination: Pitched<impl Into<SliceMut<'a, T>>>,
        extent: [usize; 3],
    ) -> Result<()> {
        if is_empty::<T>(extent) {
            return Ok(());
        }
        let destination = destination.map(Into::into);
        let from = (
            source.data.as_ptr().cast(),
            source.fit::<T>("copy", source.data.len(), extent)?,
        );
        let to = destination.fit::<T>("copy", destination.data.len(), extent)?;
        self.submit(|op| {
            op.refuse_capture("a pitched copy from the host")?;
            let to = (op.write(destination.data)?.cast(), to);
            let direction = hipMemcpyKind::hipMemcpyHostToDevice;
            // SAFETY: the box fits both sides, and the wait ends the copy.
            unsafe { enqueue(from, to, extent_of::<T>(extent), direction, op.raw_stream()) }
                .and(self.queue().drain())
        })
    }

    /// As [`copy_2d`](Self::copy_2d), into host memory. It waits for the stream.
    pub fn copy_2d_to_host<'a, T: Pod>(
        &self,
        source: Pitched<impl Into<Slice<'a, T>>>,
        destination: Pitched<&mut [T]>,
        [rows, columns]: [usize; 2],
    ) -> Result<()> {
        self.copy_3d_to_host(source, destination, [1, rows, columns])
    }

    /// As [`copy_3d`](Self::copy_3d), into host memory. It waits for the stream.
    pub fn copy_3d_to_host<'a, T: Pod>(
        &self,
        source: Pitched<impl Into<Slice<'a, T>>>,
        destination: Pitched<&mut [T]>,
        extent: [usize; 3],
    ) -> Result<()> {
        if is_empty::<T>(extent) {
            return Ok(());
        }
        let source = source.map(Into::into);
        let from = source.fit::<T>("copy", source.data.len(), extent)?;
        let to = destination.fit::<T>("copy", destination.data.len(), extent)?;
        self.submit_download(|op| {
            let (from, to) = (
                (op.read(source.data)?.cast(), from),
                (destination.data.as_mut_ptr().cast(), to),
            );
            let direction = hipMemcpyKind::hipMemcpyDeviceToHost;
            // SAFETY: the box fits both sides, and the wait ends the copy.
            unsafe { enqueue(from, to, extent_of::<T>(extent), direction, op.raw_stream()) }
        })
    }

    /// Queues the setting of `[rows, columns]` elements to `value`.
    #[doc(alias = "hipMemset2DAsync")]
    pub fn fill_2d<'a, T: Pod>(
        &self,
        destination: Pitched<impl Into<SliceMut<'a, T>>>,
        [rows, columns]: [usize; 2],
        value: T,
    ) -> Result<()> {
        self.fill_3d(destination, [1, rows, columns], value)
    }

    /// Queues the setting of `[layers, rows, columns]` elements to `value`.
    #[doc(alias = "hipMemset3DAsync")]
    pub fn fill_3d<'a, T: Pod>(
        &self,
        destination: Pitched<impl Into<SliceMut<'a, T>>>,
        extent: [usize; 3],
        value: T,
    ) -> Result<()> {
        if is_empty::<T>(extent) {
            return Ok(());
        }
        let destination = destination.map(Into::into);
        let spacing = destination.fit::<T>("fill", destination.data.len(), extent)?;
        let [layers, rows, columns] = extent;
        if layers > 1 && spacing.row_bytes == columns * size_of::<T>() {
            // HIP takes rows with no gap for layers with none, so make each layer one row.
            let as_rows = Pitched::new(destination.data, spacing.rows_per_layer * columns);
            return self.fill_3d(as_rows, [1, layers, rows * columns], value);
        }
        let pattern = Pattern::of(bytemuck::bytes_of(&value), 0);
        let can_memset = !self.memset_would_run_early(&destination.data)
            && !destination.data.as_slice().is_in_too_many_pieces();
        let Some(Pattern::Byte(byte)) = pattern.filter(|_| can_memset) else {
            // HIP's pitched memsets write one byte value, so other values go through a dense box.
            let dense = self.filled(extent.iter().product(), value)?;
            return self.copy_3d(Pitched::new(&dense, columns), destination, extent);
        };
        self.submit(|op| {
            let (to, stream) = (op.write(destination.data)?.cast(), op.raw_stream());
            let extent @ hipExtent {
                width,
                height,
                depth,
            } = extent_of::<T>(extent);
            // SAFETY: the box fits the operand.
            unsafe {
                match depth {
                    1 => call!(hipMemset2DAsync(
                        to,
                        spacing.row_bytes,
                        byte.into(),
                        width,
                        height,
                        stream
                    )),
                    _ => call!(hipMemset3DAsync(
                        spacing.at(to, width),
                        byte.into(),
                        extent,
                        stream
                    )),
                }
            }
        })
    }
}
