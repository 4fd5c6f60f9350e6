//! The encodings of the vector unit: VOP1, VOP2, VOPC, VOP3, VOP3P and the dual issue of VOPD.

use super::instruction::Action;
use super::modifiers::{Element, split_elements};
use super::opcodes::{DPP, DPP8, DPP8_FETCHING_INACTIVE, Encoding, LITERAL, SDWA};
use super::operand::{Decoded, Decoder, FIRST_VECTOR, RESERVED_OPERAND, row};
use crate::FaultKind;
use crate::bits::Bits;
use crate::vector::{
    self, Destination, Dpp, Instruction, Kind, Part, Place, Rest, Select, Source, Traits,
};
use crate::wave::{DISCARD, FIRST_ACCUMULATOR, VCC};

impl Decoder {
    /// VOP1, VOP2 and VOPC.
    pub(super) fn short_vector(&self) -> Decoded<Action> {
        let word = self.first;
        let mut instruction = self.start(self.opcode.name, word.field(17, 8))?;
        let form = word.field(0, 9);
        let mut operands = [self.first_operand(form), FIRST_VECTOR + word.field(9, 8)];
        let is_sdwa = form == SDWA && !self.arch.is_rdna();
        if is_sdwa {
            operands[0] = FIRST_VECTOR + self.second.field(0, 8);
            for (operand, scalar_bit) in operands.iter_mut().zip([23, 31]) {
                *operand -= FIRST_VECTOR * u32::from(self.second.bit(scalar_bit));
            }
        }
        self.set_short_sources(&mut instruction, operands)?;
        if self.arch.is_rdna() {
            self.name_halves(&mut instruction);
        }
        instruction.dpp = self.dpp(form)?;
        if is_sdwa {
            self.sdwa(&mut instruction)?;
        } else if form == DPP {
            self.dpp_modifiers(&mut instruction);
        }
        Ok(Action::Vector(self.finish(instruction)?))
    }

    /// VOP3 and VOP3P.
    pub(super) fn long_vector(&self) -> Decoded<Action> {
        let mut instruction = self.start(self.opcode.name, self.first.field(0, 8))?;
        self.set_sources(&mut instruction, self.long_operands())?;
        instruction.dpp = self.dpp(self.second.field(0, 9))?;
        instruction.destination.clamp = self.first.bit(15);
        match self.opcode.encoding {
            Encoding::Vop3p => self.packed_modifiers(&mut instruction)?,
            _ => self.modifiers(&mut instruction)?,
        }
        Ok(Action::Vector(self.finish(instruction)?))
    }

    /// Two instructions that both read their sources before either writes.
    pub(super) fn dual(&self) -> Decoded<Action> {
        let half = |name: &str, word: u32, destination| {
            let mut instruction = self.start(&name.replace("_dual", ""), destination)?;
            let operands = [word.field(0, 9), FIRST_VECTOR + word.field(9, 8)];
            self.set_short_sources(&mut instruction, operands)?;
            Ok(instruction)
        };
        // One destination is even and the other odd.
        let x_row = self.second >> 24;
        let y_row = self.second.field(17, 7) << 1 | !x_row & 1;
        let partner = self.opcode.partner.ok_or(self.unknown())?;
        let mut x = half(self.opcode.name, self.first, x_row)?;
        let y = half(partner, self.second, y_row)?;

        Ok(Action::Sequence(if !y.reads(x.destination.row) {
            Box::new([x, y])
        } else if !x.reads(y.destination.row) {
            Box::new([y, x])
        } else {
            // RDNA has no accumulation registers, so their rows are free.
            x.destination.row = FIRST_ACCUMULATOR;
            let mut back = self.start("v_mov_b32", x_row)?;
            back.sources[0] = Source::new(Place::Vector(FIRST_ACCUMULATOR), Kind::Int32);
            Box::new([x, y, back])
        }))
    }

    pub(super) fn long_operands(&self) -> [u32; 3] {
        let [first, second, third] = [0, 9, 18].map(|low| self.second.field(low, 9));
        [self.first_operand(first), second, third]
    }

    /// With DPP, the first source's register is in the further word.
    fn first_operand(&self, number: u32) -> u32 {
        match (number, self.further) {
            (DPP | DPP8 | DPP8_FETCHING_INACTIVE, Some(word)) => FIRST_VECTOR + word.field(0, 8),
            _ => number,
        }
    }

    fn dpp(&self, number: u32) -> Decoded<Option<Box<Dpp>>> {
        Ok(Some(Box::new(match (number, self.further) {
            (DPP, Some(word)) => Dpp::new(self.arch, word)?,
            (DPP8 | DPP8_FETCHING_INACTIVE, Some(word)) => Dpp::in_eights(word, number != DPP8),
            _ => return Ok(None),
        })))
    }

    /// The instruction with no sources and no modifiers.
    fn start(&self, name: &str, destination: u32) -> Decoded<Instruction> {
        let (op, bits) = vector::find(name).ok_or(self.unknown())?;
        let has = |traits| op.traits.contains(traits);
        // On CDNA most 16-bit results clear the other half. On RDNA none does.
        let keeps_half = has(Traits::KEEPS_HALF)
            || self.arch.is_rdna() && op.result.is_16_bit() && !has(Traits::PACKED);
        Ok(Instruction {
            op,
            bits,
            sources: [Source::ABSENT; 3],
            high_sources: None,
            dpp: None,
            destination: Destination {
                row: row(destination, 0, has(Traits::TO_ACCUMULATOR)),
                part: keeps_half.then_some((Part::half(has(Traits::HIGH_HALF)), Rest::Kept)),
                omod: 0,
                clamp: false,
            },
            scalar_destination: match has(Traits::TO_SCALAR) {
                true => self.scalar_destination(destination),
                false => VCC,
            },
        })
    }

    fn set_short_sources(&self, instruction: &mut Instruction, [a, b]: [u32; 2]) -> Decoded<()> {
        let operands = match instruction.op.traits {
            traits if traits.contains(Traits::LITERAL_FACTOR) => [a, LITERAL, b],
            traits if traits.contains(Traits::LITERAL_ADDEND) => [a, b, LITERAL],
            _ => [a, b, VCC.into()],
        };
        self.set_sources(instruction, operands)
    }

    fn set_sources(&self, instruction: &mut Instruction, mut operands: [u32; 3]) -> Decoded<()> {
        const INLINE_ZERO: u32 = 128;
        let op = instruction.op;
        if op.traits.contains(Traits::ACCUMULATES) {
            operands[2] = FIRST_VECTOR + u32::from(instruction.destination.row);
        } else if op.sources.get(2) == Some(&Kind::LaneNumber) {
            operands[2] = INLINE_ZERO;
        }
        for ((source, &kind), operand) in
            instruction.sources.iter_mut().zip(op.sources).zip(operands)
        {
            *source = self.source(operand, kind)?;
        }
        if op.traits.contains(Traits::FROM_ACCUMULATOR)
            && let Place::Vector(row) = &mut instruction.sources[0].place
        {
            *row += FIRST_ACCUMULATOR;
        }
        Ok(())
    }

    pub(super) fn source(&self, operand: u32, kind: Kind) -> Decoded<Source> {
        let place = match operand {
            FIRST_VECTOR.. if kind == Kind::LaneBit => return Err(RESERVED_OPERAND),
            FIRST_VECTOR.. => Place::Vector(row(operand, 0, false)),
            _ => Place::Uniform(self.uniform(operand, kind.constant())?),
        };
        Ok(Source::new(place, kind))
    }

    fn finish(&self, mut instruction: Instruction) -> Decoded<Instruction> {
        let op = instruction.op;
        let is_signed = |source: &Source| source.absolute || source.negate;
        if op.traits.contains(Traits::PACKED) && self.opcode.encoding != Encoding::Vop3p {
            let modified = |it: &Source| is_signed(it) || !matches!(it.select, Select::Whole);
            if instruction.destination.part.is_some() || instruction.sources.iter().any(modified) {
                return Err(FaultKind::Unsupported(
                    "modifiers on a packed instruction outside VOP3P",
                ));
            }
            let elements = [0, 0b111].map(|high| Element { high, negate: 0 });
            split_elements(&mut instruction, elements);
        }
        if op.traits.contains(Traits::PACKED) && instruction.dpp.is_some() {
            return Err(FaultKind::Unsupported("DPP on a packed instruction"));
        }
        if (instruction.sources.iter()).any(|it| it.kind.is_pair() && is_signed(it)) {
            return Err(FaultKind::Unsupported("abs or neg on a pair outside VOP3P"));
        }
        let clamps = op.saturates || op.result.is_float() || op.result == Kind::Absent;
        // On a conversion to an integer the bit only enables exceptions.
        let converts = op.sources.first().is_some_and(|kind| kind.is_float());
        if instruction.destination.clamp && !clamps && !converts {
            return Err(FaultKind::Unsupported("clamping this instruction's result"));
        }
        if op.traits.contains(Traits::WRITES_EXEC) && self.arch.is_rdna() {
            instruction.scalar_destination = DISCARD;
        }
        Ok(instruction)
    }
}
