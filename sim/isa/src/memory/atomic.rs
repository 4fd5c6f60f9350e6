//! The read-modify-write operations, which are the same in every address space.

use crate::bits::{join, pack, split};
use crate::float::{Float, from_half, to_half};
use crate::row::Row;

#[derive(Clone, Copy)]
pub(crate) enum Change {
    Swap,
    /// Stores the first operand if memory holds the second.
    CompareSwap,
    /// Stores the second operand if memory holds the first.
    CompareStore,
    CompareStoreFloat,
    Add,
    Subtract,
    SubtractReversed,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
    /// Clears the bits of the first operand and sets those of the second.
    MaskOr,
    /// Counts from 0 up to the operand, and round again.
    Increment,
    Decrement,
    AddFloat,
    MinFloat,
    MaxFloat,
    AddHalves,
}

#[derive(Clone, Copy)]
pub(crate) struct Atomic {
    change: Change,
    /// Whether it works on 64 bits, not 32.
    pub(super) wide: bool,
}

impl Change {
    pub(super) fn of(self, bits: u32) -> Atomic {
        Atomic {
            change: self,
            wide: bits == 64,
        }
    }
}

impl Atomic {
    /// The registers that one operand takes.
    pub(super) fn words(self) -> usize {
        1 + usize::from(self.wide)
    }

    pub(super) fn operand(self, registers: &[Row], lane: usize) -> u64 {
        join(
            registers[0][lane],
            if self.wide { registers[1][lane] } else { 0 },
        )
    }

    pub(super) fn set_result(self, registers: &mut [Row], lane: usize, value: u64) {
        for (register, word) in registers[..self.words()].iter_mut().zip(split(value)) {
            register[lane] = word;
        }
    }

    /// The new value of memory. 32-bit values come zero-extended, and the caller truncates.
    pub(super) fn apply(self, old: u64, [a, b]: [u64; 2]) -> u64 {
        let signed = |bits: &u64| {
            if self.wide {
                *bits as i64
            } else {
                (*bits as i32).into()
            }
        };
        // A sum of two `f32` that is rounded to `f64` first still rounds correctly.
        let float = |bits: u64| {
            if self.wide {
                f64::from_bits(bits)
            } else {
                f32::from_bits(bits as u32).into()
            }
        };
        let bits = |value: f64| {
            if self.wide {
                value.to_bits()
            } else {
                (value as f32).to_bits().into()
            }
        };
        let half_sum =
            |shift: u32| to_half(from_half(old as u32 >> shift) + from_half(a as u32 >> shift));
        match self.change {
            Change::Swap => a,
            Change::CompareSwap if old == b => a,
            Change::CompareStore if old == a => b,
            Change::CompareStoreFloat if float(old) == float(a) => b,
            Change::CompareSwap | Change::CompareStore | Change::CompareStoreFloat => old,
            Change::Add => old.wrapping_add(a),
            Change::Subtract => old.wrapping_sub(a),
            Change::SubtractReversed => a.wrapping_sub(old),
            Change::MinSigned => std::cmp::min_by_key(old, a, signed),
            Change::MinUnsigned => old.min(a),
            Change::MaxSigned => std::cmp::max_by_key(old, a, signed),
            Change::MaxUnsigned => old.max(a),
            Change::And => old & a,
            Change::Or => old | a,
            Change::Xor => old ^ a,
            Change::MaskOr => old & !a | b,
            Change::Increment if old >= a => 0,
            Change::Increment => old + 1,
            Change::Decrement if old == 0 || old > a => a,
            Change::Decrement => old - 1,
            Change::AddFloat => bits(float(old) + float(a)),
            Change::MinFloat => bits(float(old).lesser(float(a))),
            Change::MaxFloat => bits(float(old).greater(float(a))),
            Change::AddHalves => pack(half_sum(0), half_sum(16)).into(),
        }
    }
}
