//! Finds and opens ROCm's libraries at run time.
//!
//! The binding crates call this one by themselves, on the first use of a C function. Use it
//! directly to ask what is installed, or to choose an install with [`set_rocm_path`].
//!
//! ```
//! use rocm_loader::Library;
//!
//! match Library::Rocblas.locate() {
//!     Ok(path) => println!("rocBLAS is {}", path.display()),
//!     Err(error) => println!("{error}"),
//! }
//! ```
//!
//! # Order of search
//!
//! 1. A copy that the process has already loaded.
//! 2. The path given to [`set_rocm_path`].
//! 3. The first of `ROCM_PATH`, `ROCM_HOME` and `HIP_PATH` that is set.
//! 4. The folders that the system's dynamic linker searches.
//! 5. The known layouts (`/opt/rocm*`, `Program Files\AMD\ROCm`, conda, Python wheels), newest first.
//! 6. On Windows, the display driver's HIP in System32.
//!
//! A path from step 2 or 3 ends the search: if it is wrong, that is the error. Once HIP is chosen,
//! the libraries that build on it come from the same install. Nothing is ever unloaded.

mod ahead;
mod binding;
mod compiling;
mod diagnosis;
mod error;
mod history;
mod install;
mod layouts;
mod library;
mod load;
mod origin;
mod os;
mod platform;
mod release;
mod search;
mod setting;
mod trace;

pub use diagnosis::{Cause, Diagnosis, DriverGpu, Machine};
pub use error::{Attempt, Error, ErrorKind};
pub use install::Install;
pub use library::Library;
pub use load::Loaded;
pub use origin::Origin;
pub use release::Release;
pub use search::installs;
pub use setting::set_rocm_path;

/// What the macros of this crate expand to, and what `hip` needs of it. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::ahead::{Entry, load_ahead};
    pub use crate::binding::{Slot, Source, format_enum};
    pub use crate::compiling::pause_loads;
    pub use crate::history::History;
}
