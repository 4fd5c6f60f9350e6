//! One error for all the libraries.

use std::fmt;

use hip::{Diagnosis, ErrorKind};

/// The result of an operation of any library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! errors {
    ($($variant:ident($library:ident) $(if $feature:literal)? $(by $convert:ident)?,)*) => {
        /// The error of any library, which `?` converts into this.
        ///
        /// Match on [`kind`](Self::kind) for the common causes. The variant tells whose call
        /// failed, and holds that library's own error.
        #[derive(Clone)]
        #[non_exhaustive]
        pub enum Error {$(
            #[doc = concat!("From a call of [`", stringify!($library), "`].")]
            $(#[cfg(feature = $feature)])?
            $variant($library::Error),
        )*}

        impl Error {
            /// The class of the cause, in the same terms for every library.
            pub fn kind(&self) -> ErrorKind {
                match self {$(
                    $(#[cfg(feature = $feature)])?
                    Self::$variant(error) => {
                        let kind = error.kind();
                        $(let kind = $convert(kind);)?
                        kind
                    }
                )*}
            }

            /// The cause and the cure, if the fault is in the machine's set-up.
            pub fn diagnosis(&self) -> Option<Diagnosis> {
                match self {$(
                    $(#[cfg(feature = $feature)])?
                    Self::$variant(error) => error.diagnosis(),
                )*}
            }
        }

        impl fmt::Display for Error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {$(
                    $(#[cfg(feature = $feature)])?
                    Self::$variant(error) => error.fmt(f),
                )*}
            }
        }

        $(
            $(#[cfg(feature = $feature)])?
            impl From<$library::Error> for Error {
                fn from(error: $library::Error) -> Self {
                    Self::$variant(error)
                }
            }
        )*
    };
}

errors! {
    Hip(hip),
    Blas(rocblas) if "rocblas",
    BlasLt(hipblaslt) if "hipblaslt",
    SparseLt(hipsparselt) if "hipsparselt",
    Solver(rocsolver) if "rocsolver",
    Sparse(rocsparse) if "rocsparse",
    Fft(rocfft) if "rocfft",
    Rand(rocrand) if "rocrand",
    Dnn(miopen) if "miopen",
    Rccl(rccl) if "rccl",
    Smi(amdsmi) if "amdsmi" by kind_of_smi,
}

/// `amdsmi` works without HIP, so it has kinds of its own.
#[cfg(feature = "amdsmi")]
fn kind_of_smi(kind: amdsmi::ErrorKind) -> ErrorKind {
    use amdsmi::ErrorKind as Smi;
    match kind {
        Smi::NotInstalled => ErrorKind::NotInstalled,
        Smi::NoDevice => ErrorKind::NoDevice,
        Smi::NeedsRoot => ErrorKind::NeedsRoot,
        Smi::UnsupportedVersion => ErrorKind::UnsupportedVersion,
        Smi::Busy => ErrorKind::Busy,
        Smi::OutOfMemory => ErrorKind::OutOfMemory,
        Smi::NotSupported => ErrorKind::NotSupported,
        Smi::InvalidArgument => ErrorKind::InvalidArgument,
        _ => ErrorKind::Other,
    }
}

impl From<hip::loader::Error> for Error {
    fn from(error: hip::loader::Error) -> Self {
        Self::Hip(error.into())
    }
}

impl<T> From<hip::Rejected<T>> for Error {
    fn from(rejected: hip::Rejected<T>) -> Self {
        Self::Hip(rejected.error)
    }
}

#[cfg(feature = "rocsolver")]
impl From<rocsolver::Failure> for Error {
    fn from(failure: rocsolver::Failure) -> Self {
        Self::Solver(failure.into())
    }
}

#[cfg(feature = "rocsparse")]
impl From<rocsparse::ZeroPivot> for Error {
    fn from(pivot: rocsparse::ZeroPivot) -> Self {
        Self::Sparse(pivot.into())
    }
}

/// Shows the message, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({self})", self.kind())
    }
}

impl std::error::Error for Error {}
