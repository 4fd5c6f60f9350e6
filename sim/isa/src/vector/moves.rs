//! Vector instructions that move data between lanes and scalar registers.

use super::op::{Encoding, Kind, Op, Semantics, Traits};
use super::{Instruction, Place};
use crate::row::{LANES, each_lane, first_lane};
use crate::wave::Wave;

#[rustfmt::skip]
pub(super) static OPS: [&[Op]; 1] = [&[
    row(Encoding::Vop1,   0, "v_nop",               0, |_, _| ()),
    row(Encoding::Vop1,   2, "v_readfirstlane_b32", 1, read_first_lane),
    row(Encoding::Vop1,  81, "v_swap_b32",          1, swap),
    row(Encoding::Vop3, 649, "v_readlane_b32",      2, read_lane),
    row(Encoding::Vop3, 650, "v_writelane_b32",     2, write_lane),
]];

const fn row(
    encoding: Encoding,
    number: u32,
    name: &'static str,
    sources: usize,
    run: fn(&mut Wave, &Instruction),
) -> Op {
    Op {
        encoding,
        number,
        name,
        sources: [Kind::Int32; 2].split_at(sources).0,
        result: Kind::Int32,
        flags: false,
        saturates: false,
        traits: Traits::empty(),
        semantics: Semantics::Move(run),
    }
}

fn source(wave: &Wave, instruction: &Instruction, index: usize, lane: usize) -> u32 {
    match instruction.sources[index].place {
        Place::Vector(row) => wave.v[usize::from(row)][lane],
        Place::Uniform(operand) => wave.s.read(operand) as u32,
    }
}

fn named_lane(wave: &Wave, instruction: &Instruction) -> usize {
    source(wave, instruction, 1, 0) as usize % LANES
}

fn copy_to_scalar(wave: &mut Wave, instruction: &Instruction, lane: usize) {
    let value = source(wave, instruction, 0, lane);
    wave.s.set(instruction.destination.row as u8 % 128, value);
}

fn read_first_lane(wave: &mut Wave, instruction: &Instruction) {
    copy_to_scalar(wave, instruction, first_lane(wave.s.exec()).unwrap_or(0));
}

fn read_lane(wave: &mut Wave, instruction: &Instruction) {
    copy_to_scalar(wave, instruction, named_lane(wave, instruction));
}

fn write_lane(wave: &mut Wave, instruction: &Instruction) {
    let lane = named_lane(wave, instruction);
    wave.v[usize::from(instruction.destination.row)][lane] = source(wave, instruction, 0, lane);
}

fn swap(wave: &mut Wave, instruction: &Instruction) {
    if let Place::Vector(other) = instruction.sources[0].place
        && let Ok([a, b]) = wave
            .v
            .get_disjoint_mut([other, instruction.destination.row].map(usize::from))
    {
        for lane in each_lane(wave.s.exec()) {
            std::mem::swap(&mut a[lane], &mut b[lane]);
        }
    }
}
