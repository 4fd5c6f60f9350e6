//! Reads a shared library's name and dependencies without loading it.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;

use elf::endian::AnyEndian;
use elf::{ElfStream, abi};

use super::Linkage;
use crate::ErrorKind;
use crate::error::Rejection;

const MACHINE: Option<u16> = cfg_select! {
    target_arch = "x86_64" => Some(abi::EM_X86_64),
    target_arch = "aarch64" => Some(abi::EM_AARCH64),
    _ => None,
};

/// Also refuses a file that is cut short, on which the dynamic linker would die of `SIGBUS`.
pub(crate) fn read_linkage(path: &Path) -> Result<Linkage, Rejection> {
    read(path).map_err(|error| {
        let reason = if error.is::<elf::ParseError>() {
            format!("it is damaged, or not a shared library ({error})")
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
    let mut file = ElfStream::<AnyEndian, _>::open_stream(File::open(path)?)?;
    let machine = file.ehdr.e_machine;
    if MACHINE.is_some_and(|own| own != machine) {
        let own = std::env::consts::ARCH;
        return Err(
            format!("it is for another processor than {own} (ELF machine {machine})").into(),
        );
    }
    let ends = file.segments().iter();
    let end = ends
        .map(|part| part.p_offset.saturating_add(part.p_filesz))
        .max();
    if end > Some(metadata.len()) {
        return Err("it is cut short".into());
    }

    let mut linkage = Linkage::default();
    let sections = file.section_headers();
    let names = (sections.iter())
        .find(|section| section.sh_type == abi::SHT_DYNAMIC)
        .and_then(|dynamic| sections.get(dynamic.sh_link as usize).copied());
    // A file may be stripped of its sections. The checks after opening then stand alone.
    let Some(names) = names else {
        return Ok(linkage);
    };
    let entries: Vec<_> = file.dynamic()?.into_iter().flatten().collect();
    let names = file.section_data_as_strtab(&names)?;
    for entry in entries {
        let name = || names.get(entry.d_val() as usize).map(str::to_owned);
        match entry.d_tag {
            abi::DT_SONAME => linkage.soname = Some(name()?),
            abi::DT_NEEDED => linkage.needed.push(name()?),
            _ => {}
        }
    }
    Ok(linkage)
}
