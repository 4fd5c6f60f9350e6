//! Safe bindings for RCCL, AMD's library of collective communication.
//!
//! So far they cover the library's [`version`]. Everything else is in the raw bindings, [`sys`].
//!
//! ```
//! match rccl::version() {
//!     Ok(version) => println!("RCCL {version}"),
//!     Err(error) => println!("{error}"),
//! }
//! ```

mod error;
mod version;

pub use error::{Error, Result};
pub use hip::ErrorKind;
pub use rccl_sys as sys;
pub use version::{Version, version};
