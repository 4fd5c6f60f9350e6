//! rocSPARSE's own aids to debugging and profiling.

use rocsparse_sys::*;

use crate::{Error, Result};

/// An aid that rocSPARSE has for the whole process. Each is off unless its variable, such as
/// `ROCSPARSE_DEBUG_ARGUMENTS` or `ROCSPARSE_ROCTX`, is set.
///
/// They serve most where you [call C yourself](crate::Sparse::with_raw).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Diagnostic {
    /// What `ROCSPARSE_DEBUG` stands for. To set it also sets [`Arguments`](Self::Arguments), and
    /// in later versions more.
    #[doc(alias = "rocsparse_enable_debug")]
    Debug,
    /// Looks into each argument that is refused. To set it also sets
    /// [`ArgumentMessages`](Self::ArgumentMessages).
    #[doc(alias = "rocsparse_enable_debug_arguments")]
    Arguments,
    /// With [`Arguments`](Self::Arguments), prints the name of such an argument and its fault.
    #[doc(alias = "rocsparse_enable_debug_arguments_verbose")]
    ArgumentMessages,
    /// Prints each place in rocSPARSE that a failure passes. To set it also sets
    /// [`ArgumentMessages`](Self::ArgumentMessages).
    #[doc(alias = "rocsparse_enable_debug_verbose")]
    Traces,
    /// Looks for an error of HIP before and after each launch of a kernel.
    #[doc(alias = "rocsparse_enable_debug_kernel_launch")]
    Launches,
    /// Checks rocSPARSE's assertions on the host, and ends the process if one fails.
    #[doc(alias = "rocsparse_enable_debug_force_host_assert")]
    Assertions,
    /// Prints warnings. From ROCm 7.
    #[doc(alias = "rocsparse_enable_debug_warnings")]
    Warnings,
    /// Puts each routine in a ROCTx range, for a profiler, if rocSPARSE was built so. From ROCm 7.
    #[doc(alias = "rocsparse_enable_roctx")]
    Ranges,
}

impl Diagnostic {
    /// Turns it on or off.
    ///
    /// # Safety
    ///
    /// No other thread is inside rocSPARSE, which reads these switches without a lock.
    pub unsafe fn set(self, is_on: bool) -> Result<()> {
        macro_rules! switch {
            ($name:ident) => {
                pastey::paste! {
                    if is_on { [<rocsparse_enable_ $name>]() } else { [<rocsparse_disable_ $name>]() }
                }
            };
        }
        // SAFETY: the caller's promise.
        Ok(unsafe {
            match self {
                Self::Debug => switch!(debug),
                Self::Arguments => switch!(debug_arguments),
                Self::ArgumentMessages => switch!(debug_arguments_verbose),
                Self::Traces => switch!(debug_verbose),
                Self::Launches => switch!(debug_kernel_launch),
                Self::Assertions => switch!(debug_force_host_assert),
                Self::Warnings => switch!(debug_warnings),
                Self::Ranges => switch!(roctx),
            }
        }?)
    }

    /// Whether it is on.
    ///
    /// # Errors
    ///
    /// For [`Warnings`](Self::Warnings), of which rocSPARSE does not tell.
    #[doc(alias("rocsparse_state_debug", "rocsparse_state_roctx"))]
    pub fn is_on(self) -> Result<bool> {
        // SAFETY: each reads a switch, and whoever sets one keeps other threads out.
        let state = unsafe {
            match self {
                Self::Debug => rocsparse_state_debug(),
                Self::Arguments => rocsparse_state_debug_arguments(),
                Self::ArgumentMessages => rocsparse_state_debug_arguments_verbose(),
                Self::Traces => rocsparse_state_debug_verbose(),
                Self::Launches => rocsparse_state_debug_kernel_launch(),
                Self::Assertions => rocsparse_state_debug_force_host_assert(),
                Self::Ranges => rocsparse_state_roctx(),
                Self::Warnings => {
                    let reason = "rocSPARSE does not tell whether warnings are on";
                    return Err(Error::unsupported("is_on", reason));
                }
            }
        };
        Ok(state? != 0)
    }
}
