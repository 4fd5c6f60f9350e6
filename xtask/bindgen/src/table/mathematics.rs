//! The rows of AMD's own mathematical libraries.

use rocm_loader::Library;

use super::{Package, USUAL};
use crate::history::{self, History};

pub(super) const ROCBLAS: Package = Package {
    dir: "rocblas/sys",
    include: "rocblas",
    headers: &["rocblas.h"],
    defines: &["ROCBLAS_BETA_FEATURES_API"],
    debian: &["librocblas-dev"],
    version: &[
        "ROCBLAS_VERSION_MAJOR",
        "ROCBLAS_VERSION_MINOR",
        "ROCBLAS_VERSION_PATCH",
    ],
    statuses: &["rocblas_status"],
    internal: r"-(export|macros)\.h$|^ROCBLAS_(INTERNAL|CLANG|TENSILE)_",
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
    ..USUAL
};

pub(super) const ROCFFT: Package = Package {
    dir: "rocfft/sys",
    include: "rocfft",
    headers: &["rocfft.h", "rocfft-version.h"],
    debian: &["librocfft-dev"],
    version: &[
        "rocfft_version_major",
        "rocfft_version_minor",
        "rocfft_version_patch",
    ],
    statuses: &["rocfft_status"],
    internal: r"-export\.h$|_EXPORT$",
    history: history::ROCFFT,
    libraries: &[(
        Library::Rocfft,
        &[
            ("plan", "_(plan|field|brick)_"),
            ("execution", "_execut"),
            ("library", ""),
        ],
    )],
    ..USUAL
};

pub(super) const HIPBLASLT: Package = Package {
    dir: "hipblaslt/sys",
    include: "hipblaslt",
    internal: r"-export\.h$|^HIPBLASLT_\w+_(INVALID|POINTER_VEC_EXT)$",
    is_cxx: true,
    headers: &["hipblaslt.h", "hipblaslt-ext-op.h"],
    debian: &["libhipblaslt-dev", "libhipblas-common-dev"],
    modules: &[("hipblaslt", "hipblaslt.h")],
    version: &[
        "HIPBLASLT_VERSION_MAJOR",
        "HIPBLASLT_VERSION_MINOR",
        "HIPBLASLT_VERSION_PATCH",
    ],
    statuses: &["hipblasStatus_t"],
    also_include: Some("hipblas-common"),
    history: History::of_soname(1),
    libraries: &[(Library::Hipblaslt, &[("matmul", "")])],
    ..USUAL
};

pub(super) const ROCRAND: Package = Package {
    dir: "rocrand/sys",
    include: "rocrand",
    headers: &["rocrand.h"],
    debian: &["librocrand-dev"],
    version: &["ROCRAND_VERSION"],
    statuses: &["rocrand_status"],
    internal: "api.h$",
    history: History::of_soname(1),
    libraries: &[(
        Library::Rocrand,
        &[("generation", "_generate"), ("generators", "")],
    )],
    ..USUAL
};

pub(super) const ROCSOLVER: Package = Package {
    dir: "rocsolver/sys",
    include: "rocsolver",
    headers: &["rocsolver.h"],
    debian: &["librocsolver-dev"],
    version: &[
        "ROCSOLVER_VERSION_MAJOR",
        "ROCSOLVER_VERSION_MINOR",
        "ROCSOLVER_VERSION_PATCH",
    ],
    statuses: &[],
    uses: &["hip/sys", "rocblas/sys"],
    history: History::of_soname(0).with_settled("rocblas_(float|double)_complex"),
    libraries: &[(
        Library::Rocsolver,
        &[
            (
                "eigenproblems",
                "_[sdcz](sy|he)(ev|gv|gs|td|trd)|_[sdcz]ste",
            ),
            ("singular_values", "svd|bdsqr|ge(bd2|brd)|labrd"),
            ("orthogonal", "_[sdcz](or|un|larf|ge(q|r|l))"),
            ("lu", "_[sdcz]ge"),
            ("cholesky", "_[sdcz]po"),
            ("others", ""),
        ],
    )],
    ..USUAL
};

pub(super) const ROCSPARSE: Package = Package {
    dir: "rocsparse/sys",
    include: "rocsparse",
    internal: r"-export\.h$|_ILF$",
    is_cxx: true,
    headers: &["rocsparse.h"],
    debian: &["librocsparse-dev"],
    version: &[
        "ROCSPARSE_VERSION_MAJOR",
        "ROCSPARSE_VERSION_MINOR",
        "ROCSPARSE_VERSION_PATCH",
    ],
    statuses: &["rocsparse_status"],
    history: history::ROCSPARSE,
    libraries: &[(
        Library::Rocsparse,
        &[
            ("conversion", "2|prune|nnz|sort|_to_|permutation|extract"),
            (
                "generic",
                "^rocsparse_(v2_)?(sp[a-z]+|sddmm|axpby|gather|scatter|rot)($|_buffer)",
            ),
            ("preconditioners", "ilu0|ic0|gtsv|gpsv|color"),
            ("checks", "check_"),
            (
                "products",
                "^rocsparse_[sdcz](bsr|csr|coo|ell|hyb|gebsr|gemv|gemm|axpyi|dot|gthr|roti|sctr)|(sv|sm|mv|gemm|geam)_",
            ),
            ("descriptors", ""),
        ],
    )],
    ..USUAL
};

pub(super) const MIOPEN: Package = Package {
    dir: "miopen/sys",
    include: "miopen",
    is_cxx: true,
    headers: &["miopen.h", "version.h"],
    debian: &["libmiopen-dev"],
    version: &[
        "MIOPEN_VERSION_MAJOR",
        "MIOPEN_VERSION_MINOR",
        "MIOPEN_VERSION_PATCH",
    ],
    statuses: &["miopenStatus_t"],
    defines: &["MIOPEN_BETA_API=1"],
    internal: r"^(export|config).*\.h$",
    history: history::MIOPEN,
    libraries: &[(
        Library::Miopen,
        &[
            ("recurrent", "RNN|CTC"),
            ("fusion", "Fusion|Op(erator)?Args|CreateOp"),
            ("convolution", "Convolution"),
            ("normalization", "Norm|LRN"),
            ("problems", "Problem|Solution|FindOption|Backend|Mha"),
            ("tensors", "Tensor"),
            ("layers", ""),
        ],
    )],
    ..USUAL
};
