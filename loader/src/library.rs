//! The libraries that can be loaded, with one row of facts for each.

use std::ffi::{CStr, OsStr};
use std::fmt;
use std::path::PathBuf;

use crate::platform::Platform;
use crate::{Error, Loaded, compiling, load, search};

/// One of ROCm's shared libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Library {
    /// The HIP runtime, `libamdhip64`.
    Hip,
    /// HIP's run-time compiler, `libhiprtc`.
    Hiprtc,
    /// Dense linear algebra, `librocblas`.
    Rocblas,
    /// Fourier transforms, `librocfft`.
    Rocfft,
    /// Collective communication, `librccl`.
    Rccl,
    /// Monitoring and management, `libamd_smi`. It works without HIP.
    AmdSmi,
    /// Matrix products with epilogues, `libhipblaslt`.
    Hipblaslt,
    /// Random numbers, `librocrand`.
    Rocrand,
    /// Factorisations and eigenproblems, `librocsolver`.
    Rocsolver,
    /// Sparse linear algebra, `librocsparse`.
    Rocsparse,
    /// The layers of neural networks, `libMIOpen`.
    Miopen,
    /// Marks for a profiler: `librocprofiler-sdk-roctx`, which rocprofv3 listens to, or else the
    /// older `libroctx64`. It works without HIP.
    Roctx,
    /// The portable front of rocBLAS, `libhipblas`.
    Hipblas,
    /// The portable front of rocFFT, `libhipfft`.
    Hipfft,
    /// The portable front of rocRAND, `libhiprand`.
    Hiprand,
    /// The portable front of rocSOLVER, `libhipsolver`.
    Hipsolver,
    /// The portable front of rocSPARSE, `libhipsparse`.
    Hipsparse,
    /// Products with 2:4 sparsity, `libhipsparselt`.
    Hipsparselt,
    /// A debugger's view of the GPU, `librocm-dbgapi`. It works without HIP.
    Dbgapi,
    /// The runtime beneath HIP, `libhsa-runtime64`. It works without HIP.
    Hsa,
    /// Reads and writes between files and GPU memory, `libhipfile`.
    Hipfile,
    /// Graphs of neural networks' operations, `libhipdnn_backend`.
    Hipdnn,
    /// The hardware's JPEG decoder, `librocjpeg`.
    Rocjpeg,
    /// The hardware's video decoder, `librocdecode`.
    Rocdecode,
    /// The data centre tool, `librdc_bootstrap`. It works without HIP.
    Rdc,
    /// Tracing and counters for profilers, `librocprofiler-sdk`. It works without HIP.
    Rocprofiler,
}

struct Facts {
    name: &'static str,
    /// The name of its file, without `lib`, version and extension.
    stem: &'static str,
    /// A function that every supported version exports.
    marker: &'static CStr,
    systems: Systems,
}

/// The operating systems that AMD makes a library for.
enum Systems {
    Both,
    Linux,
}

impl Library {
    /// Every library, HIP first.
    pub const ALL: &[Self] = &[
        Self::Hip,
        Self::Hiprtc,
        Self::Rocblas,
        Self::Rocfft,
        Self::Rccl,
        Self::AmdSmi,
        Self::Hipblaslt,
        Self::Rocrand,
        Self::Rocsolver,
        Self::Rocsparse,
        Self::Miopen,
        Self::Roctx,
        Self::Hipblas,
        Self::Hipfft,
        Self::Hiprand,
        Self::Hipsolver,
        Self::Hipsparse,
        Self::Hipsparselt,
        Self::Dbgapi,
        Self::Hsa,
        Self::Hipfile,
        Self::Hipdnn,
        Self::Rocjpeg,
        Self::Rocdecode,
        Self::Rdc,
        Self::Rocprofiler,
    ];

    #[rustfmt::skip]
    const fn facts(self) -> Facts {
        use Systems::{Both, Linux};
        let (name, stem, marker, systems) = match self {
            Self::Hip         => ("HIP",             "amdhip64",        c"hipRuntimeGetVersion",     Both),
            Self::Hiprtc      => ("hipRTC",          "hiprtc",          c"hiprtcVersion",            Both),
            Self::Rocblas     => ("rocBLAS",         "rocblas",         c"rocblas_create_handle",    Both),
            Self::Rocfft      => ("rocFFT",          "rocfft",          c"rocfft_setup",             Both),
            Self::Rccl        => ("RCCL",            "rccl",            c"ncclGetVersion",           Linux),
            Self::AmdSmi      => ("AMD SMI",         "amd_smi",         c"amdsmi_init",              Linux),
            Self::Hipblaslt   => ("hipBLASLt",       "hipblaslt",       c"hipblasLtCreate",          Both),
            Self::Rocrand     => ("rocRAND",         "rocrand",         c"rocrand_create_generator", Both),
            Self::Rocsolver   => ("rocSOLVER",       "rocsolver",       c"rocsolver_sgetrf",         Both),
            Self::Rocsparse   => ("rocSPARSE",       "rocsparse",       c"rocsparse_create_handle",  Both),
            Self::Miopen      => ("MIOpen",          "MIOpen",          c"miopenCreate",             Both),
            Self::Roctx       => ("ROCTx",           "roctx64",         c"roctxMarkA",               Linux),
            Self::Hipblas     => ("hipBLAS",         "hipblas",         c"hipblasCreate",            Both),
            Self::Hipfft      => ("hipFFT",          "hipfft",          c"hipfftCreate",             Both),
            Self::Hiprand     => ("hipRAND",         "hiprand",         c"hiprandCreateGenerator",   Both),
            Self::Hipsolver   => ("hipSOLVER",       "hipsolver",       c"hipsolverCreate",          Both),
            Self::Hipsparse   => ("hipSPARSE",       "hipsparse",       c"hipsparseCreate",          Both),
            Self::Hipsparselt => ("hipSPARSELt",     "hipsparselt",     c"hipsparseLtInit",          Linux),
            Self::Dbgapi      => ("ROCdbgapi",       "rocm-dbgapi",     c"amd_dbgapi_get_version",   Linux),
            Self::Hsa         => ("ROCr",            "hsa-runtime64",   c"hsa_init",                 Linux),
            Self::Hipfile     => ("hipFile",         "hipfile",         c"hipFileDriverOpen",        Linux),
            Self::Hipdnn      => ("hipDNN",          "hipdnn_backend",  c"hipdnnCreate",             Both),
            Self::Rocjpeg     => ("rocJPEG",         "rocjpeg",         c"rocJpegCreate",            Linux),
            Self::Rocdecode   => ("rocDecode",       "rocdecode",       c"rocDecCreateDecoder",      Linux),
            Self::Rdc         => ("RDC",             "rdc_bootstrap",   c"rdc_init",                 Linux),
            Self::Rocprofiler => ("ROCprofiler-SDK", "rocprofiler-sdk", c"rocprofiler_get_version",  Linux),
        };
        Facts { name, stem, marker, systems }
    }

    /// The name as AMD writes it, such as `rocBLAS`.
    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    /// Opens the library, and HIP before it if it builds on HIP.
    ///
    /// Only the first call searches. Its outcome, a failure too, holds for the rest of the process.
    ///
    /// # Errors
    ///
    /// If no usable copy is found. The error lists each place that was tried.
    pub fn load(self) -> Result<&'static Loaded, Error> {
        let _alone = load::outcome(self)
            .is_none()
            .then(|| compiling::pause_for(self));
        load::load(self)
    }

    /// The library, if [`load`](Self::load) has already opened it.
    pub fn loaded(self) -> Option<&'static Loaded> {
        load::outcome(self)?.as_ref().ok()
    }

    /// The file that [`load`](Self::load) has opened or would try first.
    ///
    /// This only reads files. It runs none of ROCm's code, so the process may `fork` afterwards.
    ///
    /// # Errors
    ///
    /// Those of `load`, but for what shows only on opening, such as a missing dependency.
    pub fn locate(self) -> Result<PathBuf, Error> {
        Ok(search::locate(self)?.path)
    }

    /// Whether [`locate`](Self::locate) finds the library. This says nothing about GPUs.
    pub fn is_installed(self) -> bool {
        self.locate().is_ok()
    }

    /// Whether AMD makes the library for this operating system: every one for Linux, HIP and most
    /// of the mathematics for Windows, and none for macOS.
    pub const fn exists_on_this_os(self) -> bool {
        cfg!(target_os = "linux")
            || (cfg!(windows) && matches!(self.facts().systems, Systems::Both))
    }

    pub(crate) const fn stem(self) -> &'static str {
        self.facts().stem
    }

    /// The stem of a later library with the same functions, which is taken in preference.
    pub(crate) const fn successor_stem(self) -> Option<&'static str> {
        match self {
            // rocprofv3 preloads it to override the old one's symbols. A look-up on the old one's
            // handle would pass it by, and the profiler would hear nothing.
            Self::Roctx => Some("rocprofiler-sdk-roctx"),
            _ => None,
        }
    }

    pub(crate) const fn marker(self) -> &'static CStr {
        self.facts().marker
    }

    /// Whether it gives HIP kernels as it is loaded.
    pub(crate) fn has_kernels(self) -> bool {
        self.follows_hip() && self != Self::Hiprtc
    }

    /// Whether the library builds on HIP, and so has to come from the same install.
    pub const fn follows_hip(self) -> bool {
        !matches!(
            self,
            Self::Hip
                | Self::AmdSmi
                | Self::Roctx
                | Self::Dbgapi
                | Self::Hsa
                | Self::Rdc
                | Self::Rocprofiler
        )
    }

    /// The version numbers in `file_name`, if that names this library on this system.
    pub(crate) fn version_in(self, file_name: &OsStr) -> Option<Vec<u32>> {
        Platform::HOST.version_in(self, file_name)
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_is_in_the_order_of_the_variants() {
        for (index, library) in Library::ALL.iter().enumerate() {
            assert_eq!(*library as usize, index);
        }
    }
}
