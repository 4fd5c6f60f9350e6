//! The rows of the components that Debian lacks.
//!
//! AMD's wheels declare the first two. The others get a crate on a machine with their headers, which
//! takes its release and soname from that install.

use rocm_loader::Library;

use super::{Package, USUAL};
use crate::history::History;

pub(super) const HIPFILE: Package = Package {
    dir: "raw/hipfile",
    include: "hipfile",
    is_loose: true,
    headers: &["hipfile.h"],
    modules: &[("hipfile", "hipfile.h")],
    version: &[
        "HIPFILE_VERSION_MAJOR",
        "HIPFILE_VERSION_MINOR",
        "HIPFILE_VERSION_PATCH",
    ],
    statuses: &["hipFileOpError_t"],
    internal: "^HIPFILE_API$",
    history: History::of_release("10.0", 0).with_settled("hipFileError"),
    libraries: &[(Library::Hipfile, &[("files", "")])],
    ..USUAL
};

pub(super) const HIPDNN: Package = Package {
    dir: "raw/hipdnn",
    include: "hipdnn/backend",
    is_cxx: true,
    headers: &["hipdnn_backend.h"],
    modules: &[("hipdnn_backend", "hipdnn_backend.h")],
    statuses: &["hipdnnStatus_t"],
    history: History::of_release("10.0", 0),
    libraries: &[(Library::Hipdnn, &[("backend", "")])],
    ..USUAL
};

pub(super) const ROCJPEG: Package = Package {
    dir: "raw/rocjpeg",
    include: "rocjpeg",
    is_cxx: true,
    headers: &["rocjpeg.h", "rocjpeg_version.h"],
    version: &[
        "ROCJPEG_VERSION_MAJOR|ROCJPEG_MAJOR_VERSION",
        "ROCJPEG_VERSION_MINOR|ROCJPEG_MINOR_VERSION",
        "ROCJPEG_VERSION_PATCH|ROCJPEG_MICRO_VERSION",
    ],
    statuses: &["RocJpegStatus"],
    internal: "^ROCJPEGAPI$",
    libraries: &[(Library::Rocjpeg, &[("decoding", "")])],
    ..USUAL
};

/// `rocdecode_host.h` is left out: its functions are in a library of their own.
pub(super) const ROCDECODE: Package = Package {
    dir: "raw/rocdecode",
    include: "rocdecode",
    is_cxx: true,
    headers: &[
        "rocdecode.h",
        "rocparser.h",
        "roc_bitstream_reader.h",
        "rocdecode_version.h",
    ],
    version: &[
        "ROCDECODE_VERSION_MAJOR|ROCDECODE_MAJOR_VERSION",
        "ROCDECODE_VERSION_MINOR|ROCDECODE_MINOR_VERSION",
        "ROCDECODE_VERSION_PATCH|ROCDECODE_MICRO_VERSION",
    ],
    statuses: &["rocDecStatus"],
    internal: "^ROCDECAPI$",
    libraries: &[(
        Library::Rocdecode,
        &[("parsing", "Parse|Bitstream"), ("decoding", "")],
    )],
    ..USUAL
};

pub(super) const RDC: Package = Package {
    dir: "raw/rdc",
    include: "rdc",
    headers: &["rdc.h"],
    statuses: &["rdc_status_t"],
    uses: &[],
    libraries: &[(
        Library::Rdc,
        &[
            ("fields", "_field|_group"),
            ("health", "health|diagnostic|test_case|policy"),
            ("devices", ""),
        ],
    )],
    ..USUAL
};

pub(super) const ROCPROFILER: Package = Package {
    dir: "raw/rocprofiler",
    include: "rocprofiler-sdk",
    reads: &["hsakmt", "rocprofiler-sdk-roctx"],
    headers: &["rocprofiler.h", "registration.h"],
    version: &[
        "ROCPROFILER_VERSION_MAJOR",
        "ROCPROFILER_VERSION_MINOR",
        "ROCPROFILER_VERSION_PATCH",
    ],
    statuses: &["rocprofiler_status_t"],
    // `details` has copies of other libraries' headers. A tool defines `rocprofiler_configure` itself.
    internal: r"details/|(omp-tools|defines)\.h$|^rocprofiler_configure(_attach)?$",
    uses: &["hip/sys", "raw/hsa", "rccl/sys"],
    libraries: &[(
        Library::Rocprofiler,
        &[
            ("counters", "count|profile_config|spm"),
            ("sampling", "pc_sampling"),
            ("tracing", "tracing|buffer|correlation"),
            ("contexts", ""),
        ],
    )],
    ..USUAL
};
