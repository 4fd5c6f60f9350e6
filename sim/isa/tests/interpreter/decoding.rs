//! Which opcodes have a meaning, and how long instructions are. `cargo xtask isa sweep` compares
//! the decoder with LLVM's on real kernels.

use std::collections::BTreeMap;

use rocm_sim_isa::{Arch, FaultKind, identify, instruction_words};

use crate::rig::words;

const OPCODES: &str = include_str!("../../src/decode/opcodes.txt");

/// Parts of the mnemonics that are left out.
#[rustfmt::skip]
const LEFT_OUT: &[&str] = &[
    // What images need beyond loads, stores and plain samples of their first level.
    "image_atomic", "image_gather", "image_get_", "image_msaa", "image_load_", "image_store_",
    "image_sample_",
    // Graphics, typed buffers and ray tracing.
    "_format_", "v_cube", "v_interp", "v_screen_", "v_mullit", "_norm_", "_pknorm_", "_bvh",
    "_gs_reg_", "ds_ordered_", "_ordered_add_", "s_endpgm_ordered", "s_wait_event",
    // Debuggers, trap handlers and padding.
    "_cdbg", "s_rfe_", "s_setkill", "s_sendmsghalt", "s_endpgm_saved", "s_code_end", "v_illegal",
    "v_clrexcp", "s_atc_", "s_dcache_discard",
    // What no compiler emits by itself.
    "_fork", "s_cbranch_join", "s_setvskip", "s_subvector_", "s_quadmask", "s_bitreplicate",
    "s_scratch_", "_legacy_f32", "v_lerp", "sad_pk", "v_msad", "v_mqsad", "_pkaccum_", "_addtid_",
    "xchg2", "xchg_2addr", "ds_wrap_", "ds_condxchg", "ds_gws_sema", "ds_consume", "ds_append",
    "buffer_store_lds", "_movrelsd_2_", "v_swaprel", "_block", "s_alloc_vgpr",
    // Named barriers.
    "s_barrier_signal_isfirst", "s_barrier_init", "s_barrier_join", "s_barrier_leave",
    "s_get_barrier_state",
    // Floats of 4 and 6 bits outside a matrix product, scaled products and CDNA's transposing loads.
    "fp4", "fp6", "bf6", "v_mfma_ld_scale", "ds_read_b64_tr_", "ds_read_b96_tr_",
    // Stochastic rounding from or to 16 bits.
    "_sr_f16_", "_sr_bf16_", "_sr_fp8_f16", "_sr_bf8_f16", "_sr_fp8_bf16", "_sr_bf8_bf16",
];

/// An instruction for each mnemonic that has a meaning, found by trying every opcode field.
pub(crate) fn known_instructions(arch: Arch) -> BTreeMap<&'static str, [u32; 3]> {
    let unary = (0..0x200).flat_map(|op| [0xbe80_0000 | op << 8, 0x7e00_0000 | op << 8]);
    let mut known = BTreeMap::new();
    for first in (0..1 << 19).map(|high| high << 13).chain(unary) {
        // All three sources in vector registers, the last in a scalar one, or no flag at all.
        for second in [0x0402_0100, 0x0002_0100, 0] {
            for name in identify(arch, [first, second, 0]).unwrap_or_default() {
                known.entry(name).or_insert([first, second, 0]);
            }
        }
    }
    known
}

#[test]
fn every_opcode_has_a_meaning_or_is_left_out() {
    for arch in Arch::ALL {
        let known = known_instructions(arch);
        let rows = OPCODES.lines().filter(|line| !line.starts_with('#'));
        let rows = rows.map(|line| Vec::from_iter(line.split(' ')));
        let names = rows.filter_map(|row| (row[2 + arch as usize] != "-").then_some(row[1]));
        let is_left_out = |name: &str| LEFT_OUT.iter().any(|part| name.contains(part));
        let missing =
            Vec::from_iter(names.filter(|it| !known.contains_key(it) && !is_left_out(it)));
        assert!(missing.is_empty(), "{arch:?}: {missing:?}");
        assert!(known.len() > 850, "{arch:?}: {}", known.len());
    }
}

#[track_caller]
fn check(arch: Arch, program: &str) {
    for line in program.lines() {
        let words = words(line);
        let padded = std::array::from_fn(|index| words.get(index).copied().unwrap_or(0));
        let names = identify(arch, padded).unwrap_or_else(|fault| panic!("{fault}: {line}"));
        assert!(
            names.iter().all(|name| line.contains(name)),
            "{names:?}: {line}"
        );
        assert_eq!(instruction_words(arch, padded), words.len(), "{line}");
    }
}

#[test]
fn literals_and_other_forms_take_a_further_word() {
    check(
        Arch::Gfx90a,
        "8000ffff 00012345 s_add_u32 s0, 0x12345, 0x12345
         bf06ff00 00012345 s_cmp_eq_u32 s0, 0x12345
         7e0002ff 00012345 v_mov_b32_e32 v0, 0x12345
         d1410000 00000101 v_mov_b32_e64 v0, v1
         d1010000 00000501 v_add_f32_e64 v0, v1, s2
         d0410000 00020501 v_cmp_lt_f32_e64 s[0:1], v1, v2
         7c8204ff 00012345 v_cmp_lt_f32_e32 vcc, 0x12345, v2
         680004f9 06011601 v_add_u32_sdwa v0, v1, v2 src0_sel:BYTE_1
         7e0002fa ff011101 v_mov_b32_dpp v0, v1 row_shr:1",
    );
    check(
        Arch::Gfx1201,
        "d6550000 03fe0501 00012345 v_add3_u32 v0, v1, v2, 0x12345
         d6130000 040e04fa ff011101 v_fma_f32_e64_dpp v0, v1, v2, v3 row_shr:1
         7e0002e9 05397701 v_mov_b32_dpp v0, v1 dpp8:[7,6,5,4,3,2,1,0]
         ca020101 00000702 00012345 v_dual_mov_b32 v0, v1 :: v_dual_fmaak_f32 v1, v2, v3, 0x12345
         a3000201 00012345 s_fmamk_f32 s0, s1, 0x12345, s2
         b980f801 00012345 s_setreg_imm32_b32 hwreg(1), 0x12345
         c405007c 40801001 00000002 buffer_load_b32 v1, v2, s[8:11], null offen",
    );
}

#[test]
fn a_literal_in_a_two_word_encoding_is_refused_on_cdna() {
    let add = words("d1010000 00020400 v_add_f32_e64 v0, s0, v2");
    assert!(matches!(
        identify(Arch::Gfx90a, [add[0], add[1] | 255, 0]),
        Err(FaultKind::Unsupported(_))
    ));
}

#[test]
fn another_targets_instruction_is_unknown() {
    let add = words("d2080000 04110302 v_lshl_add_u64 v[0:1], v[2:3], 1, v[4:5]");
    let on = |arch| identify(arch, [add[0], add[1], 0]);
    assert_eq!(on(Arch::Gfx942), Ok(vec!["v_lshl_add_u64"]));
    assert_eq!(on(Arch::Gfx90a), Err(FaultKind::UnknownInstruction(add[0])));
}
