//! Turns machine words into instructions that are ready to run.
//!
//! This module knows the encodings, and `opcodes.txt` has each target's opcode numbers. What a
//! mnemonic means is in the tables of the units.

mod cache;
mod image;
mod instruction;
mod matrix;
mod memory;
mod modifiers;
mod opcodes;
mod operand;
mod scalar;
mod vector;

pub(crate) use self::cache::CodeCache;
use self::instruction::Action;
pub(crate) use self::instruction::{Instruction, run_block};
pub use self::opcodes::MOST_WORDS;
use self::opcodes::{Encoding, Opcode};
use self::operand::{Decoded, Decoder};
use crate::{Arch, FaultKind};

/// How many of these words the instruction that they start with takes. An unknown one takes one.
pub fn instruction_words(arch: Arch, words: [u32; MOST_WORDS]) -> usize {
    Opcode::read(arch, words).map_or(1, |opcode| opcode.words())
}

/// Names the instruction that starts with these words, or gives the fault that running it would
/// raise whatever the state of the wave. A dual issue has two mnemonics, and none has the suffix
/// of an encoding, such as `_e64` or `_dpp`.
///
/// ```
/// use rocm_sim_isa::{Arch, identify};
///
/// assert_eq!(identify(Arch::Gfx90a, [0xbf81_0000, 0, 0])?, ["s_endpgm"]);
/// assert_eq!(identify(Arch::Gfx1100, [0xbfb0_0000, 0, 0])?, ["s_endpgm"]);
/// # Ok::<(), rocm_sim_isa::FaultKind>(())
/// ```
pub fn identify(arch: Arch, words: [u32; MOST_WORDS]) -> Result<Vec<&'static str>, FaultKind> {
    let opcode = Opcode::read(arch, words).ok_or(FaultKind::UnknownInstruction(words[0]))?;
    Decoder::new(arch, 0, words, opcode).action()?;
    Ok([opcode.name].into_iter().chain(opcode.partner).collect())
}

fn decode(arch: Arch, address: u64, words: [u32; MOST_WORDS]) -> Instruction {
    let Some(opcode) = Opcode::read(arch, words) else {
        let unknown = Action::Fault(FaultKind::UnknownInstruction(words[0]));
        return Instruction::new(unknown, address, "", 1);
    };
    let action = Decoder::new(arch, address, words, opcode).action();
    let action = action.unwrap_or_else(Action::Fault);
    Instruction::new(action, address, opcode.name, opcode.words())
}

impl Decoder {
    fn action(&self) -> Decoded<Action> {
        use Encoding::*;
        let is_any = |stems: [&str; 2]| stems.iter().any(|it| self.opcode.name.starts_with(it));
        match self.opcode.encoding {
            Sop1 | Sop2 | Sopc | Sopk | Sopp => self.scalar(),
            Vop1 | Vop2 | Vopc => self.short_vector(),
            Vop3p if is_any(["v_mfma", "v_smfmac"]) => self.mfma(),
            Vop3p if is_any(["v_wmma", "v_swmmac"]) => self.wmma(),
            Vop3 | Vop3p => self.long_vector(),
            Vopd => self.dual(),
            Smem => self.scalar_memory(),
            Ds => self.share(),
            Flat | Scratch | Global => self.flat(),
            Buffer => self.buffer(),
            Image | Sample => self.image(),
        }
    }
}
