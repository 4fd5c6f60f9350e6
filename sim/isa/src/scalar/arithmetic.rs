//! Scalar arithmetic, logic and comparisons.

use super::{Op, Tested, table};
use crate::bits::{Bits, found, pack};

pub(super) static OPS: &[Op] = table! { |w, i|
    Sop2  0 s_add_u32(a: u32, b: u32) -> (u32, bool) = a.overflowing_add(b);
    Sop2  1 s_sub_u32(a: u32, b: u32) -> (u32, bool) = a.overflowing_sub(b);
    Sop2  2 s_add_i32(a: i32, b: i32) -> (i32, bool) = a.overflowing_add(b);
    Sop2  3 s_sub_i32(a: i32, b: i32) -> (i32, bool) = a.overflowing_sub(b);
    Sop2  4 s_addc_u32(a: u32, b: u32) -> (u32, bool) = a.carrying_add(b, w.s.scc);
    Sop2  5 s_subb_u32(a: u32, b: u32) -> (u32, bool) = a.borrowing_sub(b, w.s.scc);
    Sop2  6 s_min_i32(a: i32, b: i32) -> (i32, bool) = (a.min(b), a < b);
    Sop2  7 s_min_u32(a: u32, b: u32) -> (u32, bool) = (a.min(b), a < b);
    Sop2  8 s_max_i32(a: i32, b: i32) -> (i32, bool) = (a.max(b), a > b);
    Sop2  9 s_max_u32(a: u32, b: u32) -> (u32, bool) = (a.max(b), a > b);
    Sop2 10 s_cselect_b32(a: u32, b: u32) -> u32 = if w.s.scc { a } else { b };
    Sop2 11 s_cselect_b64(a: u64, b: u64) -> u64 = if w.s.scc { a } else { b };
    Sop2 12 s_and_b32(a: u32, b: u32) -> Tested<u32> = a & b;
    Sop2 13 s_and_b64(a: u64, b: u64) -> Tested<u64> = a & b;
    Sop2 14 s_or_b32(a: u32, b: u32) -> Tested<u32> = a | b;
    Sop2 15 s_or_b64(a: u64, b: u64) -> Tested<u64> = a | b;
    Sop2 16 s_xor_b32(a: u32, b: u32) -> Tested<u32> = a ^ b;
    Sop2 17 s_xor_b64(a: u64, b: u64) -> Tested<u64> = a ^ b;
    Sop2 18 s_andn2_b32(a: u32, b: u32) -> Tested<u32> = a & !b;
    Sop2 19 s_andn2_b64(a: u64, b: u64) -> Tested<u64> = a & !b;
    Sop2 20 s_orn2_b32(a: u32, b: u32) -> Tested<u32> = a | !b;
    Sop2 21 s_orn2_b64(a: u64, b: u64) -> Tested<u64> = a | !b;
    Sop2 22 s_nand_b32(a: u32, b: u32) -> Tested<u32> = !(a & b);
    Sop2 23 s_nand_b64(a: u64, b: u64) -> Tested<u64> = !(a & b);
    Sop2 24 s_nor_b32(a: u32, b: u32) -> Tested<u32> = !(a | b);
    Sop2 25 s_nor_b64(a: u64, b: u64) -> Tested<u64> = !(a | b);
    Sop2 26 s_xnor_b32(a: u32, b: u32) -> Tested<u32> = !(a ^ b);
    Sop2 27 s_xnor_b64(a: u64, b: u64) -> Tested<u64> = !(a ^ b);
    Sop2 28 s_lshl_b32(a: u32, b: u32) -> Tested<u32> = a.wrapping_shl(b);
    Sop2 29 s_lshl_b64(a: u64, b: u32) -> Tested<u64> = a.wrapping_shl(b);
    Sop2 30 s_lshr_b32(a: u32, b: u32) -> Tested<u32> = a.wrapping_shr(b);
    Sop2 31 s_lshr_b64(a: u64, b: u32) -> Tested<u64> = a.wrapping_shr(b);
    Sop2 32 s_ashr_i32(a: i32, b: u32) -> Tested<i32> = a.wrapping_shr(b);
    Sop2 33 s_ashr_i64(a: i64, b: u32) -> Tested<i64> = a.wrapping_shr(b);
    Sop2 34 s_bfm_b32(a: u32, b: u32) -> u32 = (!u32::MAX.wrapping_shl(a)).wrapping_shl(b);
    Sop2 35 s_bfm_b64(a: u32, b: u32) -> u64 = (!u64::MAX.wrapping_shl(a)).wrapping_shl(b);
    Sop2 36 s_mul_i32(a: i32, b: i32) -> i32 = a.wrapping_mul(b);
    Sop2 37 s_bfe_u32(a: u32, b: u32) -> Tested<u32> = low_bits(a.wrapping_shr(b).into(), b) as u32;
    Sop2 38 s_bfe_i32(a: i32, b: u32) -> Tested<i32> = signed_low_bits(a.wrapping_shr(b).into(), b) as i32;
    Sop2 39 s_bfe_u64(a: u64, b: u32) -> Tested<u64> = low_bits(a.wrapping_shr(b), b);
    Sop2 40 s_bfe_i64(a: i64, b: u32) -> Tested<i64> = signed_low_bits(a.wrapping_shr(b), b);
    Sop2 42 s_absdiff_i32(a: i32, b: i32) -> Tested<i32> = a.wrapping_sub(b).wrapping_abs();
    Sop2 44 s_mul_hi_u32(a: u32, b: u32) -> u32 = a.carrying_mul(b, 0).1;
    Sop2 45 s_mul_hi_i32(a: i32, b: i32) -> i32 = ((i64::from(a) * i64::from(b)) >> 32) as i32;
    Sop2 46 s_lshl1_add_u32(a: u32, b: u32) -> (u32, bool) = shift_and_add(a, 1, b);
    Sop2 47 s_lshl2_add_u32(a: u32, b: u32) -> (u32, bool) = shift_and_add(a, 2, b);
    Sop2 48 s_lshl3_add_u32(a: u32, b: u32) -> (u32, bool) = shift_and_add(a, 3, b);
    Sop2 49 s_lshl4_add_u32(a: u32, b: u32) -> (u32, bool) = shift_and_add(a, 4, b);
    Sop2 50 s_pack_ll_b32_b16(a: u32, b: u32) -> u32 = pack(a, b);
    Sop2 51 s_pack_lh_b32_b16(a: u32, b: u32) -> u32 = pack(a, b >> 16);
    Sop2 52 s_pack_hh_b32_b16(a: u32, b: u32) -> u32 = pack(a >> 16, b >> 16);

    Sopk  0 s_movk_i32(_: i32, k: i32) -> i32 = k;
    Sopk  1 s_cmovk_i32(_: i32, k: i32) -> Option<i32> = w.s.scc.then_some(k);
    Sopk  2 s_cmpk_eq_i32(a: i32, k: i32) -> bool = a == k;
    Sopk  3 s_cmpk_lg_i32(a: i32, k: i32) -> bool = a != k;
    Sopk  4 s_cmpk_gt_i32(a: i32, k: i32) -> bool = a > k;
    Sopk  5 s_cmpk_ge_i32(a: i32, k: i32) -> bool = a >= k;
    Sopk  6 s_cmpk_lt_i32(a: i32, k: i32) -> bool = a < k;
    Sopk  7 s_cmpk_le_i32(a: i32, k: i32) -> bool = a <= k;
    Sopk  8 s_cmpk_eq_u32(a: u32, k: u16) -> bool = a == k.into();
    Sopk  9 s_cmpk_lg_u32(a: u32, k: u16) -> bool = a != k.into();
    Sopk 10 s_cmpk_gt_u32(a: u32, k: u16) -> bool = a > k.into();
    Sopk 11 s_cmpk_ge_u32(a: u32, k: u16) -> bool = a >= k.into();
    Sopk 12 s_cmpk_lt_u32(a: u32, k: u16) -> bool = a < k.into();
    Sopk 13 s_cmpk_le_u32(a: u32, k: u16) -> bool = a <= k.into();
    Sopk 14 s_addk_i32(a: i32, k: i32) -> (i32, bool) = a.overflowing_add(k);
    Sopk 15 s_mulk_i32(a: i32, k: i32) -> i32 = a.wrapping_mul(k);

    Sop1  0 s_mov_b32(a: u32) -> u32 = a;
    Sop1  1 s_mov_b64(a: u64) -> u64 = a;
    Sop1  2 s_cmov_b32(a: u32) -> Option<u32> = w.s.scc.then_some(a);
    Sop1  3 s_cmov_b64(a: u64) -> Option<u64> = w.s.scc.then_some(a);
    Sop1  4 s_not_b32(a: u32) -> Tested<u32> = !a;
    Sop1  5 s_not_b64(a: u64) -> Tested<u64> = !a;
    Sop1  6 s_wqm_b32(a: u32) -> Tested<u32> = whole_quads(a.into()) as u32;
    Sop1  7 s_wqm_b64(a: u64) -> Tested<u64> = whole_quads(a);
    Sop1  8 s_brev_b32(a: u32) -> u32 = a.reverse_bits();
    Sop1  9 s_brev_b64(a: u64) -> u64 = a.reverse_bits();
    Sop1 10 s_bcnt0_i32_b32(a: u32) -> Tested<u32> = a.count_zeros();
    Sop1 11 s_bcnt0_i32_b64(a: u64) -> Tested<u32> = a.count_zeros();
    Sop1 12 s_bcnt1_i32_b32(a: u32) -> Tested<u32> = a.count_ones();
    Sop1 13 s_bcnt1_i32_b64(a: u64) -> Tested<u32> = a.count_ones();
    Sop1 14 s_ff0_i32_b32(a: u32) -> u32 = found(a.trailing_ones(), 32);
    Sop1 15 s_ff0_i32_b64(a: u64) -> u32 = found(a.trailing_ones(), 64);
    Sop1 16 s_ff1_i32_b32(a: u32) -> u32 = found(a.trailing_zeros(), 32);
    Sop1 17 s_ff1_i32_b64(a: u64) -> u32 = found(a.trailing_zeros(), 64);
    Sop1 18 s_flbit_i32_b32(a: u32) -> u32 = found(a.leading_zeros(), 32);
    Sop1 19 s_flbit_i32_b64(a: u64) -> u32 = found(a.leading_zeros(), 64);
    Sop1 20 s_flbit_i32(a: i32) -> u32 = found((a ^ (a >> 31)).leading_zeros(), 32);
    Sop1 21 s_flbit_i32_i64(a: i64) -> u32 = found((a ^ (a >> 63)).leading_zeros(), 64);
    Sop1 22 s_sext_i32_i8(a: u32) -> i32 = a.signed_field(0, 8);
    Sop1 23 s_sext_i32_i16(a: u32) -> i32 = a.signed_field(0, 16);
    Sop1 24 s_bitset0_b32(a: u32) -> u32 = w.s.get(i.destination) & !(1 << (a % 32));
    Sop1 25 s_bitset0_b64(a: u32) -> u64 = w.s.pair(i.destination) & !(1 << (a % 64));
    Sop1 26 s_bitset1_b32(a: u32) -> u32 = w.s.get(i.destination) | 1 << (a % 32);
    Sop1 27 s_bitset1_b64(a: u32) -> u64 = w.s.pair(i.destination) | 1 << (a % 64);
    Sop1 48 s_abs_i32(a: i32) -> Tested<i32> = a.wrapping_abs();

    Sopc  0 s_cmp_eq_i32(a: i32, b: i32) -> bool = a == b;
    Sopc  1 s_cmp_lg_i32(a: i32, b: i32) -> bool = a != b;
    Sopc  2 s_cmp_gt_i32(a: i32, b: i32) -> bool = a > b;
    Sopc  3 s_cmp_ge_i32(a: i32, b: i32) -> bool = a >= b;
    Sopc  4 s_cmp_lt_i32(a: i32, b: i32) -> bool = a < b;
    Sopc  5 s_cmp_le_i32(a: i32, b: i32) -> bool = a <= b;
    Sopc  6 s_cmp_eq_u32(a: u32, b: u32) -> bool = a == b;
    Sopc  7 s_cmp_lg_u32(a: u32, b: u32) -> bool = a != b;
    Sopc  8 s_cmp_gt_u32(a: u32, b: u32) -> bool = a > b;
    Sopc  9 s_cmp_ge_u32(a: u32, b: u32) -> bool = a >= b;
    Sopc 10 s_cmp_lt_u32(a: u32, b: u32) -> bool = a < b;
    Sopc 11 s_cmp_le_u32(a: u32, b: u32) -> bool = a <= b;
    Sopc 12 s_bitcmp0_b32(a: u32, b: u32) -> bool = a.wrapping_shr(b) & 1 == 0;
    Sopc 13 s_bitcmp1_b32(a: u32, b: u32) -> bool = a.wrapping_shr(b) & 1 == 1;
    Sopc 14 s_bitcmp0_b64(a: u64, b: u32) -> bool = a.wrapping_shr(b) & 1 == 0;
    Sopc 15 s_bitcmp1_b64(a: u64, b: u32) -> bool = a.wrapping_shr(b) & 1 == 1;
    Sopc 18 s_cmp_eq_u64(a: u64, b: u64) -> bool = a == b;
    Sopc 19 s_cmp_lg_u64(a: u64, b: u64) -> bool = a != b;
};

/// How many bits lie above the field whose width the second source of `s_bfe` gives.
fn bits_above(field: u32) -> u32 {
    64u32.saturating_sub(field.field(16, 7))
}

fn low_bits(value: u64, field: u32) -> u64 {
    value & u64::MAX.unbounded_shr(bits_above(field))
}

fn signed_low_bits(value: i64, field: u32) -> i64 {
    value
        .unbounded_shl(bits_above(field))
        .unbounded_shr(bits_above(field))
}

fn shift_and_add(a: u32, shift: u32, b: u32) -> (u32, bool) {
    let (low, high) = a.carrying_mul(1 << shift, b);
    (low, high != 0)
}

/// Sets all of each group of four bits in which any is set.
fn whole_quads(mask: u64) -> u64 {
    let pairs = mask | mask >> 1;
    ((pairs | pairs >> 2) & 0x1111_1111_1111_1111) * 0xf
}
