//! The launch builder.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use hip_sys::{hipModuleLaunchKernel, hipStream_t};

use super::arguments::{Arguments, Operand};
use super::grid::RawGrid;
use super::signature::Given;
use crate::memory::{Access, Allocation};
use crate::{Argument, BufferArgument, Event, Grid, Kernel, Op, Pod, Result, Slice, Stream};

/// A kernel, a stream and the arguments so far, from [`Kernel::on`].
///
/// ```no_run
/// # let device = hip::Device::new(0)?;
/// # let stream = device.create_stream()?;
/// let module = device.compile(
///     r#"extern "C" __global__ void scale(float* y, const float* x, float a, size_t n) {
///         size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
///         if (i < n) y[i] = a * x[i];
///     }"#,
/// )?;
/// let scale = module.kernel("scale")?;
/// let (x, mut y) = (stream.upload(&[1.0f32, 2.0])?, stream.zeros::<f32>(2)?);
///
/// let mut launch = scale.on(&stream);
/// launch.arg(&mut y).arg(&x).arg(3.0f32).arg(x.len());
/// // SAFETY: the kernel reads `n` elements of `x`, and writes as many of `y`.
/// unsafe { launch.launch(hip::Grid::for_elements(x.len()))? };
/// assert_eq!(y.to_vec()?, [3.0, 6.0]);
/// # Ok::<(), hip::Error>(())
/// ```
///
/// Buffers stay borrowed until its last use, so what a kernel writes cannot be passed twice:
///
/// ```compile_fail,E0502
/// # fn f(kernel: &hip::Kernel, stream: &hip::Stream, mut y: hip::Buffer<f32>) {
/// kernel.on(stream).arg(&mut y).arg(&y);
/// # }
/// ```
///
/// Nor can a buffer go before the launch, or host memory stand in for one:
///
/// ```compile_fail,E0505
/// # fn f(kernel: &hip::Kernel, stream: &hip::Stream, x: hip::Buffer<f32>) {
/// let mut launch = kernel.on(stream);
/// launch.arg(&x);
/// drop(x);
/// let _ = unsafe { launch.launch(hip::Grid::new(1, 1)) };
/// # }
/// ```
///
/// ```compile_fail,E0277
/// # fn f(kernel: &hip::Kernel, stream: &hip::Stream, host: Vec<f32>) {
/// kernel.on(stream).arg(&host);
/// # }
/// ```
#[derive(Debug)]
#[must_use = "nothing runs until it is launched"]
pub struct Launch<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) stream: &'a Stream,
    pub(crate) arguments: Arguments<'a>,
}

impl Kernel {
    /// Begins a launch on `stream`.
    #[inline]
    #[doc(alias = "launch_builder")]
    pub fn on<'a>(&'a self, stream: &'a Stream) -> Launch<'a> {
        Launch {
            kernel: self,
            stream,
            arguments: Arguments::default(),
        }
    }
}

impl<'a> Launch<'a> {
    /// Adds the next argument: `&buffer`, `&mut buffer`, a slice, an `Option` of those, or a value,
    /// which is copied.
    #[inline]
    pub fn arg<Kind>(&mut self, argument: impl Argument<'a, Kind>) -> &mut Self {
        argument.push_to(&mut self.arguments);
        self
    }

    /// Adds a null pointer.
    #[inline]
    pub fn null_arg(&mut self) -> &mut Self {
        self.raw_arg(std::ptr::null::<c_void>())
    }

    /// Adds a device address, for which nothing is ordered or kept alive.
    #[inline]
    pub fn raw_arg<T>(&mut self, address: *const T) -> &mut Self {
        self.arguments
            .push_pointer(Given::ADDRESS, address.expose_provenance(), None);
        self
    }

    /// Adds a buffer for a pointer of any type, as code that is not generic must with bytes.
    #[inline]
    pub fn untyped_arg<Kind>(&mut self, buffer: impl BufferArgument<'a, Kind>) -> &mut Self {
        let (address, operand) = buffer.into_operand();
        self.arguments
            .push_pointer(Given::ADDRESS, address, operand);
        self
    }

    /// Adds a buffer that may lie on another GPU. The kernel can follow the pointer only with peer
    /// access enabled.
    pub fn peer_arg<Kind>(&mut self, buffer: impl BufferArgument<'a, Kind>) -> &mut Self {
        let (given, (address, mut operand)) = (buffer.given(), buffer.into_operand());
        if let Some(operand) = &mut operand {
            operand.may_be_peer = true;
        }
        self.arguments.push_pointer(given, address, operand);
        self
    }

    /// Adds a buffer that the kernel writes, through a shared borrow, for frameworks whose tensors
    /// share their storage. The launch then also asks what [`Op::write_shared`] does.
    #[inline]
    pub fn shared_mut_arg<T: Pod>(&mut self, buffer: impl Into<Slice<'a, T>>) -> &mut Self {
        let (address, operand) = Operand::of(buffer.into(), Access::Write);
        self.arguments
            .push_pointer(Given::written::<T>(), address, operand);
        self
    }

    /// Orders a buffer without adding an argument, for one that the kernel finds through an
    /// address in a struct or a table.
    #[inline]
    pub fn uses<Kind>(&mut self, buffer: impl BufferArgument<'a, Kind>) -> &mut Self {
        self.arguments.note(buffer.into_operand().1);
        self
    }

    /// Queues the kernel, ordered with its buffers like [any operation](crate#ordering). It can be
    /// called again, and inside a [capture](Stream::capture).
    ///
    /// # Errors
    ///
    /// If the arguments differ from the kernel's parameters in number, in size, or in being
    /// pointers; if the source gives a parameter another type of number or element, or lets it write
    /// a buffer that is not borrowed mutably; if `grid` passes a limit; or if the kernel or a buffer
    /// is on another GPU. A crash of the kernel comes back from the next wait, as [`Fault`](crate::ErrorKind::Fault).
    ///
    /// # Safety
    ///
    /// - The kernel stays within the buffers that it is given, and writes only those that are
    ///   borrowed mutably. Any other address that it follows is valid until it ends.
    /// - If it touches a global of its module, no launch that may run at the same time races on
    ///   that, and no other thread takes or uses the [`Global`](crate::Global) during this call.
    /// - For a kernel from a raw handle, the arguments match its parameters.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[doc(alias("hipModuleLaunchKernel", "hipDrvLaunchKernelEx"))]
    pub unsafe fn launch(&self, grid: Grid) -> Result<()> {
        let mut few = [const { MaybeUninit::uninit() }; _];
        // First, while the compiler still knows what the arguments are.
        let are_few = self.arguments.point_at_few(&mut few);
        let (Some(raw), true) = (grid.if_within(self.kernel), self.needs_nothing_more()) else {
            // SAFETY: the caller's promise.
            return unsafe { self.launch_in_operation(grid) };
        };
        // SAFETY: the caller's promise, and the stream's order is all that it needs.
        let enqueue = |pointers| unsafe { self.enqueue(self.stream.as_raw(), raw, pointers) };
        match are_few {
            true => enqueue(few.as_mut_ptr().cast()),
            false => self.arguments.with_pointers(enqueue),
        }
    }

    /// Whether [`submit`](Self::submit) would find nothing to refuse, order or hold. Opening an
    /// operation would then be half of our cost.
    #[inline(always)]
    fn needs_nothing_more(&self) -> bool {
        let (function, stream) = (&*self.kernel.0, self.stream);
        let is_free = |operand: Operand<'_>| operand.allocation.passes_freely(stream.id().get());
        self.arguments.are_accepted_by(self.kernel)
            && self.arguments.operands().all(is_free)
            && function.module.0.was_last_used_by(stream)
            && !function.module.0.globals.were_taken()
            && !function.takes_turns
            && !crate::is_capturing()
            && stream.device().is_entered()
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[inline(never)]
    unsafe fn launch_in_operation(&self, grid: Grid) -> Result<()> {
        let enqueue = |op: &Op<'_>, grid, pointers| {
            // SAFETY: the caller's promise, and the operation has ordered the arguments.
            (self.kernel).with_turn(|| unsafe { self.enqueue(op.raw_stream(), grid, pointers) })
        };
        self.submit(grid, enqueue).map(drop)
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch). HIP may be called, the stream's GPU is current, and the
    /// arguments are ordered and fit the kernel.
    #[inline(always)]
    unsafe fn enqueue(
        &self,
        stream: hipStream_t,
        grid: RawGrid,
        pointers: *mut *mut c_void,
    ) -> Result<()> {
        let (function, b, t) = (self.kernel.as_raw(), grid.blocks, grid.threads);
        let (shared, extra) = (grid.shared_bytes, null_mut());
        // SAFETY: the caller's promise.
        let status = unsafe {
            hipModuleLaunchKernel(
                function, b.x, b.y, b.z, t.x, t.y, t.z, shared, stream, pointers, extra,
            )
        };
        // Not `call!`, whose check of the process has just been made.
        crate::call::check("hipModuleLaunchKernel", status)
    }

    /// As [`launch`](Self::launch), with events for the kernel's own start and end, which leave
    /// out any fences. It cannot be captured.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[doc(alias = "hipExtModuleLaunchKernel")]
    pub unsafe fn launch_timed(&self, grid: Grid) -> Result<Timing> {
        let events = self.submit(grid, |op, grid, pointers| {
            op.refuse_capture("launch_timed")?;
            let RawGrid {
                blocks: b,
                threads: t,
                shared_bytes,
            } = grid;
            let (function, stream) = (self.kernel.as_raw(), op.raw_stream());
            // This call counts the grid in threads.
            let (x, y, z, shared_bytes) = (b.x * t.x, b.y * t.y, b.z * t.z, shared_bytes as usize);
            // SAFETY: as in `launch`, and HIP records both events on this stream.
            unsafe {
                Event::recorded_by(self.stream, |[start, end]| {
                    self.kernel.with_turn(|| {
                        call!(hipExtModuleLaunchKernel(
                            function,
                            x,
                            y,
                            z,
                            t.x,
                            t.y,
                            t.z,
                            shared_bytes,
                            stream,
                            pointers,
                            null_mut(),
                            start,
                            end,
                            0
                        ))
                    })
                })
            }
        })?;
        let [start, end] = match events {
            Some(events) => events,
            None => std::array::repeat(self.stream.record_timed_event()?),
        };
        Ok(Timing { start, end })
    }

    /// Checks and orders everything, and has `enqueue` call HIP unless the grid is empty.
    ///
    /// Most of the checks fall away where the grid and the arguments are known.
    #[inline(always)]
    pub(crate) fn submit<R>(
        &self,
        grid: Grid,
        enqueue: impl FnOnce(&Op<'_>, RawGrid, *mut *mut c_void) -> Result<R>,
    ) -> Result<Option<R>> {
        self.arguments.check(self.kernel)?;
        let Some(grid) = grid.check(self.kernel)? else {
            return Ok(None);
        };
        let globals = self.globals()?;
        self.stream.submit(
            #[inline(always)]
            |op| {
                self.order(op, globals.as_ref())?;
                self.arguments
                    .with_pointers(
                        #[inline(always)]
                        |pointers| enqueue(op, grid, pointers),
                    )
                    .map(Some)
            },
        )
    }

    /// The module's globals, while the host has any of them.
    #[inline(always)]
    pub(crate) fn globals(&self) -> Result<Option<Arc<Allocation>>> {
        self.kernel.0.module.0.globals.allocation()
    }

    /// Names to `op` all that the kernel depends on: its module, its operands, and what
    /// [`globals`](Self::globals) gave.
    #[inline(always)]
    pub(crate) fn order<'env>(
        &'env self,
        op: &mut Op<'env>,
        globals: Option<&'env Arc<Allocation>>,
    ) -> Result<()> {
        op.keep(&self.kernel.0.module.0)?;
        let is_free = |operand: Operand<'_>| op.needs_no_order(operand.allocation);
        match globals.is_none() && !op.is_capturing() && self.arguments.operands().all(is_free) {
            true => Ok(()),
            false => self.order_each(op, globals),
        }
    }

    #[cold]
    fn order_each<'env>(
        &'env self,
        op: &mut Op<'env>,
        globals: Option<&'env Arc<Allocation>>,
    ) -> Result<()> {
        for operand in self.arguments.operands() {
            op.untyped_operand(operand.allocation, operand.access, operand.may_be_peer)?;
        }
        match globals {
            Some(globals) => op.untyped_operand(globals, Access::Write, false)?,
            None => self.kernel.0.module.0.globals.note_unordered(op),
        }
        Ok(())
    }
}

/// When a kernel ran, from [`Launch::launch_timed`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// Reached when the kernel starts.
    pub start: Event,
    /// Reached when it has ended.
    pub end: Event,
}

impl Timing {
    /// Waits for the kernel, and tells how long it ran.
    pub fn elapsed(&self) -> Result<Duration> {
        self.end.elapsed_since(&self.start)
    }
}
