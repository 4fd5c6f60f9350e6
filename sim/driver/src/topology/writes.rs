//! What becomes of a write to a file of the simulated `/sys`.

use std::ffi::{CString, OsStr};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::Files;
use crate::os::{self, Errno, Result};

pub(crate) const REAL_USER: u32 = u32::MAX;

/// The user that the process has asked to be taken for, or [`REAL_USER`].
pub(crate) static USER: AtomicU32 = AtomicU32::new(REAL_USER);

/// Files that take commands, and do not read back what is written. These are the names' starts.
const COMMAND_FILES: [&str; 8] = [
    "pp_dpm_",
    "pp_od_clk_voltage",
    "pp_power_profile_mode",
    "run_cleaner_shader",
    "soc_pstate",
    "xgmi_plpd",
    "current_memory_partition",
    "xcp_config",
];

impl Files {
    /// The file to open for a write to the one at `real`, or for another use that needs root.
    ///
    /// Processes share a machine, so only one that has asked to be root may change it.
    pub(crate) fn for_root(&self, real: CString) -> Result<CString> {
        let path = Path::new(OsStr::from_bytes(real.as_bytes()));
        if !path.exists() {
            return Err(Errno::NO_ENTRY);
        }
        if USER.load(SeqCst) != 0 {
            return Err(Errno(libc::EACCES));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !COMMAND_FILES.iter().any(|start| name.starts_with(start)) {
            return Ok(real);
        }
        let folder = self.root.join("commands");
        let record = folder.join(format!("{:020}-{name}", os::nanoseconds()));
        fs::create_dir_all(folder)?;
        fs::write(&record, "")?;
        CString::new(record.into_os_string().into_vec()).map_err(|_| Errno::INVALID)
    }
}
