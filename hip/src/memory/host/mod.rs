//! Memory that both the host and the GPUs can reach.

mod buffer;
mod managed;
mod order;
mod pinned;
mod pinned_cache;
mod registered;
mod view;

pub use buffer::HostBuffer;
pub use managed::{Advice, Location, Managed, ManagedBuffer, Placement};
pub(crate) use order::HostOrder;
pub use pinned::{Pinned, PinnedBuffer};
pub(crate) use pinned_cache::PinnedBlock;
pub use pinned_cache::{pinned_cache_stats, set_pinned_cache_limit, trim_pinned_cache};
pub use registered::{Registered, RegisteredVec};
pub use view::{HostView, HostViewMut};
