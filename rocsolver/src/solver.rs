//! The library's handle, which is rocBLAS's.

use hip::Stream;
use hip::library::{ensure_built_for, version_from_text};
use rocblas::Blas;
use rocm_loader::Library;

use crate::cures::Faults;
use crate::{Result, Version};

/// A [`Blas`] with rocSOLVER's routines, which queue their work on its stream.
///
/// Threads may share it, and clones name the same handle. The workspace is that of the `Blas`.
#[derive(Clone, Debug)]
pub struct Solver {
    blas: Blas,
    pub(crate) faults: Faults,
    pub(crate) blocking: Blocking,
}

/// Whether a factorisation gathers its steps into blocks; see [`Solver::with_blocking`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blocking {
    /// A large matrix is worked on in blocks, so that most of the work is in matrix products.
    #[default]
    Automatic,
    /// One column at a time at every size, as in LAPACK's `getf2`, `potf2`, `geqr2` and `org2r`.
    #[doc(alias(
        "getf2", "potf2", "geqr2", "gelq2", "geql2", "gerq2", "gebd2", "sytd2", "hetd2"
    ))]
    #[doc(alias("sygs2", "hegs2", "org2r", "orgl2", "org2l", "orm2r", "orml2", "orm2l"))]
    Unblocked,
}

impl Solver {
    /// Creates a rocBLAS handle whose work goes to `stream`. That is slow, so keep it.
    pub fn new(stream: &Stream) -> Result<Self> {
        Self::sharing(&Blas::new(stream)?)
    }

    /// Uses a handle that exists, with its workspace and settings.
    pub fn sharing(blas: &Blas) -> Result<Self> {
        ensure_built_for("Solver::new", Library::Rocsolver, blas.stream().device())?;
        let faults = Faults {
            version: version()?,
            wave_size: blas.stream().device().properties()?.wave_size as usize,
        };
        Ok(Self {
            blas: blas.clone(),
            faults,
            blocking: Blocking::default(),
        })
    }

    /// The same handle with another choice of algorithms, which costs nothing to make.
    ///
    /// The choice reaches `getrf`, `getrf_npvt`, `potrf`, `geqrf`, `geqlf`, `hetrd`, `gebrd` and
    /// `hegst`, the routines that are made of those, and `orgqr`, `ormqr`, `orgql` and `ormql`.
    /// Factors that were made one way can be used the other way. Where rocSOLVER's unblocked form
    /// is faulty or missing, the blocked one stands in.
    #[must_use]
    pub fn with_blocking(&self, blocking: Blocking) -> Self {
        Self {
            blocking,
            ..self.clone()
        }
    }

    /// The rocBLAS handle. Its [`with_raw_growing`](Blas::with_raw_growing) calls any function of
    /// [`sys`](crate::sys) that has no method here.
    pub fn blas(&self) -> &Blas {
        &self.blas
    }

    /// The stream that its work goes to.
    pub fn stream(&self) -> &Stream {
        self.blas.stream()
    }
}

/// The version of the rocSOLVER that was loaded, such as `3.32.0`.
#[doc(alias("rocsolver_get_version_string", "rocsolver_get_version_string_size"))]
pub fn version() -> Result<Version> {
    hip::load_library(Library::Rocsolver)?;
    version_from_text(
        // SAFETY: it writes one integer.
        |size| unsafe { call!(rocsolver_get_version_string_size(size)) },
        // SAFETY: it writes at most `size` bytes.
        |text, size| unsafe { call!(rocsolver_get_version_string(text, size)) },
    )
}
