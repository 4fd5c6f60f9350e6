//! Safe bindings for AMD SMI, the library that monitors and manages AMD's GPUs.
//!
//! So far they cover the library's [`version`]. Everything else is in the raw bindings, [`sys`].
//!
//! ```
//! match amdsmi::version() {
//!     Ok(version) => println!("AMD SMI {version}"),
//!     Err(error) => println!("{error}"),
//! }
//! ```

mod error;
mod version;

pub use amdsmi_sys as sys;
pub use error::{Error, ErrorKind, Result};
pub use version::{Version, version};
