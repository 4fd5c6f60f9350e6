//! How a package's compute dies and memory are divided.

use amdsmi_sys::{
    amdsmi_accelerator_partition_mem_alloc_mode_t as Sharing,
    amdsmi_accelerator_partition_profile_t, amdsmi_nps_caps_t,
};

use crate::ffi::{Out, first, known, required};
use crate::{Gpu, Result};

choices! {
    /// Into how many GPUs a package is divided.
    enum ComputePartition: amdsmi_accelerator_partition_type_t {
        /// One.
        Spx = AMDSMI_ACCELERATOR_PARTITION_SPX,
        /// Two.
        Dpx = AMDSMI_ACCELERATOR_PARTITION_DPX,
        /// Three.
        Tpx = AMDSMI_ACCELERATOR_PARTITION_TPX,
        /// Four.
        Qpx = AMDSMI_ACCELERATOR_PARTITION_QPX,
        /// One for each compute die.
        Cpx = AMDSMI_ACCELERATOR_PARTITION_CPX,
    }

    /// Into how many NUMA nodes a package's memory is divided.
    enum MemoryPartition: amdsmi_memory_partition_type_t {
        /// One.
        Nps1 = AMDSMI_MEMORY_PARTITION_NPS1,
        /// Two.
        Nps2 = AMDSMI_MEMORY_PARTITION_NPS2,
        /// Four.
        Nps4 = AMDSMI_MEMORY_PARTITION_NPS4,
        /// Eight.
        Nps8 = AMDSMI_MEMORY_PARTITION_NPS8,
    }

    /// How much of the memory that they share each compute partition may take.
    enum MemorySharing: amdsmi_accelerator_partition_mem_alloc_mode_t {
        /// An even share.
        Capped = AMDSMI_ACCELERATOR_PARTITION_MEM_ALLOC_CAPPING,
        /// All of it.
        All = AMDSMI_ACCELERATOR_PARTITION_MEM_ALLOC_ALL,
    }
}

readings! {
    /// A way to divide a package.
    struct PartitionProfile {
        /// What to pass to choose it.
        index: Option<u32>,
        /// Its mode.
        mode: Option<ComputePartition>,
        /// The number of GPUs that it makes.
        partitions: Option<u32>,
        /// The divisions of memory that it works with.
        memory_partitions: Vec<MemoryPartition>,
    }
}

fn memory_partitions(raw: amdsmi_nps_caps_t) -> Vec<MemoryPartition> {
    // SAFETY: both members of the union are the same 32 bits.
    let mask = known(unsafe { raw.nps_cap_mask }).unwrap_or(0);
    let offered = |mode: &MemoryPartition| mask & mode.as_raw().0 != 0;
    MemoryPartition::ALL
        .iter()
        .copied()
        .filter(offered)
        .collect()
}

/// The variant that the driver writes in capitals.
fn named<T: Copy + std::fmt::Debug>(all: &[T], name: &str) -> Option<T> {
    all.iter()
        .copied()
        .find(|mode| format!("{mode:?}").eq_ignore_ascii_case(name))
}

impl PartitionProfile {
    fn new(raw: &amdsmi_accelerator_partition_profile_t) -> Self {
        Self {
            index: known(raw.profile_index),
            mode: ComputePartition::from_raw(raw.profile_type),
            partitions: known(raw.num_partitions),
            memory_partitions: memory_partitions(raw.memory_caps),
        }
    }
}

impl Gpu {
    /// How the package is divided.
    #[doc(alias = "amdsmi_get_gpu_compute_partition")]
    pub fn compute_partition(&self) -> Result<ComputePartition> {
        let name = get_text!(self, V24, amdsmi_get_gpu_compute_partition)?;
        required("compute partition", named(ComputePartition::ALL, &name))
    }

    /// Divides the package, which must be idle. Needs root.
    ///
    /// The new GPUs are listed once the library has stopped and started again.
    #[doc(alias = "amdsmi_set_gpu_compute_partition")]
    pub fn set_compute_partition(&self, mode: ComputePartition) -> Result<()> {
        // The two C enums are numbered alike.
        let mode = amdsmi_sys::amdsmi_compute_partition_type_t(mode.as_raw().0);
        set!(self, V26, amdsmi_set_gpu_compute_partition, mode)
    }

    /// The profile in force.
    #[doc(alias = "amdsmi_get_gpu_accelerator_partition_profile")]
    pub fn partition_profile(&self) -> Result<PartitionProfile> {
        let mut ids = Out::new(amdsmi_sys::AMDSMI_MAX_ACCELERATOR_PARTITIONS as usize);
        let mut out = Out::new(1);
        // SAFETY: the handle is live, and there is room for a struct of numbers and for every id.
        unsafe {
            call!(
                self.smi(),
                V26,
                amdsmi_get_gpu_accelerator_partition_profile(
                    self.as_raw(),
                    out.pointer(),
                    ids.pointer()
                )
            )?;
            Ok(PartitionProfile::new(&out.values(1)[0]))
        }
    }

    /// Every profile. Needs root.
    #[doc(alias = "amdsmi_get_gpu_accelerator_partition_profile_config")]
    pub fn partition_profiles(&self) -> Result<Vec<PartitionProfile>> {
        let raw = get!(
            self,
            V26,
            amdsmi_get_gpu_accelerator_partition_profile_config
        )?;
        Ok(first(&raw.profiles, raw.num_profiles)
            .iter()
            .map(PartitionProfile::new)
            .collect())
    }

    /// As [`set_compute_partition`](Self::set_compute_partition), by a profile's index.
    #[doc(alias = "amdsmi_set_gpu_accelerator_partition_profile")]
    pub fn set_partition_profile(&self, index: u32) -> Result<()> {
        set!(
            self,
            V26,
            amdsmi_set_gpu_accelerator_partition_profile,
            index
        )
    }

    /// How the memory is divided.
    #[doc(alias = "amdsmi_get_gpu_memory_partition")]
    pub fn memory_partition(&self) -> Result<MemoryPartition> {
        let name = get_text!(self, V24, amdsmi_get_gpu_memory_partition)?;
        required("memory partition", named(MemoryPartition::ALL, &name))
    }

    /// The ways in which the memory can be divided.
    #[doc(alias = "amdsmi_get_gpu_memory_partition_config")]
    pub fn memory_partitions(&self) -> Result<Vec<MemoryPartition>> {
        Ok(memory_partitions(
            get!(self, V26, amdsmi_get_gpu_memory_partition_config)?.partition_caps,
        ))
    }

    /// Divides the memory from when the driver is next loaded, which is left to you. Needs root.
    #[doc(alias = "amdsmi_set_gpu_memory_partition_mode")]
    pub fn set_memory_partition(&self, mode: MemoryPartition) -> Result<()> {
        set!(
            self,
            V26,
            amdsmi_set_gpu_memory_partition_mode,
            mode.as_raw()
        )
    }

    /// How much memory each compute partition may take.
    #[doc(alias = "amdsmi_get_gpu_accelerator_partition_mem_alloc_mode")]
    #[doc(alias = "amdsmi_get_gpu_compute_partition_mem_alloc_mode")]
    pub fn memory_sharing(&self) -> Result<MemorySharing> {
        // ROCm 7 has other names, and numbers the modes alike.
        let raw = match self.smi().version().major {
            26 => Sharing(get!(self, V26, amdsmi_get_gpu_compute_partition_mem_alloc_mode)?.0),
            _ => get!(
                self,
                V27,
                amdsmi_get_gpu_accelerator_partition_mem_alloc_mode
            )?,
        };
        required("mode of sharing memory", MemorySharing::from_raw(raw))
    }

    /// Sets how much memory each compute partition may take. Needs root.
    #[doc(alias = "amdsmi_set_gpu_accelerator_partition_mem_alloc_mode")]
    #[doc(alias = "amdsmi_set_gpu_compute_partition_mem_alloc_mode")]
    pub fn set_memory_sharing(&self, sharing: MemorySharing) -> Result<()> {
        if self.smi().version().major == 26 {
            let mode = amdsmi_sys::amdsmi_compute_partition_mem_alloc_mode_t(sharing.as_raw().0);
            return set!(
                self,
                V26,
                amdsmi_set_gpu_compute_partition_mem_alloc_mode,
                mode
            );
        }
        set!(
            self,
            V27,
            amdsmi_set_gpu_accelerator_partition_mem_alloc_mode,
            sharing.as_raw()
        )
    }
}
