//! The opcode tables against LLVM's.

use rocm_sim_isa::{FaultKind, identify};

use crate::rig::words;

/// Every opcode of gfx90a as LLVM 22 disassembles it. A `-` marks those that are left out.
const OPCODES: &str = include_str!("opcodes.txt");

fn decode(line: &str) -> Result<(&'static str, usize), FaultKind> {
    let words = words(line);
    let found = identify([words[0], words.get(1).copied().unwrap_or(0)])?;
    Ok((found.name, usize::from(found.size) / 4))
}

#[track_caller]
fn check(line: &str) {
    let size = words(line).len();
    let mnemonic = line.split_whitespace().nth(size).unwrap();
    let suffixes = ["_e32", "_e64", "_sdwa", "_dpp"];
    let name = suffixes
        .iter()
        .find_map(|suffix| mnemonic.strip_suffix(suffix))
        .unwrap_or(mnemonic);
    assert_eq!(decode(line), Ok((name, size)), "{line}");
}

#[test]
fn every_opcode_has_llvms_name_and_size() {
    assert_eq!(OPCODES.lines().count(), 1110);
    for line in OPCODES.lines() {
        match line.strip_prefix('-') {
            None => check(line),
            Some(line) => assert_eq!(
                decode(line),
                Err(FaultKind::UnknownInstruction(words(line)[0])),
                "{line}"
            ),
        }
    }
}

#[test]
fn literals_and_other_forms_take_a_second_word() {
    "8000ffff 00012345 s_add_u32 s0, 0x12345, 0x12345
     bf06ff00 00012345 s_cmp_eq_u32 s0, 0x12345
     7e0002ff 00012345 v_mov_b32_e32 v0, 0x12345
     d1410000 00000101 v_mov_b32_e64 v0, v1
     d1010000 00000501 v_add_f32_e64 v0, v1, s2
     d0410000 00020501 v_cmp_lt_f32_e64 s[0:1], v1, v2
     7c8204ff 00012345 v_cmp_lt_f32_e32 vcc, 0x12345, v2
     680004f9 06011601 v_add_u32_sdwa v0, v1, v2 src0_sel:BYTE_1
     7e0002fa ff011101 v_mov_b32_dpp v0, v1 row_shr:1"
        .lines()
        .for_each(check);
}

#[test]
fn a_literal_in_a_two_word_encoding_is_refused() {
    let add = words("d1010000 00020400 v_add_f32_e64 v0, s0, v2");
    assert!(matches!(
        identify([add[0], add[1] | 255]),
        Err(FaultKind::Unsupported(_))
    ));
}
