//! Modules and their kernels.

use std::ffi::c_int;
use std::sync::Arc;

use super::span::Span;
use super::{CudaStream, CudaViewMut, DriverError};
use crate::driver::inner::{Code, Function};
use crate::driver::result::function;
use crate::driver::sys::{
    CUfunc_cache_enum, CUfunction, CUfunction_attribute_enum as Attribute, CUoccupancy_flags_enum,
};
use crate::status::Told;

/// Kernels and global variables on one GPU.
#[derive(Debug)]
pub struct CudaModule(Code);

/// A kernel. It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct CudaFunction(pub(super) Arc<Function>);

#[cfg(feature = "nvrtc")]
impl super::CudaContext {
    /// Compiles the source for this GPU, or finds it in the disk cache, and loads it. A large file
    /// from a build script is compiled one kernel at a time, as each is asked for.
    pub fn load_module(
        self: &Arc<Self>,
        ptx: crate::nvrtc::Ptx,
    ) -> Result<Arc<CudaModule>, DriverError> {
        use crate::nvrtc::safe::Contents;
        self.check_err()?;
        let code = match ptx.0 {
            Contents::Compiled(text) | Contents::Text(text) => {
                Code::from_text(self.device, text.trim_end_matches('\0'))
            }
            // SAFETY: not known. The crate's docs say that cudarc's signature is unsound here.
            Contents::File(path) => unsafe { Code::from_file(self.device, &path) },
            // SAFETY: as above.
            Contents::Binary(bytes) => unsafe { Code::from_bytes(self.device, &bytes) },
        };
        code.map(|code| Arc::new(CudaModule(code)))
    }
}

impl CudaModule {
    /// The kernel with this symbol. Asking again is cheap.
    pub fn load_function(self: &Arc<Self>, fn_name: &str) -> Result<CudaFunction, DriverError> {
        self.0.function(fn_name).map(CudaFunction)
    }

    /// The bytes of a `__device__` or `__constant__` variable. Only `stream` orders the work on them.
    pub fn get_global<'a>(
        self: &'a Arc<Self>,
        name: &str,
        stream: &'a Arc<CudaStream>,
    ) -> Result<CudaViewMut<'a, u8>, DriverError> {
        let (address, len) = self.0.global(name)?;
        Ok(CudaViewMut::of(Span::new(
            stream.queue.anchor(),
            address,
            len,
            stream,
        )))
    }
}

macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident: $attribute:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> Result<i32, DriverError> {
            self.get_attribute(Attribute::$attribute)
        }
    )*};
}

impl CudaFunction {
    /// Its handle for this crate's raw functions.
    pub fn cu_function(&self) -> CUfunction {
        Arc::as_ptr(&self.0).cast_mut().cast()
    }

    /// The most dynamic shared memory with which so many blocks still fit on a multiprocessor.
    pub fn occupancy_available_dynamic_smem_per_block(
        &self,
        num_blocks: u32,
        block_size: u32,
    ) -> Result<usize, DriverError> {
        let (mut fitting, mut most) = (0, self.0.kernel.attributes().max_dynamic_shared_bytes);
        while fitting < most {
            let bytes = most - (most - fitting) / 2;
            let blocks =
                self.occupancy_max_active_blocks_per_multiprocessor(block_size, bytes, None)?;
            match blocks >= num_blocks {
                true => fitting = bytes,
                false => most = bytes - 1,
            }
        }
        Ok(fitting)
    }

    /// How many such blocks one multiprocessor runs at a time.
    pub fn occupancy_max_active_blocks_per_multiprocessor(
        &self,
        block_size: u32,
        dynamic_smem_size: usize,
        _flags: Option<CUoccupancy_flags_enum>,
    ) -> Result<u32, DriverError> {
        Ok((self.0.kernel)
            .max_active_blocks(block_size as usize, dynamic_smem_size)
            .told()? as u32)
    }

    /// The blocks that fill the GPU, and the block size with the highest occupancy. As in CUDA, the
    /// function gives the shared memory, and a limit of zero is none.
    pub fn occupancy_max_potential_block_size(
        &self,
        block_size_to_dynamic_smem_size: extern "C" fn(block_size: c_int) -> usize,
        _dynamic_smem_size: usize,
        block_size_limit: u32,
        _flags: Option<CUoccupancy_flags_enum>,
    ) -> Result<(u32, u32), DriverError> {
        let (kernel, limit) = (&self.0.kernel, block_size_limit as usize);
        let needs = kernel.attributes();
        let most = needs.max_threads_per_block;
        let most = if limit == 0 { most } else { most.min(limit) };
        let (mut blocks, mut threads) = (0, 0);
        for size in (64..most).step_by(64).chain([most]) {
            let bytes = block_size_to_dynamic_smem_size(size as c_int);
            if bytes <= needs.max_dynamic_shared_bytes {
                let active = kernel.max_active_blocks(size, bytes).told()?;
                if active * size >= blocks * threads {
                    (blocks, threads) = (active, size);
                }
            }
        }
        let units = hip::sys::hipDeviceAttribute_t::hipDeviceAttributeMultiprocessorCount;
        Ok((
            blocks as u32 * kernel.device().attribute(units).told()?.unsigned_abs(),
            threads as u32,
        ))
    }

    /// See [`function::get_function_attribute`].
    pub fn get_attribute(&self, attribute: Attribute) -> Result<i32, DriverError> {
        // SAFETY: the function is live.
        unsafe { function::get_function_attribute(self.cu_function(), attribute) }
    }

    attributes! {
        /// Each thread's vector registers.
        num_regs: CU_FUNC_ATTRIBUTE_NUM_REGS,
        /// The size of its `__shared__` variables.
        shared_size_bytes: CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        /// The size of its constants, as HIP gives it.
        const_size_bytes: CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
        /// Each thread's stack and spilled registers.
        local_size_bytes: CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        /// The largest block.
        max_threads_per_block: CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        /// 89, the compute capability that CUDA source sees.
        ptx_version: CU_FUNC_ATTRIBUTE_PTX_VERSION,
        /// The same.
        binary_version: CU_FUNC_ATTRIBUTE_BINARY_VERSION,
    }

    /// See [`function::set_function_attribute`].
    pub fn set_attribute(&self, attribute: Attribute, value: i32) -> Result<(), DriverError> {
        // SAFETY: the function is live.
        unsafe { function::set_function_attribute(self.cu_function(), attribute, value) }
    }

    /// See [`function::set_function_cache_config`].
    pub fn set_function_cache_config(
        &self,
        attribute: CUfunc_cache_enum,
    ) -> Result<(), DriverError> {
        // SAFETY: the function is live.
        unsafe { function::set_function_cache_config(self.cu_function(), attribute) }
    }
}
