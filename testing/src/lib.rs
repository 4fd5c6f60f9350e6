//! What the workspace's tests share.

mod exact;
pub mod hard;
mod process;
mod refusal;
mod registry;
#[cfg(target_os = "linux")]
pub mod simulator;
#[cfg(target_os = "linux")]
mod stub;

pub use exact::{exact_stream, exact_stream_on};
pub use process::{Printed, assert_passes, in_own_process, in_own_process_with, is_rerun, rerun};
pub use refusal::{assert_refused, assert_refused_exactly};
pub use registry::package_folder;
#[cfg(target_os = "linux")]
pub use stub::load_stub;
