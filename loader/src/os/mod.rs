//! What the search needs from the operating system.

#[cfg(target_os = "linux")]
mod elf_file;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

#[cfg(not(target_os = "linux"))]
pub(crate) use unsupported::{Handle, is_mapped, library_path, mapped_files, read_linkage};
#[cfg(target_os = "linux")]
pub(crate) use {
    elf_file::read_linkage,
    linux::{Handle, is_mapped, library_path, mapped_files},
};

/// What a library's file tells the dynamic linker.
#[derive(Clone, Debug, Default)]
pub(crate) struct Linkage {
    /// The name that others know it by.
    pub(crate) soname: Option<String>,
    /// The names of the libraries that it links to.
    pub(crate) needed: Vec<String>,
}
