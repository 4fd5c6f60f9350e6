//! Vector integer arithmetic, logic and bit manipulation.

use super::op::{Clamped, LaneNumber, Table, table};
use crate::bits::{Bits, found, join, pack};

pub(super) static OPS: Table = table! {
    common {
        Vop1   1 v_mov_b32(a: u32) -> u32 = a;
        Vop1  82 v_accvgpr_mov_b32(a: u32) -> u32 [FROM_ACCUMULATOR TO_ACCUMULATOR] = a;
        Vop3p 88 v_accvgpr_read_b32(a: u32) -> u32 [FROM_ACCUMULATOR] = a;
        Vop3p 89 v_accvgpr_write_b32(a: u32) -> u32 [TO_ACCUMULATOR] = a;
        Vop2   0 v_cndmask_b32(a: u32, b: u32, c: bool) -> u32 = if c { b } else { a };

        Vop2  52 v_add_u32(a: u32, b: u32) -> Clamped<u32> = wide(a) + wide(b);
        Vop2  53 v_sub_u32(a: u32, b: u32) -> Clamped<u32> = wide(a) - wide(b);
        Vop2  54 v_subrev_u32(a: u32, b: u32) -> Clamped<u32> = wide(b) - wide(a);
        Vop2  25 v_add_co_u32(a: u32, b: u32) -> (u32, bool) = add(a, b, false);
        Vop2  26 v_sub_co_u32(a: u32, b: u32) -> (u32, bool) = subtract(a, b, false);
        Vop2  27 v_subrev_co_u32(a: u32, b: u32) -> (u32, bool) = subtract(b, a, false);
        Vop2  28 v_addc_co_u32(a: u32, b: u32, c: bool) -> (u32, bool) = add(a, b, c);
        Vop2  29 v_subb_co_u32(a: u32, b: u32, c: bool) -> (u32, bool) = subtract(a, b, c);
        Vop3 509 v_lshl_add_u32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_shl(b).wrapping_add(c);
        Vop3 510 v_add_lshl_u32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_add(b).wrapping_shl(c);
        Vop3 511 v_add3_u32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_add(b).wrapping_add(c);
        Vop2   8 v_mul_u32_u24(a: u32, b: u32) -> Clamped<u32> = u24(a) * u24(b);
        Vop3 451 v_mad_u32_u24(a: u32, b: u32, c: u32) -> Clamped<u32> = u24(a) * u24(b) + wide(c);
        Vop3 488 v_mad_u64_u32(a: u32, b: u32, c: u64) -> (u64, bool) = mad_unsigned(a, b, c);
        Vop3 645 v_mul_lo_u32(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
        Vop3 646 v_mul_hi_u32(a: u32, b: u32) -> u32 = ((u64::from(a) * u64::from(b)) >> 32) as u32;

        Vop2  16 v_lshrrev_b32(a: u32, b: u32) -> u32 = b.wrapping_shr(a);
        Vop2  17 v_ashrrev_i32(a: u32, b: i32) -> i32 = b.wrapping_shr(a);
        Vop2  18 v_lshlrev_b32(a: u32, b: u32) -> u32 = b.wrapping_shl(a);
        Vop3 655 v_lshlrev_b64(a: u32, b: u64) -> u64 = b.wrapping_shl(a);
        Vop3 656 v_lshrrev_b64(a: u32, b: u64) -> u64 = b.wrapping_shr(a);
        Vop2  19 v_and_b32(a: u32, b: u32) -> u32 = a & b;
        Vop2  20 v_or_b32(a: u32, b: u32) -> u32 = a | b;
        Vop2  21 v_xor_b32(a: u32, b: u32) -> u32 = a ^ b;
        Vop3 512 v_lshl_or_b32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_shl(b) | c;
        Vop3 456 v_bfe_u32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_shr(b) & low_ones(c);
        Vop3 462 v_alignbit_b32(a: u32, b: u32, c: u32) -> u32 = (join(b, a) >> (c % 32)) as u32;
        Vop3 493 v_perm_b32(a: u32, b: u32, c: u32) -> u32 = permute(a, b, c);
    }
    rare {
        Vop2  30 v_subbrev_co_u32(a: u32, b: u32, c: bool) -> (u32, bool) = subtract(b, a, c);
        Vop3 668 v_add_i32(a: i32, b: i32) -> Clamped<i32> = wide(a) + wide(b);
        Vop3 669 v_sub_i32(a: i32, b: i32) -> Clamped<i32> = wide(a) - wide(b);
        Vop3 499 v_xad_u32(a: u32, b: u32, c: u32) -> u32 = (a ^ b).wrapping_add(c);
        Vop2   6 v_mul_i32_i24(a: u32, b: u32) -> Clamped<i32> = i24(a) * i24(b);
        Vop2   7 v_mul_hi_i32_i24(a: u32, b: u32) -> i32 = ((i24(a) * i24(b)) >> 32) as i32;
        Vop2   9 v_mul_hi_u32_u24(a: u32, b: u32) -> u32 = ((u24(a) * u24(b)) >> 32) as u32;
        Vop3 450 v_mad_i32_i24(a: u32, b: u32, c: i32) -> Clamped<i32> = i24(a) * i24(b) + wide(c);
        Vop3 489 v_mad_i64_i32(a: i32, b: i32, c: i64) -> (i64, bool) = mad_signed(a, b, c);
        Vop3 497 v_mad_u32_u16(a: u16, b: u16, c: u32) -> Clamped<u32> = wide(a) * wide(b) + wide(c);
        Vop3 498 v_mad_i32_i16(a: i16, b: i16, c: i32) -> Clamped<i32> = wide(a) * wide(b) + wide(c);
        Vop3 647 v_mul_hi_i32(a: i32, b: i32) -> i32 = ((wide(a) * wide(b)) >> 32) as i32;
        Vop3 473 v_sad_u8(a: u32, b: u32, c: u32) -> u32 = distance(a, b, 8).wrapping_add(c);
        Vop3 474 v_sad_hi_u8(a: u32, b: u32, c: u32) -> u32 = (distance(a, b, 8) << 16).wrapping_add(c);
        Vop3 475 v_sad_u16(a: u32, b: u32, c: u32) -> u32 = distance(a, b, 16).wrapping_add(c);
        Vop3 476 v_sad_u32(a: u32, b: u32, c: u32) -> u32 = a.abs_diff(b).wrapping_add(c);
        Vop3 663 v_cvt_pk_u16_u32(a: u32, b: u32) -> u32 = pack(a.min(0xffff), b.min(0xffff));
        Vop3 664 v_cvt_pk_i16_i32(a: i32, b: i32) -> u32 = pack(within_i16(a), within_i16(b));

        Vop2  12 v_min_i32(a: i32, b: i32) -> i32 = a.min(b);
        Vop2  13 v_max_i32(a: i32, b: i32) -> i32 = a.max(b);
        Vop2  14 v_min_u32(a: u32, b: u32) -> u32 = a.min(b);
        Vop2  15 v_max_u32(a: u32, b: u32) -> u32 = a.max(b);
        Vop3 465 v_min3_i32(a: i32, b: i32, c: i32) -> i32 = a.min(b).min(c);
        Vop3 466 v_min3_u32(a: u32, b: u32, c: u32) -> u32 = a.min(b).min(c);
        Vop3 468 v_max3_i32(a: i32, b: i32, c: i32) -> i32 = a.max(b).max(c);
        Vop3 469 v_max3_u32(a: u32, b: u32, c: u32) -> u32 = a.max(b).max(c);
        Vop3 471 v_med3_i32(a: i32, b: i32, c: i32) -> i32 = median(a, b, c);
        Vop3 472 v_med3_u32(a: u32, b: u32, c: u32) -> u32 = median(a, b, c);

        Vop1  43 v_not_b32(a: u32) -> u32 = !a;
        Vop2  61 v_xnor_b32(a: u32, b: u32) -> u32 = !(a ^ b);
        Vop3 513 v_and_or_b32(a: u32, b: u32, c: u32) -> u32 = a & b | c;
        Vop3 514 v_or3_b32(a: u32, b: u32, c: u32) -> u32 = a | b | c;
        Vop3 657 v_ashrrev_i64(a: u32, b: i64) -> i64 = b.wrapping_shr(a);
        Vop3 457 v_bfe_i32(a: i32, b: u32, c: u32) -> i32 = signed_low_bits(a.wrapping_shr(b), c % 32);
        Vop3 458 v_bfi_b32(a: u32, b: u32, c: u32) -> u32 = a & b | !a & c;
        Vop3 659 v_bfm_b32(a: u32, b: u32) -> u32 = low_ones(a).wrapping_shl(b);
        Vop3 463 v_alignbyte_b32(a: u32, b: u32, c: u32) -> u32 = (join(b, a) >> (8 * (c % 4))) as u32;
        Vop1  44 v_bfrev_b32(a: u32) -> u32 = a.reverse_bits();
        Vop1  45 v_ffbh_u32(a: u32) -> u32 = found(a.leading_zeros(), 32);
        Vop1  46 v_ffbl_b32(a: u32) -> u32 = found(a.trailing_zeros(), 32);
        Vop1  47 v_ffbh_i32(a: i32) -> u32 = found((a ^ (a >> 31)).leading_zeros(), 32);
        Vop3 651 v_bcnt_u32_b32(a: u32, b: u32) -> u32 = a.count_ones().wrapping_add(b);
        Vop3 652 v_mbcnt_lo_u32_b32(a: u32, b: u32, lane: LaneNumber) -> u32 = ones_below(join(a, 0), lane).wrapping_add(b);
        Vop3 653 v_mbcnt_hi_u32_b32(a: u32, b: u32, lane: LaneNumber) -> u32 = ones_below(join(0, a), lane).wrapping_add(b);

        Vop2  38 v_add_u16(a: u16, b: u16) -> Clamped<u16> = wide(a) + wide(b);
        Vop2  39 v_sub_u16(a: u16, b: u16) -> Clamped<u16> = wide(a) - wide(b);
        Vop2  40 v_subrev_u16(a: u16, b: u16) -> Clamped<u16> = wide(b) - wide(a);
        Vop3 670 v_add_i16(a: i16, b: i16) -> Clamped<i16> [KEEPS_HALF] = wide(a) + wide(b);
        Vop3 671 v_sub_i16(a: i16, b: i16) -> Clamped<i16> [KEEPS_HALF] = wide(a) - wide(b);
        Vop2  41 v_mul_lo_u16(a: u16, b: u16) -> u16 = a.wrapping_mul(b);
        Vop3 491 v_mad_legacy_u16(a: u16, b: u16, c: u16) -> Clamped<u16> = wide(a) * wide(b) + wide(c);
        Vop3 492 v_mad_legacy_i16(a: i16, b: i16, c: i16) -> Clamped<i16> = wide(a) * wide(b) + wide(c);
        Vop3 516 v_mad_u16(a: u16, b: u16, c: u16) -> Clamped<u16> [KEEPS_HALF] = wide(a) * wide(b) + wide(c);
        Vop3 517 v_mad_i16(a: i16, b: i16, c: i16) -> Clamped<i16> [KEEPS_HALF] = wide(a) * wide(b) + wide(c);
        Vop2  42 v_lshlrev_b16(a: u16, b: u16) -> u16 = b << (a % 16);
        Vop2  43 v_lshrrev_b16(a: u16, b: u16) -> u16 = b >> (a % 16);
        Vop2  44 v_ashrrev_i16(a: u16, b: i16) -> i16 = b >> (a % 16);
        Vop2  47 v_max_u16(a: u16, b: u16) -> u16 = a.max(b);
        Vop2  48 v_max_i16(a: i16, b: i16) -> i16 = a.max(b);
        Vop2  49 v_min_u16(a: u16, b: u16) -> u16 = a.min(b);
        Vop2  50 v_min_i16(a: i16, b: i16) -> i16 = a.min(b);
        Vop3 501 v_min3_i16(a: i16, b: i16, c: i16) -> i16 [KEEPS_HALF] = a.min(b).min(c);
        Vop3 502 v_min3_u16(a: u16, b: u16, c: u16) -> u16 [KEEPS_HALF] = a.min(b).min(c);
        Vop3 504 v_max3_i16(a: i16, b: i16, c: i16) -> i16 [KEEPS_HALF] = a.max(b).max(c);
        Vop3 505 v_max3_u16(a: u16, b: u16, c: u16) -> u16 [KEEPS_HALF] = a.max(b).max(c);
        Vop3 507 v_med3_i16(a: i16, b: i16, c: i16) -> i16 [KEEPS_HALF] = median(a, b, c);
        Vop3 508 v_med3_u16(a: u16, b: u16, c: u16) -> u16 [KEEPS_HALF] = median(a, b, c);
    }
};

#[inline(always)]
pub(super) fn wide(value: impl Into<i64>) -> i64 {
    value.into()
}

#[inline(always)]
fn u24(word: u32) -> i64 {
    word.field(0, 24).into()
}

#[inline(always)]
fn i24(word: u32) -> i64 {
    word.signed_field(0, 24).into()
}

// Carries come from comparisons, because the standard library's overflow flags do not vectorise.

#[inline(always)]
fn add(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, (sum < a) | (carry & (sum == a)))
}

#[inline(always)]
fn subtract(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (
        a.wrapping_sub(b).wrapping_sub(borrow.into()),
        (a < b) | (borrow & (a == b)),
    )
}

#[inline(always)]
fn mad_unsigned(a: u32, b: u32, c: u64) -> (u64, bool) {
    let sum = (u64::from(a) * u64::from(b)).wrapping_add(c);
    (sum, sum < c)
}

/// The flag is bit 64 of the exact result.
fn mad_signed(a: i32, b: i32, c: i64) -> (i64, bool) {
    let exact = i128::from(wide(a) * wide(b)) + i128::from(c);
    (exact as i64, exact < 0)
}

#[inline(always)]
fn low_ones(count: u32) -> u32 {
    !u32::MAX.wrapping_shl(count)
}

fn signed_low_bits(value: i32, width: u32) -> i32 {
    if width == 0 {
        0
    } else {
        (value as u32).signed_field(0, width)
    }
}

fn ones_below(mask: u64, lane: u32) -> u32 {
    (mask & !u64::MAX.wrapping_shl(lane)).count_ones()
}

fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

fn within_i16(value: i32) -> u32 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as u32
}

/// The sum of the absolute differences between elements of `width` bits.
#[inline(always)]
fn distance(a: u32, b: u32, width: u32) -> u32 {
    (0..32 / width)
        .map(|n| {
            a.field(n * width, width)
                .abs_diff(b.field(n * width, width))
        })
        .sum()
}

/// Each byte of `selectors` picks a byte of `high:low`, the sign of one of its halves, 0 or 255.
#[inline(always)]
fn permute(high: u32, low: u32, selectors: u32) -> u32 {
    let mut result = 0;
    for index in 0..4 {
        let selector = selectors.field(8 * index, 8);
        let byte = if selector.bit(2) { high } else { low }.field(8 * (selector % 4), 8);
        let sign = if selector.bit(1) { high } else { low }.bit(15 + 16 * (selector % 2));
        let filled = if selector < 12 { sign } else { selector > 12 };
        result |= if selector < 8 {
            byte
        } else {
            0xff * u32::from(filled)
        } << (8 * index);
    }
    result
}
