//! What a kernel needs of the GPU, and how many of its blocks fit.

use std::ffi::c_int;

use hip_sys::{hipFunction_attribute as Attribute, hipFunction_t};

use crate::{Grid, Kernel, Result};

/// What a kernel needs of the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelAttributes {
    /// The largest block, which `__launch_bounds__` lowers.
    pub max_threads_per_block: usize,
    /// The size of its `__shared__` variables.
    pub static_shared_bytes: usize,
    /// The most that [`Grid::with_shared_bytes`] can add to them.
    pub max_dynamic_shared_bytes: usize,
    /// Each thread's stack and spilled registers.
    pub local_bytes: usize,
    /// Each thread's vector registers.
    pub registers: usize,
}

fn count(value: c_int) -> usize {
    usize::try_from(value).unwrap_or(0)
}

impl KernelAttributes {
    /// # Safety
    ///
    /// `function` is loaded on the current device.
    pub(super) unsafe fn of(function: hipFunction_t) -> Result<Self> {
        // SAFETY: the caller's promise, and HIP writes one integer.
        let get = |which| unsafe { fetch!(hipFuncGetAttribute(out, which, function)) }.map(count);
        Ok(Self {
            max_threads_per_block: get(Attribute::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            static_shared_bytes: get(Attribute::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            max_dynamic_shared_bytes: get(
                Attribute::HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            )?,
            local_bytes: get(Attribute::HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            registers: get(Attribute::HIP_FUNC_ATTRIBUTE_NUM_REGS)?,
        })
    }
}

impl Kernel {
    /// What it needs of the GPU.
    #[doc(alias = "hipFuncGetAttribute")]
    pub fn attributes(&self) -> KernelAttributes {
        self.0.attributes
    }

    /// How many blocks of `threads` threads and `shared_bytes` of dynamic shared memory one
    /// multiprocessor runs at a time.
    ///
    /// # Errors
    ///
    /// If such a block cannot be launched.
    #[doc(alias = "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor")]
    pub fn max_active_blocks(&self, threads: usize, shared_bytes: usize) -> Result<usize> {
        let grid = Grid::new(1, threads).with_shared_bytes(shared_bytes);
        grid.check_block("max_active_blocks", self)?;
        let _current = self.device().enter()?;
        let (function, threads) = (self.as_raw(), threads as c_int);
        // SAFETY: the function is loaded on the current device, and HIP writes one integer.
        unsafe {
            fetch!(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                out,
                function,
                threads,
                shared_bytes
            ))
        }
        .map(count)
    }

    /// The block size with the highest occupancy, and as many blocks as the GPU runs at a time.
    /// It suits a grid-stride loop and a cooperative launch.
    #[doc(alias = "hipModuleOccupancyMaxPotentialBlockSize")]
    pub fn fullest_grid(&self, shared_bytes: usize) -> Result<Grid> {
        let grid = |blocks, threads| Grid::new(blocks, threads).with_shared_bytes(shared_bytes);
        grid(1, 1).check_block("fullest_grid", self)?;
        let _current = self.device().enter()?;
        let (mut blocks, mut threads) = (0, 0);
        let limit = self.0.attributes.max_threads_per_block as c_int;
        // SAFETY: the function is loaded on the current device, and HIP writes two integers.
        unsafe {
            call!(hipModuleOccupancyMaxPotentialBlockSize(
                &raw mut blocks,
                &raw mut threads,
                self.as_raw(),
                shared_bytes,
                limit
            ))?;
        }
        Ok(grid(count(blocks), count(threads)))
    }
}
