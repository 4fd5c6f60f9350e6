//! The encodings of image instructions: MIMG, and RDNA 4's VIMAGE and VSAMPLE.

use super::instruction::Action;
use super::operand::{Decoded, Decoder, row};
use crate::FaultKind;
use crate::arch::Family::{Cdna, Rdna3, Rdna4};
use crate::bits::Bits;
use crate::image::{self, Op};

impl Decoder {
    pub(super) fn image(&self) -> Decoded<Action> {
        let (first, second, third) = (self.first, self.second, self.third);
        let op = image::find(self.opcode.name).ok_or(self.unknown())?;
        let family = self.arch.family();
        // 16-bit data or addresses, a short descriptor, and the report of absent pages.
        let extras = match (family, op) {
            (Cdna, _) => first & 0x2_8000 | second & 1 << 31,
            (Rdna3, _) => first & 0x3_8000 | second & 0x60_0000,
            (Rdna4, Op::Sample) => first & 0x78 | second & 0x100,
            (Rdna4, _) => first & 0x70 | second & 1 << 23,
        };
        if extras != 0 {
            return Err(FaultKind::Unsupported("this form of image instruction"));
        }
        let axes = |dimension| match dimension {
            0 => Ok(1),
            1 => Ok(2),
            2 | 5 => Ok(3),
            _ => Err(FaultKind::Unsupported("this kind of image")),
        };
        let at = |word, low| row(word, low, false);
        let adjacent = [0, 1, 2].map(|step| at(second, 0) + step);
        let (rows, axes) = match family {
            // The descriptor alone says how many there are.
            Cdna => (adjacent, 3),
            Rdna3 if first.bit(0) => (
                [at(second, 0), at(third, 0), at(third, 8)],
                axes(first.field(2, 3))?,
            ),
            Rdna3 => (adjacent, axes(first.field(2, 3))?),
            Rdna4 => ([0, 8, 16].map(|low| at(third, low)), axes(first & 7)?),
        };
        let (data, components, is_unnormalized) = match family {
            Cdna => (row(second, 8, first.bit(16)), first >> 8, first.bit(12)),
            Rdna3 => (at(second, 8), first >> 8, first.bit(7)),
            Rdna4 => (at(second, 0), first >> 22, first.bit(13)),
        };
        let (image, sampler) = match family {
            Cdna => (4 * second.field(16, 5), 4 * second.field(21, 5)),
            Rdna3 => (4 * second.field(16, 5), 4 * second.field(26, 5)),
            Rdna4 => (second.field(9, 7), second.field(23, 7)),
        };
        Ok(Action::Image(image::Instruction {
            op,
            coordinates: std::array::from_fn(|axis| (axis < axes).then_some(rows[axis])),
            data,
            components: components & 0xf,
            image: image as u8,
            sampler: sampler as u8,
            is_unnormalized,
        }))
    }
}
