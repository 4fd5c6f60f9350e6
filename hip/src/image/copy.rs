//! Copies between images and buffers.

use hip_sys::{hipMemcpy3DParms, hipMemcpyKind, hipPitchedPtr};

use super::{Image, Texel};
use crate::memory::{Access, ensure_same_len};
use crate::{Error, Result, Slice, SliceMut, Stream};

impl<T: Texel> Image<T> {
    /// Checks that the box lies in the image, and has `len` texels.
    fn check_box(&self, corner: [usize; 3], extent: [usize; 3], len: usize) -> Result<()> {
        let size = self.shape.extent();
        let ends_inside = |axis: usize| {
            (corner[axis].checked_add(extent[axis])).is_some_and(|end| end <= size[axis])
        };
        if !(0..3).all(ends_inside) {
            let reason =
                format_args!("a box of {extent:?} at {corner:?} leaves an image of {size:?}");
            return Err(Error::invalid("copy", reason));
        }
        ensure_same_len("copy", len, extent.iter().product())
    }
}

/// HIP's kernels round an address down to a whole texel or word, and are only for device memory.
fn can_be_copied_directly<T: Texel>(texels: Slice<'_, T>) -> bool {
    texels.device().is_some() && texels.as_raw().addr().is_multiple_of(size_of::<T>())
}

fn dense<T>(address: *const T, [_, rows, columns]: [usize; 3]) -> hipPitchedPtr {
    let row_bytes = columns * size_of::<T>();
    hip_sys::make_hipPitchedPtr(address.cast_mut().cast(), row_bytes, row_bytes, rows)
}

fn parameters([layers, rows, columns]: [usize; 3]) -> hipMemcpy3DParms {
    hipMemcpy3DParms {
        extent: hip_sys::make_hipExtent(columns, rows, layers),
        kind: hipMemcpyKind::hipMemcpyDeviceToDevice,
        ..Default::default()
    }
}

impl Stream {
    /// Queues a copy of as many texels as the image has, row after row, into it.
    pub fn copy_to_image<'a, T: Texel>(
        &self,
        source: impl Into<Slice<'a, T>>,
        image: &mut Image<T>,
    ) -> Result<()> {
        self.copy_to_image_at(source, image, [0; 3], image.shape.extent())
    }

    /// Queues a copy of the whole image, row after row.
    pub fn copy_from_image<'a, T: Texel>(
        &self,
        image: &Image<T>,
        destination: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.copy_from_image_at(image, destination, [0; 3], image.shape.extent())
    }

    /// As [`copy_to_image`](Self::copy_to_image), into a box. `corner` and `extent` are
    /// `[layers, rows, columns]`.
    #[doc(alias = "hipMemcpy2DToArrayAsync")]
    pub fn copy_to_image_at<'a, T: Texel>(
        &self,
        source: impl Into<Slice<'a, T>>,
        image: &mut Image<T>,
        corner: [usize; 3],
        extent: [usize; 3],
    ) -> Result<()> {
        let source = source.into();
        image.check_box(corner, extent, source.len())?;
        if source.is_empty() {
            return Ok(());
        } else if !can_be_copied_directly(source) {
            return self.copy_to_image_at(&self.duplicate(source)?, image, corner, extent);
        }
        self.submit(|op| {
            op.untyped_operand(&image.allocation, Access::Write, false)?;
            let copy = hipMemcpy3DParms {
                srcPtr: dense(op.read(source)?, extent),
                dstArray: image.as_raw(),
                dstPos: hip_sys::make_hipPos(corner[2], corner[1], corner[0]),
                ..parameters(extent)
            };
            // SAFETY: the box fits both sides, which are ordered.
            unsafe { call!(hipMemcpy3DAsync(&raw const copy, op.raw_stream())) }
        })
    }

    /// As [`copy_from_image`](Self::copy_from_image), out of a box. `corner` and `extent` are
    /// `[layers, rows, columns]`.
    #[doc(alias = "hipMemcpy2DFromArrayAsync")]
    pub fn copy_from_image_at<'a, T: Texel>(
        &self,
        image: &Image<T>,
        destination: impl Into<SliceMut<'a, T>>,
        corner: [usize; 3],
        extent: [usize; 3],
    ) -> Result<()> {
        let destination = destination.into();
        image.check_box(corner, extent, destination.len())?;
        if destination.is_empty() {
            return Ok(());
        } else if !can_be_copied_directly(destination.as_slice()) {
            let mut staged = self.alloc(destination.len())?;
            self.copy_from_image_at(image, &mut staged, corner, extent)?;
            return self.copy(&staged, destination);
        }
        self.submit(|op| {
            op.untyped_operand(&image.allocation, Access::Read, false)?;
            let copy = hipMemcpy3DParms {
                srcArray: image.as_raw(),
                srcPos: hip_sys::make_hipPos(corner[2], corner[1], corner[0]),
                dstPtr: dense(op.write(destination)?, extent),
                ..parameters(extent)
            };
            // SAFETY: the box fits both sides, which are ordered.
            unsafe { call!(hipMemcpy3DAsync(&raw const copy, op.raw_stream())) }
        })
    }
}
