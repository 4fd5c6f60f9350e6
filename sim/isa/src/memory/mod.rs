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
mod route;
mod scalar;
mod share;
mod stride;
mod vector;

use bytemuck::Zeroable;

pub(crate) use self::guest::GuestMemory;
pub(crate) use self::lds::Lds;
pub(crate) use self::private::Private;
pub(crate) use self::route::{Addressing, BufferAddressing};
pub(crate) use self::scalar::{ScalarInstruction, find_scalar};
pub(crate) use self::share::{GlobalBarriers, ShareInstruction, ShareOp, find_share};
pub(crate) use self::stride::Strides;
pub(crate) use self::vector::{Family, VectorInstruction, VectorOp, find_vector};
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
    /// Data on its way to or from part of a register.
    data: [Row; 1],
}

/// Defines a function from an opcode number to its mnemonic and meaning, with rows of the form
/// `NUMBER NAME = MEANING;`.
macro_rules! table {
    ($(#[$doc:meta])* fn $find:ident -> $op:ty { $($number:literal $name:ident = $meaning:expr;)* }) => {
        $(#[$doc])*
        pub(crate) fn $find(number: u32) -> Option<(&'static str, $op)> {
            match number {
                $($number => Some((stringify!($name), $meaning)),)*
                _ => None,
            }
        }
    };
}
use table;
