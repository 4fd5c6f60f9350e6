//! Compiling and linking kernels at run time, with hipRTC.
//!
//! ```no_run
//! use hip::rtc::Program;
//!
//! let device = hip::Device::new(0)?;
//! let code = Program::new("template <class T> __global__ void set(T* x) { *x = VALUE; }")
//!     .define("VALUE", 7)
//!     .name_expression("set<float>")
//!     .compile(device)?;
//! eprint!("{}", code.log());
//! let set = device.load(&code)?.kernel("set<float>")?;
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! What is compiled is kept in a [`Cache`] on disk.

/// As `call!`, for a function of hipRTC.
macro_rules! rtc_call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::load_library(rocm_loader::Library::Hiprtc) {
            Ok(_) => $crate::rtc::check(stringify!($function), hip_sys::$function($($argument),*)),
            Err(error) => Err(error),
        }
    };
}

#[cfg(target_os = "linux")]
mod alias;
mod cache;
mod comgr;
mod cuda;
mod early_names;
mod generic;
mod intact;
mod link;
mod program;
mod raw;
pub(crate) mod source;
mod stored;
mod toolchain;
mod trial;

pub use cache::Cache;
use hip_sys::hiprtcResult;
pub use link::{Bitcode, Linker};
pub use program::Program;

use crate::code::LoweredNames;
use crate::{Error, Result, Version};

/// All that one run of the compiler gives.
#[derive(Clone, Debug, PartialEq)]
struct Output {
    code: Vec<u8>,
    names: LoweredNames,
    log: String,
}

/// The version of hipRTC's interface, which is 9.0.0 in both ROCm 6 and 7. See
/// [`runtime_version`](crate::runtime_version) for the release.
#[doc(alias = "hiprtcVersion")]
pub fn version() -> Result<Version> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: hipRTC writes two integers.
    unsafe { rtc_call!(hiprtcVersion(&raw mut major, &raw mut minor))? };
    Ok(Version::new(major.unsigned_abs(), minor.unsigned_abs(), 0))
}

fn check(function: &'static str, outcome: Result<hiprtcResult, rocm_loader::Error>) -> Result<()> {
    match outcome? {
        hiprtcResult::HIPRTC_SUCCESS => Ok(()),
        status => Err(Error::Compiler {
            function,
            status,
            log: String::new(),
        }),
    }
}
