//! Launches whose blocks all run at once, so that they can wait for each other.

use std::sync::Mutex;

use hip_sys::hipFunctionLaunchParams;

use super::argument_slot;
use super::grid::RawGrid;
use crate::runtime::lock;
use crate::{Device, Error, ErrorKind, Grid, Launch, Result};

impl Launch<'_> {
    /// As [`launch`](Self::launch), for a kernel that calls `this_grid().sync()`. It cannot be
    /// captured: some versions of HIP would run it at once.
    ///
    /// # Errors
    ///
    /// Also if the GPU cannot run all the blocks at once. Those of
    /// [`Kernel::fullest_grid`](crate::Kernel::fullest_grid) fit.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[doc(alias = "hipModuleLaunchCooperativeKernel")]
    pub unsafe fn launch_cooperative(&self, grid: Grid) -> Result<()> {
        const OPERATION: &str = "launch_cooperative";
        let device = self.kernel.device();
        require(
            OPERATION,
            device,
            device.raw_properties()?.cooperativeLaunch,
        )?;
        self.submit(grid, |op, raw, pointers| {
            op.refuse_capture(OPERATION)?;
            self.check_residency(OPERATION, grid)?;
            let RawGrid {
                blocks: b,
                threads: t,
                shared_bytes,
            } = raw;
            let (function, stream) = (self.kernel.as_raw(), op.raw_stream());
            // SAFETY: the arguments are ordered and fit the kernel, for which the caller vouches.
            alone_if_first([device], || unsafe {
                self.kernel.with_turn(|| {
                    call!(hipModuleLaunchCooperativeKernel(
                        function,
                        b.x,
                        b.y,
                        b.z,
                        t.x,
                        t.y,
                        t.z,
                        shared_bytes,
                        stream,
                        pointers
                    ))
                })
            })
        })
        .map(drop)
    }

    /// Launches on several GPUs together, each with `grid`, for kernels that call
    /// `this_multi_grid().sync()`. It first waits for the streams' earlier work, and cannot be
    /// captured.
    ///
    /// # Errors
    ///
    /// As for [`launch_cooperative`](Self::launch_cooperative), and if two launches share a GPU.
    /// Nothing is launched then.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), for each.
    #[doc(alias = "hipModuleLaunchCooperativeKernelMultiDevice")]
    pub unsafe fn launch_multi_device(launches: &[Self], grid: Grid) -> Result<()> {
        const OPERATION: &str = "launch_multi_device";
        crate::graph::refuse_capture(OPERATION)?;
        for (index, launch) in launches.iter().enumerate() {
            let device = launch.stream.device();
            require(
                OPERATION,
                device,
                device.raw_properties()?.cooperativeMultiDeviceLaunch,
            )?;
            if launches[..index]
                .iter()
                .any(|earlier| earlier.stream.device() == device)
            {
                return Err(Error::invalid(
                    OPERATION,
                    format_args!("two launches are on {device}"),
                ));
            }
        }
        // SAFETY: the caller's promise.
        unsafe { Self::gather(launches, grid, &mut Vec::new()) }
    }

    /// Opens an operation for each launch, and calls HIP inside them all.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch). The operations of `gathered` are open.
    unsafe fn gather(
        launches: &[Self],
        grid: Grid,
        gathered: &mut Vec<hipFunctionLaunchParams>,
    ) -> Result<()> {
        let Some(launch) = launches.get(gathered.len()) else {
            // The flag that skips the wait beforehand is also read as "run out of order".
            let flags = hip_sys::hipCooperativeLaunchMultiDeviceNoPostSync;
            let devices = launches.iter().map(|launch| launch.stream.device());
            return match gathered.len() as u32 {
                0 => Ok(()),
                // SAFETY: each entry is checked and ordered, and its pointers are still alive.
                count => alone_if_first(devices, || unsafe {
                    let _slot = argument_slot::for_launch();
                    call!(hipModuleLaunchCooperativeKernelMultiDevice(
                        gathered.as_mut_ptr(),
                        count,
                        flags
                    ))
                }),
            };
        };
        let opened = launch.submit(grid, |op, raw, pointers| {
            // HIP checks each launch only after it has started the earlier ones, which then hang.
            launch.check_residency("launch_multi_device", grid)?;
            gathered.push(hipFunctionLaunchParams {
                function: launch.kernel.as_raw(),
                gridDimX: raw.blocks.x,
                gridDimY: raw.blocks.y,
                gridDimZ: raw.blocks.z,
                blockDimX: raw.threads.x,
                blockDimY: raw.threads.y,
                blockDimZ: raw.threads.z,
                sharedMemBytes: raw.shared_bytes,
                hStream: op.raw_stream(),
                kernelParams: pointers,
            });
            // SAFETY: the caller's promise, and this operation is open.
            unsafe { Self::gather(launches, grid, gathered) }
        });
        opened.map(drop)
    }

    /// HIP's own check overflows for a large grid, and does not tell the limit.
    fn check_residency(&self, operation: &'static str, grid: Grid) -> Result<()> {
        let (kernel, device) = (self.kernel, self.kernel.device());
        let each = kernel.max_active_blocks(grid.threads.volume(), grid.shared_bytes)?;
        let most = each * device.raw_properties()?.multiProcessorCount.unsigned_abs() as usize;
        if grid.blocks.volume() <= most {
            return Ok(());
        }
        let reason = format_args!(
            "{device} runs {most} such blocks of {} at once, not {}",
            kernel.name(),
            grid.blocks
        );
        Err(Error::invalid(operation, reason))
    }
}

/// HIP would report a GPU without the ability as it does a crash.
fn require(operation: &'static str, device: Device, ability: i32) -> Result<()> {
    match ability {
        0 => Err(Error::refused(
            operation,
            ErrorKind::NotSupported,
            format_args!("{device} cannot do this"),
        )),
        _ => Ok(()),
    }
}

/// HIP makes a GPU's cooperative queue at the first launch, with no lock. Two threads would each
/// make one, and the one that leaks crashes the process at exit.
fn alone_if_first(
    devices: impl IntoIterator<Item = Device>,
    launch: impl FnOnce() -> Result<()>,
) -> Result<()> {
    static WITH_QUEUE: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    let mut with_queue = lock(&WITH_QUEUE);
    let is_new = |device: &Device| !with_queue.contains(device);
    let new: Vec<_> = devices.into_iter().filter(is_new).collect();
    if new.is_empty() {
        drop(with_queue);
        return launch();
    }
    launch().inspect(|()| with_queue.extend(new))
}
