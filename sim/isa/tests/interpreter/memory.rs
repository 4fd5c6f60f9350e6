//! Loads, stores and atomic operations in every address space.

use crate::rig::{Rig, Row, check_rows, row};

/// Runs one wave on 512 bytes of data in which byte n holds n modulo 256, and returns v8 to v11.
/// v1 holds 4 times the lane's number, and s[12:15] a descriptor of the data's first 250 bytes.
fn loaded(program: &str) -> [Row; 4] {
    let program = format!(
        "24020082          v_lshlrev_b32 v1, 2, v0
         be8c0104          s_mov_b64 s[12:13], s[4:5]
         be8e01ff 000000fa s_mov_b64 s[14:15], 250
         {program}
         befe01c1          s_mov_b64 exec, -1
         24020084          v_lshlrev_b32 v1, 4, v0
         dc7c8200 00040801 global_store_dwordx4 v1, v[8:11], s[4:5] offset:512
         bf810000          s_endpgm"
    );
    let data: Vec<u32> = (0..128)
        .map(|index| word_at(4 * index))
        .chain([0; 256])
        .collect();
    let data = Rig::new(&program, &data).run().unwrap();
    [0, 1, 2, 3].map(|index| row(|lane| data[128 + 4 * lane as usize + index]))
}

fn word_at(offset: u32) -> u32 {
    u32::from_le_bytes([0, 1, 2, 3].map(|byte| (offset + byte) as u8))
}

#[track_caller]
fn check_load(program: &str, expected: impl Fn(u32) -> u32) {
    assert_eq!(
        loaded(program)[0],
        row(|lane| expected(4 * lane)),
        "{program}"
    );
}

#[test]
fn global_loads_of_every_size() {
    check_load(
        "dc408001 08040001 global_load_ubyte v8, v1, s[4:5] offset:1",
        |at| at + 1,
    );
    check_load("dc448000 08040001 global_load_sbyte v8, v1, s[4:5]", |at| {
        at as i8 as u32
    });
    check_load(
        "dc4c8002 08040001 global_load_sshort v8, v1, s[4:5] offset:2",
        |at| word_at(at + 2) as i16 as u32,
    );
    check_load(
        "dc888000 08040001 global_load_sbyte_d16 v8, v1, s[4:5]",
        |at| (at as i8 as u16).into(),
    );
    check_load(
        "dc948000 08040001 global_load_short_d16_hi v8, v1, s[4:5]",
        |at| word_at(at) << 16,
    );
    check_load(
        "dc508003 08040001 global_load_dword v8, v1, s[4:5] offset:3",
        |at| word_at(at + 3),
    );
    let wide = [
        "dc548000 08040001 global_load_dwordx2 v[8:9], v1, s[4:5]",
        "dc588000 08040001 global_load_dwordx3 v[8:10], v1, s[4:5]",
        "dc5c8000 08040001 global_load_dwordx4 v[8:11], v1, s[4:5]",
    ];
    for (program, dwords) in wide.into_iter().zip(2..) {
        let expected = [0, 1, 2, 3].map(|index| row(|lane| word_at(4 * (lane + index))));
        assert_eq!(loaded(program)[..dwords], expected[..dwords]);
    }
}

#[test]
fn stores_touch_only_their_bytes_and_lanes() {
    check_load(
        "7e0402ff abcd1234 v_mov_b32 v2, 0xabcd1234
         befe0182          s_mov_b64 exec, 2
         dc648001 00040201 global_store_byte_d16_hi v1, v2, s[4:5] offset:1
         befe01c1          s_mov_b64 exec, -1
         dc508000 08040001 global_load_dword v8, v1, s[4:5]",
        |at| if at == 4 { 0x0706_cd04 } else { word_at(at) },
    );
}

#[test]
fn a_buffer_ends_dword_by_dword() {
    let inside = |at| if at + 4 <= 250 { word_at(at) } else { 0 };
    let rows =
        loaded("e05c1004 90030801 buffer_load_dwordx4 v[8:11], v1, s[12:15], 16 offen offset:4");
    assert_eq!(
        rows,
        [0, 1, 2, 3].map(|index| row(|lane| inside(20 + 4 * (lane + index))))
    );
    check_load(
        "7e040287          v_mov_b32 v2, 7
         7e060287          v_mov_b32 v3, 7
         e07410f4 80030201 buffer_store_dwordx2 v[2:3], v1, s[12:15], 0 offen offset:244
         dc508000 08040001 global_load_dword v8, v1, s[4:5]",
        |at| if at == 244 { 7 } else { word_at(at) },
    );
}

#[test]
fn a_structured_buffer_counts_records() {
    check_load(
        "870dff0d 00080000 s_or_b32 s13, s13, 0x80000
         be8e008a          s_mov_b32 s14, 10
         e0502004 80030800 buffer_load_dword v8, v0, s[12:15], 0 idxen offset:4",
        |at| if at / 4 < 10 { word_at(2 * at + 4) } else { 0 },
    );
}

#[test]
fn scalar_loads_and_the_clock() {
    let rows = loaded(
        "be940088          s_mov_b32 s20, 8
         c0064502 28000004 s_load_dwordx2 s[20:21], s[4:5], s20 offset:4
         c0260586 000000f4 s_buffer_load_dwordx2 s[22:23], s[12:15], 244
         c0940600 00000000 s_memrealtime s[24:25]
         7e100215          v_mov_b32 v8, s21
         7e120216          v_mov_b32 v9, s22
         7e140217          v_mov_b32 v10, s23
         7e160218          v_mov_b32 v11, s24",
    );
    assert_eq!(rows.map(|row| row[0]), [word_at(16), word_at(244), 0, 100]);
}

#[test]
fn a_load_can_go_straight_to_the_lds() {
    check_load(
        "befc00c0          s_mov_b32 m0, 64
         e0511000 80030001 buffer_load_dword v1, s[12:15], 0 offen lds
         d86c0040 08000001 ds_read_b32 v8, v1 offset:64",
        |at| if at < 248 { word_at(at) } else { 0 },
    );
}

fn inputs() -> [Row; 2] {
    [row(|lane| 100 + lane), row(|lane| 200 + lane)]
}

#[test]
fn lds_pairs_may_overwrite_their_address() {
    let program = "
        24020082          v_lshlrev_b32 v1, 2, v0
        d81e0100 00030201 ds_write2st64_b32 v1, v2, v3 offset1:1
        7e040301          v_mov_b32 v2, v1
        d86e0140 02000002 ds_read2_b32 v[2:3], v2 offset0:64 offset1:1";
    check_rows(
        program,
        &inputs(),
        &[
            inputs()[1],
            row(|lane| if lane < 63 { 101 + lane } else { 200 }),
        ],
    );
}

#[test]
fn the_lds_ends_dword_by_dword() {
    let program = "
        24020083          v_lshlrev_b32 v1, 3, v0
        d89a0004 00000201 ds_write_b64 v1, v[2:3] offset:4
        d8ec0004 02000001 ds_read_b64 v[2:3], v1 offset:4";
    check_rows(
        program,
        &inputs(),
        &[
            inputs()[0],
            row(|lane| if lane < 63 { 200 + lane } else { 0 }),
        ],
    );
}

#[test]
fn private_memory_is_the_same_by_every_route() {
    let program = "
        bee60106          s_mov_b64 flat_scratch, s[6:7]
        b0140200          s_movk_i32 s20, 0x200
        e0740004 14000200 buffer_store_dwordx2 v[2:3], off, s[0:3], s20 offset:4
        7e02028e          v_mov_b32 v1, 14
        dc504000 027f0001 scratch_load_dword v2, v1, off
        be9401ed          s_mov_b64 s[20:21], src_private_base
        7e14028c          v_mov_b32 v10, 12
        7e160215          v_mov_b32 v11, s21
        dc500000 0300000a flat_load_dword v3, v[10:11]";
    check_rows(
        program,
        &inputs(),
        &[row(|lane| (200 + lane) << 16), inputs()[0]],
    );
}

#[test]
fn one_flat_access_reaches_several_spaces() {
    check_load(
        "d81a0000 00000001 ds_write_b32 v1, v0
         7e060205          v_mov_b32 v3, s5
         32040204          v_add_co_u32 v2, vcc, s4, v1
         38060680          v_addc_co_u32 v3, vcc, 0, v3, vcc
         be9401eb          s_mov_b64 s[20:21], src_shared_base
         7db80094          v_cmpx_gt_u32 vcc, 20, v0
         7e040301          v_mov_b32 v2, v1
         7e060215          v_mov_b32 v3, s21
         befe01c1          s_mov_b64 exec, -1
         dc500000 08000002 flat_load_dword v8, v[2:3]",
        |at| if at / 4 < 20 { at / 4 } else { word_at(at) },
    );
}

/// Checks an atomic operation of all lanes on one dword, which is at 0 both in the LDS and in global
/// memory. It has the lane's number in v2, one more than that in v3, and returns into v8.
#[track_caller]
fn check_atomic(program: &str, start: u32, change: impl Fn(u32, u32) -> u32) {
    let rows = loaded(&format!(
        "7e020280          v_mov_b32 v1, 0
         7e040300          v_mov_b32 v2, v0
         68060081          v_add_u32 v3, 1, v0
         7e0802ff {start:08x} v_mov_b32 v4, start
         d81a0000 00000401 ds_write_b32 v1, v4
         dc708000 00040401 global_store_dword v1, v4, s[4:5]
         {program}"
    ));
    assert_eq!(
        rows[0],
        row(|lane| (0..lane).fold(start, &change)),
        "{program}"
    );
}

#[test]
fn atomics_take_lanes_in_order() {
    check_atomic(
        "dd098000 08040201 global_atomic_add v8, v1, v2, s[4:5] glc",
        5,
        |old, lane| old + lane,
    );
    check_atomic(
        "dd198000 08040201 global_atomic_smax v8, v1, v2, s[4:5] glc",
        u32::MAX,
        |_, lane| lane,
    );
    check_atomic(
        "dd058000 08040201 global_atomic_cmpswap v8, v1, v[2:3], s[4:5] glc",
        9,
        |old, lane| {
            if old == lane + 1 { lane } else { old }
        },
    );
    check_atomic(
        "d8600000 08030201 ds_cmpst_rtn_b32 v8, v1, v2, v3",
        9,
        |old, lane| if old == lane { lane + 1 } else { old },
    );
    check_atomic(
        "d8460000 08000201 ds_inc_rtn_u32 v8, v1, v2",
        3,
        |old, lane| if old >= lane { 0 } else { old + 1 },
    );
    check_atomic(
        "d84e0000 08000301 ds_min_rtn_u32 v8, v1, v3",
        u32::MAX,
        |old, lane| old.min(lane + 1),
    );
    check_atomic(
        "7e100d00          v_cvt_f32_u32 v8, v0
         e1344000 80030800 buffer_atomic_add_f32 v8, off, s[12:15], 0 glc",
        0.5f32.to_bits(),
        |old, lane| (f32::from_bits(old) + lane as f32).to_bits(),
    );
}

#[test]
fn wide_atomics_carry() {
    let program = "
        7e020280          v_mov_b32 v1, 0
        7e0402c1          v_mov_b32 v2, -1
        7e060280          v_mov_b32 v3, 0
        dd888000 00040201 global_atomic_add_x2 v1, v[2:3], s[4:5]
        be9401c0          s_mov_b64 s[20:21], 64
        c28a0502 00000000 s_atomic_add_x2 s[20:21], s[4:5], 0
        bf810000          s_endpgm";
    assert_eq!(Rig::new(program, &[3, 0]).run(), Ok(vec![3, 64]));
}
