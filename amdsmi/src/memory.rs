//! How much memory there is, of what kind, and how much is in use.

use crate::error::ensure;
use crate::ffi::{Out, first, known, known_text, text};
use crate::{Gpu, Policies, Policy, Result, Smi};

choices! {
    /// Memory that a GPU allocates from.
    enum MemoryPool: amdsmi_memory_type_t {
        /// Its own.
        Vram = AMDSMI_MEM_TYPE_VRAM,
        /// The part of its own that the host can map.
        VisibleVram = AMDSMI_MEM_TYPE_VIS_VRAM,
        /// The host's.
        Gtt = AMDSMI_MEM_TYPE_GTT,
    }
}

readings! {
    /// The use of a pool, by all processes.
    #[derive(Copy, Eq)]
    struct Memory {
        /// Its size.
        total_bytes: u64,
        /// What is allocated.
        used_bytes: u64,
    }

    /// The memory chips.
    struct Vram {
        /// Such as `HBM3` or `GDDR6`.
        technology: Option<String>,
        /// Who made them.
        vendor: Option<String>,
        /// Their size.
        size_mib: u64,
        /// The width of the bus.
        bus_bits: Option<u32>,
        /// The most that the bus carries.
        max_gigabytes_per_second: Option<u64>,
    }
}

impl Memory {
    /// What is not allocated.
    pub fn free_bytes(self) -> u64 {
        self.total_bytes.saturating_sub(self.used_bytes)
    }
}

impl Gpu {
    /// The use of a pool.
    #[doc(
        alias = "amdsmi_get_gpu_memory_total",
        alias = "amdsmi_get_gpu_memory_usage"
    )]
    pub fn memory(&self, pool: MemoryPool) -> Result<Memory> {
        Ok(Memory {
            total_bytes: get!(self, V24, amdsmi_get_gpu_memory_total, pool.as_raw())?,
            used_bytes: get!(self, V24, amdsmi_get_gpu_memory_usage, pool.as_raw())?,
        })
    }

    /// The use of VRAM as `amd-smi` shows it, in whole MiB. This needs access to `/dev/dri`.
    #[doc(alias = "amdsmi_get_gpu_vram_usage")]
    pub fn vram_usage(&self) -> Result<Memory> {
        let raw = get!(self, V24, amdsmi_get_gpu_vram_usage)?;
        Ok(Memory {
            total_bytes: u64::from(raw.vram_total) << 20,
            used_bytes: u64::from(raw.vram_used) << 20,
        })
    }

    /// The memory chips.
    #[doc(alias = "amdsmi_get_gpu_vram_info")]
    pub fn vram(&self) -> Result<Vram> {
        use amdsmi_sys::amdsmi_vram_type_t as Technology;
        let raw = get!(self, V26, amdsmi_get_gpu_vram_info)?;
        let named = raw.vram_type != Technology::AMDSMI_VRAM_TYPE_UNKNOWN;
        Ok(Vram {
            technology: named
                .then(|| format!("{:?}", raw.vram_type).replace("AMDSMI_VRAM_TYPE_", "")),
            vendor: known_text(&raw.vram_vendor),
            size_mib: raw.vram_size,
            bus_bits: known(raw.vram_bit_width),
            max_gigabytes_per_second: known(raw.vram_max_bandwidth).filter(|rate| *rate != 0),
        })
    }

    /// Who made the memory chips. Unlike [`vram`](Self::vram), this works in every version.
    #[doc(alias = "amdsmi_get_gpu_vram_vendor")]
    pub fn vram_vendor(&self) -> Result<String> {
        get_text!(self, V24, amdsmi_get_gpu_vram_vendor)
    }

    /// The choices for how much of the host's memory an APU takes as its VRAM.
    #[doc(alias = "amdsmi_get_gpu_uma_carveout_info")]
    pub fn carveouts(&self) -> Result<Policies> {
        let raw = get!(self, V26, amdsmi_get_gpu_uma_carveout_info)?;
        let options = first(&raw.options, raw.num_options).iter();
        let options = options.map(|option| Policy {
            id: option.index,
            description: text(&option.description),
        });
        let available: Vec<_> = options.collect();
        let current = available
            .iter()
            .find(|option| option.id == raw.current_index)
            .cloned();
        Ok(Policies { available, current })
    }

    /// Chooses one of the [`carveouts`](Self::carveouts) for the next boot. Needs root.
    #[doc(alias = "amdsmi_set_gpu_uma_carveout")]
    pub fn set_carveout(&self, id: u32) -> Result<()> {
        ensure!(
            self.carveouts()?.offers(id),
            "the GPU has no carve-out {id}"
        );
        set!(self, V26, amdsmi_set_gpu_uma_carveout, id)
    }
}

impl Smi {
    /// The most pages of the host's memory that all GPUs may take.
    #[doc(alias = "amdsmi_get_ttm_info")]
    pub fn shared_memory_limit_pages(&self) -> Result<u64> {
        let mut out = Out::new(1);
        // SAFETY: the function writes one struct of numbers.
        unsafe {
            call!(self, V26, amdsmi_get_ttm_info(out.pointer()))?;
            Ok(out.values(1)[0].current_pages)
        }
    }
}
