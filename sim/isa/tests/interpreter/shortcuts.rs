//! The shortcuts for whole waves and for MFMAs in place, against the general paths.

use rocm_sim_isa::{Access, FaultKind};

use crate::rig::{Rig, Row, check_rows, row, run_rows};

fn noise(random: &mut fastrand::Rng) -> Row {
    std::array::from_fn(|_| random.u32(..))
}

/// Addresses in steps, of which one may stray. They lie around `limit` or below.
fn addresses(random: &mut fastrand::Rng, limit: u32) -> Row {
    let step = [0, 4, 4, 8, 8, 12, 16, 6][random.usize(..8)];
    let starts = [0; 4].map(|_| match random.u8(..12) {
        0 => limit - random.u32(..136),
        _ => random.u32(..limit - 128),
    });
    let mut addresses = row(|lane| starts[lane as usize / 16] + lane % 16 * step);
    let lane = random.usize(..64);
    let stray = [0, 1, 124, 128, -4][random.usize(..5)];
    if random.bool() {
        addresses[lane] = starts[lane / 16].saturating_add_signed(stray);
    }
    addresses
}

/// Checks that each line of `accesses` does for a whole wave what it does for one half after the
/// other, which no shortcut serves. Addresses are in v2, and the 14 registers after it are noise.
fn check_halves(before: &str, accesses: &str, after: &str, limit: u32) {
    let mut random = fastrand::Rng::with_seed(limit.into());
    for access in accesses.lines() {
        let whole = format!("{before}\n{access}\n{after}");
        let halves = format!(
            "{before}
             beff0080          s_mov_b32 exec_hi, 0
             {access}
             befe057e          s_not_b64 exec, exec
             {access}
             befe01c1          s_mov_b64 exec, -1
             {after}"
        );
        for _ in 0..60 {
            let mut rows = vec![addresses(&mut random, limit)];
            rows.resize_with(15, || noise(&mut random));
            check_rows(&whole, &rows, &run_rows(&halves, &rows)[0]);
        }
    }
}

#[test]
fn lds_accesses() {
    let fill = "\
        d81a0000 00000301 ds_write_b32 v1, v3
        d81a0100 00000401 ds_write_b32 v1, v4 offset:256";
    let accesses = "\
        d86c0000 08000002 ds_read_b32 v8, v2
        d86c0007 02000002 ds_read_b32 v2, v2 offset:7
        d8ec0000 02000002 ds_read_b64 v[2:3], v2
        d9fc0000 08000002 ds_read_b96 v[8:10], v2
        d9fe0004 08000002 ds_read_b128 v[8:11], v2 offset:4
        d89a0000 00000802 ds_write_b64 v2, v[8:9]
        d9bc0000 00000802 ds_write_b96 v2, v[8:10]
        d9be0000 00000802 ds_write_b128 v2, v[8:11]";
    let dump = "\
        d8700100 0e000001 ds_read2st64_b32 v[14:15], v1 offset1:1";
    check_halves(fill, accesses, dump, 512);
}

#[test]
fn a_stretch_of_loads_and_multiply_adds() {
    let fill = "\
        d81a0000 00000301 ds_write_b32 v1, v3
        d81a0100 00000401 ds_write_b32 v1, v4 offset:256";
    // The fourth load replaces its own address, which the fifth must then follow.
    let stretch = "\
        d86c0004 08000002 ds_read_b32 v8, v2 offset:4
        d86e0901 0a000002 ds_read2_b32 v[10:11], v2 offset0:1 offset1:9
        760a1508          v_fmac_f32 v5, v8, v10
        76100b0b          v_fmac_f32 v8, v11, v5
        d86c0000 0c000006 ds_read_b32 v12, v6
        d86c0008 06000006 ds_read_b32 v6, v6 offset:8
        760e110c          v_fmac_f32 v7, v12, v8
        d86c0000 0d000006 ds_read_b32 v13, v6
        760e0f0d          v_fmac_f32 v7, v13, v7";
    // Every other lane, and then the rest: no shortcut serves those.
    let interleaved = format!(
        "{fill}
         befe00ff 55555555 s_mov_b32 exec_lo, 0x55555555
         beff00ff 55555555 s_mov_b32 exec_hi, 0x55555555
         {stretch}
         befe057e          s_not_b64 exec, exec
         {stretch}
         befe01c1          s_mov_b64 exec, -1"
    );
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..200 {
        let mut rows: Vec<Row> =
            std::iter::repeat_with(|| std::array::from_fn(|_| random.f32().to_bits()))
                .take(15)
                .collect();
        let (start, step) = (4 * random.u32(..100), 4 * random.u32(..3));
        rows[0] = row(|lane| start + lane % 16 * step);
        rows[4] = match round % 2 {
            0 => row(|lane| start + lane / 4 * 4),
            _ => addresses(&mut random, 512).map(|address| address & !3),
        };
        let expected = &run_rows(&interleaved, &rows)[0];
        assert_ne!(*expected, rows);
        check_rows(&format!("{fill}\n{stretch}"), &rows, expected);
    }
}

#[test]
fn global_and_buffer_loads() {
    let descriptor = "\
        be8c0104          s_mov_b64 s[12:13], s[4:5]
        be8e01ff 000003e8 s_mov_b64 s[14:15], 1000";
    let accesses = "\
        dc448001 08040002 global_load_sbyte v8, v2, s[4:5] offset:1
        dc508000 02040002 global_load_dword v2, v2, s[4:5]
        dc548000 02040002 global_load_dwordx2 v[2:3], v2, s[4:5]
        dc588008 08040002 global_load_dwordx3 v[8:10], v2, s[4:5] offset:8
        dc5c8000 02040002 global_load_dwordx4 v[2:5], v2, s[4:5]
        e04c1000 80030802 buffer_load_sshort v8, v2, s[12:15], 0 offen
        e05003e4 80030800 buffer_load_dword v8, off, s[12:15], 0 offset:996
        e05003e4 81030800 buffer_load_dword v8, off, s[12:15], 1 offset:996
        e0501005 8c030202 buffer_load_dword v2, v2, s[12:15], 12 offen offset:5
        e05c1000 84030802 buffer_load_dwordx4 v[8:11], v2, s[12:15], 4 offen";
    check_halves(descriptor, accesses, "", 1000);
}

#[test]
fn a_whole_wave_loads_no_byte_that_it_was_not_granted() {
    // Lane 5 is the lowest, and lane 58 the highest.
    let program = "
        2a020085          v_xor_b32 v1, 5, v0
        24020282          v_lshlrev_b32 v1, 2, v1
        dc508000 02040001 global_load_dword v2, v1, s[4:5]
        bf810000          s_endpgm";
    for (gap, offset) in [(0..1, 0), (101..102, 100), (255..256, 252)] {
        let rig = Rig::new(program, &[0; 64]);
        rig.grant(&[(0..gap.start, false), (gap.end..256, false)]);
        let expected = FaultKind::Memory {
            address: rig.data.range().start + offset,
            bytes: 4,
            access: Access::Read,
        };
        assert_eq!(rig.run().unwrap_err().kind, expected);
    }
}

#[test]
fn products_in_place_round_like_those_on_copies() {
    let shapes = "\
        d3c00006 041a4d02 v_mfma_f32_32x32x1f32 v[6:37], v2, v38, v[6:37]
        d3c10006 041a4d02 v_mfma_f32_16x16x1f32 v[6:21], v2, v38, v[6:21]
        d3c40006 041a4d02 v_mfma_f32_32x32x2f32 v[6:21], v2, v38, v[6:21]
        d3c50006 041a4d02 v_mfma_f32_16x16x4f32 v[6:9], v2, v38, v[6:9]";
    let mut random = fastrand::Rng::with_seed(1);
    let mut floats = || std::array::from_fn(|_| (random.f32() - 0.5).to_bits());
    let mut rows: Vec<Row> = std::iter::repeat_with(&mut floats).take(37).collect();
    // With A also in v6, which is part of D, an instruction that takes it from there must copy it.
    rows[4] = rows[0];
    for in_place in shapes.lines() {
        let on_copies = in_place.replacen("041a4d02", "041a4d06", 1);
        assert_ne!(in_place, on_copies);
        let expected = &run_rows(&on_copies, &rows)[0];
        assert_ne!(*expected, rows);
        check_rows(in_place, &rows, expected);
    }
}
