//! Packed and mixed-precision arithmetic, and dot products.

use super::integers::wide;
use super::op::{Clamped, HalfPair, Table, f16, table};
use crate::bits::Bits;
use crate::float::{Float, flush, fma_half, from_normal_half};

pub(super) static OPS: Table = table! {
    common {
        Vop3p 48 v_pk_fma_f32(a: f32, b: f32, c: f32) -> f32 [PACKED] = a.mul_add(b, c);
        Vop3p 49 v_pk_mul_f32(a: f32, b: f32) -> f32 [PACKED] = a * b;
        Vop3p 50 v_pk_add_f32(a: f32, b: f32) -> f32 [PACKED] = a + b;
        Vop3p 51 v_pk_mov_b32(a: u32, _high: u32) -> u32 [PACKED SHUFFLES] = a;
        Vop3p 14 v_pk_fma_f16(a: f16, b: f16, c: f16) -> f16 [PACKED] = fma_half(a, b, c);
        Vop3p 32 v_fma_mix_f32(a: f32, b: f32, c: f32) -> f32 [MIXED] = a.mul_add(b, c);
        Vop3p 33 v_fma_mixlo_f16(a: f32, b: f32, c: f32) -> f16 [MIXED KEEPS_HALF] = a.mul_add(b, c);
        Vop3p 34 v_fma_mixhi_f16(a: f32, b: f32, c: f32) -> f16 [MIXED KEEPS_HALF HIGH_HALF] = a.mul_add(b, c);
        Vop3p 35 v_dot2_f32_f16(a: HalfPair, b: HalfPair, c: f32) -> f32 [PAIRS] = dot_halves(a, b, c);
        Vop2  55 v_dot2c_f32_f16(a: HalfPair, b: HalfPair, c: f32) -> f32 [ACCUMULATES] = dot_halves(a, b, c);
        Vop3p 40 v_dot4_i32_i8(a: u32, b: u32, c: i32) -> Clamped<i32> = signed_dot(a, b, 8) + wide(c);
        Vop2  57 v_dot4c_i32_i8(a: u32, b: u32, c: i32) -> Clamped<i32> [ACCUMULATES] = signed_dot(a, b, 8) + wide(c);
    }
    rare {
        Vop2  60 v_pk_fmac_f16(a: f16, b: f16, c: f16) -> f16 [PACKED ACCUMULATES] = fma_half(a, b, c);
        Vop3p 15 v_pk_add_f16(a: f16, b: f16) -> f16 [PACKED] = a + b;
        Vop3p 16 v_pk_mul_f16(a: f16, b: f16) -> f16 [PACKED] = a * b;
        Vop3p 17 v_pk_min_f16(a: f16, b: f16) -> f16 [PACKED] = a.lesser(b);
        Vop3p 18 v_pk_max_f16(a: f16, b: f16) -> f16 [PACKED] = a.greater(b);

        Vop3p  0 v_pk_mad_i16(a: i16, b: i16, c: i16) -> Clamped<i16> [PACKED] = wide(a) * wide(b) + wide(c);
        Vop3p  1 v_pk_mul_lo_u16(a: u16, b: u16) -> u16 [PACKED] = a.wrapping_mul(b);
        Vop3p  2 v_pk_add_i16(a: i16, b: i16) -> Clamped<i16> [PACKED] = wide(a) + wide(b);
        Vop3p  3 v_pk_sub_i16(a: i16, b: i16) -> Clamped<i16> [PACKED] = wide(a) - wide(b);
        Vop3p  4 v_pk_lshlrev_b16(a: u16, b: u16) -> u16 [PACKED] = b << (a % 16);
        Vop3p  5 v_pk_lshrrev_b16(a: u16, b: u16) -> u16 [PACKED] = b >> (a % 16);
        Vop3p  6 v_pk_ashrrev_i16(a: u16, b: i16) -> i16 [PACKED] = b >> (a % 16);
        Vop3p  7 v_pk_max_i16(a: i16, b: i16) -> i16 [PACKED] = a.max(b);
        Vop3p  8 v_pk_min_i16(a: i16, b: i16) -> i16 [PACKED] = a.min(b);
        Vop3p  9 v_pk_mad_u16(a: u16, b: u16, c: u16) -> Clamped<u16> [PACKED] = wide(a) * wide(b) + wide(c);
        Vop3p 10 v_pk_add_u16(a: u16, b: u16) -> Clamped<u16> [PACKED] = wide(a) + wide(b);
        Vop3p 11 v_pk_sub_u16(a: u16, b: u16) -> Clamped<u16> [PACKED] = wide(a) - wide(b);
        Vop3p 12 v_pk_max_u16(a: u16, b: u16) -> u16 [PACKED] = a.max(b);
        Vop3p 13 v_pk_min_u16(a: u16, b: u16) -> u16 [PACKED] = a.min(b);

        Vop3p 38 v_dot2_i32_i16(a: u32, b: u32, c: i32) -> Clamped<i32> [PAIRS] = signed_dot(a, b, 16) + wide(c);
        Vop3p 39 v_dot2_u32_u16(a: u32, b: u32, c: u32) -> Clamped<u32> [PAIRS] = dot(a, b, 16) + wide(c);
        Vop3p 41 v_dot4_u32_u8(a: u32, b: u32, c: u32) -> Clamped<u32> = dot(a, b, 8) + wide(c);
        Vop3p 42 v_dot8_i32_i4(a: u32, b: u32, c: i32) -> Clamped<i32> = signed_dot(a, b, 4) + wide(c);
        Vop3p 43 v_dot8_u32_u4(a: u32, b: u32, c: u32) -> Clamped<u32> = dot(a, b, 4) + wide(c);
        Vop2  56 v_dot2c_i32_i16(a: u32, b: u32, c: i32) -> Clamped<i32> [ACCUMULATES] = signed_dot(a, b, 16) + wide(c);
        Vop2  58 v_dot8c_i32_i4(a: u32, b: u32, c: i32) -> Clamped<i32> [ACCUMULATES] = signed_dot(a, b, 4) + wide(c);
    }
};

/// Knows no denormals, whatever the mode.
#[inline(always)]
fn dot_halves(a: u32, b: u32, sum: f32) -> f32 {
    let sum = flush(from_normal_half(a).mul_add(from_normal_half(b), sum));
    flush(from_normal_half(a >> 16).mul_add(from_normal_half(b >> 16), sum))
}

#[inline(always)]
fn dot(a: u32, b: u32, width: u32) -> i64 {
    (0..32 / width)
        .map(|n| wide(a.field(n * width, width) * b.field(n * width, width)))
        .sum()
}

#[inline(always)]
fn signed_dot(a: u32, b: u32, width: u32) -> i64 {
    let product = |low| a.signed_field(low, width) * b.signed_field(low, width);
    (0..32 / width).map(|n| wide(product(n * width))).sum()
}
