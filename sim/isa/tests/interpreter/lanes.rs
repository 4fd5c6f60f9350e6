//! Instructions that cross lanes or registers.

use crate::rig::{Row, check_rows, row};

const OLD: u32 = 999;

/// Checks a program that reads v2, which holds 100 plus the lane's number, and writes v3.
/// `from` gives the lane whose v2 arrives, or none if v3 is left alone.
#[track_caller]
fn moves(program: &str, from: impl Fn(u32) -> Option<u32>) {
    check_rows(
        program,
        &inputs(),
        &[row(|lane| from(lane).map_or(OLD, |from| 100 + from))],
    );
}

fn inputs() -> [Row; 2] {
    [row(|lane| 100 + lane), [OLD; 64]]
}

#[test]
fn dpp_patterns() {
    moves(
        "7e0602fa ff001b02 v_mov_b32 v3, v2 quad_perm:[3,2,1,0]",
        |lane| Some(lane ^ 3),
    );
    moves("7e0602fa ff010302 v_mov_b32 v3, v2 row_shl:3", |lane| {
        (lane % 16 < 13).then(|| lane + 3)
    });
    moves("7e0602fa ff011202 v_mov_b32 v3, v2 row_shr:2", |lane| {
        (lane % 16 >= 2).then(|| lane - 2)
    });
    moves("7e0602fa ff012102 v_mov_b32 v3, v2 row_ror:1", |lane| {
        Some(if lane % 16 == 0 { lane + 15 } else { lane - 1 })
    });
    moves("7e0602fa ff013802 v_mov_b32 v3, v2 wave_shr:1", |lane| {
        lane.checked_sub(1)
    });
    moves("7e0602fa ff014002 v_mov_b32 v3, v2 row_mirror", |lane| {
        Some(lane / 16 * 16 + 15 - lane % 16)
    });
    moves(
        "7e0602fa cf014302 v_mov_b32 v3, v2 row_bcast:31 row_mask:0xc",
        |lane| (lane >= 32).then_some(31),
    );
    moves(
        "7e0602fa f2015502 v_mov_b32 v3, v2 row_newbcast:5 bank_mask:0x2",
        |lane| (4..8).contains(&(lane % 16)).then_some(lane / 16 * 16 + 5),
    );
}

#[test]
fn dpp_with_nothing_to_read() {
    let sum = row(|lane| 100 + lane + if lane % 16 == 0 { 0 } else { 99 + lane });
    check_rows(
        "680604fa ff091102 v_add_u32 v3, v2, v2 row_shr:1 bound_ctrl:1",
        &inputs(),
        &[sum],
    );
    moves(
        "befe01c2          s_mov_b64 exec, -2
         7e0602fa ff013802 v_mov_b32 v3, v2 wave_shr:1",
        |lane| (lane >= 2).then(|| lane - 1),
    );
}

#[test]
fn permutes() {
    moves(
        "d87a101f 03000002 ds_swizzle_b32 v3, v2 offset:swizzle(SWAP,4)",
        |lane| Some(lane ^ 4),
    );
    moves(
        "d87a8055 03000002 ds_swizzle_b32 v3, v2 offset:swizzle(QUAD_PERM,1,1,1,1)",
        |lane| Some(lane / 4 * 4 + 1),
    );
    let addressed = |permute: &str| format!("24020082 v_lshlrev_b32 v1, 2, v0\n{permute}");
    moves(
        &addressed("d87e0014 03000201 ds_bpermute_b32 v3, v1, v2 offset:20"),
        |lane| Some((lane + 5) % 64),
    );
    moves(
        &addressed("d87c0014 03000201 ds_permute_b32 v3, v1, v2 offset:20"),
        |lane| Some((lane + 59) % 64),
    );
}

#[test]
fn scalar_registers_and_lanes() {
    moves(
        "befe01b0          s_mov_b64 exec, 48
         7e280502          v_readfirstlane_b32 s20, v2
         d28a0003 00015014 v_writelane_b32 v3, s20, 40",
        |lane| (lane == 40).then_some(4),
    );
    check_rows(
        "d28c0003 000100c1 v_mbcnt_lo_u32_b32 v3, -1, 0
         d28d0003 00020685 v_mbcnt_hi_u32_b32 v3, 5, v3",
        &inputs(),
        &[row(|lane| {
            lane.min(32) + u32::from(lane > 32) + u32::from(lane > 34)
        })],
    );
}

#[test]
fn accumulators_are_a_file_of_their_own() {
    moves(
        "d3d94003 18000102 v_accvgpr_write_b32 a3, v2
         7e04a503          v_accvgpr_mov_b32 a2, a3
         7e040280          v_mov_b32 v2, 0
         d3d84003 18000102 v_accvgpr_read_b32 v3, a2",
        Some,
    );
}

#[test]
fn register_indexing_shifts_operands() {
    moves(
        "bf110982          s_set_gpr_idx_on 2, gpr_idx(SRC0,DST)
         7e020300          v_mov_b32 v1, v0
         bf9c0000          s_set_gpr_idx_off",
        Some,
    );
}
