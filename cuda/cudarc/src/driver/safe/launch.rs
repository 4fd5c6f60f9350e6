//! The launch builder.

use hip::Grid;

use super::span::Span;
use super::{CudaEvent, CudaFunction, CudaStream, DeviceRepr, DriverError};
use crate::driver::inner::{Arguments, Marker};
use crate::driver::sys::CUevent_flags;

/// The shape of a launch. An AMD GPU takes fewer than 2³² threads along each axis.
#[derive(Clone, Copy, Debug)]
pub struct LaunchConfig {
    /// The number of blocks.
    pub grid_dim: (u32, u32, u32),
    /// The number of threads in each block.
    pub block_dim: (u32, u32, u32),
    /// The size of each block's `extern __shared__` array.
    pub shared_mem_bytes: u32,
}

impl LaunchConfig {
    /// Blocks of 1024 threads, with a thread for each element.
    pub fn for_num_elems(n: u32) -> Self {
        const THREADS: u32 = 1024;
        Self {
            grid_dim: (n.div_ceil(THREADS), 1, 1),
            block_dim: (THREADS, 1, 1),
            shared_mem_bytes: 0,
        }
    }

    #[inline]
    pub(crate) fn grid(self) -> Grid {
        let widen = |(x, y, z)| [x as usize, y as usize, z as usize];
        Grid::new(widen(self.grid_dim), widen(self.block_dim))
            .with_shared_bytes(self.shared_mem_bytes as usize)
    }
}

/// A kernel, a stream and the arguments so far.
#[derive(Debug)]
pub struct LaunchArgs<'a> {
    stream: &'a CudaStream,
    arguments: Arguments<'a>,
    event_flags: Option<CUevent_flags>,
}

impl CudaStream {
    /// Begins a launch on this stream.
    #[inline]
    pub fn launch_builder<'a>(&'a self, func: &'a CudaFunction) -> LaunchArgs<'a> {
        LaunchArgs {
            stream: self,
            arguments: func.0.on(&self.queue),
            event_flags: None,
        }
    }
}

/// Adding an argument to a launch.
///
/// # Safety
///
/// What the argument refers to is alive and ordered when the kernel runs.
pub unsafe trait PushKernelArg<T> {
    /// Adds the next argument.
    fn arg(&mut self, arg: T) -> &mut Self;
}

// SAFETY: the value is copied.
unsafe impl<'a, 'b: 'a, T: DeviceRepr> PushKernelArg<&'b T> for LaunchArgs<'a> {
    #[inline(always)]
    fn arg(&mut self, arg: &'b T) -> &mut Self {
        // SAFETY: these are the value's bytes.
        unsafe { (self.arguments).push(std::ptr::from_ref(arg).cast(), size_of::<T>()) };
        self
    }
}

/// The events before and after a kernel, if they were asked for.
type Events = Option<(CudaEvent, CudaEvent)>;

impl<'a> LaunchArgs<'a> {
    #[inline(always)]
    pub(super) fn memory<T>(&mut self, span: Span<'a, T>, is_written: bool) -> &mut Self {
        self.arguments.uses(span.anchor_on(self.stream), is_written);
        self.arguments.push_address(span.address);
        self
    }

    /// Makes the launch return an event from before it and one from after it.
    pub fn record_kernel_launch(&mut self, flags: CUevent_flags) -> &mut Self {
        self.event_flags = Some(flags);
        self
    }

    /// Queues the kernel. Too few arguments, or one that is smaller than its parameter, are an error.
    ///
    /// # Safety
    ///
    /// The arguments have the kernel's types. It stays within the memory that it is given, and any
    /// other address that it follows is valid and unraced.
    #[inline(always)]
    pub unsafe fn launch(&mut self, cfg: LaunchConfig) -> Result<Events, DriverError> {
        // SAFETY: the caller's promise.
        unsafe { self.submit(cfg, false) }
    }

    /// As [`launch`](Self::launch), for blocks that wait for each other. It cannot be captured.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_cooperative(&mut self, cfg: LaunchConfig) -> Result<Events, DriverError> {
        // SAFETY: the caller's promise.
        unsafe { self.submit(cfg, true) }
    }

    #[inline(always)]
    unsafe fn submit(
        &self,
        cfg: LaunchConfig,
        is_cooperative: bool,
    ) -> Result<Events, DriverError> {
        self.stream.ready()?;
        // SAFETY: the caller's promise.
        unsafe {
            match self.event_flags {
                None => self
                    .arguments
                    .launch(cfg.grid(), is_cooperative)
                    .map(|()| None),
                Some(_) => self.submit_between_events(cfg, is_cooperative),
            }
        }
    }

    #[cold]
    unsafe fn submit_between_events(
        &self,
        cfg: LaunchConfig,
        is_cooperative: bool,
    ) -> Result<Events, DriverError> {
        if !is_cooperative && !hip::is_capturing() {
            // SAFETY: the caller's promise.
            let timing = unsafe { self.arguments.launch_timed(cfg.grid())? };
            let event = |event| CudaEvent::new(self.stream.context(), Marker::at(event));
            return Ok(Some((event(timing.start), event(timing.end))));
        }
        let start = self.stream.record_event(self.event_flags)?;
        // SAFETY: the caller's promise.
        unsafe { self.arguments.launch(cfg.grid(), is_cooperative)? };
        Ok(Some((start, self.stream.record_event(self.event_flags)?)))
    }
}
