//! GPT-2 on a GPU: rocBLAS multiplies, and a few kernels that are compiled at run time do the rest.
//!
//! A [`Model`] holds the weights, and can be shared between threads. Each [`Generation`] has a
//! stream, a cache of keys and values, and a graph of its own.

mod checkpoint;
mod config;
mod generation;
mod hub;
mod kernels;
mod model;
mod source;
mod tokenizer;

pub use checkpoint::{Checkpoint, Weight};
pub use config::Config;
pub use generation::Generation;
pub use model::Model;
pub use source::Source;
pub use tokenizer::{TextStream, Tokenizer};
