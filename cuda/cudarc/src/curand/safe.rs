//! Random numbers in slices.

use std::sync::Arc;

use super::result::{self, CurandError, LogNormalFill, NormalFill, UniformFill};
use super::sys::{curandGenerator_t, curandRngType_t};
use crate::driver::{CudaStream, DevicePtrMut};
use crate::status::Told;

/// A Philox generator, whose work goes to one stream. It opens rocRAND at its first draw.
#[derive(Debug)]
pub struct CudaRng {
    generator: curandGenerator_t,
    stream: Arc<CudaStream>,
}

impl CudaRng {
    /// A generator with this seed.
    pub fn new(seed: u64, stream: Arc<CudaStream>) -> Result<Self, CurandError> {
        let kind = curandRngType_t::CURAND_RNG_PSEUDO_DEFAULT;
        let generator = result::create_on(stream.queue.clone(), kind);
        let mut new = Self { generator, stream };
        new.set_seed(seed).map(|()| new)
    }

    /// Sends its later work to another stream.
    ///
    /// # Safety
    ///
    /// None is needed here.
    pub unsafe fn set_stream(&mut self, stream: Arc<CudaStream>) -> Result<(), CurandError> {
        // SAFETY: both are live, and the stream is kept.
        unsafe { result::set_stream(self.generator, stream.cu_stream())? };
        self.stream = stream;
        Ok(())
    }

    /// Starts the sequence of this seed.
    pub fn set_seed(&mut self, seed: u64) -> Result<(), CurandError> {
        // SAFETY: the generator is live.
        unsafe { result::set_seed(self.generator, seed) }
    }

    /// Starts the sequence so many numbers in.
    pub fn set_offset(&mut self, offset: u64) -> Result<(), CurandError> {
        // SAFETY: the generator is live.
        unsafe { result::set_offset(self.generator, offset) }
    }

    fn lend<T>(
        &self,
        slice: &mut impl DevicePtrMut<T>,
        fill: impl FnOnce(*mut T, usize) -> Result<(), CurandError>,
    ) -> Result<(), CurandError> {
        if slice.stream().context() != self.stream.context() {
            let error = crate::driver::DriverError::invalid("the slice is on another GPU");
            return Err(error).told();
        }
        let len = slice.len();
        let (address, _guard) = slice.device_ptr_mut(&self.stream);
        self.stream.ready().told()?;
        fill(address as _, len)
    }

    /// Fills a slice with floats in (0, 1], or with any integers.
    pub fn fill_with_uniform<T, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
    ) -> Result<(), CurandError>
    where
        curandGenerator_t: UniformFill<T>,
    {
        // SAFETY: the generator is live, and the elements are ordered.
        self.lend(dst, |out, len| unsafe {
            UniformFill::fill(self.generator, out, len)
        })
    }

    /// Fills a slice of any length with normal numbers.
    pub fn fill_with_normal<T, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
        mean: T,
        std: T,
    ) -> Result<(), CurandError>
    where
        curandGenerator_t: NormalFill<T>,
    {
        // SAFETY: the generator is live, and the elements are ordered.
        self.lend(dst, |out, len| unsafe {
            NormalFill::fill(self.generator, out, len, mean, std)
        })
    }

    /// Fills a slice with numbers whose logarithms are normal.
    pub fn fill_with_log_normal<T, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
        mean: T,
        std: T,
    ) -> Result<(), CurandError>
    where
        curandGenerator_t: LogNormalFill<T>,
    {
        // SAFETY: the generator is live, and the elements are ordered.
        self.lend(dst, |out, len| unsafe {
            LogNormalFill::fill(self.generator, out, len, mean, std)
        })
    }
}

impl Drop for CudaRng {
    fn drop(&mut self) {
        // SAFETY: the generator is ours.
        let _ = unsafe { result::destroy_generator(self.generator) };
    }
}
