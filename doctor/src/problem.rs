//! What is wrong, in the report's terms.

use std::fmt::Display;

use rocm_loader::{Cause, Diagnosis};
use serde::{Deserialize, Serialize};

/// A step's result. Errors of the doctor itself are `io::Error`s.
pub(crate) type Outcome<T> = Result<T, Problem>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Problem {
    /// The name of a `rocm_loader::Cause`, or of one that only the doctor can see.
    pub(crate) cause: String,
    pub(crate) finding: String,
    pub(crate) cure: String,
}

const LOOK_CLOSER: &str = "run again with AMD_LOG_LEVEL=3 and read the kernel's log; check that \
    this ROCm supports the GPU and the driver, and that HSA_OVERRIDE_GFX_VERSION is unset or right";

impl Problem {
    fn new(cause: &str, finding: impl Display, cure: &str) -> Self {
        Self {
            cause: cause.to_owned(),
            finding: finding.to_string(),
            cure: cure.to_owned(),
        }
    }

    pub(crate) fn is(&self, cause: Cause) -> bool {
        self.cause == cause.name()
    }

    pub(crate) fn crashed(finding: impl Display) -> Self {
        Self::new("crashed", finding, LOOK_CLOSER)
    }

    pub(crate) fn timed_out(finding: impl Display) -> Self {
        let cure = "raise --timeout if the machine is busy; otherwise look for a hung GPU in the \
            kernel's log, and reset it or restart the machine";
        Self::new("timed-out", finding, cure)
    }

    pub(crate) fn wrong_result(finding: impl Display) -> Self {
        Self::new("wrong-result", finding, LOOK_CLOSER)
    }

    pub(crate) fn is_wrong_result(&self) -> bool {
        self.cause == "wrong-result"
    }

    /// Whether an optional library has no code for the GPU, which is no fault of either.
    pub(crate) fn is_lack_of_support(&self) -> bool {
        self.is(Cause::NoKernels)
    }

    fn of_error(error: impl Display, kind: hip::ErrorKind, known: Option<Diagnosis>) -> Self {
        let cure = match kind {
            hip::ErrorKind::OutOfMemory => "end the processes that fill the GPU's memory",
            _ => LOOK_CLOSER,
        };
        known.map_or_else(|| Self::new("call-failed", error, cure), Self::from)
    }
}

impl From<Diagnosis> for Problem {
    fn from(found: Diagnosis) -> Self {
        Self::new(found.cause().name(), found.finding(), found.cure())
    }
}

macro_rules! from_errors {
    ($($library:ident),+) => {$(
        impl From<$library::Error> for Problem {
            fn from(error: $library::Error) -> Self {
                Self::of_error(&error, error.kind(), error.diagnosis())
            }
        }
    )+};
}

from_errors!(hip, miopen, rccl, rocblas, rocfft, rocsolver);
