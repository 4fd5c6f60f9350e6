//! The first state of waves, and waves that wait for one another.

use crate::rig::{PROPERTIES, RSRC2, Rig, interpreter, words};

#[test]
fn every_work_item_of_a_ragged_grid_runs_once() {
    // Adds 1 at x + 16 y + 256 z.
    let program = "
        d1c80001 02290100 v_bfe_u32 v1, v0, 0, 10
        d1c80002 02291500 v_bfe_u32 v2, v0, 10, 10
        d1c80003 02292900 v_bfe_u32 v3, v0, 20, 10
        d1c30001 04050a08 v_mad_u32_u24 v1, s8, 5, v1
        d1c30002 04090e09 v_mad_u32_u24 v2, s9, 7, v2
        d1c30003 040d060a v_mad_u32_u24 v3, s10, 3, v3
        d1fd0002 04090903 v_lshl_add_u32 v2, v3, 4, v2
        d1fd0001 04050902 v_lshl_add_u32 v1, v2, 4, v1
        24020282          v_lshlrev_b32 v1, 2, v1
        7e040281          v_mov_b32 v2, 1
        dd088000 00040201 global_atomic_add v1, v2, s[4:5]
        bf810000          s_endpgm";
    let counts = Rig::new(program, &[0; 2048])
        .grid([13, 15, 7], [5, 7, 3])
        .run()
        .unwrap();
    let inside = |index: u32| u32::from(index % 16 < 13 && index / 16 % 16 < 15 && index / 256 < 7);
    assert_eq!(counts, (0..2048).map(inside).collect::<Vec<_>>());
}

#[test]
fn an_empty_grid_runs_nothing() {
    assert_eq!(
        Rig::new("bf920002 s_trap 2", &[])
            .grid([0, 1, 1], [64, 1, 1])
            .run(),
        Ok(vec![])
    );
}

#[test]
fn preloaded_arguments_skip_the_prologue() {
    let body = "
        7e020280          v_mov_b32 v1, 0
        7e040203          v_mov_b32 v2, s3
        dc708000 00000201 global_store_dword v1, v2, s[0:1]
        bf810000          s_endpgm";
    let rig = Rig::with_words(
        &[words("bf920002 s_trap 2").repeat(64), words(body)].concat(),
        &[0, 11, 22],
    );
    let (four_user_registers, argument_pointer, two_from_the_second) = (4 << 1, 1 << 3, 2 | 1 << 7);
    rig.descriptor.write(RSRC2, &[four_user_registers]);
    rig.descriptor
        .write(PROPERTIES, &[argument_pointer | two_from_the_second << 16]);
    assert_eq!(rig.run(), Ok(vec![22, 11, 22]));
}

#[test]
fn a_barrier_waits_for_all_waves_that_have_not_ended() {
    // The third wave ends, and the other two swap their numbers through the LDS.
    let program = "
        7d9800ff 00000080 v_cmp_gt_u32 vcc, 0x80, v0
        bf86000a          s_cbranch_vccz 10
        24020082          v_lshlrev_b32 v1, 2, v0
        d81a0000 00000001 ds_write_b32 v1, v0
        bf8a0000          s_barrier
        2a0402ff 00000100 v_xor_b32 v2, 0x100, v1
        d86c0000 02000002 ds_read_b32 v2, v2
        dc708000 00040201 global_store_dword v1, v2, s[4:5]
        bf810000          s_endpgm";
    let data = Rig::new(program, &[0; 128])
        .grid([192, 1, 1], [192, 1, 1])
        .run()
        .unwrap();
    assert_eq!(data, (0..128).map(|item| item ^ 64).collect::<Vec<_>>());
}

#[test]
fn workgroups_may_spin_on_later_ones() {
    let program = "
        d1120001 00001082 v_lshlrev_b32 v1, 2, s8
        dc518004 02040001 global_load_dword v2, v1, s[4:5] offset:4 glc
        7d940480          v_cmp_eq_u32 vcc, 0, v2
        bf87fffc          s_cbranch_vccnz -4
        68040481          v_add_u32 v2, 1, v2
        dc708000 00040201 global_store_dword v1, v2, s[4:5]
        bf810000          s_endpgm";
    for threads in [1, 4] {
        let rig = Rig::new(program, &[0; 13]).grid([12 * 64, 1, 1], [64, 1, 1]);
        rig.data.write(12, &[1]);
        assert_eq!(
            rig.run_on(&mut interpreter(threads)),
            Ok((1..=13).rev().collect())
        );
    }
}

#[test]
fn the_global_barrier_holds_a_whole_grid() {
    // Each of 40 waves counts itself in, waits, and stores the count that it then sees.
    let program = "
        befe0181          s_mov_b64 exec, 1
        befc0080          s_mov_b32 m0, 0
        7e040281          v_mov_b32 v2, 1
        dd088000 00040200 global_atomic_add v0, v2, s[4:5]
        7e0402a7          v_mov_b32 v2, 39
        d93b0000 00000002 ds_gws_barrier v2 gds
        dc518000 02040000 global_load_dword v2, v0, s[4:5] glc
        d1120001 00001082 v_lshlrev_b32 v1, 2, s8
        dc708004 00040201 global_store_dword v1, v2, s[4:5] offset:4
        bf810000          s_endpgm";
    let mut interpreter = interpreter(2);
    for _ in 0..2 {
        let rig = Rig::new(program, &[0; 41]).grid([40 * 64, 1, 1], [64, 1, 1]);
        assert_eq!(rig.run_on(&mut interpreter), Ok(vec![40; 41]));
    }
}

#[test]
fn threads_share_a_large_dispatch_without_losing_updates() {
    let program = "
        7e020280          v_mov_b32 v1, 0
        7e040208          v_mov_b32 v2, s8
        dd088000 00040201 global_atomic_add v1, v2, s[4:5]
        bf810000          s_endpgm";
    let rig = Rig::new(program, &[0]).grid([10_000 * 64, 1, 1], [64, 1, 1]);
    assert_eq!(
        rig.run_on(&mut interpreter(4)),
        Ok(vec![64 * (0..10_000).sum::<u32>()])
    );
}

#[test]
fn calls_return() {
    let program = "
        ba9e0003          s_call_b64 s[30:31], 3
        dc708000 00040201 global_store_dword v1, v2, s[4:5]
        bf810000          s_endpgm
        7e020280          v_mov_b32 v1, 0
        7e0402aa          v_mov_b32 v2, 42
        be801d1e          s_setpc_b64 s[30:31]";
    assert_eq!(Rig::new(program, &[0]).run(), Ok(vec![42]));
}

#[test]
fn new_code_at_an_old_address_is_decoded_again() {
    let program = "
        7e0402ff 00001111 v_mov_b32 v2, 0x1111
        7e020280          v_mov_b32 v1, 0
        dc708000 00040201 global_store_dword v1, v2, s[4:5]
        bf810000          s_endpgm";
    let (rig, mut interpreter) = (Rig::new(program, &[0]), interpreter(1));
    assert_eq!(rig.run_on(&mut interpreter), Ok(vec![0x1111]));
    rig.code.write(1, &[0x2222]);
    assert_eq!(rig.run_on(&mut interpreter), Ok(vec![0x2222]));
}
