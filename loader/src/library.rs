//! The libraries that can be loaded, and the names of their files.

use std::ffi::{CStr, OsStr};
use std::fmt;
use std::path::PathBuf;

use crate::{Error, Loaded, load, search};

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
}

struct Facts {
    name: &'static str,
    stem: &'static str,
    /// A function that every supported version exports.
    marker: &'static CStr,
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
    ];

    const fn facts(self) -> Facts {
        let (name, stem, marker) = match self {
            Self::Hip => ("HIP", "libamdhip64", c"hipRuntimeGetVersion"),
            Self::Hiprtc => ("hipRTC", "libhiprtc", c"hiprtcVersion"),
            Self::Rocblas => ("rocBLAS", "librocblas", c"rocblas_create_handle"),
            Self::Rocfft => ("rocFFT", "librocfft", c"rocfft_setup"),
            Self::Rccl => ("RCCL", "librccl", c"ncclGetVersion"),
            Self::AmdSmi => ("AMD SMI", "libamd_smi", c"amdsmi_init"),
        };
        Facts { name, stem, marker }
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

    pub(crate) const fn stem(self) -> &'static str {
        self.facts().stem
    }

    pub(crate) const fn marker(self) -> &'static CStr {
        self.facts().marker
    }

    /// Whether the library has to come from the same install as HIP.
    pub(crate) const fn follows_hip(self) -> bool {
        !matches!(self, Self::Hip | Self::AmdSmi)
    }

    /// The numbers after `.so` in `file_name`, if that names this library.
    pub(crate) fn version_in(self, file_name: &OsStr) -> Option<Vec<u32>> {
        let (tag, version) = file_name
            .to_str()?
            .strip_prefix(self.stem())?
            .split_once(".so")?;
        // Python wheels rename what they bundle to `libname-1a2b3c4d.so`.
        let is_hash = |hash: &str| hash.len() >= 8 && hash.bytes().all(|b| b.is_ascii_hexdigit());
        if !tag.is_empty() && !tag.strip_prefix('-').is_some_and(is_hash) {
            return None;
        }
        if version.is_empty() {
            return Some(Vec::new());
        }
        // A development build of HIP ends in its commit: `.so.7.2.53211-1a2b3c4`.
        let numbers = version.strip_prefix('.')?.split('-').next()?;
        numbers.split('.').map(|part| part.parse().ok()).collect()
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
    fn file_names_are_told_from_their_neighbours() {
        let version = |name: &str| Library::Hiprtc.version_in(name.as_ref());
        assert_eq!(version("libhiprtc.so"), Some(vec![]));
        assert_eq!(version("libhiprtc.so.7"), Some(vec![7]));
        assert_eq!(version("libhiprtc.so.7.2.5-1a2b3c4"), Some(vec![7, 2, 5]));
        assert_eq!(version("libhiprtc-0badf00d.so.6"), Some(vec![6]));
        for other in [
            "libhiprtc-builtins.so.7",
            "libhiprtc.so.7.bak",
            "libhiprtc.a",
        ] {
            assert_eq!(version(other), None, "{other}");
        }
    }

    #[test]
    fn all_is_in_the_order_of_the_variants() {
        for (index, library) in Library::ALL.iter().enumerate() {
            assert_eq!(*library as usize, index);
        }
    }
}
