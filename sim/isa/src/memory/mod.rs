//! Memory instructions, and the three spaces that they reach: the guest's global memory, a
//! workgroup's local data share (LDS), and a work-item's private memory.
//!
//! An instruction first works out where each lane lands, and then moves the data.

mod atomic;
mod element;
#[allow(
    unsafe_code,
    reason = "reaches the guest's memory through its addresses"
)]
mod guest;
mod lds;
mod private;
mod race;
mod route;
mod scalar;
mod share;
mod stride;
mod transpose;
mod vector;

use bytemuck::Zeroable;

pub(crate) use self::element::Element;
pub(crate) use self::guest::GuestMemory;
pub(crate) use self::lds::{Gather, Lds};
pub(crate) use self::private::Private;
pub use self::race::{Race, Touch, TouchKind};
pub(crate) use self::race::{Races, Shadow, Watch};
pub(crate) use self::route::{Addressing, BufferAddressing};
pub(crate) use self::scalar::{ScalarInstruction, find_scalar};
pub(crate) use self::share::{GlobalBarriers, ShareInstruction, ShareOp, find_share};
pub(crate) use self::stride::Strides;
pub(crate) use self::transpose::Transpose;
pub(crate) use self::vector::{VectorInstruction, VectorOp, find_vector};
use crate::row::Row;

/// The memory that a wave can reach.
pub(crate) struct Spaces<'turn, 'dispatch> {
    pub(crate) global: &'turn mut GuestMemory<'dispatch>,
    pub(crate) lds: Lds<'turn>,
    pub(crate) private: Private<'turn>,
}

#[derive(Zeroable)]
pub(crate) struct Workspace {
    route: route::Route,
    /// The LDS addresses of a DS instruction's one or two accesses.
    offsets: [Row; 2],
    /// Data on its way to the LDS, or from part of a register.
    data: [Row; 4],
}

/// Defines a function from a mnemonic to its meaning, with rows of the form
/// `NAME | OTHER_NAME = MEANING;`.
macro_rules! table {
    ($(#[$doc:meta])* fn $find:ident -> $op:ty { $($($name:ident)|+ = $meaning:expr;)* }) => {
        $(#[$doc])*
        pub(crate) fn $find(name: &str) -> Option<$op> {
            match name {
                $($(stringify!($name))|+ => Some($meaning),)*
                _ => None,
            }
        }
    };
}
use table;
