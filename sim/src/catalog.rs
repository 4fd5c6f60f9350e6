//! The parts of ROCm that can be unpacked, and Debian's names for them.

use std::fmt;

use clap::ValueEnum;

const GGML_BACKEND: &str = "libggml0-backend-hip";

/// A major version of ROCm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Series {
    /// ROCm 6.x.
    #[value(name = "6")]
    Six,
    /// ROCm 7.x.
    #[value(name = "7")]
    Seven,
}

impl Series {
    pub(crate) const NEWEST_FIRST: [Self; 2] = [Self::Seven, Self::Six];

    pub(crate) fn major(self) -> u32 {
        match self {
            Self::Six => 6,
            Self::Seven => 7,
        }
    }

    /// The suites to take packages from, the preferred one first.
    pub(crate) fn suites(self) -> &'static [&'static str] {
        match self {
            Self::Six => &["sid"],
            Self::Seven => &["experimental", "sid"],
        }
    }

    /// The package that shows that the suites still hold this series.
    pub(crate) fn runtime_package(self) -> String {
        format!("libamdhip64-{}", self.major())
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ROCm {}", self.major())
    }
}

/// A library, with its headers and whatever it needs to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Component {
    /// ROCr, HIP, hipRTC and rocminfo, which are always there.
    Hip,
    /// rocBLAS.
    Rocblas,
    /// rocFFT.
    Rocfft,
    /// RCCL, which Debian has for ROCm 7 only.
    Rccl,
    /// AMD SMI.
    Amdsmi,
    /// hipBLASLt, for ROCm 7 only.
    Hipblaslt,
    /// rocRAND.
    Rocrand,
    /// rocSOLVER.
    Rocsolver,
    /// rocSPARSE.
    Rocsparse,
    /// MIOpen.
    Miopen,
    /// ROCTx.
    Roctx,
    /// hipBLAS.
    Hipblas,
    /// hipFFT.
    Hipfft,
    /// hipRAND.
    Hiprand,
    /// hipSOLVER.
    Hipsolver,
    /// hipSPARSE.
    Hipsparse,
    /// hipSPARSELt, for ROCm 7 only.
    Hipsparselt,
    /// ROCdbgapi.
    Dbgapi,
    /// rocWMMA's headers, for ROCm 7 only.
    Rocwmma,
    /// rocPRIM's headers.
    Rocprim,
    /// hipCUB's headers.
    Hipcub,
    /// rocThrust's headers.
    Rocthrust,
    /// Composable Kernel, for ROCm 7 only.
    ComposableKernel,
    /// `hipcc` and its compiler, on the program's `PATH`. They take 800 MB, and come only when asked for.
    Hipcc,
    /// AMD's `rocblas-test` and its data, which come only when asked for.
    RocblasTests,
    /// AMD's `rocfft-test`, which comes only when asked for.
    RocfftTests,
    /// AMD's `rocsolver-test`, which comes only when asked for.
    RocsolverTests,
    /// AMD's `rocsparse-test` and its data, which come only when asked for.
    RocsparseTests,
    /// AMD's tests of rocRAND, which come only when asked for.
    RocrandTests,
    /// AMD's tests of rocPRIM, which come only when asked for.
    RocprimTests,
    /// ggml's HIP backend and `test-backend-ops`, for ROCm 6 only and only when asked for.
    GgmlTests,
}

impl Component {
    /// What is unpacked unless a list is given. The other libraries come to 1.4 GB more.
    pub fn libraries() -> &'static [Self] {
        &[
            Self::Hip,
            Self::Rocblas,
            Self::Rocfft,
            Self::Rccl,
            Self::Amdsmi,
        ]
    }

    /// The folder of the BLAS that a test suite compares with. Only a package's script would link it.
    pub(crate) fn reference_blas(self) -> Option<&'static str> {
        match self {
            Self::RocblasTests => Some("blas"),
            Self::RocsolverTests => Some("openblas-pthread"),
            _ => None,
        }
    }

    /// Names that stay put while versions and sonames move: a `-dev` package leads to its library.
    /// A test suite has no such name.
    pub(crate) fn packages(self, series: Series) -> &'static [&'static str] {
        match (self, series) {
            (Self::Hip, _) => &["libamdhip64-dev", "libhsa-runtime-dev", "rocminfo"],
            (Self::Rocblas, _) => &["librocblas-dev"],
            (Self::Rocfft, _) => &["librocfft-dev"],
            (
                Self::Rccl
                | Self::Hipblaslt
                | Self::Hipsparselt
                | Self::Rocwmma
                | Self::ComposableKernel,
                Series::Six,
            ) => &[],
            (Self::Rccl, _) => &["librccl-dev"],
            (Self::Amdsmi, _) => &["libamd-smi-dev"],
            (Self::Hipblaslt, _) => &["libhipblaslt-dev", "libhipblas-common-dev"],
            (Self::Rocrand, _) => &["librocrand-dev"],
            (Self::Rocsolver, _) => &["librocsolver-dev", "librocblas-dev"],
            (Self::Rocsparse, _) => &["librocsparse-dev"],
            (Self::Miopen, _) => &["libmiopen-dev"],
            (Self::Roctx, _) => &["libroctx-dev"],
            (Self::Hipblas, _) => &["libhipblas-dev", "libhipblas-common-dev"],
            (Self::Hipfft, _) => &["libhipfft-dev"],
            (Self::Hiprand, _) => &["libhiprand-dev"],
            (Self::Hipsolver, _) => &["libhipsolver-dev"],
            (Self::Hipsparse, _) => &["libhipsparse-dev"],
            (Self::Hipsparselt, _) => &["libhipsparselt-dev"],
            (Self::Dbgapi, _) => &["amd-dbgapi-dev"],
            (Self::Rocwmma, _) => &["librocwmma-dev"],
            (Self::Rocprim, _) => &["librocprim-dev"],
            (Self::Hipcub, _) => &["libhipcub-dev", "librocprim-dev"],
            (Self::Rocthrust, _) => &["librocthrust-dev", "librocprim-dev"],
            (Self::ComposableKernel, _) => &["libcomposable-kernel-dev"],
            // It has a folder of its own, as it brings the headers of a newer C library.
            (Self::Hipcc, _) => &[],
            (Self::RocblasTests, Series::Six) => &["librocblas-dev", "librocblas4-tests"],
            (Self::RocblasTests, _) => &["librocblas-dev", "librocblas5-tests"],
            (Self::RocfftTests, _) => &["librocfft-dev", "librocfft0-tests"],
            (Self::RocsolverTests, _) => &["librocsolver-dev", "librocsolver0-tests"],
            (Self::RocsparseTests, _) => &["librocsparse-dev", "librocsparse1-tests"],
            (Self::RocrandTests, _) => &["librocrand-dev", "librocrand1-tests"],
            (Self::RocprimTests, _) => &["librocprim-tests"],
            (Self::GgmlTests, Series::Six) => &[GGML_BACKEND],
            (Self::GgmlTests, _) => &[],
        }
    }
}

/// Whether a package is there only for someone's tests.
pub(crate) fn is_test_suite(package: &str) -> bool {
    package.ends_with("-tests") || package == GGML_BACKEND
}
