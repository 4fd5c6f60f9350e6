//! Reads a DLL's dependencies without loading it.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;

use object::read::pe::{PeFile64, optional_header_magic};
use object::{LittleEndian, ReadCache, pe};

use super::Linkage;
use crate::ErrorKind;
use crate::error::Rejection;

const MACHINE: Option<pe::Machine> = cfg_select! {
    target_arch = "x86_64" => Some(pe::IMAGE_FILE_MACHINE_AMD64),
    target_arch = "aarch64" => Some(pe::IMAGE_FILE_MACHINE_ARM64),
    _ => None,
};

/// Names come in lower case, since Windows tells no case from the other.
pub(crate) fn read_linkage(path: &Path) -> Result<Linkage, Rejection> {
    read(path).map_err(|error| {
        let reason = if error.is::<object::Error>() {
            format!("it is damaged, or not a DLL ({error})")
        } else {
            error.to_string()
        };
        Rejection::new(ErrorKind::Unloadable, reason)
    })
}

fn read(path: &Path) -> Result<Linkage, Box<dyn Error>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err("it is not a file".into());
    }
    let other_processor = |what: &str| {
        let own = std::env::consts::ARCH;
        Err(format!("it is for another processor than {own} ({what})").into())
    };
    let data = &ReadCache::new(File::open(path)?);
    if optional_header_magic(data)? == pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC {
        return other_processor("32-bit");
    }
    let file = PeFile64::parse(data)?;
    let machine = file.nt_headers().file_header.machine.get(LittleEndian);
    if MACHINE != Some(machine) {
        return other_processor(&format!("PE machine {:#x}", machine.0));
    }
    let mut ranges = file.section_table().iter().map(|part| part.pe_file_range());
    if ranges.any(|(start, size)| u64::from(start) + u64::from(size) > metadata.len()) {
        return Err("it is cut short".into());
    }

    let mut needed = Vec::new();
    if let Some(imports) = file.import_table()? {
        let mut descriptors = imports.descriptors()?;
        while let Some(import) = descriptors.next()? {
            let name = imports.name(import.name.get(LittleEndian))?;
            needed.push(String::from_utf8_lossy(name).to_ascii_lowercase());
        }
    }
    // Others find a DLL by the name of its file, whatever name it was built with.
    let soname = (path.file_name()).map(|name| name.to_string_lossy().to_ascii_lowercase());
    Ok(Linkage { soname, needed })
}
