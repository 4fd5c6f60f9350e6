//! What a GPU is, and the names that it goes by.

use crate::ffi::{TEXT_BYTES, first, known, known_text, required, text};
use crate::{Gpu, Result};

readings! {
    /// The chip.
    struct Asic {
        /// The marketing name.
        name: Option<String>,
        /// The chip's serial number.
        serial: Option<String>,
        /// The number of compute units.
        compute_units: Option<u32>,
        /// What to compile for, such as `gfx90a`.
        target: Option<String>,
        /// The slot of an OAM module.
        oam_slot: Option<u32>,
    }

    /// The card.
    struct Board {
        /// The product's name.
        name: Option<String>,
        /// The model number.
        model: Option<String>,
        /// The serial number.
        serial: Option<String>,
        /// The id of the field-replaceable unit.
        fru_id: Option<String>,
        /// Who made it.
        manufacturer: Option<String>,
    }

    /// What the GPU says of itself on the PCI bus.
    struct PciIdentity {
        /// The vendor's name.
        vendor: String,
        /// The device id.
        device_id: u16,
        /// The revision.
        revision: u16,
        /// The subsystem's id.
        subsystem_id: u16,
        /// The subsystem's name, or its id if the system's list lacks it.
        subsystem: String,
    }

    /// The GPU's numbers in the kernel.
    struct Nodes {
        /// The N of `/dev/dri/renderDN`.
        render: Option<u32>,
        /// The N of `/dev/dri/cardN`.
        card: Option<u32>,
        /// Its node in KFD's topology.
        kfd_node: Option<u32>,
        /// What KFD's requests call it.
        kfd_id: Option<u64>,
        /// Which partition of its package it is.
        partition: Option<u32>,
        /// What `ROCR_VISIBLE_DEVICES` knows it by, such as `GPU-1a2b3c4d5e6f7081`.
        hip_uuid: Option<String>,
    }

    /// A kind of cache.
    struct Cache {
        /// 1 is nearest to the compute units.
        level: u32,
        /// The size of each.
        size_kib: u32,
        /// How many there are.
        instances: u32,
        /// The most compute units that share one.
        shared_by: u32,
        /// Whether it holds data.
        data: bool,
        /// Whether it holds instructions.
        instructions: bool,
    }
}

choices! {
    /// How a GPU is shared with virtual machines.
    enum Virtualization: amdsmi_virtualization_mode_t {
        /// It is not.
        BareMetal = AMDSMI_VIRTUALIZATION_MODE_BAREMETAL,
        /// This system shares it out.
        Host = AMDSMI_VIRTUALIZATION_MODE_HOST,
        /// This system has a virtual function of it.
        Guest = AMDSMI_VIRTUALIZATION_MODE_GUEST,
        /// This system is a guest that has all of it.
        Passthrough = AMDSMI_VIRTUALIZATION_MODE_PASSTHROUGH,
    }
}

/// Returns the result of a C function that takes a GPU, the size of a place for an id, and that.
macro_rules! get_id {
    ($gpu:expr, $since:ident, $function:ident) => {{
        let (mut id, mut room) = ([0; TEXT_BYTES], amdsmi_sys::AMDSMI_GPU_UUID_SIZE);
        // SAFETY: the handle is live, and `id` has more than `room` bytes.
        unsafe {
            call!(
                $gpu.smi(),
                $since,
                $function($gpu.as_raw(), &mut room, id.as_mut_ptr())
            )
        }
        .map(|()| text(&id))
    }};
}

impl Gpu {
    /// The marketing name, or the card's if the user may not open `/dev/dri`.
    pub fn name(&self) -> Result<String> {
        match self.asic().ok().and_then(|asic| asic.name) {
            Some(name) => Ok(name),
            None => required("name", self.board()?.name),
        }
    }

    /// The chip. This needs access to `/dev/dri`.
    #[doc(alias = "amdsmi_get_gpu_asic_info")]
    pub fn asic(&self) -> Result<Asic> {
        let raw = get!(self, V26, amdsmi_get_gpu_asic_info)?;
        Ok(Asic {
            name: known_text(&raw.market_name),
            serial: known_text(&raw.asic_serial),
            compute_units: known(raw.num_of_compute_units),
            target: known(raw.target_graphics_version).map(|number| format!("gfx{number:x}")),
            oam_slot: crate::ffi::known_small(raw.oam_id),
        })
    }

    /// The card.
    #[doc(alias = "amdsmi_get_gpu_board_info")]
    pub fn board(&self) -> Result<Board> {
        let raw = get!(self, V26, amdsmi_get_gpu_board_info)?;
        Ok(Board {
            name: known_text(&raw.product_name),
            model: known_text(&raw.model_number),
            serial: known_text(&raw.product_serial),
            fru_id: known_text(&raw.fru_id),
            manufacturer: known_text(&raw.manufacturer_name),
        })
    }

    /// The ids on the PCI bus.
    #[doc(alias = "amdsmi_get_gpu_id", alias = "amdsmi_get_gpu_revision")]
    #[doc(
        alias = "amdsmi_get_gpu_vendor_name",
        alias = "amdsmi_get_gpu_subsystem_id"
    )]
    #[doc(alias = "amdsmi_get_gpu_subsystem_name")]
    pub fn pci_identity(&self) -> Result<PciIdentity> {
        Ok(PciIdentity {
            vendor: get_text!(self, V24, amdsmi_get_gpu_vendor_name)?,
            device_id: get!(self, V24, amdsmi_get_gpu_id)?,
            revision: get!(self, V24, amdsmi_get_gpu_revision)?,
            subsystem_id: get!(self, V24, amdsmi_get_gpu_subsystem_id)?,
            subsystem: get_text!(self, V24, amdsmi_get_gpu_subsystem_name)?,
        })
    }

    /// The library's UUID for it, which is not HIP's, and differs between the library's versions.
    #[doc(alias = "amdsmi_get_gpu_device_uuid")]
    pub fn uuid(&self) -> Result<String> {
        get_id!(self, V24, amdsmi_get_gpu_device_uuid)
    }

    /// Its component unified id.
    #[doc(alias = "amdsmi_get_gpu_device_cuid")]
    pub fn cuid(&self) -> Result<String> {
        get_id!(self, V27, amdsmi_get_gpu_device_cuid)
    }

    /// Its numbers in the kernel.
    #[doc(
        alias = "amdsmi_get_gpu_enumeration_info",
        alias = "amdsmi_get_gpu_kfd_info"
    )]
    pub fn nodes(&self) -> Result<Nodes> {
        let drm = get!(self, V26, amdsmi_get_gpu_enumeration_info)?;
        let kfd = get!(self, V26, amdsmi_get_gpu_kfd_info)?;
        Ok(Nodes {
            render: known(drm.drm_render),
            card: known(drm.drm_card),
            kfd_node: known(kfd.node_id),
            kfd_id: known(kfd.kfd_id),
            partition: known(kfd.current_partition_id),
            hip_uuid: known_text(&drm.hip_uuid),
        })
    }

    /// Its caches.
    #[doc(alias = "amdsmi_get_gpu_cache_info")]
    pub fn caches(&self) -> Result<Vec<Cache>> {
        use amdsmi_sys::amdsmi_cache_property_type_t as Property;
        let raw = get!(self, V26, amdsmi_get_gpu_cache_info)?;
        let caches = first(&raw.cache, raw.num_cache_types)
            .iter()
            .map(|cache| Cache {
                level: cache.cache_level,
                size_kib: cache.cache_size,
                instances: cache.num_cache_instance,
                shared_by: cache.max_num_cu_shared,
                data: cache.cache_properties & Property::AMDSMI_CACHE_PROPERTY_DATA_CACHE.0 != 0,
                instructions: cache.cache_properties & Property::AMDSMI_CACHE_PROPERTY_INST_CACHE.0
                    != 0,
            });
        Ok(caches.collect())
    }

    /// The number of its compute dies.
    #[doc(alias = "amdsmi_get_gpu_xcd_counter")]
    pub fn compute_dies(&self) -> Result<u16> {
        required(
            "compute dies",
            known(get!(self, V26, amdsmi_get_gpu_xcd_counter)?),
        )
    }

    /// How it is shared with virtual machines.
    #[doc(alias = "amdsmi_get_gpu_virtualization_mode")]
    pub fn virtualization(&self) -> Result<Virtualization> {
        let raw = get!(self, V26, amdsmi_get_gpu_virtualization_mode)?;
        required("virtualization mode", Virtualization::from_raw(raw))
    }
}
