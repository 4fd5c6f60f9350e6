//! Copies of rectangles and boxes between GPUs.

use hip_sys::hipMemcpyKind;

use super::copy_pitched::enqueue;
use super::pitched::{Spacing, extent_of, is_empty};
use super::{DirectBlock, Storage};
use crate::{Pitched, Pod, Result, Slice, SliceMut, Stream};

impl Stream {
    /// As [`copy_2d`](Self::copy_2d), between buffers on any two GPUs. See
    /// [`copy_3d_peer`](Self::copy_3d_peer).
    pub fn copy_2d_peer<'a, 'b, T: Pod>(
        &self,
        source: Pitched<impl Into<Slice<'a, T>>>,
        destination: Pitched<impl Into<SliceMut<'b, T>>>,
        [rows, columns]: [usize; 2],
    ) -> Result<()> {
        self.copy_3d_peer(source, destination, [1, rows, columns])
    }

    /// As [`copy_3d`](Self::copy_3d), between buffers on any two GPUs. Peer access need not be enabled.
    ///
    /// It is one copy if one buffer is on this stream's GPU, that [can access](crate::Device::can_access)
    /// the other's, and both are ordinary or direct allocations. Otherwise each row is a copy,
    /// so pack many short rows first.
    #[doc(alias("hipMemcpy3DPeer", "hipMemcpy3DPeerAsync"))]
    pub fn copy_3d_peer<'a, 'b, T: Pod>(
        &self,
        source: Pitched<impl Into<Slice<'a, T>>>,
        destination: Pitched<impl Into<SliceMut<'b, T>>>,
        extent: [usize; 3],
    ) -> Result<()> {
        if is_empty::<T>(extent) {
            return Ok(());
        }
        let (source, mut destination) = (source.map(Into::into), destination.map(Into::into));
        let from = source.fit::<T>("copy_peer", source.data.len(), extent)?;
        let to = destination.fit::<T>("copy_peer", destination.data.len(), extent)?;
        if self.can_copy_box([source.data, destination.data.as_slice()])? {
            return self.submit(|op| {
                let (from, to) = (
                    (op.read_peer(source.data)?.cast(), from),
                    (op.write_peer(destination.data)?.cast(), to),
                );
                let direction = hipMemcpyKind::hipMemcpyDeviceToDevice;
                // SAFETY: the box fits both operands, and their borrows keep them apart. HIP gives this
                // GPU access to the far one.
                unsafe { enqueue(from, to, extent_of::<T>(extent), direction, op.raw_stream()) }
            });
        }
        let [layers, rows, columns] = extent;
        for layer in 0..layers {
            for row in 0..rows {
                let range = |spacing: Spacing| {
                    let start = (layer * spacing.rows_per_layer + row) * spacing.row_bytes;
                    start / size_of::<T>()..start / size_of::<T>() + columns
                };
                let target = destination.data.reborrow().slice_mut(range(to))?;
                self.copy_peer(source.data.slice(range(from))?, target)?;
            }
        }
        Ok(())
    }

    /// Whether HIP copies a box between the two by a kernel on this stream. Between GPUs that are no
    /// peers it can overrun its staging buffer, and within another GPU it uses that one's null stream.
    fn can_copy_box<T: Pod>(&self, ends: [Slice<'_, T>; 2]) -> Result<bool> {
        let here = self.device();
        let there = match ends.map(|end| end.device()) {
            devices if devices.iter().flatten().all(|&it| it == here) => return Ok(true),
            [Some(near), Some(there)] | [Some(there), Some(near)] if near == here => there,
            _ => return Ok(false),
        };
        // Pools and virtual memory list the GPUs that may use them, and HIP 6.4 may pick another.
        let is_plain = |end: &Slice<'_, T>| {
            let storage = end.allocation().storage();
            matches!(storage, Storage::Cached(_)) || storage.get::<DirectBlock>().is_some()
        };
        Ok(ends.iter().all(is_plain) && here.can_access(there)?)
    }
}
