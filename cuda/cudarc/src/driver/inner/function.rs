//! The kernel behind a `CUfunction`, and launching it with arguments that have no types.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hip::{CodeObject, Grid, Kernel, Launch, Module, Resource, Slice, Timing};

use super::Queue;
use crate::driver::DriverError;
use crate::driver::sys::{CUdeviceptr, CUresult};
use crate::status::Told;

/// CUDA's limit on all of a kernel's arguments.
const LARGEST_ARGUMENT: usize = 4096;

#[derive(Debug)]
pub(crate) struct Function {
    /// It checks no argument, as CUDA takes any 8 bytes for a pointer. [`Arguments`] checks sizes.
    pub(crate) kernel: Kernel,
    /// Keeps `kernel` loaded for queued work and for graphs.
    owner: Resource<Kernel>,
    /// The id of the latest queue that `owner` was named to.
    kept_by: AtomicU64,
    /// Unknown for SPIR-V.
    sizes: Option<Vec<usize>>,
}

impl Function {
    pub(super) fn new(code: &CodeObject, module: &Module, name: &str) -> Result<Self, DriverError> {
        let device = module.device();
        let owner = (module.kernel(name))
            .map_err(|error| DriverError::because(CUresult::CUDA_ERROR_NOT_FOUND, error))?;
        Ok(Self {
            // SAFETY: `owner` is dropped later, and is named to each stream that launches it.
            kernel: unsafe { Kernel::from_raw(device, owner.as_raw()).told()? },
            sizes: code.parameter_sizes(device, name).told()?,
            owner: Resource::new(device, owner),
            kept_by: AtomicU64::new(0),
        })
    }

    pub(crate) fn parameter_sizes(&self) -> Result<&[usize], DriverError> {
        (self.sizes.as_deref())
            .ok_or_else(|| DriverError::unsupported("a raw launch of a kernel from SPIR-V"))
    }

    #[inline]
    pub(crate) fn on<'a>(&'a self, queue: &'a Queue) -> Arguments<'a> {
        Arguments {
            function: self,
            queue,
            launch: self.kernel.on(&queue.stream),
            wanted: self.sizes.as_deref().unwrap_or_default(),
            count: 0,
            misfit: None,
        }
    }

    /// # Safety
    ///
    /// Each pointer leads to as many bytes as the kernel's parameter has.
    pub(crate) unsafe fn with_raw_arguments<'a>(
        &'a self,
        queue: &'a Queue,
        pointers: &[*mut c_void],
    ) -> Result<Arguments<'a>, DriverError> {
        let mut arguments = self.on(queue);
        for (pointer, &size) in pointers.iter().zip(self.parameter_sizes()?) {
            // SAFETY: the caller's promise.
            unsafe { arguments.push(pointer.cast(), size) };
        }
        Ok(arguments)
    }
}

/// A launch's arguments so far. As in CUDA, an argument may be larger than its parameter, and there
/// may be too many. Where CUDA would read past what it was given, the launch is an error.
#[derive(Debug)]
pub(crate) struct Arguments<'a> {
    function: &'a Function,
    queue: &'a Queue,
    launch: Launch<'a>,
    wanted: &'a [usize],
    count: usize,
    /// The position and size of the first argument that does not fit.
    misfit: Option<(usize, usize)>,
}

impl<'a> Arguments<'a> {
    /// # Safety
    ///
    /// `size` bytes can be read at `start`.
    #[inline(always)]
    pub(crate) unsafe fn push(&mut self, start: *const u8, size: usize) {
        self.count_one(size);
        // SAFETY: the caller's promise. HIP reads only the parameter's size of each.
        unsafe {
            match size {
                0..=8 => self.launch.arg(padded::<1>(start, size)[0]),
                9..=128 => self.launch.arg(padded::<16>(start, size)),
                _ => (self.launch).arg(padded::<512>(start, size.min(LARGEST_ARGUMENT))),
            }
        };
    }

    #[inline(always)]
    pub(crate) fn push_address(&mut self, address: CUdeviceptr) {
        self.count_one(size_of_val(&address));
        self.launch.arg(address);
    }

    #[inline(always)]
    fn count_one(&mut self, size: usize) {
        let is_short = self.wanted.get(self.count).is_some_and(|&it| size < it);
        if is_short || size > LARGEST_ARGUMENT {
            self.misfit.get_or_insert((self.count, size));
        }
        self.count += 1;
    }

    #[inline(always)]
    pub(crate) fn uses(&mut self, memory: Slice<'a, u8>, is_written: bool) {
        match is_written {
            // SAFETY: it names no bytes, and only tells the launch how to order the memory.
            true => self
                .launch
                .uses(unsafe { memory.standing_for(memory.as_raw().cast_mut(), 0) }),
            false => self.launch.uses(memory),
        };
    }

    /// # Safety
    ///
    /// The kernel stays within memory that is valid and unraced while it runs.
    #[inline(always)]
    pub(crate) unsafe fn launch(
        &self,
        grid: Grid,
        is_cooperative: bool,
    ) -> Result<(), DriverError> {
        self.prepare()?;
        // SAFETY: the caller's promise, and there is an argument for each parameter.
        unsafe {
            match is_cooperative {
                true => Ok(self.launch.launch_cooperative(grid).told()?),
                false => Ok(self.launch.launch(grid).told()?),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub(crate) unsafe fn launch_timed(&self, grid: Grid) -> Result<Timing, DriverError> {
        self.prepare()?;
        // SAFETY: the caller's promise, and there is an argument for each parameter.
        Ok(unsafe { self.launch.launch_timed(grid).told()? })
    }

    #[inline(always)]
    fn prepare(&self) -> Result<(), DriverError> {
        if self.misfit.is_some() || self.count < self.wanted.len() {
            return Err(self.mismatch());
        }
        match self.function.kept_by.load(Relaxed) == self.queue.id && !hip::is_capturing() {
            true => Ok(()),
            false => self.keep_loaded(),
        }
    }

    #[inline(never)]
    fn keep_loaded(&self) -> Result<(), DriverError> {
        let Function { owner, kept_by, .. } = self.function;
        let stream = &self.queue.stream;
        stream.submit(|op| op.keep(owner).map(drop)).told()?;
        kept_by.store(self.queue.id, Relaxed);
        Ok(())
    }

    #[cold]
    fn mismatch(&self) -> DriverError {
        let (name, wanted) = (self.function.owner.name(), self.wanted);
        DriverError::invalid(match self.misfit {
            Some((index, size)) if size > LARGEST_ARGUMENT => {
                format!(
                    "argument {} of {name} has {size} bytes, over {LARGEST_ARGUMENT}",
                    index + 1
                )
            }
            Some((index, size)) => {
                let (position, wanted) = (index + 1, wanted[index]);
                format!("argument {position} of {name} takes {wanted} bytes, but was given {size}")
            }
            None => format!(
                "{name} takes {} arguments, but was given {}",
                wanted.len(),
                self.count
            ),
        })
    }
}

/// # Safety
///
/// `size` bytes can be read at `start`, and fit into `N` words.
#[inline(always)]
unsafe fn padded<const N: usize>(start: *const u8, size: usize) -> [u64; N] {
    let mut words = MaybeUninit::<[u64; N]>::zeroed();
    // SAFETY: the caller's promise. A struct's padding may be uninitialised, and the empty assembly
    // counts as writing some value there.
    unsafe {
        words
            .as_mut_ptr()
            .cast::<u8>()
            .copy_from_nonoverlapping(start, size);
        std::arch::asm!("/* {0} */", in(reg) words.as_mut_ptr(), options(nostack, preserves_flags));
        words.assume_init()
    }
}
