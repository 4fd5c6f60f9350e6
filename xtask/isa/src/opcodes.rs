//! Asks LLVM for the name of every opcode number, in every encoding of every target.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use rocm_sim_isa::Arch;

use crate::llvm::{Disassembler, Llvm};

pub(crate) const PATH: &str = "sim/isa/src/decode/opcodes.txt";

/// Bits for the first two words. LLVM refuses an opcode whose operands it cannot have, so several
/// are tried.
type Operands = &'static [[u32; 2]];

/// The name, the fixed bits, the opcode's first bit and how many opcodes there are.
type Encoding = (&'static str, u32, u32, u32, Operands);

const PLAIN: Operands = &[[0, 0]];
const SOURCES: Operands = &[
    [0, 0],
    [0, 0x100],
    [0, 0x2_0100],
    [0, 0x402_0100],
    [0x4000, 0x1800_0100],
    [0x4000, 0x1802_0100],
    [0x4000, 0x1c02_0100],
    [0x7e, 0],
];

const EVERYWHERE: &[Encoding] = &[
    ("sop1", 0xbe80_0000, 8, 256, &[[0, 0], [0x80, 0]]),
    ("sop2", 0x8000_0000, 23, 96, PLAIN),
    ("sopc", 0xbf00_0000, 16, 128, PLAIN),
    ("sopk", 0xb000_0000, 23, 29, PLAIN),
    ("sopp", 0xbf80_0000, 16, 128, PLAIN),
    ("vop1", 0x7e00_0000, 9, 256, &[[0, 0], [0x100, 0]]),
    ("vop2", 0, 25, 62, PLAIN),
    ("vopc", 0x7c00_0000, 17, 256, PLAIN),
];

const CDNA: &[Encoding] = &[
    ("vop3", 0xd000_0000, 16, 0x380, SOURCES),
    ("vop3p", 0xd380_0000, 16, 128, SOURCES),
    ("smem", 0xc000_0000, 18, 256, PLAIN),
    ("ds", 0xd800_0000, 17, 256, &[[0, 0], [1 << 16, 0]]),
    ("flat", 0xdc00_0000, 18, 128, PLAIN),
    ("scratch", 0xdc00_4000, 18, 128, PLAIN),
    ("global", 0xdc00_8000, 18, 128, PLAIN),
    ("buffer", 0xe000_0000, 18, 128, &[[0, 0], [1 << 16, 0]]),
    ("image", 0xf000_0100, 18, 128, PLAIN),
];

const RDNA: &[Encoding] = &[
    ("vop3", 0xd400_0000, 16, 0x400, SOURCES),
    ("vop3p", 0xcc00_0000, 16, 128, SOURCES),
    // The second of a pair, whose opcodes include all of the first's. That one is a move here.
    ("vopd", 0xca00_0000, 17, 32, PLAIN),
    ("ds", 0xd800_0000, 18, 256, &[[0, 0], [1 << 17, 0]]),
];

const FLAT_3: Operands = &[[0, 0x7c << 16], [1 << 14, 0x7c << 16], [0, 0]];
const RDNA_3: &[Encoding] = &[
    ("smem", 0xf400_0000, 18, 256, PLAIN),
    ("flat", 0xdc00_0000, 18, 128, FLAT_3),
    ("scratch", 0xdc01_0000, 18, 128, FLAT_3),
    ("global", 0xdc02_0000, 18, 128, FLAT_3),
    ("buffer", 0xe000_0000, 18, 256, &[[0, 0], [1 << 14, 0]]),
    ("image", 0xf000_0100, 18, 256, PLAIN),
];

const FLAT_4: Operands = &[[0x7c, 0], [0x7c, 1 << 20], [0, 0]];
const RDNA_4: &[Encoding] = &[
    ("smem", 0xf400_0000, 13, 64, PLAIN),
    ("flat", 0xec00_0000, 14, 256, FLAT_4),
    ("scratch", 0xed00_0000, 14, 256, FLAT_4),
    ("global", 0xee00_0000, 14, 256, FLAT_4),
    ("buffer", 0xc400_0000, 14, 128, &[[0, 0], [0, 1 << 23]]),
    ("image", 0xd040_0000, 14, 256, PLAIN),
    ("sample", 0xe440_0000, 14, 256, PLAIN),
];

fn encodings(arch: Arch) -> Vec<Encoding> {
    match arch {
        Arch::Gfx90a | Arch::Gfx942 | Arch::Gfx950 => [EVERYWHERE, CDNA].concat(),
        Arch::Gfx1100 | Arch::Gfx1151 => [EVERYWHERE, RDNA, RDNA_3].concat(),
        Arch::Gfx1201 => [EVERYWHERE, RDNA, RDNA_4].concat(),
    }
}

fn mnemonic(disassembler: &Disassembler, first: u32, operands: Operands) -> Option<String> {
    let mut tries = operands.iter();
    let assembly = tries.find_map(|&[more, second]| disassembler.read(&[first | more, second, 0]));
    assembly?.mnemonics().last().map(str::to_owned)
}

pub(crate) fn table(llvm: &Llvm) -> Result<String> {
    let mut rows = BTreeMap::<_, [Option<u32>; Arch::ALL.len()]>::new();
    for (column, arch) in Arch::ALL.into_iter().enumerate() {
        let disassembler = llvm.disassembler(arch)?;
        for (encoding, fixed, low, count, operands) in encodings(arch) {
            for number in 0..count {
                if let Some(name) = mnemonic(&disassembler, fixed | number << low, operands) {
                    rows.entry((encoding, name)).or_default()[column].get_or_insert(number);
                }
            }
        }
    }
    let mut text = String::from("# Generated from LLVM by `cargo xtask isa opcodes`.\n");
    let targets = Arch::ALL.map(Arch::name).join(" ");
    writeln!(text, "# encoding mnemonic {targets}")?;
    for ((encoding, name), numbers) in rows {
        let numbers = numbers.map(|number| number.map_or("-".into(), |it| it.to_string()));
        writeln!(text, "{encoding} {name} {}", numbers.join(" "))?;
    }
    Ok(text)
}
