//! A resident workgroup: its waves, their turns and their barrier.

use fastrand::Rng;

use super::schedule::Grid;
use crate::decode::{CodeCache, Instruction, run_block};
use crate::memory::{GuestMemory, Lds, Private, Races, Shadow, Spaces, Watch};
use crate::row::{ALL_LANES, LANES, RowBuffer};
use crate::wave::{EXEC, Scalars, Stop, VECTOR_ROWS, Wave, Workspace};
use crate::{Counters, Fault, FaultKind};

/// A wave gives way after this many blocks of code, since it may be spinning on another.
const BLOCKS_PER_TURN: u32 = 4096;

/// What the thread that runs a workgroup lends it.
pub(super) struct Tools<'worker, 'dispatch> {
    pub(super) code: &'worker mut CodeCache,
    pub(super) workspace: &'worker mut Workspace,
    pub(super) memory: GuestMemory<'dispatch>,
    /// What has run so far. The bytes are counted by `memory`.
    pub(super) counters: Counters,
    pub(super) races: Races,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Ready,
    /// Goes on in the workgroup's next turn.
    Paused,
    AtBarrier,
    Ended,
}

/// A wave between turns, apart from its rows.
struct Progress {
    scalars: Scalars,
    pc: u64,
    status: Status,
    blocks_left: u32,
}

/// Its memory is used again by later workgroups and, as on the hardware, not cleared.
#[derive(Default)]
pub(super) struct Workgroup {
    number: u64,
    position: [u32; 3],
    waves: Vec<Progress>,
    /// For each wave: its vector registers, and then its private memory.
    rows: Vec<RowBuffer>,
    lds: RowBuffer,
    shadow: Shadow,
    /// The numbers of the waves, as they take their turns.
    order: Vec<usize>,
    /// Shuffles that order.
    random: Option<Rng>,
}

/// A fault, with the address and the name of its instruction.
type WaveFault = (FaultKind, u64, &'static str);

impl Workgroup {
    /// Becomes the workgroup of this number, with every wave at the kernel's entry.
    pub(super) fn start(&mut self, grid: &Grid, number: u64) -> Result<(), Fault> {
        let (kernel, lanes) = (grid.kernel, grid.kernel.lanes);
        let size;
        (self.position, size) = kernel.group(number);
        self.number = number;
        let work_items = size.iter().product::<u32>() as usize;
        let count = work_items.div_ceil(lanes);
        self.rows
            .resize_with(count.max(self.rows.len()), RowBuffer::default);
        self.waves.clear();
        self.order.clear();
        self.order.extend(0..count);
        self.random =
            (grid.checks.wave_order).map(|seed| Rng::with_seed(seed ^ number.rotate_left(32)));
        self.shadow.start_round();

        let mask = kernel.work_item_mask();
        let [mut x, mut y, mut z] = [0; 3];
        for (index, rows) in self.rows[..count].iter_mut().enumerate() {
            let rows = rows.rows(VECTOR_ROWS + kernel.private_dwords);
            let rows = rows.map_err(|kind| Fault::outside_waves(kind, kernel.object))?;
            for id in &mut rows[0][..lanes] {
                *id = (x | y << 10 | z << 20) & mask;
                x += 1;
                if x == size[0] {
                    (x, y, z) = if y + 1 == size[1] {
                        (0, 0, z + 1)
                    } else {
                        (0, y + 1, z)
                    };
                }
            }
            let mut scalars = kernel.scalars(self.position, index as u32, count as u32);
            let active = lanes.min(work_items - index * lanes);
            scalars.set_mask(EXEC, ALL_LANES >> (LANES - active));
            self.waves.push(Progress {
                scalars,
                pc: kernel.entry,
                status: Status::Paused,
                blocks_left: 0,
            });
        }
        Ok(())
    }

    /// Runs until every wave has ended, and then returns true, or until none can go on for now.
    pub(super) fn take_turn<'dispatch>(
        &mut self,
        grid: &Grid<'dispatch>,
        tools: &mut Tools<'_, 'dispatch>,
    ) -> Result<bool, Fault> {
        for wave in &mut self.waves {
            wave.blocks_left = BLOCKS_PER_TURN;
        }
        self.release(Status::Paused);
        loop {
            if let Some(random) = &mut self.random {
                random.shuffle(&mut self.order);
            }
            for turn in 0..self.order.len() {
                let index = self.order[turn];
                if self.waves[index].status == Status::Ready {
                    self.waves[index].status =
                        self.run_wave(index, grid, tools)
                            .map_err(|(kind, pc, instruction)| Fault {
                                kind,
                                kernel_object: grid.kernel.object,
                                pc,
                                instruction,
                                workgroup: self.position,
                            })?;
                }
            }
            if self.waves.iter().any(|wave| wave.status == Status::Paused) {
                return Ok(false);
            }
            // A barrier does not wait for waves that have ended.
            if !self.release(Status::AtBarrier) {
                return Ok(true);
            }
            self.shadow.start_round();
        }
    }

    /// Readies the waves of a status, and tells whether there were any.
    fn release(&mut self, status: Status) -> bool {
        let waiting = self.waves.iter_mut().filter(|wave| wave.status == status);
        waiting.map(|wave| wave.status = Status::Ready).count() > 0
    }

    fn run_wave<'dispatch>(
        &mut self,
        index: usize,
        grid: &Grid<'dispatch>,
        tools: &mut Tools<'_, 'dispatch>,
    ) -> Result<Status, WaveFault> {
        let Progress {
            scalars,
            pc,
            blocks_left,
            ..
        } = &mut self.waves[index];
        let unnamed = |kind, pc: &u64| (kind, *pc, "");
        let rows = self.rows[index].rows(VECTOR_ROWS + grid.kernel.private_dwords);
        let (registers, private) = rows
            .map_err(|kind| unnamed(kind, pc))?
            .split_at_mut(VECTOR_ROWS);
        let lds_bytes = grid.kernel.lds_bytes;
        let mut lds =
            Lds::new(&mut self.lds, lds_bytes, grid.simd).map_err(|kind| unnamed(kind, pc))?;
        if grid.checks.finds_races {
            let (shadow, races) = (&mut self.shadow, &mut tools.races);
            lds.watch = Some(Watch::new(shadow, races, lds_bytes, self.position, index));
        }
        let mut wave = Wave {
            s: scalars,
            v: registers,
            memory: Spaces {
                global: &mut tools.memory,
                lds,
                private: Private(private),
            },
            workspace: tools.workspace,
            machine: grid.machine,
            gpu: grid.gpu,
            simd: grid.simd,
            group_number: self.number,
        };

        while *blocks_left > 0 {
            *blocks_left -= 1;
            let block = tools
                .code
                .block(*pc, wave.memory.global)
                .map_err(|kind| unnamed(kind, pc))?;
            tools.counters += block.counters;
            let block = &block.instructions[..];
            let outcome = match grid.checks.finds_races {
                false => run_block(block, &mut wave),
                true => run_watched(block, &mut wave, grid.kernel.entry),
            };
            if let Err((stop, instruction)) = outcome {
                let status;
                (*pc, status) = match stop {
                    Stop::Jump(target) => {
                        *pc = target & !3;
                        continue;
                    }
                    Stop::Barrier => (instruction.next(), Status::AtBarrier),
                    Stop::Sleep => (instruction.next(), Status::Paused),
                    Stop::Retry => (instruction.address, Status::Paused),
                    Stop::End => (instruction.address, Status::Ended),
                    Stop::Fault(kind) => return Err((kind, instruction.address, instruction.name)),
                };
                return Ok(status);
            }
            *pc = block.last().map_or(*pc, |last| last.next());
        }
        Ok(Status::Paused)
    }
}

/// Runs a block one instruction at a time, so that the watch knows which touches the LDS.
fn run_watched<'a>(
    block: &'a [Instruction],
    wave: &mut Wave,
    entry: u64,
) -> Result<(), (Stop, &'a Instruction)> {
    (block.iter().flat_map(Instruction::parts)).try_for_each(|instruction| {
        if let Some(watch) = &mut wave.memory.lds.watch {
            watch.enter(
                instruction.name,
                instruction.address.wrapping_sub(entry) as i32,
            );
        }
        run_block(std::slice::from_ref(instruction), wave)
    })
}
