//! The table that describes every library. A new library needs a row here and one in the loader.

mod further;
mod mathematics;
mod portable;
mod runtimes;

use std::path::Path;

use rocm_loader::Library;

use crate::history::History;

/// One `-sys` crate. Every pattern in it is a regular expression.
#[derive(Clone, Copy)]
pub(crate) struct Package {
    /// The crate's folder in the workspace.
    pub(crate) dir: &'static str,
    /// The folder of its headers under `include`.
    pub(crate) include: &'static str,
    /// Whether its one header lies in `include` itself, so that the folder is only in our copy.
    pub(crate) is_loose: bool,
    /// A second folder, of types that other libraries share with it.
    pub(crate) also_include: Option<&'static str>,
    /// Folders that its headers include from, and that no crate binds.
    pub(crate) reads: &'static [&'static str],
    /// Whether they declare their C functions in C++.
    pub(crate) is_cxx: bool,
    /// The headers to read.
    pub(crate) headers: &'static [&'static str],
    /// Headers that only C++ can read. Their `extern "C"` declarations are taken.
    pub(crate) cxx_headers: &'static [&'static str],
    /// Macros that switch on optional parts of the headers.
    pub(crate) defines: &'static [&'static str],
    /// The Debian packages of the headers. Without any, only AMD's install or its wheels have them.
    pub(crate) debian: &'static [&'static str],
    /// Its modules in AMD's `rocm-bindings-*` wheels, each with the header that it declares.
    pub(crate) modules: &'static [(&'static str, &'static str)],
    /// The macros of its version's numbers, each with its other names after `|`.
    pub(crate) version: &'static [&'static str],
    /// The headers' licence. Their own copyright lines are put above it.
    pub(crate) licence: &'static str,
    /// The types that become `#[must_use]`.
    pub(crate) statuses: &'static [&'static str],
    /// Matches the headers, macros and functions that are not meant for callers.
    pub(crate) internal: &'static str,
    /// The C type of each macro that has none of its own.
    pub(crate) macro_types: &'static [(&'static str, &'static str)],
    /// The folders of the crates whose types it imports.
    pub(crate) uses: &'static [&'static str],
    /// How its functions differ between releases.
    pub(crate) history: History,
    /// Its shared libraries. The first gives the crate its name and version.
    pub(crate) libraries: &'static [(Library, &'static [Topic])],
}

/// A file of functions: its name, and a pattern for theirs. The first topic that matches wins.
pub(crate) type Topic = (&'static str, &'static str);

/// Each comes after the packages that it uses.
pub(crate) const PACKAGES: &[Package] = &[
    runtimes::HIP,
    runtimes::RCCL,
    runtimes::AMD_SMI,
    runtimes::ROCTX,
    runtimes::HSA,
    runtimes::DBGAPI,
    mathematics::ROCBLAS,
    mathematics::ROCFFT,
    mathematics::HIPBLASLT,
    mathematics::ROCRAND,
    mathematics::ROCSOLVER,
    mathematics::ROCSPARSE,
    mathematics::MIOPEN,
    portable::HIPBLAS,
    portable::HIPFFT,
    portable::HIPRAND,
    portable::HIPSOLVER,
    portable::HIPSPARSE,
    portable::HIPSPARSELT,
    further::HIPFILE,
    further::HIPDNN,
    further::ROCJPEG,
    further::ROCDECODE,
    further::RDC,
    further::ROCPROFILER,
];

/// What a row leaves unsaid.
const USUAL: Package = Package {
    dir: "",
    include: "",
    is_loose: false,
    also_include: None,
    reads: &[],
    is_cxx: false,
    headers: &[],
    cxx_headers: &[],
    defines: &[],
    debian: &[],
    modules: &[],
    version: &[],
    licence: include_str!("../../licences/MIT.txt"),
    statuses: &[],
    internal: r"[-_/]export\.h$|^export",
    macro_types: &[],
    uses: &["hip/sys"],
    history: History::of_soname(0),
    libraries: &[],
};

impl Package {
    /// The library that the crate is named after.
    pub(crate) fn library(&self) -> Library {
        self.libraries[0].0
    }

    /// The name of its crate's library.
    pub(crate) fn crate_name(&self) -> String {
        let name = self.dir.trim_start_matches("raw/").trim_end_matches("/sys");
        format!("{name}_sys")
    }

    /// The folders of its headers under `include`.
    pub(crate) fn includes(&self) -> impl Iterator<Item = &'static str> {
        [self.include].into_iter().chain(self.also_include)
    }

    /// The folder of its generated files.
    pub(crate) fn generated(&self) -> String {
        format!("{}/src/generated", self.dir)
    }

    pub(crate) fn is_in(&self, include_dir: &Path) -> bool {
        include_dir.join(self.main_header()).is_file()
    }

    /// The header that marks an install as having this package.
    pub(crate) fn main_header(&self) -> String {
        match self.is_loose {
            true => self.headers[0].into(),
            false => format!("{}/{}", self.include, self.headers[0]),
        }
    }

    /// Whether a registry has its declarations, and so the workspace has its crate.
    pub(crate) fn is_committed(&self) -> bool {
        !self.debian.is_empty() || !self.modules.is_empty()
    }
}
