//! Keeps decoded code, in blocks that run from an address to the next branch.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Instruction, MOST_WORDS, decode};
use crate::memory::GuestMemory;
use crate::{Access, Arch, Counters, FaultKind};

const MOST_BLOCK_INSTRUCTIONS: usize = 1024;
/// The cache starts afresh at this much code, which decodes to some tens of megabytes.
const MOST_KEPT_WORDS: usize = 1 << 19;

pub(crate) struct CodeCache {
    arch: Arch,
    blocks: FxHashMap<u64, Block>,
    words: usize,
    dispatch: u64,
}

pub(crate) struct Block {
    /// Never empty. Idle ones are left out, except for the last, which tells where the block ends.
    pub(crate) instructions: Vec<Instruction>,
    /// What one run counts for, apart from the bytes that it moves.
    pub(crate) counters: Counters,
    words: Vec<u32>,
    /// The last dispatch that found `words` in memory.
    dispatch: u64,
}

impl CodeCache {
    pub(crate) fn new(arch: Arch) -> Self {
        Self {
            arch,
            blocks: FxHashMap::default(),
            words: 0,
            dispatch: 0,
        }
    }

    /// Code objects are unloaded and their addresses used again, so every dispatch compares a
    /// block with memory before it first runs it.
    pub(crate) fn start_dispatch(&mut self) {
        self.dispatch += 1;
    }

    /// The instructions from `address` on: at least one.
    #[inline]
    pub(crate) fn block(
        &mut self,
        address: u64,
        memory: &mut GuestMemory,
    ) -> Result<&Block, FaultKind> {
        if self.words > MOST_KEPT_WORDS {
            self.blocks.clear();
            self.words = 0;
        }
        let block = match self.blocks.entry(address) {
            Entry::Occupied(entry)
                if entry.get().dispatch == self.dispatch || entry.get().is_at(address, memory) =>
            {
                entry.into_mut()
            }
            entry => {
                let block = Block::decode(self.arch, address, memory)?;
                self.words += block.words.len();
                entry.insert_entry(block).into_mut()
            }
        };
        block.dispatch = self.dispatch;
        Ok(block)
    }
}

impl Block {
    #[cold]
    fn is_at(&self, address: u64, memory: &mut GuestMemory) -> bool {
        let mut words = vec![0; self.words.len()];
        memory.read(address, Access::Execute, &mut words).is_ok() && words == self.words
    }

    #[cold]
    fn decode(arch: Arch, mut address: u64, memory: &mut GuestMemory) -> Result<Self, FaultKind> {
        let mut block = Self {
            instructions: Vec::new(),
            counters: Counters::default(),
            words: Vec::new(),
            dispatch: 0,
        };
        for _ in 0..MOST_BLOCK_INSTRUCTIONS {
            let (instruction, words) = match fetch(arch, address, memory) {
                Ok(fetched) => fetched,
                Err(fault) if block.instructions.is_empty() => return Err(fault),
                // The fault is raised if the wave gets that far.
                Err(_) => break,
            };
            let last = instruction.ends_block();
            address = instruction.next();
            block.words.extend(&words[..instruction.words()]);
            instruction.count(&mut block.counters);
            block.instructions.pop_if(|previous| previous.is_idle());
            block.instructions.push(instruction);
            if last {
                break;
            }
        }
        block.instructions = Instruction::join_products(block.instructions);
        block.instructions.shrink_to_fit();
        Ok(block)
    }
}

fn fetch(
    arch: Arch,
    address: u64,
    memory: &mut GuestMemory,
) -> Result<(Instruction, [u32; MOST_WORDS]), FaultKind> {
    let mut words = [0; MOST_WORDS];
    // The last instruction of a code object may be a short one.
    let mut counts = (1..=MOST_WORDS).rev();
    let read = counts.find(|&count| {
        memory
            .read(address, Access::Execute, &mut words[..count])
            .is_ok()
    });
    let instruction = decode(arch, address, words);
    if read.is_none_or(|count| count < instruction.words()) {
        memory.read(address, Access::Execute, &mut words[..instruction.words()])?;
    }
    Ok((instruction, words))
}
