//! A decoded instruction, and the loop that runs a block of them.

use crate::product::Product;
use crate::wave::{Step, Stop, Wave};
use crate::{Counters, FaultKind, image, matrix, memory, scalar, vector};

pub(crate) struct Instruction {
    action: Action,
    pub(crate) address: u64,
    pub(crate) name: &'static str,
    words: u8,
}

#[repr(u8)] // A plain tag is quicker to dispatch on than one hidden in a payload.
pub(super) enum Action {
    Scalar(scalar::Instruction),
    Vector(vector::Instruction),
    /// The two halves of a dual issue, in an order that gives both their old sources.
    Sequence(Box<[vector::Instruction]>),
    /// A quick way through several instructions for some states of the wave, and those instructions.
    Product(Box<Product>, Box<[Instruction]>),
    Mfma(matrix::Mfma),
    Wmma(matrix::Wmma),
    ScalarMemory(memory::ScalarInstruction),
    VectorMemory(memory::VectorInstruction),
    Share(memory::ShareInstruction),
    Image(image::Instruction),
    /// A load into half of a register, after which the `kept` bits get their old value back.
    HalfLoad {
        load: Box<Action>,
        row: u16,
        kept: u32,
    },
    /// A load of 8 elements for each lane, after which they are dealt out as WMMA needs them.
    TransposingLoad(Box<Action>, memory::Transpose),
    Fault(FaultKind),
}

impl Action {
    /// The actions that [`run_block`] does not run itself.
    #[inline(never)]
    fn run_rarer(&self, wave: &mut Wave) -> Step {
        match self {
            Self::Vector(instruction) => instruction.run(wave),
            Self::Sequence(instructions) => instructions.iter().for_each(|it| it.run(wave)),
            Self::Product(quick, _) if quick.run(wave) => {}
            Self::Product(_, parts) => return run_block(parts, wave).map_err(|(stop, _)| stop),
            Self::Wmma(instruction) => instruction.run(wave)?,
            Self::ScalarMemory(instruction) => instruction.run(wave)?,
            Self::VectorMemory(instruction) => instruction.run(wave)?,
            Self::Image(instruction) => instruction.run(wave)?,
            Self::Share(instruction) => return instruction.run_any(wave),
            Self::HalfLoad { load, row, kept } => return load.run_keeping(wave, *row, *kept),
            Self::TransposingLoad(load, transpose) => {
                load.run_rarer(wave)?;
                transpose.run(wave)?;
            }
            Self::Fault(kind) => return Err((*kind).into()),
            Self::Scalar(_) | Self::Mfma(_) => unreachable!("run in the loop"),
        }
        Ok(())
    }

    #[inline(never)]
    fn run_keeping(&self, wave: &mut Wave, row: u16, kept: u32) -> Step {
        let old = &{ wave.v[usize::from(row)] };
        self.run_rarer(wave)?;
        wave.v[usize::from(row)].update(wave.simd, move |lane, new| new & !kept | old[lane] & kept);
        Ok(())
    }

    fn count(&self, counters: &mut Counters) {
        match self {
            Self::Scalar(instruction) => counters.scalar += u64::from(instruction.op.counts),
            Self::Vector(_) | Self::Sequence(_) => counters.vector += 1,
            Self::Product(_, parts) => parts.iter().for_each(|part| part.count(counters)),
            Self::Mfma(matrix::Mfma { operations, .. })
            | Self::Wmma(matrix::Wmma { operations, .. }) => {
                counters.matrix += 1;
                counters.matrix_operations += u64::from(*operations);
            }
            Self::ScalarMemory(_) | Self::VectorMemory(_) | Self::Image(_) => counters.memory += 1,
            Self::Share(_) => counters.lds += 1,
            Self::HalfLoad { load, .. } | Self::TransposingLoad(load, _) => load.count(counters),
            Self::Fault(_) => {}
        }
    }
}

/// Runs instructions in order, until one stops the wave.
///
/// The loop is compiled for each of the host's instruction sets, so that the instructions at the
/// heart of matrix kernels run within it and need no call.
pub(crate) fn run_block<'a>(
    block: &'a [Instruction],
    wave: &mut Wave,
) -> Result<(), (Stop, &'a Instruction)> {
    wave.simd.run_with_self(
        wave,
        #[inline(always)]
        move |simd, wave| {
            for instruction in block {
                // So few cases become conditional branches, which the host predicts better than a table.
                match &instruction.action {
                    Action::Scalar(scalar) => (scalar.op.run)(wave, scalar),
                    Action::Share(share) => share.run(simd, wave),
                    Action::Mfma(matrix) => {
                        matrix.run(simd, wave);
                        continue;
                    }
                    other => other.run_rarer(wave),
                }
                .map_err(|stop| (stop, instruction))?;
            }
            Ok(())
        },
    )
}

impl Instruction {
    pub(super) fn new(action: Action, address: u64, name: &'static str, words: usize) -> Self {
        Self {
            action,
            address,
            name,
            words: words as u8,
        }
    }

    /// The instructions that this stands for: itself, unless it was joined from several.
    pub(crate) fn parts(&self) -> &[Self] {
        match &self.action {
            Action::Product(_, parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// Joins each stretch that is a [`Product`] into one instruction, which ends where it does.
    pub(super) fn join_products(block: Vec<Self>) -> Vec<Self> {
        let (mut joined, mut rest) = (Vec::new(), block.into_iter().peekable());
        while rest.peek().is_some() {
            let mut product = Product::default();
            let parts = Vec::from_iter(std::iter::from_fn(|| {
                rest.next_if(|next| match &next.action {
                    Action::Vector(one) => product.add_vector(std::slice::from_ref(one)),
                    Action::Sequence(several) => product.add_vector(several),
                    Action::Share(share) => product.add_share(share),
                    _ => false,
                })
            }));
            match parts.last() {
                None => joined.extend(rest.next()),
                Some(last) if product.multiplies() => {
                    let (address, name, words) = (last.address, last.name, last.words());
                    let action = Action::Product(Box::new(product), parts.into());
                    joined.push(Self::new(action, address, name, words));
                }
                Some(_) => joined.extend(parts),
            }
        }
        joined
    }

    pub(super) fn words(&self) -> usize {
        self.words.into()
    }

    /// The address of the instruction after this one.
    pub(crate) fn next(&self) -> u64 {
        self.address.wrapping_add(4 * u64::from(self.words))
    }

    /// Adds what running it once counts for, apart from the bytes that it moves.
    pub(super) fn count(&self, counters: &mut Counters) {
        self.action.count(counters);
    }

    pub(super) fn is_idle(&self) -> bool {
        matches!(&self.action, Action::Scalar(instruction) if instruction.op.idle)
    }

    /// Whether what follows may not run next, and so may not be code at all.
    pub(super) fn ends_block(&self) -> bool {
        match &self.action {
            Action::Scalar(instruction) => instruction.op.may_stop,
            Action::Share(instruction) => instruction.op.synchronises(),
            action => matches!(action, Action::Fault(_)),
        }
    }
}
