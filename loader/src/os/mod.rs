//! What the search needs from the operating system.

#[cfg(target_os = "linux")]
mod elf_file;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod pe_file;
#[cfg(not(any(target_os = "linux", windows)))]
mod unsupported;
#[cfg(windows)]
mod windows;

#[cfg(not(any(target_os = "linux", windows)))]
pub(crate) use unsupported::{Handle, is_mapped, library_path, mapped_files, read_linkage};
#[cfg(target_os = "linux")]
pub(crate) use {
    elf_file::read_linkage,
    linux::{Handle, is_mapped, library_path, mapped_files},
};
#[cfg(windows)]
pub(crate) use {
    pe_file::read_linkage,
    windows::{Handle, is_mapped, library_path, mapped_files},
};

/// What a library's file tells the dynamic linker.
#[derive(Clone, Debug, Default)]
pub(crate) struct Linkage {
    /// The name that others know it by.
    pub(crate) soname: Option<String>,
    /// The names of the libraries that it links to.
    pub(crate) needed: Vec<String>,
}
