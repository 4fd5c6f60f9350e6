//! An interpreter for the machine code of AMD's CDNA and RDNA GPUs.
//!
//! An [`Interpreter`] runs the kernel dispatches of one queue. It knows nothing of the driver: it
//! reaches memory, the clock and interrupts through a [`Machine`], and asks that machine about
//! every byte that a kernel touches. Whatever a kernel does wrong comes back as a [`Fault`].
//!
//! `docs/internals/simulator.md` describes how it runs waves, and how to add an instruction.
//!
//! It is published for the `rocm-sim` program alone, and its API may change in any release.

#![deny(unsafe_code)]

mod arch;
mod bits;
mod constant;
mod counters;
mod decode;
mod fault;
mod float;
mod image;
mod launch;
#[allow(
    unsafe_code,
    reason = "declares the contract that guest memory rests on"
)]
mod machine;
mod matrix;
mod memory;
mod narrow;
mod product;
mod row;
mod scalar;
#[allow(unsafe_code, reason = "calls code that needs processor features")]
mod simd;
mod vector;
mod wave;

pub use arch::Arch;
pub use counters::Counters;
pub use decode::{MOST_WORDS, identify, instruction_words};
pub use fault::{Fault, FaultKind};
pub use launch::{Gpu, Interpreter};
pub use machine::{Access, Dispatch, LDS_APERTURE, Machine, PRIVATE_APERTURE};
pub use memory::{Race, Touch, TouchKind};
pub use simd::Simd;
