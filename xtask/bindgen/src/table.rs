//! The table that describes every library. A new library needs a row here and one in the loader.

use std::path::Path;

use rocm_loader::Library;

use crate::history::{self, History};

/// One `-sys` crate. Every pattern in it is a regular expression.
pub(crate) struct Package {
    /// The crate's folder in the workspace.
    pub(crate) dir: &'static str,
    /// The folder of its headers under `include`.
    pub(crate) include: &'static str,
    /// The headers to read, as C.
    pub(crate) headers: &'static [&'static str],
    /// Headers that only C++ can read. Their `extern "C"` declarations are taken.
    pub(crate) cxx_headers: &'static [&'static str],
    /// Macros that switch on optional parts of the headers.
    pub(crate) defines: &'static [&'static str],
    /// The Debian package of the headers.
    pub(crate) debian: &'static str,
    /// The macros of the major, minor and patch version.
    pub(crate) version: [&'static str; 3],
    /// The headers' licence. Their own copyright lines are put above it.
    pub(crate) licence: &'static str,
    /// The types that become `#[must_use]`.
    pub(crate) statuses: &'static [&'static str],
    /// Matches the headers, macros and functions that are not meant for callers.
    pub(crate) internal: &'static str,
    /// The C type of each macro that has none of its own.
    pub(crate) macro_types: &'static [(&'static str, &'static str)],
    /// How its functions differ between releases.
    pub(crate) history: History,
    /// Its shared libraries. The first gives the crate its name and version.
    pub(crate) libraries: &'static [(Library, &'static [Topic])],
}

/// A file of functions: its name, and a pattern for theirs. The first topic that matches wins.
pub(crate) type Topic = (&'static str, &'static str);

const MIT: &str = include_str!("../licences/MIT.txt");

/// HIP comes first: the others take their shared types from it.
pub(crate) const PACKAGES: &[Package] = &[
    Package {
        dir: "hip/sys",
        include: "hip",
        headers: &[
            "hip_runtime_api.h",
            "hip_deprecated.h",
            "hip_gl_interop.h",
            "hiprtc.h",
            "library_types.h",
        ],
        cxx_headers: &["hip_ext.h"],
        defines: &[],
        debian: "libamdhip64-dev",
        version: [
            "HIP_VERSION_MAJOR",
            "HIP_VERSION_MINOR",
            "HIP_VERSION_PATCH",
        ],
        licence: MIT,
        statuses: &["hipError_t", "hiprtcResult"],
        internal: r"(vector_types|host_defines|hip_common)\.h$|DEPRECATED|^GENERIC_GRID_LAUNCH$|^USE_PEER_NON_UNIFIED$",
        macro_types: &[],
        history: history::HIP,
        libraries: &[
            (
                Library::Hip,
                &[
                    ("interop", "External|Graphics|^hipGL|^hipIpc"),
                    ("graph", "Graph|UserObject|Captur"),
                    ("texture", "Tex|Surface|Mipmapped|ChannelDesc"),
                    ("copy", "Memcpy|Memset"),
                    ("stream", "^hip(Ext)?Stream|^hipEvent|HostFunc|GetStream"),
                    ("launch", "Launch|Occupancy|Configur|SetupArgument"),
                    ("module", "Module|Library|Kernel|Func|Symbol|^hipLink"),
                    ("context", "Ctx"),
                    (
                        "memory",
                        "^hip(Ext|Drv)?(Mem|Malloc|Free|Host|Array|Pointer)",
                    ),
                    ("device", "Device"),
                    ("runtime", "^(__)?hip[A-Z_]"),
                ],
            ),
            (Library::Hiprtc, &[("hiprtc", "^hiprtc")]),
        ],
    },
    Package {
        dir: "rocblas/sys",
        include: "rocblas",
        headers: &["rocblas.h"],
        cxx_headers: &[],
        defines: &["ROCBLAS_BETA_FEATURES_API"],
        debian: "librocblas-dev",
        version: [
            "ROCBLAS_VERSION_MAJOR",
            "ROCBLAS_VERSION_MINOR",
            "ROCBLAS_VERSION_PATCH",
        ],
        licence: MIT,
        statuses: &["rocblas_status"],
        internal: r"-(export|macros)\.h$|^ROCBLAS_(INTERNAL|CLANG|TENSILE)_",
        macro_types: &[],
        history: history::ROCBLAS,
        libraries: &[(
            Library::Rocblas,
            &[
                ("extensions", "_ex(_|3|$)"),
                ("level3_general", "^rocblas_[hsdcz](gemm|geam|dgmm)"),
                ("level3_symmetric", "^rocblas_[sdcz](sy|he)(mm|r2?k)"),
                ("level3_triangular", "^rocblas_[sdcz]tr(mm|sm|tri)"),
                (
                    "level2_general",
                    "^rocblas_(hs[hs]|ts[ts]|[sdcz])(g[eb]mv|ger)",
                ),
                ("level2_symmetric", "^rocblas_[sdcz](s[ybp]|h[ebp])(mv|r)"),
                ("level2_triangular", "^rocblas_[sdcz]t[rbp][ms]v"),
                (
                    "level1_reductions",
                    "^rocblas_[a-z]{1,2}(dot|nrm2|asum|amax|amin)",
                ),
                (
                    "level1_updates",
                    "^rocblas_[a-z]{1,2}(axpy|copy|rot|scal|swap)",
                ),
                ("auxiliary", ""),
            ],
        )],
    },
    Package {
        dir: "rocfft/sys",
        include: "rocfft",
        headers: &["rocfft.h", "rocfft-version.h"],
        cxx_headers: &[],
        defines: &[],
        debian: "librocfft-dev",
        version: [
            "rocfft_version_major",
            "rocfft_version_minor",
            "rocfft_version_patch",
        ],
        licence: MIT,
        statuses: &["rocfft_status"],
        internal: r"-export\.h$|_EXPORT$",
        macro_types: &[],
        history: history::ROCFFT,
        libraries: &[(
            Library::Rocfft,
            &[
                ("plan", "_(plan|field|brick)_"),
                ("execution", "_execut"),
                ("library", ""),
            ],
        )],
    },
    Package {
        dir: "rccl/sys",
        include: "rccl",
        headers: &["rccl.h"],
        cxx_headers: &[],
        defines: &[],
        debian: "librccl-dev",
        version: ["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"],
        licence: include_str!("../licences/RCCL.txt"),
        statuses: &["ncclResult_t"],
        // Each function has a `p` twin for profilers to call, which the library does not export.
        internal: "^p(nccl|msccl)",
        macro_types: &[
            ("NCCL_COMM_NULL", "ncclComm_t"),
            ("NCCL_CONFIG_INITIALIZER", "ncclConfig_t"),
            ("NCCL_SIM_INFO_INITIALIZER", "ncclSimInfo_t"),
        ],
        history: history::RCCL,
        libraries: &[(
            Library::Rccl,
            &[
                ("communicator", "Comm|UniqueId"),
                (
                    "collectives",
                    "Red|Bcast|Broadcast|Gather|Scatter|All[Tt]o|Send|Recv|Group|msccl",
                ),
                ("library", ""),
            ],
        )],
    },
    Package {
        dir: "amdsmi/sys",
        include: "amd_smi",
        headers: &["amdsmi.h"],
        cxx_headers: &[],
        defines: &["ENABLE_ESMI_LIB"],
        debian: "libamd-smi-dev",
        version: [
            "AMDSMI_LIB_VERSION_MAJOR",
            "AMDSMI_LIB_VERSION_MINOR",
            "AMDSMI_LIB_VERSION_RELEASE",
        ],
        licence: MIT,
        statuses: &["amdsmi_status_t"],
        internal: "^__",
        macro_types: &[],
        history: history::AMD_SMI,
        libraries: &[(
            Library::AmdSmi,
            &[
                ("cpu", "cpu|hsmp|esmi|threads_per_core"),
                ("nic", "_nic_"),
                ("topology", "topo|xgmi|link|fabric|P2P|minmax_bandwidth"),
                ("control", "_(set|reset|clean)_"),
                ("reliability", "ecc|_ras_|bad_page|cper|event"),
                (
                    "discovery",
                    "_(init|shut_down|lib_version|to_string)$|handle|_processor_|_socket_",
                ),
                ("queries", ""),
            ],
        )],
    },
];

impl Package {
    /// The library that the crate is named after.
    pub(crate) fn library(&self) -> Library {
        self.libraries[0].0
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
        format!("{}/{}", self.include, self.headers[0])
    }
}
