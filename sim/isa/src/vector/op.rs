//! The shape of the vector unit's tables: rows, and the operand types that they can name.

use std::marker::PhantomData;

use bytemuck::Zeroable;

use super::Instruction;
use crate::bits::{join, split};
use crate::constant::Constant;
use crate::narrow::{from_brain, to_brain};
use crate::row::{Extent, Row};
use crate::wave::Wave;
use crate::{Arch, Simd};

bitflags::bitflags! {
    /// How an instruction's operands depart from what its encoding says.
    #[derive(Clone, Copy)]
    pub(crate) struct Traits: u32 {
        /// The destination is also the third source.
        const ACCUMULATES = 1 << 0;
        /// A literal is the second source, and the register the third.
        const LITERAL_FACTOR = 1 << 1;
        /// A literal is the third source.
        const LITERAL_ADDEND = 1 << 2;
        /// A 16-bit result leaves the other half of its register alone, where others clear it.
        const KEEPS_HALF = 1 << 3;
        /// The half that it writes is the high one.
        const HIGH_HALF = 1 << 4;
        /// The row describes one of two elements: halves of a register, or registers of a pair.
        const PACKED = 1 << 5;
        /// The low element comes from the first source and the high one from the second.
        const SHUFFLES = 1 << 6;
        /// Each source is an `f32` or a half, as `op_sel_hi` says.
        const MIXED = 1 << 7;
        /// The first two sources each hold two 16-bit elements, which `op_sel` arranges.
        const PAIRS = 1 << 8;
        /// The result goes to a scalar register.
        const TO_SCALAR = 1 << 9;
        const WRITES_EXEC = 1 << 10;
        const FROM_ACCUMULATOR = 1 << 11;
        const TO_ACCUMULATOR = 1 << 12;
        /// `op_sel` picks a byte of the first source.
        const FROM_BYTE = 1 << 13;
        /// `op_sel` picks the byte that the result replaces.
        const TO_BYTE = 1 << 14;
        /// The setting's bits are `op_sel`.
        const OP_SEL_BITS = 1 << 15;
        /// The setting's bits are `neg`, which tells which sources are signed.
        const SIGNS = 1 << 16;
        /// The setting's bits are a truth table, in the place of `neg`, `abs` and `omod`.
        const TRUTH_TABLE = 1 << 17;
    }
}

/// What the code that is shared by all rows must know of an operand's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Absent,
    Int16,
    Int32,
    Unsigned64,
    Signed64,
    /// Widened to `f32` before the row sees it, and narrowed after.
    Half,
    HalfBits,
    HalfPair,
    Brain,
    BrainPair,
    Single,
    Double,
    /// One bit of a scalar register pair.
    LaneBit,
    LaneNumber,
}

impl Kind {
    pub(crate) fn is_wide(self) -> bool {
        matches!(self, Self::Unsigned64 | Self::Signed64 | Self::Double)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Single | Self::Double)
    }

    pub(crate) fn is_16_bit(self) -> bool {
        matches!(
            self,
            Self::Int16 | Self::Half | Self::HalfBits | Self::Brain
        )
    }

    pub(crate) fn is_pair(self) -> bool {
        matches!(self, Self::HalfPair | Self::BrainPair)
    }

    pub(crate) fn constant(self) -> Constant {
        match self {
            Self::Half | Self::HalfBits | Self::HalfPair => Constant::Half,
            Self::Brain | Self::BrainPair => Constant::Brain,
            Self::Unsigned64 | Self::LaneBit => Constant::Unsigned64,
            Self::Signed64 => Constant::Signed64,
            Self::Double => Constant::Double,
            _ => Constant::Word,
        }
    }
}

/// The low and high words of three sources, with all modifiers applied.
pub(super) type Sources<'a> = [&'a [Row; 2]; 3];

#[derive(Zeroable)]
pub(crate) struct Results {
    /// The low and high words.
    pub(super) value: [Row; 2],
    /// A carry or the outcome of a comparison: 0 or 1.
    pub(super) flag: Row,
}

/// What is the same for all lanes of an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub(super) arch: Arch,
    /// What these mean depends on the row's traits.
    pub(super) bits: u8,
    pub(super) clamp: bool,
    pub(super) extent: Extent,
}

#[derive(Clone, Copy)]
pub(crate) enum Semantics {
    /// Computes every lane by itself.
    Lanes(fn(Simd, &Sources, Setting, &mut Results)),
    /// Moves data between lanes or register files.
    Move(fn(&mut Wave, &Instruction)),
}

/// A row of a table.
#[derive(Clone, Copy)]
pub(crate) struct Op {
    /// Its mnemonics, which differ between targets.
    pub(crate) names: &'static [&'static str],
    pub(crate) sources: &'static [Kind],
    pub(crate) result: Kind,
    /// Whether it also gives a bit for each lane, to a scalar register pair.
    pub(crate) flags: bool,
    /// Whether the clamp bit has a meaning for its integer result.
    pub(crate) saturates: bool,
    pub(crate) traits: Traits,
    pub(crate) semantics: Semantics,
}

impl Op {
    pub(crate) fn compares(&self) -> bool {
        self.flags && self.result == Kind::Absent
    }
}

/// A type that a row can give to a source.
pub(super) trait Input {
    /// What the row's expression computes with.
    type Value;
    const KIND: Kind;
    fn from_words(low: u32, high: u32) -> Self::Value;
}

/// A type that a row can give to its result.
pub(super) trait Output {
    type Value;
    const KIND: Kind;
    const FLAGS: bool = false;
    const SATURATES: bool = false;
    fn store(value: Self::Value, clamp: bool, results: &mut Results, lane: usize);
}

/// A half, computed as an `f32`.
#[expect(
    non_camel_case_types,
    reason = "stands beside f32 and f64 in the tables"
)]
pub(super) struct f16;
/// A half as its bits.
pub(super) struct HalfBits;
/// Two halves as their bits.
pub(super) struct HalfPair;
/// A `bfloat16`, computed as an `f32`.
#[expect(non_camel_case_types, reason = "stands beside f32 in the tables")]
pub(super) struct bf16;
/// Two `bfloat16` as their bits.
pub(super) struct BrainPair;
/// An `f64` as its bits.
pub(super) struct DoubleBits;
/// Not an operand of the instruction, but the number of the lane.
pub(super) struct LaneNumber;
/// An exact `i64` that wraps to `T`, or saturates if the clamp bit is set.
pub(super) struct Clamped<T>(PhantomData<T>);

macro_rules! inputs {
    ($($type:ty: $kind:ident as $value:ty = |$bits:ident| $from:expr;)*) => {$(
        impl Input for $type {
            type Value = $value;
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn from_words(low: u32, high: u32) -> $value {
                let $bits = join(low, high);
                $from
            }
        }
    )*};
}

inputs! {
    u16: Int16 as u16 = |bits| bits as u16;
    i16: Int16 as i16 = |bits| bits as i16;
    u32: Int32 as u32 = |bits| bits as u32;
    i32: Int32 as i32 = |bits| bits as i32;
    u64: Unsigned64 as u64 = |bits| bits;
    i64: Signed64 as i64 = |bits| bits as i64;
    f16: Half as f32 = |bits| f32::from_bits(bits as u32);
    f32: Single as f32 = |bits| f32::from_bits(bits as u32);
    f64: Double as f64 = |bits| f64::from_bits(bits);
    bool: LaneBit as bool = |bits| bits as u32 != 0;
    HalfBits: HalfBits as u32 = |bits| bits as u32 & 0xffff;
    HalfPair: HalfPair as u32 = |bits| bits as u32;
    bf16: Brain as f32 = |bits| from_brain(bits as u32);
    BrainPair: BrainPair as u32 = |bits| bits as u32;
    DoubleBits: Double as u64 = |bits| bits;
    LaneNumber: LaneNumber as u32 = |bits| bits as u32;
}

macro_rules! outputs {
    ($($type:ty: $kind:ident = |$name:ident: $value:ty| $bits:expr;)*) => {$(
        impl Output for $type {
            type Value = $value;
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn store($name: $value, _: bool, results: &mut Results, lane: usize) {
                let [low, high] = split($bits);
                results.value[0].0[lane] = low;
                if size_of::<$value>() == 8 {
                    results.value[1].0[lane] = high;
                }
            }
        }
    )*};
}

outputs! {
    u16: Int16 = |value: u16| value.into();
    i16: Int16 = |value: i16| (value as u16).into();
    u32: Int32 = |value: u32| value.into();
    i32: Int32 = |value: i32| value as u64;
    u64: Unsigned64 = |value: u64| value;
    i64: Signed64 = |value: i64| value as u64;
    f16: Half = |value: f32| value.to_bits().into();
    bf16: Brain = |value: f32| to_brain(value).into();
    f32: Single = |value: f32| value.to_bits().into();
    f64: Double = |value: f64| value.to_bits();
}

macro_rules! clamped {
    ($($type:ty),*) => {$(
        impl Output for Clamped<$type> {
            type Value = i64;
            const KIND: Kind = <$type as Output>::KIND;
            const SATURATES: bool = true;

            #[inline(always)]
            fn store(exact: i64, clamp: bool, results: &mut Results, lane: usize) {
                let limited = exact.max(<$type>::MIN.into()).min(<$type>::MAX.into());
                <$type>::store(if clamp { limited } else { exact } as $type, clamp, results, lane);
            }
        }
    )*};
}
clamped!(u16, i16, u32, i32);

/// The outcome of a comparison.
impl Output for bool {
    type Value = Self;
    const KIND: Kind = Kind::Absent;
    const FLAGS: bool = true;

    #[inline(always)]
    fn store(flag: Self, _: bool, results: &mut Results, lane: usize) {
        results.flag.0[lane] = flag.into();
    }
}

/// A value and its carry.
impl<T: Output> Output for (T, bool) {
    type Value = (T::Value, bool);
    const KIND: Kind = T::KIND;
    const FLAGS: bool = true;

    #[inline(always)]
    fn store((value, flag): Self::Value, clamp: bool, results: &mut Results, lane: usize) {
        T::store(value, clamp, results, lane);
        bool::store(flag, clamp, results, lane);
    }
}

#[inline(always)]
pub(super) fn store_lanes<T: Output>(
    results: &mut Results,
    extent: Extent,
    clamp: bool,
    value: impl Fn(usize) -> T::Value,
) {
    for lane in 0..extent.lanes() {
        T::store(value(lane), clamp, results, lane);
    }
}

/// Builds an [`Op`] from `NAME | OTHER_NAME(SOURCES; SETTING) -> RESULT [TRAITS] = EXPRESSION`, in
/// which the name for the [`Setting`] is optional. `$run` is the method of [`Simd`] that runs its loop.
macro_rules! row {
    ($run:ident $($name:ident)|+($($source:ident: $type:ty),* $(; $setting:ident)?) -> $result:ty
        $([$($trait:ident)*])? = $value:expr
    ) => {{
        use $crate::vector::op::{Input, Op, Output, Semantics, Setting, Sources, Traits, store_lanes};
        Op {
            names: &[$(stringify!($name)),+],
            sources: &[$(<$type as Input>::KIND),*],
            result: <$result as Output>::KIND,
            flags: <$result as Output>::FLAGS,
            saturates: <$result as Output>::SATURATES,
            traits: Traits::empty()$($(.union(Traits::$trait))*)?,
            semantics: Semantics::Lanes(|simd, sources, setting, results| {
                #[inline(always)]
                fn lane_value(sources: &Sources, _setting: Setting, lane: usize) -> <$result as Output>::Value {
                    let [$($source,)* ..] = sources;
                    $(let $source = <$type as Input>::from_words($source[0].0[lane], $source[1].0[lane]);)*
                    $(let $setting = _setting;)?
                    $value
                }
                let extent = setting.extent;
                if <$result as Output>::SATURATES && setting.clamp {
                    return store_lanes::<$result>(results, extent, true, |lane| lane_value(sources, setting, lane));
                }
                simd.$run(results, #[inline(always)] move |results| {
                    store_lanes::<$result>(results, extent, false, #[inline(always)] |lane| lane_value(sources, setting, lane));
                });
            }),
        }
    }};
}

/// Builds a table of [`row!`]s. The `common` ones are compiled for each of the host's instruction
/// sets, and the `rare` ones once, which keeps the build short.
macro_rules! table {
    (common { $($common:tt)* } rare { $($rare:tt)* }) => {
        [$crate::vector::op::table!(@run $($common)*), $crate::vector::op::table!(@run_baseline $($rare)*)]
    };
    (@$run:ident $(
        $($name:ident)|+($($sources:tt)*) -> $result:ty $([$($trait:ident)*])? = $value:expr;
    )*) => {
        &[$($crate::vector::op::row!($run $($name)|+($($sources)*) -> $result $([$($trait)*])? = $value)),*]
    };
}
pub(super) use {row, table};

/// The common rows and the rare ones.
pub(super) type Table = [&'static [Op]; 2];
