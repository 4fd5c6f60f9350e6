//! Vector floating-point arithmetic and conversions.
//!
//! The approximate instructions (`v_rcp`, `v_exp`, `v_sin`, ...) are as exact as the host's maths
//! library. Division is a sequence that ends in `v_div_fixup`, which is given the original
//! operands. It divides them here, so the steps before it never have to scale.

use super::op::{HalfBits, Table, f16, table};
use crate::bits::{Bits, pack};
use crate::float::{
    Float, cos_turns, fma_half, frexp, ldexp, ldexp_f32, mad, mad_half, median, sin_turns,
    to_half_toward_zero, trig_preop,
};

const BELOW_ONE_F16: f32 = 1.0 - 1.0 / 2048.0;

pub(super) static OPS: Table = table! {
    common {
        Vop2   1 v_add_f32(a: f32, b: f32) -> f32 = a + b;
        Vop2   2 v_sub_f32(a: f32, b: f32) -> f32 = a - b;
        Vop2   3 v_subrev_f32(a: f32, b: f32) -> f32 = b - a;
        Vop2   5 v_mul_f32(a: f32, b: f32) -> f32 = a * b;
        Vop2  10 v_min_f32(a: f32, b: f32) -> f32 = a.lesser(b);
        Vop2  11 v_max_f32(a: f32, b: f32) -> f32 = a.greater(b);
        Vop2  22 v_mac_f32(a: f32, b: f32, c: f32) -> f32 [ACCUMULATES] = mad(a, b, c);
        Vop2  59 v_fmac_f32(a: f32, b: f32, c: f32) -> f32 [ACCUMULATES] = a.mul_add(b, c);
        Vop3 459 v_fma_f32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
        Vop3 482 v_div_fmas_f32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
        Vop3 648 v_ldexp_f32(a: f32, b: i32) -> f32 = ldexp_f32(a, b);
        Vop1  28 v_trunc_f32(a: f32) -> f32 = a.trunc();
        Vop1  30 v_rndne_f32(a: f32) -> f32 = a.round_ties_even();
        Vop1  31 v_floor_f32(a: f32) -> f32 = a.floor();
        Vop1   6 v_cvt_f32_u32(a: u32) -> f32 = a as f32;

        Vop2   4 v_fmac_f64(a: f64, b: f64, c: f64) -> f64 [ACCUMULATES] = a.mul_add(b, c);
        Vop3 460 v_fma_f64(a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c);
        Vop3 483 v_div_fmas_f64(a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c);
        Vop3 640 v_add_f64(a: f64, b: f64) -> f64 = a + b;
        Vop3 641 v_mul_f64(a: f64, b: f64) -> f64 = a * b;

        Vop3 518 v_fma_f16(a: f16, b: f16, c: f16) -> f16 [KEEPS_HALF] = fma_half(a, b, c);
    }
    rare {
        Vop2  23 v_madmk_f32(a: f32, b: f32, c: f32) -> f32 [LITERAL_FACTOR] = mad(a, b, c);
        Vop2  24 v_madak_f32(a: f32, b: f32, c: f32) -> f32 [LITERAL_ADDEND] = mad(a, b, c);
        Vop3 448 v_mad_legacy_f32(a: f32, b: f32, c: f32) -> f32 = if a == 0.0 || b == 0.0 { c } else { mad(a, b, c) };
        Vop3 449 v_mad_f32(a: f32, b: f32, c: f32) -> f32 = mad(a, b, c);
        Vop3 673 v_mul_legacy_f32(a: f32, b: f32) -> f32 = if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        Vop3 464 v_min3_f32(a: f32, b: f32, c: f32) -> f32 = a.lesser(b).lesser(c);
        Vop3 467 v_max3_f32(a: f32, b: f32, c: f32) -> f32 = a.greater(b).greater(c);
        Vop3 470 v_med3_f32(a: f32, b: f32, c: f32) -> f32 = median(a, b, c);
        Vop3 478 v_div_fixup_f32(_estimate: f32, b: f32, c: f32) -> f32 = c / b;
        Vop3 480 v_div_scale_f32(a: f32) -> (f32, bool) = (a, false);
        Vop1  27 v_fract_f32(a: f32) -> f32 = a.fraction(1f32.next_down());
        Vop1  29 v_ceil_f32(a: f32) -> f32 = a.ceil();
        Vop1  32 v_exp_f32(a: f32) -> f32 = a.exp2();
        Vop1  33 v_log_f32(a: f32) -> f32 = a.log2();
        Vop1  34 v_rcp_f32(a: f32) -> f32 = 1.0 / a;
        Vop1  35 v_rcp_iflag_f32(a: f32) -> f32 = 1.0 / a;
        Vop1  36 v_rsq_f32(a: f32) -> f32 = (1.0 / f64::from(a).sqrt()) as f32;
        Vop1  39 v_sqrt_f32(a: f32) -> f32 = a.sqrt();
        Vop1  41 v_sin_f32(a: f32) -> f32 = sin_turns(a.into());
        Vop1  42 v_cos_f32(a: f32) -> f32 = cos_turns(a.into());
        Vop1  51 v_frexp_exp_i32_f32(a: f32) -> i32 = frexp(a.into()).1;
        Vop1  52 v_frexp_mant_f32(a: f32) -> f32 = frexp(a.into()).0 as f32;

        Vop3 479 v_div_fixup_f64(_estimate: f64, b: f64, c: f64) -> f64 = c / b;
        Vop3 481 v_div_scale_f64(a: f64) -> (f64, bool) = (a, false);
        Vop3 642 v_min_f64(a: f64, b: f64) -> f64 = a.lesser(b);
        Vop3 643 v_max_f64(a: f64, b: f64) -> f64 = a.greater(b);
        Vop3 644 v_ldexp_f64(a: f64, b: i32) -> f64 = ldexp(a, b);
        Vop3 658 v_trig_preop_f64(a: f64, b: u32) -> f64 = trig_preop(a, b);
        Vop1  23 v_trunc_f64(a: f64) -> f64 = a.trunc();
        Vop1  24 v_ceil_f64(a: f64) -> f64 = a.ceil();
        Vop1  25 v_rndne_f64(a: f64) -> f64 = a.round_ties_even();
        Vop1  26 v_floor_f64(a: f64) -> f64 = a.floor();
        Vop1  37 v_rcp_f64(a: f64) -> f64 = 1.0 / a;
        Vop1  38 v_rsq_f64(a: f64) -> f64 = 1.0 / a.sqrt();
        Vop1  40 v_sqrt_f64(a: f64) -> f64 = a.sqrt();
        Vop1  48 v_frexp_exp_i32_f64(a: f64) -> i32 = frexp(a).1;
        Vop1  49 v_frexp_mant_f64(a: f64) -> f64 = frexp(a).0;
        Vop1  50 v_fract_f64(a: f64) -> f64 = a.fraction(1f64.next_down());

        Vop2  31 v_add_f16(a: f16, b: f16) -> f16 = a + b;
        Vop2  32 v_sub_f16(a: f16, b: f16) -> f16 = a - b;
        Vop2  33 v_subrev_f16(a: f16, b: f16) -> f16 = b - a;
        Vop2  34 v_mul_f16(a: f16, b: f16) -> f16 = a * b;
        Vop2  35 v_mac_f16(a: f16, b: f16, c: f16) -> f16 [KEEPS_HALF ACCUMULATES] = mad_half(a, b, c);
        Vop2  36 v_madmk_f16(a: f16, b: f16, c: f16) -> f16 [KEEPS_HALF LITERAL_FACTOR] = mad_half(a, b, c);
        Vop2  37 v_madak_f16(a: f16, b: f16, c: f16) -> f16 [KEEPS_HALF LITERAL_ADDEND] = mad_half(a, b, c);
        Vop2  45 v_max_f16(a: f16, b: f16) -> f16 = a.greater(b);
        Vop2  46 v_min_f16(a: f16, b: f16) -> f16 = a.lesser(b);
        Vop2  51 v_ldexp_f16(a: f16, b: i16) -> f16 = ldexp_f32(a, b.into());
        Vop3 490 v_mad_legacy_f16(a: f16, b: f16, c: f16) -> f16 = mad_half(a, b, c);
        Vop3 494 v_fma_legacy_f16(a: f16, b: f16, c: f16) -> f16 = fma_half(a, b, c);
        Vop3 495 v_div_fixup_legacy_f16(_estimate: f16, b: f16, c: f16) -> f16 = c / b;
        Vop3 500 v_min3_f16(a: f16, b: f16, c: f16) -> f16 [KEEPS_HALF] = a.lesser(b).lesser(c);
        Vop3 503 v_max3_f16(a: f16, b: f16, c: f16) -> f16 [KEEPS_HALF] = a.greater(b).greater(c);
        Vop3 506 v_med3_f16(a: f16, b: f16, c: f16) -> f16 [KEEPS_HALF] = median(a, b, c);
        Vop3 515 v_mad_f16(a: f16, b: f16, c: f16) -> f16 [KEEPS_HALF] = mad_half(a, b, c);
        Vop3 519 v_div_fixup_f16(_estimate: f16, b: f16, c: f16) -> f16 [KEEPS_HALF] = c / b;
        Vop1  61 v_rcp_f16(a: f16) -> f16 = 1.0 / a;
        Vop1  62 v_sqrt_f16(a: f16) -> f16 = a.sqrt();
        Vop1  63 v_rsq_f16(a: f16) -> f16 = 1.0 / a.sqrt();
        Vop1  64 v_log_f16(a: f16) -> f16 = a.log2();
        Vop1  65 v_exp_f16(a: f16) -> f16 = a.exp2();
        Vop1  66 v_frexp_mant_f16(a: f16) -> f16 = frexp(a.into()).0 as f32;
        Vop1  67 v_frexp_exp_i16_f16(a: f16) -> i16 = frexp(a.into()).1 as i16;
        Vop1  68 v_floor_f16(a: f16) -> f16 = a.floor();
        Vop1  69 v_ceil_f16(a: f16) -> f16 = a.ceil();
        Vop1  70 v_trunc_f16(a: f16) -> f16 = a.trunc();
        Vop1  71 v_rndne_f16(a: f16) -> f16 = a.round_ties_even();
        Vop1  72 v_fract_f16(a: f16) -> f16 = a.fraction(BELOW_ONE_F16);
        Vop1  73 v_sin_f16(a: f16) -> f16 = sin_turns(a.into());
        Vop1  74 v_cos_f16(a: f16) -> f16 = cos_turns(a.into());

        // Like the GPU, `as` saturates and takes a NaN to zero.
        Vop1   3 v_cvt_i32_f64(a: f64) -> i32 = a as i32;
        Vop1   4 v_cvt_f64_i32(a: i32) -> f64 = a.into();
        Vop1   5 v_cvt_f32_i32(a: i32) -> f32 = a as f32;
        Vop1   7 v_cvt_u32_f32(a: f32) -> u32 = a as u32;
        Vop1   8 v_cvt_i32_f32(a: f32) -> i32 = a as i32;
        Vop1  10 v_cvt_f16_f32(a: f32) -> f16 = a;
        Vop1  11 v_cvt_f32_f16(a: f16) -> f32 = a;
        Vop1  12 v_cvt_rpi_i32_f32(a: f32) -> i32 = (f64::from(a) + 0.5).floor() as i32;
        Vop1  13 v_cvt_flr_i32_f32(a: f32) -> i32 = a.floor() as i32;
        Vop1  14 v_cvt_off_f32_i4(a: u32) -> f32 = a.signed_field(0, 4) as f32 / 16.0;
        Vop1  15 v_cvt_f32_f64(a: f64) -> f32 = a as f32;
        Vop1  16 v_cvt_f64_f32(a: f32) -> f64 = a.into();
        Vop1  17 v_cvt_f32_ubyte0(a: u32) -> f32 = a.field(0, 8) as f32;
        Vop1  18 v_cvt_f32_ubyte1(a: u32) -> f32 = a.field(8, 8) as f32;
        Vop1  19 v_cvt_f32_ubyte2(a: u32) -> f32 = a.field(16, 8) as f32;
        Vop1  20 v_cvt_f32_ubyte3(a: u32) -> f32 = a.field(24, 8) as f32;
        Vop1  21 v_cvt_u32_f64(a: f64) -> u32 = a as u32;
        Vop1  22 v_cvt_f64_u32(a: u32) -> f64 = a.into();
        Vop1  57 v_cvt_f16_u16(a: u16) -> f16 = a.into();
        Vop1  58 v_cvt_f16_i16(a: i16) -> f16 = a.into();
        Vop1  59 v_cvt_u16_f16(a: f16) -> u16 = a as u16;
        Vop1  60 v_cvt_i16_f16(a: f16) -> i16 = a as i16;
        Vop3 477 v_cvt_pk_u8_f32(a: f32, b: u32, c: u32) -> u32 = with_byte(c, b, a.round_ties_even() as u8);
        Vop3 662 v_cvt_pkrtz_f16_f32(a: f32, b: f32) -> u32 = pack(to_half_toward_zero(a), to_half_toward_zero(b));
        Vop3 672 v_pack_b32_f16(a: HalfBits, b: HalfBits) -> u32 = pack(a, b);
    }
};

fn with_byte(word: u32, index: u32, byte: u8) -> u32 {
    let shift = 8 * (index % 4);
    word & !(0xff << shift) | u32::from(byte) << shift
}
