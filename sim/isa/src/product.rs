//! A short way through the inner loop of a matrix product that has no matrix unit: a stretch of
//! `v_fmac_f32` and of loads of dwords from the LDS, checked once and then run without decisions.

use crate::Simd;
use crate::memory::{Gather, ShareInstruction};
use crate::row::{Extent, LANES, Row};
use crate::vector::{self, Place, Select};
use crate::wave::Wave;

/// How many address registers one stretch may use.
const ADDRESSES: usize = 4;

#[derive(Default)]
pub(crate) struct Product {
    steps: Vec<Step>,
    /// No step writes one of these before another step loads through it.
    addresses: Vec<Address>,
    written: [u64; 4],
}

#[derive(Clone, Copy)]
enum Step {
    Load {
        address: u8,
        result: u8,
        offset: u32,
    },
    MultiplyAdd {
        factors: [u8; 2],
        sum: u8,
    },
}

#[derive(Clone, Copy)]
struct Address {
    row: u8,
    furthest_offset: u32,
}

/// What the address registers of the running stretch hold.
pub(crate) type Workspace = [Gather; ADDRESSES];

impl Product {
    /// Tells whether it took the instructions, which run in this order.
    pub(crate) fn add_vector(&mut self, instructions: &[vector::Instruction]) -> bool {
        let Some(all) = Option::<Vec<_>>::from_iter(instructions.iter().map(plain_rows)) else {
            return false;
        };
        for [a, b, sum] in all {
            self.steps.push(Step::MultiplyAdd {
                factors: [a, b],
                sum,
            });
            self.note_written(sum);
        }
        true
    }

    /// Tells whether it took the instruction.
    pub(crate) fn add_share(&mut self, instruction: &ShareInstruction) -> bool {
        let offsets = instruction.dword_load_offsets();
        let last = usize::from(instruction.result) + offsets.len();
        let Ok(row) = u8::try_from(instruction.address) else {
            return false;
        };
        let known = self.addresses.iter().position(|it| it.row == row);
        let address = known.unwrap_or(self.addresses.len());
        let is_stale = self.written[usize::from(row / 64)] >> (row % 64) & 1 != 0;
        if offsets.is_empty() || last > 256 || address == ADDRESSES || is_stale {
            return false;
        }
        if known.is_none() {
            self.addresses.push(Address {
                row,
                furthest_offset: 0,
            });
        }
        for (result, offset) in (instruction.result..).zip(offsets) {
            let furthest = &mut self.addresses[address].furthest_offset;
            *furthest = offset.max(*furthest);
            let (address, result) = (address as u8, result as u8);
            self.steps.push(Step::Load {
                address,
                result,
                offset,
            });
            self.note_written(result);
        }
        true
    }

    fn note_written(&mut self, row: u8) {
        self.written[usize::from(row / 64)] |= 1 << (row % 64);
    }

    pub(crate) fn multiplies(&self) -> bool {
        (self.steps.iter()).any(|step| matches!(step, Step::MultiplyAdd { .. }))
    }

    /// Tells whether it ran. If it did not, the wave is as it was.
    #[inline(never)]
    pub(crate) fn run(&self, wave: &mut Wave) -> bool {
        let mode = wave.s.mode;
        if mode.flushes_f32_sources() | mode.flushes_f32_results() | wave.s.indexing {
            return false;
        }
        wave.simd.run_with_self(
            wave,
            #[inline(always)]
            |simd, wave| match Extent::exactly(wave.s.exec()) {
                Some(Extent::Low) => self.run_lanes::<{ LANES / 2 }>(simd, wave),
                Some(Extent::All) => self.run_lanes::<LANES>(simd, wave),
                None => false,
            },
        )
    }

    #[inline(always)]
    fn run_lanes<const N: usize>(&self, simd: Simd, wave: &mut Wave) -> bool {
        let Some(rows) = wave.v.first_chunk_mut::<256>() else {
            return false;
        };
        let (lds, gathers) = (&wave.memory.lds, &mut wave.workspace.product);
        for (address, gather) in self.addresses.iter().zip(&mut *gathers) {
            let base = &rows[usize::from(address.row)];
            if !lds.plan_gather::<N>(base, address.furthest_offset, gather) {
                return false;
            }
        }
        for &step in &self.steps {
            match step {
                Step::Load {
                    address,
                    result,
                    offset,
                } => {
                    let gather = &gathers[usize::from(address) % ADDRESSES];
                    lds.gather::<N>(simd, gather, offset, &mut rows[usize::from(result)]);
                }
                Step::MultiplyAdd { factors, sum } => {
                    let sums = sums::<N>(rows, factors, sum);
                    rows[usize::from(sum)][..N].copy_from_slice(&sums);
                }
            }
        }
        true
    }
}

/// The rows of the factors and of the sum, if this is a `v_fmac_f32` of unmodified registers.
fn plain_rows(instruction: &vector::Instruction) -> Option<[u8; 3]> {
    let destination = &instruction.destination;
    let is_plain = instruction.op.names.contains(&"v_fmac_f32")
        && instruction.dpp.is_none()
        && (destination.omod, destination.clamp) == (0, false)
        && destination.part.is_none();
    let [a, b, sum] = instruction
        .sources
        .map(|source| match (source.place, source.select) {
            (Place::Vector(row), Select::Whole) if !source.absolute && !source.negate => {
                u8::try_from(row).ok()
            }
            _ => None,
        });
    is_plain.then_some([
        a?,
        b?,
        sum.filter(|sum| u16::from(*sum) == destination.row)?,
    ])
}

#[inline(always)]
fn sums<const N: usize>(rows: &[Row; 256], [a, b]: [u8; 2], c: u8) -> [u32; N] {
    let (a, b, c) = (
        &rows[usize::from(a)],
        &rows[usize::from(b)],
        &rows[usize::from(c)],
    );
    let mut sums = [0; N];
    for lane in 0..N {
        let float = f32::from_bits;
        sums[lane] = float(a[lane])
            .mul_add(float(b[lane]), float(c[lane]))
            .to_bits();
    }
    sums
}
