//! The rows of the runtimes, and of the libraries for communication and tools.

use rocm_loader::Library;

use super::{Package, USUAL};
use crate::history::{self, History};

pub(super) const HIP: Package = Package {
    dir: "hip/sys",
    include: "hip",
    headers: &[
        "hip_runtime_api.h",
        "hip_complex.h",
        "hip_deprecated.h",
        "hip_gl_interop.h",
        "hiprtc.h",
        "library_types.h",
    ],
    cxx_headers: &["hip_ext.h"],
    debian: &["libamdhip64-dev"],
    modules: &[("hip", "hip_runtime_api.h"), ("hiprtc", "hiprtc.h")],
    version: &[
        "HIP_VERSION_MAJOR",
        "HIP_VERSION_MINOR",
        "HIP_VERSION_PATCH",
    ],
    statuses: &["hipError_t", "hiprtcResult"],
    internal: r"(vector_types|host_defines|hip_common)\.h$|DEPRECATED|^GENERIC_GRID_LAUNCH$|^USE_PEER_NON_UNIFIED$",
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
    uses: &[],
    ..USUAL
};

pub(super) const RCCL: Package = Package {
    dir: "rccl/sys",
    include: "rccl",
    headers: &["rccl.h"],
    debian: &["librccl-dev"],
    modules: &[("rccl", "rccl.h")],
    version: &["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"],
    licence: include_str!("../../licences/RCCL.txt"),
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
    ..USUAL
};

pub(super) const AMD_SMI: Package = Package {
    dir: "amdsmi/sys",
    include: "amd_smi",
    headers: &["amdsmi.h"],
    defines: &["ENABLE_ESMI_LIB"],
    debian: &["libamd-smi-dev"],
    modules: &[("amdsmi", "amdsmi.h")],
    version: &[
        "AMDSMI_LIB_VERSION_MAJOR",
        "AMDSMI_LIB_VERSION_MINOR",
        "AMDSMI_LIB_VERSION_RELEASE",
    ],
    statuses: &["amdsmi_status_t"],
    internal: "^__",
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
    uses: &[],
    ..USUAL
};

pub(super) const ROCTX: Package = Package {
    dir: "roctx/sys",
    include: "roctracer",
    headers: &["roctx.h"],
    debian: &["libroctx-dev"],
    modules: &[("roctx", "roctx.h")],
    version: &["ROCTX_VERSION_MAJOR", "ROCTX_VERSION_MINOR"],
    statuses: &[],
    uses: &[],
    internal: "^ROCTX_(API|CALL|EXPORT|IMPORT|H_)",
    history: History::of_soname(4),
    libraries: &[(Library::Roctx, &[("marks", "")])],
    ..USUAL
};

pub(super) const HSA: Package = Package {
    dir: "raw/hsa",
    include: "hsa",
    headers: &[
        "hsa.h",
        "hsa_ext_amd.h",
        "hsa_ext_image.h",
        "hsa_ven_amd_loader.h",
    ],
    debian: &["libhsa-runtime-dev"],
    version: &[
        "HSA_AMD_INTERFACE_VERSION_MAJOR",
        "HSA_AMD_INTERFACE_VERSION_MINOR",
    ],
    statuses: &["hsa_status_t"],
    uses: &[],
    licence: include_str!("../../licences/NCSA.txt"),
    internal: "^HSA_(API|CALL|EXPORT|IMPORT)|^hsa_ven_amd_loader_[a-z_]+$",
    history: history::HSA,
    libraries: &[(
        Library::Hsa,
        &[
            ("amd", "_amd_"),
            ("image", "^hsa_ext_"),
            ("signal", "^hsa_signal"),
            ("queue", "^hsa_(soft_)?queue"),
            ("code", "code_|executable|isa"),
            ("system", ""),
        ],
    )],
    ..USUAL
};

pub(super) const DBGAPI: Package = Package {
    dir: "raw/dbgapi",
    include: "amd-dbgapi",
    is_cxx: true,
    headers: &["amd-dbgapi.h"],
    debian: &["amd-dbgapi-dev"],
    version: &["AMD_DBGAPI_VERSION_MAJOR", "AMD_DBGAPI_VERSION_MINOR"],
    statuses: &["amd_dbgapi_status_t"],
    uses: &[],
    internal: "^AMD_DBGAPI(_CALL|_EXPORT.*|_IMPORT.*)?$|^DEPRECATED$",
    history: History::of_soname(0),
    libraries: &[(Library::Dbgapi, &[("debugging", "")])],
    ..USUAL
};
