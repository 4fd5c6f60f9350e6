//! The requests that `/dev/kfd` and the render nodes take.

mod drm;
mod kfd;
mod kfd_abi;
mod kfd_events;
mod kfd_memory;

use bytemuck::Pod;

use crate::driver::Driver;
use crate::os::{Errno, Result};
use crate::report::report;
use crate::topology::Device;

/// Whether a request is of a family that a simulated device knows.
pub(crate) fn is_for_gpu(request: u64) -> bool {
    matches!((request >> 8) as u8, b'K' | b'd')
}

/// A request, and the right to use the addresses in it as the kernel would.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    driver: &'static Driver,
    argument: u64,
}

impl Call {
    /// # Safety
    /// `argument`, and each address in it, must be what the request that is then served prescribes.
    pub(crate) unsafe fn new(driver: &'static Driver, argument: u64) -> Self {
        Self { driver, argument }
    }

    pub(crate) fn serve(self, device: Device, request: u64) -> Result {
        // Only the number counts. The size that a request also holds differs between versions.
        let number = request as u8;
        let result = match device {
            Device::Kfd => kfd::serve(self, number),
            Device::Render(gpu) => drm::serve(self, gpu, number),
        };
        match result {
            Ok(()) => report!(Trace, "{device:?} request {number:#04x}"),
            Err(error) => report!(Info, "{device:?} request {number:#04x}: {error}"),
        }
        result
    }

    /// The request's structure, or as much of its start as `T` covers.
    fn input<T: Pod>(self) -> Result<T> {
        self.read(self.argument, 0)
    }

    /// Lets `handler` change the request's structure.
    fn update<T: Pod>(self, handler: impl FnOnce(Self, &mut T) -> Result) -> Result {
        let mut arguments = self.input()?;
        let result = handler(self, &mut arguments);
        self.write(self.argument, 0, arguments)?;
        result
    }

    fn read<T: Pod>(self, array: u64, index: usize) -> Result<T> {
        // SAFETY: the address is one of the request's, as `new` was promised; any bytes are a `T`.
        Ok(unsafe { pointer::<T>(array)?.add(index).read_unaligned() })
    }

    fn read_all<T: Pod>(self, array: u64, count: u32) -> Result<Vec<T>> {
        (0..count as usize).map(|i| self.read(array, i)).collect()
    }

    fn write<T: Pod>(self, array: u64, index: usize, value: T) -> Result {
        // SAFETY: the address is one of the request's, as `new` was promised.
        unsafe { pointer::<T>(array)?.add(index).write_unaligned(value) };
        Ok(())
    }

    fn write_all<T: Pod>(self, array: u64, values: impl IntoIterator<Item = T>) -> Result {
        let mut values = values.into_iter().enumerate();
        values.try_for_each(|(index, value)| self.write(array, index, value))
    }
}

fn pointer<T>(address: u64) -> Result<*mut T> {
    (address != 0)
        .then_some(address as *mut T)
        .ok_or(Errno::BAD_ADDRESS)
}

/// Declares structures that have the layout of the kernel's, which leave no padding unnamed.
macro_rules! structures {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),+ $(,)? })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(super) struct $name { $(pub $field: $type),+ }
    )+};
}
use structures;
