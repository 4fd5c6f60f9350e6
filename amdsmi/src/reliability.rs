//! Errors that ECC has caught, and the pages that were retired for them.

use amdsmi_sys::{amdsmi_error_count_t, amdsmi_retired_page_record_t};

use crate::ffi::{known, list, required};
use crate::{Gpu, Result};

choices! {
    /// A part of the GPU that can have ECC.
    enum Block: amdsmi_gpu_block_t {
        /// The memory controller.
        Umc = AMDSMI_GPU_BLOCK_UMC,
        /// The copy engines.
        Sdma = AMDSMI_GPU_BLOCK_SDMA,
        /// The compute units.
        Gfx = AMDSMI_GPU_BLOCK_GFX,
        /// The multimedia hub.
        Mmhub = AMDSMI_GPU_BLOCK_MMHUB,
        /// The address translation hub.
        Athub = AMDSMI_GPU_BLOCK_ATHUB,
        /// The PCIe interface.
        PcieBif = AMDSMI_GPU_BLOCK_PCIE_BIF,
        /// The host data path.
        Hdp = AMDSMI_GPU_BLOCK_HDP,
        /// XGMI and its side channel.
        XgmiWafl = AMDSMI_GPU_BLOCK_XGMI_WAFL,
        /// The data fabric.
        Df = AMDSMI_GPU_BLOCK_DF,
        /// The system management network.
        Smn = AMDSMI_GPU_BLOCK_SMN,
        /// The semaphore block.
        Sem = AMDSMI_GPU_BLOCK_SEM,
        /// The security processor.
        Mp0 = AMDSMI_GPU_BLOCK_MP0,
        /// The power management processor.
        Mp1 = AMDSMI_GPU_BLOCK_MP1,
        /// The fuses.
        Fuse = AMDSMI_GPU_BLOCK_FUSE,
        /// The machine check architecture.
        Mca = AMDSMI_GPU_BLOCK_MCA,
        /// The video engines.
        Vcn = AMDSMI_GPU_BLOCK_VCN,
        /// The JPEG engines.
        Jpeg = AMDSMI_GPU_BLOCK_JPEG,
        /// The interrupt handler.
        Ih = AMDSMI_GPU_BLOCK_IH,
        /// The I/O processor.
        Mpio = AMDSMI_GPU_BLOCK_MPIO,
    }

    /// How a block is protected.
    enum Protection: amdsmi_ras_err_state_t {
        /// It has had no error.
        NoErrors = AMDSMI_RAS_ERR_STATE_NONE,
        /// It is not.
        Disabled = AMDSMI_RAS_ERR_STATE_DISABLED,
        /// By parity.
        Parity = AMDSMI_RAS_ERR_STATE_PARITY,
        /// Single errors are corrected.
        SingleCorrectable = AMDSMI_RAS_ERR_STATE_SING_C,
        /// Multiple errors are found.
        MultipleUncorrectable = AMDSMI_RAS_ERR_STATE_MULT_UC,
        /// Bad data is marked.
        Poison = AMDSMI_RAS_ERR_STATE_POISON,
        /// By ECC.
        Enabled = AMDSMI_RAS_ERR_STATE_ENABLED,
    }

    /// What has become of a bad page.
    enum PageState: amdsmi_memory_page_status_t {
        /// It is out of use.
        Reserved = AMDSMI_MEM_PAGE_STATUS_RESERVED,
        /// It will be.
        Pending = AMDSMI_MEM_PAGE_STATUS_PENDING,
        /// It cannot be taken out of use.
        Unreservable = AMDSMI_MEM_PAGE_STATUS_UNRESERVABLE,
    }
}

readings! {
    /// Errors since the driver was loaded.
    struct EccErrors {
        /// Those that were corrected.
        corrected: u64,
        /// Those that were not.
        uncorrected: u64,
        /// Those in data that nothing has used yet.
        deferred: u64,
    }

    /// A page of VRAM that has had errors.
    struct BadPage {
        /// The driver's number for it.
        address: u64,
        /// Its size.
        bytes: u64,
        /// What has become of it.
        state: Option<PageState>,
    }

    /// What the GPU can do about errors.
    struct RasFeatures {
        /// The version of the table of bad pages in its EEPROM.
        eeprom_version: Option<u32>,
        /// Its methods, from bit 0: parity, correcting single errors, finding double ones, poison.
        correction_schema: Option<u32>,
    }
}

fn errors(raw: amdsmi_error_count_t) -> EccErrors {
    EccErrors {
        corrected: raw.correctable_count,
        uncorrected: raw.uncorrectable_count,
        deferred: raw.deferred_count,
    }
}

fn pages(raw: Vec<amdsmi_retired_page_record_t>) -> Vec<BadPage> {
    let pages = raw.into_iter().map(|raw| BadPage {
        address: raw.page_address,
        bytes: raw.page_size,
        state: PageState::from_raw(raw.status),
    });
    pages.collect()
}

impl Gpu {
    /// The errors of all blocks.
    #[doc(alias = "amdsmi_get_gpu_total_ecc_count")]
    pub fn ecc_errors(&self) -> Result<EccErrors> {
        // Without ECC the library would count no errors.
        required("ECC", self.ecc_blocks()?.first())?;
        get!(self, V24, amdsmi_get_gpu_total_ecc_count).map(errors)
    }

    /// The errors of one block.
    #[doc(alias = "amdsmi_get_gpu_ecc_count")]
    pub fn ecc_errors_in(&self, block: Block) -> Result<EccErrors> {
        get!(self, V24, amdsmi_get_gpu_ecc_count, block.as_raw()).map(errors)
    }

    /// The blocks that have ECC on.
    #[doc(alias = "amdsmi_get_gpu_ecc_enabled")]
    pub fn ecc_blocks(&self) -> Result<Vec<Block>> {
        let mask = get!(self, V24, amdsmi_get_gpu_ecc_enabled)?;
        Ok(Block::ALL
            .iter()
            .copied()
            .filter(|block| mask & block.as_raw().0 != 0)
            .collect())
    }

    /// How a block is protected.
    #[doc(alias = "amdsmi_get_gpu_ecc_status")]
    pub fn protection(&self, block: Block) -> Result<Protection> {
        let raw = get!(self, V26, amdsmi_get_gpu_ecc_status, block.as_raw())?;
        required("ECC status", Protection::from_raw(raw))
    }

    /// Whether a block reports its errors.
    #[doc(alias = "amdsmi_get_gpu_ras_block_features_enabled")]
    pub fn reports_errors_in(&self, block: Block) -> Result<bool> {
        let raw = get!(
            self,
            V26,
            amdsmi_get_gpu_ras_block_features_enabled,
            block.as_raw()
        )?;
        Ok(raw == Protection::Enabled.as_raw())
    }

    /// What the GPU can do about errors.
    #[doc(alias = "amdsmi_get_gpu_ras_feature_info")]
    pub fn ras_features(&self) -> Result<RasFeatures> {
        let raw = get!(self, V26, amdsmi_get_gpu_ras_feature_info)?;
        Ok(RasFeatures {
            eeprom_version: known(raw.ras_eeprom_version),
            correction_schema: known(raw.ecc_correction_schema_flag),
        })
    }

    /// The pages that have had errors.
    #[doc(alias = "amdsmi_get_gpu_memory_reserved_pages")]
    pub fn bad_pages(&self) -> Result<Vec<BadPage>> {
        // SAFETY: the handle is live, and the function follows the protocol of `list`.
        unsafe {
            list(|count, out| {
                call!(
                    self.smi(),
                    V26,
                    amdsmi_get_gpu_memory_reserved_pages(self.as_raw(), count, out)
                )
            })
        }
        .map(pages)
    }

    /// The number of [`bad_pages`](Self::bad_pages).
    #[doc(alias = "amdsmi_get_gpu_bad_page_info")]
    pub fn bad_page_count(&self) -> Result<u32> {
        // This function may ignore the size of an array, so it gets none.
        let (mut count, no_array) = (0, std::ptr::null_mut());
        // SAFETY: the handle is live, and without an array the function writes one number.
        unsafe {
            call!(
                self.smi(),
                V26,
                amdsmi_get_gpu_bad_page_info(self.as_raw(), &mut count, no_array)
            )
        }?;
        Ok(count)
    }

    /// The number of bad pages at which the driver gives the GPU up. Needs root.
    #[doc(alias = "amdsmi_get_gpu_bad_page_threshold")]
    pub fn bad_page_threshold(&self) -> Result<u32> {
        required(
            "threshold of bad pages",
            known(get!(self, V26, amdsmi_get_gpu_bad_page_threshold)?),
        )
    }

    /// Checks the sum of the table of bad pages in the EEPROM. Needs root.
    #[doc(alias = "amdsmi_gpu_validate_ras_eeprom")]
    pub fn validate_eeprom(&self) -> Result<()> {
        set!(self, V26, amdsmi_gpu_validate_ras_eeprom)
    }
}
