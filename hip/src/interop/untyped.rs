//! What an API that deals in bare addresses needs, as the drop-in for cudarc does.

use crate::{CodeObject, Device, Pod, Result, Slice, SliceMut};

impl<'a> Slice<'a, u8> {
    /// The `len` elements at `address`, ordered and kept alive as this slice is. If that is an empty
    /// buffer's, work on them follows only that buffer's home stream.
    ///
    /// # Safety
    ///
    /// The elements are aligned memory that the GPU can reach until the work on them is done. Other
    /// uses of them are ordered against that work wherever one of the two writes.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn standing_for<T: Pod>(self, address: *mut T, len: usize) -> SliceMut<'a, T> {
        // SAFETY: the caller's promise.
        unsafe { SliceMut::new(Slice::new(self.allocation(), address, len)) }
    }
}

impl CodeObject {
    /// The size of each parameter of the kernel with this symbol or name expression, if the code for
    /// `device` lists it.
    #[doc(hidden)]
    pub fn parameter_sizes(&self, device: Device, name: &str) -> Result<Option<Vec<usize>>> {
        let image = self.image_for(device.target()?.as_str())?;
        let parameters = image.kernels.get(self.lowered_name(name).unwrap_or(name));
        Ok(parameters.map(|list| list.iter().map(|it| it.bytes()).collect()))
    }
}
