//! The error type of a crate that wraps one of ROCm's libraries, so that all have the same shape.

/// Defines `Error` and `Result` for a library whose functions return `$status`. `$kind_of` gives a
/// status its class, and a further variant holds the error of a crate that this one builds on.
/// Not part of the API.
#[doc(hidden)]
#[macro_export]
macro_rules! library_error {
    ($library:literal, $status:ty, $kind_of:expr $(, $(#[$about:meta])* $variant:ident($inner:ty))*) => {
        #[doc = concat!("The result of an operation of ", $library, ".")]
        pub type Result<T, E = Error> = ::std::result::Result<T, E>;

        /// A failed or refused operation. Match on [`kind`](Self::kind) for the common causes.
        #[derive(Clone)]
        #[non_exhaustive]
        pub enum Error {
            #[doc = concat!("HIP failed, or ", $library, " or one of its functions is not on this machine.")]
            Hip($crate::Error),
            $($(#[$about])* $variant($inner),)*
            #[doc = concat!("This build of ", $library, " has no kernels for the GPU.")]
            NoKernels($crate::Diagnosis),
            #[doc = concat!($library, " reported a failure.")]
            #[non_exhaustive]
            Call {
                /// The C function.
                function: &'static str,
                /// What it returned, which may be a value from a newer ROCm.
                status: $status,
            },
            #[doc = concat!("The operation was refused before ", $library, " saw it.")]
            #[non_exhaustive]
            Refused {
                /// The name of our function.
                operation: &'static str,
                /// The class of the cause.
                kind: $crate::ErrorKind,
                /// The cause, with the offending values.
                reason: String,
            },
        }

        #[allow(dead_code)]
        impl Error {
            /// The class of the cause.
            pub fn kind(&self) -> $crate::ErrorKind {
                match self {
                    Self::Hip(error) => error.kind(),
                    $(Self::$variant(error) => error.kind(),)*
                    Self::NoKernels(_) => $crate::ErrorKind::NotSupported,
                    Self::Call { status, .. } => $kind_of(*status),
                    Self::Refused { kind, .. } => *kind,
                }
            }

            /// The cause and the cure, if the fault is in the machine's set-up.
            pub fn diagnosis(&self) -> Option<$crate::Diagnosis> {
                match self {
                    Self::Hip(error) => error.diagnosis(),
                    $(Self::$variant(error) => error.diagnosis(),)*
                    Self::NoKernels(diagnosis) => Some(diagnosis.clone()),
                    _ => None,
                }
            }

            #[doc = concat!("The status that ", $library, " returned, if it was ", $library, " that failed.")]
            pub fn status(&self) -> Option<$status> {
                match self {
                    Self::Call { status, .. } => Some(*status),
                    _ => None,
                }
            }

            #[cold]
            pub(crate) fn failed(function: &'static str, status: $status) -> Self {
                $crate::clear_last_error();
                Self::Call { function, status }
            }

            #[cold]
            pub(crate) fn refused(
                operation: &'static str,
                kind: $crate::ErrorKind,
                reason: impl ::std::fmt::Display,
            ) -> Self {
                let reason = reason.to_string();
                Self::Refused { operation, kind, reason }
            }

            pub(crate) fn invalid(operation: &'static str, reason: impl ::std::fmt::Display) -> Self {
                Self::refused(operation, $crate::ErrorKind::InvalidArgument, reason)
            }

            pub(crate) fn is_out_of_memory(&self) -> bool {
                self.kind() == $crate::ErrorKind::OutOfMemory
            }
        }

        impl From<$crate::Error> for Error {
            fn from(error: $crate::Error) -> Self {
                Self::Hip(error)
            }
        }

        $(impl From<$inner> for Error {
            fn from(error: $inner) -> Self {
                Self::$variant(error)
            }
        })*

        impl From<$crate::sys::Error> for Error {
            fn from(error: $crate::sys::Error) -> Self {
                Self::Hip(error.into())
            }
        }

        impl<T> From<$crate::Rejected<T>> for Error {
            fn from(rejected: $crate::Rejected<T>) -> Self {
                Self::Hip(rejected.error)
            }
        }

        impl ::std::fmt::Display for Error {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                match self {
                    Self::Hip(error) => ::std::fmt::Display::fmt(error, f),
                    $(Self::$variant(error) => ::std::fmt::Display::fmt(error, f),)*
                    Self::NoKernels(diagnosis) => ::std::fmt::Display::fmt(diagnosis, f),
                    Self::Call { function, status } => write!(f, "{function} failed with {status:?}"),
                    Self::Refused { operation, reason, .. } => write!(f, "{operation}: {reason}"),
                }
            }
        }

        /// Shows the message, since this is what `unwrap` and a `main` that returns an error print.
        impl ::std::fmt::Debug for Error {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                write!(f, "{:?}({self})", self.kind())
            }
        }

        impl ::std::error::Error for Error {}
    };
}
