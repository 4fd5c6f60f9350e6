//! Reading and writing at indices that lie on the GPU.

mod check;
mod gather;
mod scatter;

pub use check::IndexCheck;
pub use gather::Gather;
pub(crate) use gather::Gathering;
pub(crate) use scatter::scatter_add;
