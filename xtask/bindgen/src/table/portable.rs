//! The rows of the `hip*` libraries, which give the others the interfaces of CUDA's.

use rocm_loader::Library;

use super::{Package, USUAL};
use crate::history::{self, History};

pub(super) const HIPBLAS: Package = Package {
    dir: "raw/hipblas",
    include: "hipblas",
    internal: r"-export\.h$|_(STATIC|INVALID)$",
    headers: &["hipblas.h"],
    debian: &["libhipblas-dev"],
    modules: &[("hipblas", "hipblas.h")],
    version: &[
        "hipblasVersionMajor",
        "hipblasVersionMinor",
        "hipblasVersionPatch",
    ],
    statuses: &[],
    uses: &["hip/sys", "hipblaslt/sys"],
    history: history::HIPBLAS,
    libraries: &[(
        Library::Hipblas,
        &[
            ("extensions", "Ex"),
            (
                "level3",
                "^hipblas[HSDCZ](gemm|geam|dgmm|(sy|he)(mm|r2?k)|tr(mm|sm|tri))",
            ),
            ("solvers", "^hipblas[SDCZ]ge(tr|qr|ls)"),
            ("level2", "^hipblas[SDCZ](..[ms]v|ger|(sy|sp|he|hp)r)"),
            (
                "level1",
                "amax|amin|asum|[aA]xpy|copy|dot|nrm2|rot|scal|swap",
            ),
            ("auxiliary", ""),
        ],
    )],
    ..USUAL
};

pub(super) const HIPFFT: Package = Package {
    dir: "raw/hipfft",
    include: "hipfft",
    internal: r"-export\.h$|^DISABLE_WARNING",
    is_cxx: true,
    headers: &["hipfft.h", "hipfftXt.h", "hipfft-version.h"],
    debian: &["libhipfft-dev"],
    modules: &[("hipfft", "hipfft.h")],
    version: &[
        "hipfftVersionMajor",
        "hipfftVersionMinor",
        "hipfftVersionPatch",
    ],
    statuses: &["hipfftResult"],
    history: History::of_soname(0).with_settled("hip(Float|Double)Complex"),
    libraries: &[(Library::Hipfft, &[("transforms", "")])],
    ..USUAL
};

pub(super) const HIPRAND: Package = Package {
    dir: "raw/hiprand",
    include: "hiprand",
    headers: &["hiprand.h"],
    debian: &["libhiprand-dev"],
    modules: &[("hiprand", "hiprand.h")],
    version: &["HIPRAND_VERSION"],
    statuses: &["hiprandStatus_t"],
    uses: &["hip/sys", "rocrand/sys"],
    internal: "API$",
    history: History::of_soname(1),
    libraries: &[(Library::Hiprand, &[("generation", "")])],
    ..USUAL
};

pub(super) const HIPSOLVER: Package = Package {
    dir: "raw/hipsolver",
    include: "hipsolver",
    headers: &["hipsolver.h"],
    debian: &["libhipsolver-dev"],
    modules: &[("hipsolver", "hipsolver.h")],
    version: &[
        "hipsolverVersionMajor",
        "hipsolverVersionMinor",
        "hipsolverVersionPatch",
    ],
    statuses: &["hipsolverStatus_t"],
    uses: &["hip/sys", "hipblaslt/sys", "raw/hipblas"],
    history: history::HIPSOLVER,
    libraries: &[(
        Library::Hipsolver,
        &[
            ("dense", "^hipsolverDn"),
            ("sparse", "^hipsolver(Sp|Rf)"),
            ("regular", ""),
        ],
    )],
    ..USUAL
};

pub(super) const HIPSPARSE: Package = Package {
    dir: "raw/hipsparse",
    include: "hipsparse",
    internal: r"-export\.h$|DEPRECATED_MSG$",
    is_cxx: true,
    headers: &["hipsparse.h"],
    debian: &["libhipsparse-dev"],
    modules: &[("hipsparse", "hipsparse.h")],
    version: &[
        "hipsparseVersionMajor",
        "hipsparseVersionMinor",
        "hipsparseVersionPatch",
    ],
    statuses: &["hipsparseStatus_t"],
    history: history::HIPSPARSE,
    libraries: &[(
        Library::Hipsparse,
        &[
            ("conversion", "[a-z]2[a-z]|prune|nnz|sort"),
            ("typed", "^hipsparse[SDCZX][a-z]{3}"),
            ("generic", ""),
        ],
    )],
    ..USUAL
};

pub(super) const HIPSPARSELT: Package = Package {
    dir: "hipsparselt/sys",
    include: "hipsparselt",
    is_cxx: true,
    headers: &["hipsparselt.h"],
    debian: &["libhipsparselt-dev"],
    modules: &[("hipsparselt", "hipsparselt.h")],
    version: &[
        "hipsparseltVersionMajor",
        "hipsparseltVersionMinor",
        "hipsparseltVersionPatch",
    ],
    statuses: &[],
    uses: &["hip/sys", "raw/hipsparse"],
    history: history::HIPSPARSELT,
    libraries: &[(Library::Hipsparselt, &[("matmul", "")])],
    ..USUAL
};
