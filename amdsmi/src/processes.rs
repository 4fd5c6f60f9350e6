//! The processes that use GPUs.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use amdsmi_sys::amdsmi_process_info_t;

use crate::ffi::{Out, known, known_text, list};
use crate::smi::{Handle, lock};
use crate::{Gpu, Result, Smi};

/// The library caches a process's figures by its id alone, and would give them for the next GPU.
const CACHE_LIFE: Duration = Duration::from_millis(20);

/// Which GPU's processes were last listed, and when.
static LAST_LISTED: Mutex<Option<(Handle, Instant)>> = Mutex::new(None);

readings! {
    /// A process's use of one GPU.
    struct Process {
        /// Its id.
        pid: u32,
        /// Its program, if the user may see that.
        name: Option<String>,
        /// Its container.
        container: Option<String>,
        /// Its share of the GPU's memory.
        vram_bytes: u64,
        /// Its time on the graphics engine.
        graphics_ns: u64,
        /// Its time on the video encoder.
        encoder_ns: u64,
        /// The number of compute units that it occupies.
        compute_units: Option<u32>,
    }

    /// A process's use of all GPUs.
    struct ComputeProcess {
        /// Its id.
        pid: u32,
        /// Its memory on them.
        vram_bytes: Option<u64>,
        /// Its time on their copy engines.
        copy_us: Option<u64>,
    }
}

impl ComputeProcess {
    fn new(raw: amdsmi_process_info_t) -> Self {
        // The header speaks of MB, but the library gives bytes.
        Self {
            pid: raw.process_id,
            vram_bytes: known(raw.vram_usage),
            copy_us: known(raw.sdma_usage),
        }
    }
}

impl Gpu {
    /// The other processes that use the GPU. Right after another GPU's, this waits for 20 ms.
    #[doc(alias = "amdsmi_get_gpu_process_list")]
    pub fn processes(&self) -> Result<Vec<Process>> {
        let handle = Handle::new(self.as_raw());
        let mut last = lock(&LAST_LISTED);
        if let Some((_, when)) = last.filter(|(other, _)| *other != handle) {
            std::thread::sleep(CACHE_LIFE.saturating_sub(when.elapsed()));
        }
        // SAFETY: the handle is live, and the function follows the protocol of `list`.
        let listed = unsafe {
            list(|count, out| {
                call!(
                    self.smi(),
                    V26,
                    amdsmi_get_gpu_process_list(self.as_raw(), count, out)
                )
            })
        };
        *last = Some((handle, Instant::now()));
        let processes = listed?.into_iter().map(|raw| Process {
            pid: raw.pid,
            name: known_text(&raw.name),
            container: known_text(&raw.container_name),
            vram_bytes: raw.mem,
            graphics_ns: raw.engine_usage.gfx,
            encoder_ns: raw.engine_usage.enc,
            compute_units: known(raw.cu_occupancy).filter(|_| self.smi().version().major >= 27),
        });
        Ok(processes.collect())
    }
}

impl Smi {
    /// The ids of the processes that compute on any GPU.
    #[doc(alias = "amdsmi_get_gpu_compute_process_info")]
    pub fn compute_pids(&self) -> Result<Vec<u32>> {
        // SAFETY: the function follows the protocol of `list`.
        let listed = unsafe {
            list(|count, out| call!(self, V26, amdsmi_get_gpu_compute_process_info(out, count)))
        }?;
        Ok(listed.iter().map(|raw| raw.process_id).collect())
    }

    /// The ids of the other processes that use any of these GPUs.
    #[doc(alias = "amdsmi_get_gpu_process_list_by_pid")]
    pub fn pids_using(&self, gpus: &[Gpu]) -> Result<Vec<u32>> {
        if gpus.is_empty() || self.version().major < 27 {
            let mut pids = BTreeSet::new();
            for gpu in gpus {
                pids.extend(gpu.processes()?.iter().map(|process| process.pid));
            }
            return Ok(Vec::from_iter(pids));
        }
        let mut handles: Vec<_> = gpus.iter().map(Gpu::as_raw).collect();
        let (length, handles) = (handles.len() as u32, handles.as_mut_ptr());
        let mut last = lock(&LAST_LISTED);
        // SAFETY: the handles are live, and the function follows the protocol of `list`.
        let listed = unsafe {
            list(|count, out| {
                call!(
                    self,
                    V27,
                    amdsmi_get_gpu_process_list_by_pid(handles, length, out, count)
                )
            })
        };
        // The cache may now hold any GPU's figures, which is also why none are returned.
        *last = Some((Handle::new(std::ptr::null_mut()), Instant::now()));
        Ok(listed?.iter().map(|raw| raw.pid).collect())
    }

    /// A process's use of all GPUs.
    #[doc(alias = "amdsmi_get_gpu_compute_process_info_by_pid")]
    pub fn compute_process(&self, pid: u32) -> Result<ComputeProcess> {
        let mut out = Out::new(1);
        // SAFETY: the function writes one struct of numbers.
        unsafe {
            call!(
                self,
                V26,
                amdsmi_get_gpu_compute_process_info_by_pid(pid, out.pointer())
            )?;
            Ok(ComputeProcess::new(out.values(1)[0]))
        }
    }

    /// The GPUs that a process computes on.
    #[doc(alias = "amdsmi_get_gpu_compute_process_gpus")]
    pub fn gpus_used_by(&self, pid: u32) -> Result<Vec<Gpu>> {
        let gpus = self.gpus()?;
        let (mut count, mut out) = (gpus.len() as u32, Out::new(gpus.len()));
        // SAFETY: there is room for `count` numbers.
        let indices = unsafe {
            call!(
                self,
                V26,
                amdsmi_get_gpu_compute_process_gpus(pid, out.pointer(), &mut count)
            )?;
            out.values(count as usize)
        };
        let used = (0..).zip(gpus).filter(|(index, _)| indices.contains(index));
        Ok(used.map(|(_, gpu)| gpu).collect())
    }
}
