//! Vector comparisons.
//!
//! The low bits of a comparison's opcode are the set of relations for which it holds, so one loop
//! for each type serves all of them.

use super::op::{DoubleBits, HalfBits, Op, Traits, f16, row};

const LESS: u32 = 1;
const EQUAL: u32 = 2;
const GREATER: u32 = 4;
const UNORDERED: u32 = 8;

/// Expands to the rows of `v_cmp_*_TYPE`, and of `v_cmpx_*_TYPE` 16 opcodes further on.
macro_rules! family {
    ($first:literal $type:ident: float) => {
        family!($first $type: f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru)
    };
    ($first:literal $type:ident: integer) => {
        family!($first $type: f lt eq le gt ne ge t)
    };
    ($first:literal $type:ident: $($condition:ident)*) => {{
        const MODEL: Op = row!(run Vopc $first v_cmp(a: $type, b: $type, set: u32) -> bool [RELATIONS] = holds(a, b, set));
        &const { numbered(MODEL, [$([
            concat!("v_cmp_", stringify!($condition), "_", stringify!($type)),
            concat!("v_cmpx_", stringify!($condition), "_", stringify!($type)),
        ]),*]) }.as_flattened()
    }};
}

pub(super) static OPS: &[&[Op]] = &[
    family!(0xc0 i32: integer),
    family!(0xc8 u32: integer),
    family!(0xe0 i64: integer),
    family!(0xe8 u64: integer),
    family!(0xa0 i16: integer),
    family!(0xa8 u16: integer),
    family!(0x40 f32: float),
    family!(0x60 f64: float),
    family!(0x20 f16: float),
    &[
        CLASS_F32,
        writing_exec(CLASS_F32, 0x11, "v_cmpx_class_f32"),
        CLASS_F64,
        writing_exec(CLASS_F64, 0x13, "v_cmpx_class_f64"),
        CLASS_F16,
        writing_exec(CLASS_F16, 0x15, "v_cmpx_class_f16"),
    ],
];

const CLASS_F32: Op = row! {
    run Vopc 0x10 v_cmp_class_f32(a: u32, set: u32) -> bool = in_class(a.into(), 31, 23, set)
};
const CLASS_F64: Op = row! {
    run Vopc 0x12 v_cmp_class_f64(a: DoubleBits, set: u32) -> bool = in_class(a, 63, 52, set)
};
const CLASS_F16: Op = row! {
    run_baseline Vopc 0x14 v_cmp_class_f16(a: HalfBits, set: u32) -> bool = in_class(a.into(), 15, 10, set)
};

const fn writing_exec(model: Op, number: u32, name: &'static str) -> Op {
    Op {
        number,
        name,
        traits: model.traits.union(Traits::WRITES_EXEC),
        ..model
    }
}

const fn numbered<const N: usize>(model: Op, names: [[&'static str; 2]; N]) -> [[Op; 2]; N] {
    let mut rows = [[model; 2]; N];
    let mut index = 0;
    while index < N {
        let ([name, exec_name], number) = (names[index], model.number + index as u32);
        rows[index] = [
            Op {
                number,
                name,
                ..model
            },
            writing_exec(model, number + 16, exec_name),
        ];
        index += 1;
    }
    rows
}

#[inline(always)]
fn holds<T: PartialOrd>(a: T, b: T, relations: u32) -> bool {
    let ordered =
        (u32::from(a < b) * LESS) | (u32::from(a == b) * EQUAL) | (u32::from(a > b) * GREATER);
    relations & if ordered == 0 { UNORDERED } else { ordered } != 0
}

/// The bits of `classes` are the signalling NaN, the quiet NaN, and then infinity, normal, denormal
/// and zero, first negative and then mirrored as positive.
#[inline(always)]
fn in_class(bits: u64, sign_bit: u32, fraction_bits: u32, classes: u32) -> bool {
    let (sign, least_normal) = (1 << sign_bit, 1 << fraction_bits);
    let (magnitude, infinity) = (bits & (sign - 1), sign - least_normal);
    let from_zero = u32::from(magnitude > 0)
        + u32::from(magnitude >= least_normal)
        + u32::from(magnitude == infinity);
    let class = if magnitude > infinity {
        u32::from(magnitude & (least_normal / 2) != 0)
    } else if bits & sign != 0 {
        5 - from_zero
    } else {
        6 + from_zero
    };
    classes >> class & 1 != 0
}
