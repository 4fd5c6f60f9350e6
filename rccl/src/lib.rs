//! Safe bindings for RCCL, AMD's library of collective communication.
//!
//! ```no_run
//! use rccl::{Collectives, Config, Reduction};
//!
//! let (mut streams, mut gradients) = (Vec::new(), Vec::new());
//! for device in hip::Device::all()? {
//!     let stream = device.create_stream()?;
//!     gradients.push(stream.filled(1024, 1.0f32)?);
//!     streams.push(stream);
//! }
//! let ranks = Config::new().connect_all(&streams)?;
//! rccl::group(|group| {
//!     for (rank, gradient) in ranks.iter().zip(&mut gradients) {
//!         group.on(rank).all_reduce_in_place(gradient, Reduction::Sum)?;
//!     }
//!     Ok::<_, rccl::Error>(())
//! })?;
//! ranks[0].synchronize()?;
//! assert_eq!(gradients[0].to_vec()?[0], ranks.len() as f32);
//! # Ok::<(), rccl::Error>(())
//! ```
//!
//! A [`Config`] makes [`Communicator`]s, each of which is one rank on one GPU. The operations are
//! those of [`Collectives`]. They are queued on the communicator's stream, and their operands are
//! ordered by [`hip`'s rule](hip#ordering). A thread that drives several ranks, or that both sends
//! and receives, puts its calls in a [`group`].
//!
//! # What the ranks owe each other
//!
//! Every rank must make the same collective calls in the same order, with the same counts, types,
//! operators and roots. The ranks compare each call before it moves any data, and a difference is
//! an [`Error::Mismatch`] that aborts the communicator.
//!
//! # Deadlines
//!
//! Whatever waits for other ranks gives up after [`Config::timeout`], and aborts the communicator.
//! That holds for queued work too, so `hip`'s own waits end. A read of what an aborted collective
//! left, as by `to_vec`, is an error.

#[macro_use]
mod error;

mod bias;
mod call;
mod collectives;
mod communicator;
mod compare;
mod config;
mod connect;
mod cures;
mod deadline;
mod element;
mod group;
mod handle;
mod health;
mod id;
mod launch;
mod lock;
mod logging;
mod memory;
mod rank;
mod release;
mod version;
mod watchdog;

pub use collectives::Collectives;
pub use communicator::{AbortHandle, Communicator};
pub use config::Config;
pub use element::{Element, Reduction};
pub use error::{Error, Result};
pub use group::{Group, Member, estimate, group};
pub use hip::{ErrorKind, Version};
#[cfg(feature = "f16")]
pub use hip::{bf16, f16};
pub use id::UniqueId;
pub use logging::reload_log_settings;
pub use rccl_sys as sys;
pub use version::version;

/// A list that needs no heap for one item on each of a machine's GPUs.
type Few<T> = smallvec::SmallVec<[T; 8]>;
