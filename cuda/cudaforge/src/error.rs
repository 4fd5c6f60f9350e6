//! What can go wrong.

use std::fmt;
use std::path::PathBuf;

/// The result of a step of the build.
pub type Result<T> = std::result::Result<T, Error>;

/// A failed step of the build.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be preprocessed, or its host code compiled.
    #[error("cannot compile {}: {message}", path.display())]
    CompilationFailed {
        /// The file.
        path: PathBuf,
        /// The compiler's messages.
        message: String,
    },
    /// The library could not be made.
    #[error("cannot make the library: {0}")]
    LinkingFailed(String),
    /// A source file or folder is missing.
    #[error("there is no {}", .0.display())]
    SourcePathNotFound(PathBuf),
    /// A text is no compute capability.
    #[error("{0:?} is not a compute capability such as sm_80")]
    ComputeCapDetectionFailed(String),
    /// A setting is wrong, or a tool is missing.
    #[error("{0}")]
    InvalidConfig(String),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Shows the message, since this is what a build script's `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
