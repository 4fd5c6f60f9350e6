//! Gives the loaded HIP the name `libamdhip64.so`, by which hipRTC's linker opens it.
//!
//! An install without the development files has no such file, and another install's would be a
//! second runtime. The dynamic linker looks among the loaded libraries first, so we load an empty
//! one of that name which depends on the real one.

use std::ffi::CStr;

use elf::abi;
use once_cell::sync::OnceCell;
use rocm_loader::Library;

use crate::{Error, ErrorKind, Result, memory_library};

const NAME: &CStr = c"libamdhip64.so";

pub(super) fn ensure_hip_is_found() -> Result<()> {
    static ALIAS: OnceCell<()> = OnceCell::new();
    let hip = crate::load_library(Library::Hip)?.path();
    let load = || {
        if memory_library::is_loaded(NAME) {
            return Ok(());
        }
        let image = empty_library(hip.as_os_str().as_encoded_bytes());
        // SAFETY: the library has no code, and its one dependency is loaded.
        unsafe { memory_library::open(NAME, &image) }.map(drop)
    };
    ALIAS.get_or_try_init(load).map(drop).map_err(|error| {
        let reason =
            format_args!("hipRTC needs {NAME:?}, which is missing and cannot be made: {error}");
        Error::refused("link", ErrorKind::NotInstalled, reason)
    })
}

/// A little-endian ELF64 library called [`NAME`], with no symbols and one dependency.
fn empty_library(dependency: &[u8]) -> Vec<u8> {
    const MACHINE: u16 = match cfg!(target_arch = "aarch64") {
        true => abi::EM_AARCH64,
        false => abi::EM_X86_64,
    };
    const HEADER: u64 = 64;
    const SEGMENT: u64 = 56;
    const SYMBOL: u64 = 24;
    const DYNAMIC: u64 = HEADER + 3 * SEGMENT;
    const SYMBOLS: u64 = DYNAMIC + 7 * 16;
    const STRINGS: u64 = SYMBOLS + SYMBOL;

    let strings = [b"\0", NAME.to_bytes_with_nul(), dependency, b"\0"].concat();
    let mut file = Vec::from(abi::ELFMAGIC);
    file.extend([abi::ELFCLASS64, abi::ELFDATA2LSB, abi::EV_CURRENT]);
    file.resize(abi::EI_NIDENT, 0);
    file.extend(
        [abi::ET_DYN, MACHINE, abi::EV_CURRENT.into(), 0]
            .map(u16::to_le_bytes)
            .concat(),
    );
    // No entry point, segments straight after the header, and no sections.
    file.extend([0, HEADER, 0].map(u64::to_le_bytes).concat());
    file.extend(
        [0, 0, HEADER as u16, SEGMENT as u16, 3, 0, 0, 0]
            .map(u16::to_le_bytes)
            .concat(),
    );
    for (kind, start, size, alignment) in [
        (abi::PT_LOAD, 0, STRINGS + strings.len() as u64, 1 << 16),
        (abi::PT_DYNAMIC, DYNAMIC, SYMBOLS - DYNAMIC, 8),
        // Without it, every stack would be made executable.
        (abi::PT_GNU_STACK, 0, 0, 16),
    ] {
        file.extend([kind, abi::PF_R | abi::PF_W].map(u32::to_le_bytes).concat());
        file.extend(
            [start, start, start, size, size, alignment]
                .map(u64::to_le_bytes)
                .concat(),
        );
    }
    for (tag, value) in [
        (abi::DT_SONAME, 1),
        (abi::DT_NEEDED, 1 + NAME.to_bytes_with_nul().len() as u64),
        (abi::DT_STRTAB, STRINGS),
        (abi::DT_STRSZ, strings.len() as u64),
        (abi::DT_SYMTAB, SYMBOLS),
        (abi::DT_SYMENT, SYMBOL),
        (abi::DT_NULL, 0),
    ] {
        file.extend([tag.to_le_bytes(), value.to_le_bytes()].concat());
    }
    file.resize(STRINGS as usize, 0);
    file.extend(strings);
    file
}
