//! MIOpen's descriptors, which are plain data on the host.

use std::ffi::{c_int, c_void};
use std::ptr;

use hip::{Buffer, Op};
use miopen_sys::{miopenDataType_t, miopenStatus_t, miopenTensorDescriptor, miopenTensorLayout_t};

use crate::Error;
use crate::{Element, Layout, Result};

/// The factors of `y = alpha * f(x) + beta * y`. Most layers accept no others.
pub(crate) const ONE: *mut c_void = ptr::from_ref(&1.0f32).cast_mut().cast();
pub(crate) const ZERO: *mut c_void = ptr::from_ref(&0.0f32).cast_mut().cast();

type Function<Argument> = unsafe fn(Argument) -> Result<miopenStatus_t, rocm_loader::Error>;

/// Owns a descriptor.
#[derive(Debug)]
pub(crate) struct Descriptor<D> {
    pub(crate) raw: *mut D,
    destroy: Function<*mut D>,
}

// SAFETY: a descriptor is tied to no thread.
unsafe impl<D> Send for Descriptor<D> {}
// SAFETY: one that is shared is set already, and is then used only under its handle's lock.
unsafe impl<D> Sync for Descriptor<D> {}

impl<D> Descriptor<D> {
    /// # Safety
    ///
    /// The functions are MIOpen's pair for this kind of descriptor.
    pub(crate) unsafe fn new(
        name: &'static str,
        create: Function<*mut *mut D>,
        destroy: Function<*mut D>,
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: MIOpen writes one pointer.
        Error::check(name, unsafe { create(&raw mut raw) })?;
        Ok(Self { raw, destroy })
    }

    /// # Safety
    ///
    /// `raw` has no other owner, and `destroy` is MIOpen's function for it.
    pub(crate) unsafe fn adopt(raw: *mut D, destroy: Function<*mut D>) -> Self {
        Self { raw, destroy }
    }
}

impl<D> Drop for Descriptor<D> {
    fn drop(&mut self) {
        // SAFETY: it is ours, and queued work does not refer to it.
        let _ = unsafe { (self.destroy)(self.raw) };
    }
}

pub(crate) type TensorDescriptor = Descriptor<miopenTensorDescriptor>;

/// Sizes here come from a `Shape` that is not empty, so each product of them fits a `c_int`.
impl TensorDescriptor {
    fn unset() -> Result<Self> {
        // SAFETY: they are a pair.
        unsafe {
            Self::new(
                "miopenCreateTensorDescriptor",
                miopen_sys::miopenCreateTensorDescriptor,
                miopen_sys::miopenDestroyTensorDescriptor,
            )
        }
    }

    /// Row-major, for up to eight axes.
    pub(crate) fn packed(element: miopenDataType_t, sizes: &[usize]) -> Result<Self> {
        let after = |axis: usize| sizes.iter().skip(axis + 1).product::<usize>() as c_int;
        Self::strided(element, sizes, std::array::from_fn(after))
    }

    pub(crate) fn strided(
        element: miopenDataType_t,
        sizes: &[usize],
        strides: [c_int; 8],
    ) -> Result<Self> {
        let (this, mut narrow) = (Self::unset()?, [0; 8]);
        for (axis, &size) in sizes.iter().enumerate() {
            narrow[axis] = size as c_int;
        }
        // SAFETY: MIOpen reads a size and a stride for each axis.
        unsafe {
            call!(miopenSetTensorDescriptor(
                this.raw,
                element,
                sizes.len() as c_int,
                narrow.as_ptr(),
                strides.as_ptr()
            ))?
        };
        Ok(this)
    }

    pub(crate) fn row_major<T: Element, const N: usize>(sizes: [usize; N]) -> Result<Self> {
        Self::packed(T::TYPE, &sizes)
    }

    /// For two or three axes of space. The layout is named, since strides do not tell it where an
    /// axis has size 1.
    pub(crate) fn spatial<T: Element>(sizes: &[usize], layout: Layout) -> Result<Self> {
        let layout = match (layout, sizes.len()) {
            (Layout::ChannelsFirst, 4) => miopenTensorLayout_t::miopenTensorNCHW,
            (Layout::ChannelsLast, 4) => miopenTensorLayout_t::miopenTensorNHWC,
            (Layout::ChannelsFirst, _) => miopenTensorLayout_t::miopenTensorNCDHW,
            (Layout::ChannelsLast, _) => miopenTensorLayout_t::miopenTensorNDHWC,
        };
        let this = Self::unset()?;
        let sizes: Vec<_> = sizes.iter().map(|&size| size as c_int).collect();
        // SAFETY: MIOpen reads as many sizes as there are.
        unsafe {
            call!(miopenSetNdTensorDescriptorWithLayout(
                this.raw,
                T::TYPE,
                layout,
                sizes.as_ptr(),
                sizes.len() as c_int
            ))?
        };
        Ok(this)
    }
}

/// For numbers that have been checked to fit.
pub(crate) fn narrow<const N: usize>(numbers: [usize; N]) -> [c_int; N] {
    numbers.map(|number| number as c_int)
}

/// MIOpen refuses an address that has no size, so an empty workspace is null.
pub(crate) fn workspace_address<'env>(
    op: &mut Op<'env>,
    workspace: &'env mut Buffer<u8>,
) -> Result<*mut c_void> {
    match workspace.len() {
        0 => Ok(ptr::null_mut()),
        _ => Ok(op.write(workspace)?.cast()),
    }
}
