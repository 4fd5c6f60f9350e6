//! Finds an instruction's encoding, its mnemonic and its length.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::Arch;
use crate::arch::Family;
use crate::bits::Bits;

/// A row is an encoding, a mnemonic, and its opcode on each target.
const TABLE: &str = include_str!("opcodes.txt");

/// The length of the longest instruction, in words of 32 bits.
pub const MOST_WORDS: usize = 3;

// The operand numbers that stand for a further word.
pub(super) const DPP8: u32 = 233;
pub(super) const DPP8_FETCHING_INACTIVE: u32 = 234;
pub(super) const SDWA: u32 = 249;
pub(super) const DPP: u32 = 250;
pub(super) const LITERAL: u32 = 255;

macro_rules! encodings {
    ($($variant:ident)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub(super) enum Encoding { $($variant),* }

        const ENCODINGS: &[(&str, Encoding)] = &[$((stringify!($variant), Encoding::$variant)),*];
    };
}
encodings!(Sop1 Sop2 Sopc Sopk Sopp Vop1 Vop2 Vopc Vop3 Vop3p Vopd Smem Ds Flat Scratch Global Buffer Image Sample);

type Names = FxHashMap<(Encoding, u32), &'static str>;

fn read_table(arch: Arch) -> Names {
    let row = |line: &'static str| {
        let mut fields = line.split(' ');
        let (encoding, name) = (fields.next()?, fields.next()?);
        let number = fields.nth(arch as usize)?.parse().ok()?;
        let mut encodings = ENCODINGS.iter();
        let (_, encoding) = encodings.find(|(word, _)| word.eq_ignore_ascii_case(encoding))?;
        Some(((*encoding, number), name))
    };
    TABLE.lines().filter_map(row).collect()
}

pub(super) fn mnemonic(arch: Arch, encoding: Encoding, number: u32) -> Option<&'static str> {
    static NAMES: [OnceLock<Names>; Arch::ALL.len()] = [const { OnceLock::new() }; _];
    let names = NAMES[arch as usize].get_or_init(|| read_table(arch));
    names.get(&(encoding, number)).copied()
}

/// The encoding of the instruction that starts with `word`, and its opcode.
fn locate(arch: Arch, word: u32) -> Option<(Encoding, u32)> {
    use {Encoding::*, Family::*};
    let segment = |number: u32| [Flat, Scratch, Global].get(number as usize).copied();
    let (encoding, low, width) = match (arch.family(), word >> 26) {
        (_, 0x00..=0x1f) => match word >> 25 {
            0x3f => (Vop1, 9, 8),
            0x3e => (Vopc, 17, 8),
            _ => (Vop2, 25, 6),
        },
        (_, 0x20..=0x2f) => match word.field(23, 7) {
            0x7f => (Sopp, 16, 7),
            0x7e => (Sopc, 16, 7),
            0x7d => (Sop1, 8, 8),
            0x60.. => (Sopk, 23, 5),
            _ => (Sop2, 23, 7),
        },
        (Cdna, 0x30) | (Rdna3, 0x3d) => (Smem, 18, 8),
        (Cdna, 0x34) if word.field(23, 3) == 7 => (Vop3p, 16, 7),
        (Cdna, 0x34) | (Rdna3 | Rdna4, 0x35) => (Vop3, 16, 10),
        (Cdna, 0x36) => (Ds, 17, 8),
        (Cdna, 0x37) => (segment(word.field(14, 2))?, 18, 7),
        (Cdna, 0x38) => (Buffer, 18, 7),
        (Cdna, 0x3c) => (Image, 18, 7),
        (Rdna3 | Rdna4, 0x32) => (Vopd, 22, 4),
        (Rdna3 | Rdna4, 0x33) if word.field(24, 2) == 0 => (Vop3p, 16, 7),
        (Rdna3 | Rdna4, 0x36) => (Ds, 18, 8),
        (Rdna3, 0x37) => (segment(word.field(16, 2))?, 18, 7),
        (Rdna3, 0x38) => (Buffer, 18, 8),
        (Rdna3, 0x3c) => (Image, 18, 8),
        (Rdna4, 0x31) => (Buffer, 14, 8),
        (Rdna4, 0x34) => (Image, 14, 8),
        (Rdna4, 0x39) => (Sample, 14, 8),
        (Rdna4, 0x3b) => (segment(word.field(24, 2))?, 14, 8),
        (Rdna4, 0x3d) => (Smem, 13, 6),
        _ => return None,
    };
    Some((encoding, word.field(low, width)))
}

/// What an instruction is, apart from its operands.
#[derive(Clone, Copy)]
pub(super) struct Opcode {
    pub(super) encoding: Encoding,
    pub(super) name: &'static str,
    /// The second instruction of a dual issue.
    pub(super) partner: Option<&'static str>,
    /// The words of the encoding itself. A literal, or the word of DPP or SDWA, comes next.
    pub(super) own_words: usize,
    pub(super) has_further_word: bool,
}

impl Opcode {
    pub(super) fn read(arch: Arch, [first, second, _]: [u32; MOST_WORDS]) -> Option<Self> {
        use Encoding::*;
        let (encoding, number) = locate(arch, first)?;
        let name = mnemonic(arch, encoding, number)?;
        let partner = match encoding {
            Vopd => Some(mnemonic(arch, Vopd, first.field(17, 5))?),
            _ => None,
        };
        let is_literal = |word: u32, low, width| word.field(low, width) == LITERAL;
        let is_extended = |word: u32| match word.field(0, 9) {
            DPP | LITERAL => true,
            DPP8 | DPP8_FETCHING_INACTIVE => arch.is_rdna(),
            SDWA => !arch.is_rdna(),
            _ => false,
        };
        let (own_words, operand_needs_word) = match encoding {
            Sop1 => (1, is_literal(first, 0, 8)),
            Sop2 | Sopc => (1, is_literal(first, 0, 8) || is_literal(first, 8, 8)),
            Sopk | Sopp => (1, false),
            Vop1 | Vop2 | Vopc => (1, is_extended(first)),
            Vop3 | Vop3p if arch.is_rdna() => {
                let later = is_literal(second, 9, 9) || is_literal(second, 18, 9);
                (2, is_extended(second) || later)
            }
            Vopd => (2, is_literal(first, 0, 9) || is_literal(second, 0, 9)),
            Flat | Scratch | Global | Buffer | Image | Sample if arch.family() == Family::Rdna4 => {
                (3, false)
            }
            // The addresses need not be neighbours if they have a word of their own.
            Image if arch.is_rdna() && first.bit(0) => (3, false),
            _ => (2, false),
        };
        Some(Self {
            encoding,
            name,
            partner,
            own_words,
            has_further_word: operand_needs_word
                || has_own_literal(name)
                || partner.is_some_and(has_own_literal),
        })
    }

    pub(super) fn words(&self) -> usize {
        self.own_words + usize::from(self.has_further_word)
    }
}

/// Whether it is `v_madak`, `v_fmamk` or one of their kin, or `s_setreg_imm32`.
fn has_own_literal(name: &str) -> bool {
    let stem = name.rsplit_once('_').map_or(name, |(stem, _)| stem);
    ["ak", "mk", "imm32"].iter().any(|end| stem.ends_with(end))
}
