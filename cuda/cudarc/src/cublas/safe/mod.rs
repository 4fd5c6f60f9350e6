//! cuBLAS on slices. Unlike in cudarc, sizes that leave a slice are an error.

mod gemm;
mod grouped;
mod vectors;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub use gemm::{Gemm, GemmConfig, StridedBatchedConfig};
pub use grouped::{GroupedGemm, GroupedGemmConfig, GroupedGemmDtype};
pub use vectors::{Asum, AsumConfig, Gemv, GemvConfig};

use super::handle::Handle;
use super::result::{self, CublasError};
use super::sys::{self, cublasHandle_t, cublasPointerMode_t};
use crate::driver::CudaStream;
use crate::status::Told;

/// A handle, whose work goes to one stream.
#[derive(Debug)]
pub struct CudaBlas {
    handle: cublasHandle_t,
    stream: Arc<CudaStream>,
}

// SAFETY: the pointer is a `Box<Handle>`, which is `Send` and `Sync`.
unsafe impl Send for CudaBlas {}
// SAFETY: as above.
unsafe impl Sync for CudaBlas {}

impl CudaBlas {
    /// A handle for this stream. It fails on a GPU that rocBLAS has no kernels for.
    pub fn new(stream: Arc<CudaStream>) -> Result<Self, CublasError> {
        let handle = Box::into_raw(Box::new(Handle::new(stream.queue.clone())?)).cast();
        Ok(Self { handle, stream })
    }

    /// Its handle for the functions of [`result`].
    pub fn handle(&self) -> &cublasHandle_t {
        &self.handle
    }

    fn inner(&self) -> &Handle {
        // SAFETY: it lives as long as `self`.
        unsafe { Handle::of(self.handle) }
    }

    /// Sends its later work to another stream.
    ///
    /// # Safety
    ///
    /// None is needed here.
    pub unsafe fn set_stream(&mut self, stream: Arc<CudaStream>) -> Result<(), CublasError> {
        self.inner().bind(stream.queue.clone())?;
        self.stream = stream;
        Ok(())
    }

    /// Sets whether the functions of [`result`] find their scalars on the host or on the device.
    pub fn set_pointer_mode(&self, pointer_mode: cublasPointerMode_t) -> Result<(), CublasError> {
        // SAFETY: the handle is live.
        unsafe { sys::cublasSetPointerMode_v2(self.handle, pointer_mode) }.result()
    }

    /// Where they find them.
    pub fn get_pointer_mode(&self) -> Result<cublasPointerMode_t, CublasError> {
        let mut mode = cublasPointerMode_t::CUBLAS_POINTER_MODE_HOST;
        // SAFETY: the handle is live.
        let status = unsafe { sys::cublasGetPointerMode_v2(self.handle, &raw mut mode) };
        status.result().map(|()| mode)
    }

    /// The handle for a method, whose scalars are on the host. Its operands have been ordered.
    fn ready(&self) -> Result<cublasHandle_t, CublasError> {
        self.stream.ready().told()?;
        match self.inner().has_device_scalars.load(Relaxed) {
            true => Err(crate::matrix::invalid(
                "a method's scalars are not on the device, as the pointer mode says",
            ))
            .told(),
            false => Ok(self.handle),
        }
    }
}

impl Drop for CudaBlas {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        let _ = unsafe { result::destroy_handle(self.handle) };
    }
}
