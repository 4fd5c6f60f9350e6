//! A running wave: its registers, and all else that an instruction can reach.

use bytemuck::Zeroable;

use crate::bits::{Bits, join, split};
use crate::launch::Gpu;
use crate::row::{ALL_LANES, LANES, Row};
use crate::{Arch, FaultKind, Machine, Simd, matrix, memory, product, vector};

// The scalar registers with a role, by CDNA's operand numbers.
const FLAT_SCRATCH: u8 = 102;
pub(crate) const VCC: u8 = 106;
pub(crate) const M0: u8 = 124;
pub(crate) const EXEC: u8 = 126;
/// Takes the results that are not wanted. No operand reads it.
pub(crate) const DISCARD: u8 = 192;

/// The row of the first accumulation register, which follows the 256 vector registers.
pub(crate) const FIRST_ACCUMULATOR: u16 = 256;
/// Both register files, and room for the longest tuple to run off the end.
pub(crate) const VECTOR_ROWS: usize = 512 + 32;

/// Why a wave does not go on to its next instruction.
pub(crate) enum Stop {
    Jump(u64),
    Barrier,
    /// It waits for something, so others should run.
    Sleep,
    /// Like `Sleep`, and then the same instruction runs again.
    Retry,
    End,
    Fault(FaultKind),
}

impl From<FaultKind> for Stop {
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind)
    }
}

/// The outcome of an instruction.
pub(crate) type Step = Result<(), Stop>;

/// An operand that is the same for every lane.
#[derive(Clone, Copy)]
pub(crate) enum Uniform {
    Register(u8),
    /// Already widened as the operand's type demands.
    Constant(u64),
    VccIsZero,
    ExecIsZero,
    Scc,
}

/// The MODE register.
#[derive(Clone, Copy)]
pub(crate) struct Mode(u32);

impl Mode {
    pub(crate) fn new(bits: u32) -> Result<Self, FaultKind> {
        const CLAMPS_16_BIT_OVERFLOW: u32 = 23;
        if bits.field(0, 4) != 0 {
            Err(FaultKind::Unsupported("rounding other than to nearest"))
        } else if bits.bit(CLAMPS_16_BIT_OVERFLOW) {
            Err(FaultKind::Unsupported("the mode FP16_OVFL"))
        } else {
            Ok(Self(bits))
        }
    }

    pub(crate) fn bits(self) -> u32 {
        self.0
    }

    pub(crate) fn flushes_f32_sources(self) -> bool {
        !self.0.bit(4)
    }

    pub(crate) fn flushes_f32_results(self) -> bool {
        !self.0.bit(5)
    }
}

/// The state that a wave has once, not for each lane.
pub(crate) struct Scalars {
    /// There are 128. The rest lets a tuple start at any `u8` without a bounds check.
    registers: [u32; 256 + 16],
    /// The mask of the lanes that the wave has: 32 or 64.
    width: u64,
    pub(crate) arch: Arch,
    pub(crate) scc: bool,
    pub(crate) mode: Mode,
    /// Whether `s_set_gpr_idx_on` is shifting vector register numbers.
    pub(crate) indexing: bool,
    /// The round of the global barrier whose end the wave waits for.
    pub(crate) awaited_round: Option<u32>,
    pub(crate) strides: memory::Strides,
}

impl Scalars {
    pub(crate) fn new(arch: Arch, lanes: usize, mode: Mode) -> Self {
        Self {
            registers: [0; _],
            width: ALL_LANES >> (LANES - lanes),
            arch,
            scc: false,
            mode,
            indexing: false,
            awaited_round: None,
            strides: memory::Strides::NONE,
        }
    }

    pub(crate) fn get(&self, register: u8) -> u32 {
        self.registers[usize::from(register)]
    }

    pub(crate) fn set(&mut self, register: u8, value: u32) {
        self.registers[usize::from(register)] = value;
    }

    /// Up to 16 registers in a row.
    pub(crate) fn tuple(&mut self, first: u8, count: usize) -> &mut [u32] {
        &mut self.registers[usize::from(first)..][..count]
    }

    pub(crate) fn pair(&self, first: u8) -> u64 {
        join(self.get(first), self.registers[usize::from(first) + 1])
    }

    pub(crate) fn set_pair(&mut self, first: u8, value: u64) {
        self.tuple(first, 2).copy_from_slice(&split(value));
    }

    pub(crate) fn lanes(&self) -> usize {
        if self.width == ALL_LANES {
            LANES
        } else {
            LANES / 2
        }
    }

    /// A bit for each lane, which takes one register or two.
    #[inline(always)]
    pub(crate) fn mask(&self, first: u8) -> u64 {
        self.pair(first) & self.width
    }

    #[inline(always)]
    pub(crate) fn set_mask(&mut self, first: u8, lanes: u64) {
        match self.width {
            ALL_LANES => self.set_pair(first, lanes),
            _ => self.set(first, lanes as u32),
        }
    }

    #[inline(always)]
    pub(crate) fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    /// Where the wave's private memory starts, counting the bytes of all its lanes.
    pub(crate) fn scratch_base(&self) -> u64 {
        match self.arch.has_architected_scratch() {
            true => 0,
            false => self.pair(FLAT_SCRATCH),
        }
    }

    /// A 32-bit operand is the low half of this.
    #[inline(always)]
    pub(crate) fn read(&self, operand: Uniform) -> u64 {
        match operand {
            Uniform::Register(first) => self.pair(first),
            Uniform::Constant(value) => value,
            condition => self.condition(condition).into(),
        }
    }

    #[cold]
    fn condition(&self, operand: Uniform) -> bool {
        match operand {
            Uniform::VccIsZero => self.mask(VCC) == 0,
            Uniform::ExecIsZero => self.exec() == 0,
            _ => self.scc,
        }
    }
}

/// Working space that each thread keeps, so that no instruction has to clear its own.
#[derive(Zeroable)]
pub(crate) struct Workspace {
    pub(crate) vector: vector::Workspace,
    pub(crate) memory: memory::Workspace,
    pub(crate) matrix: matrix::Workspace,
    pub(crate) product: product::Workspace,
}

/// A wave during its turn.
pub(crate) struct Wave<'turn, 'dispatch> {
    pub(crate) s: &'turn mut Scalars,
    /// Has [`VECTOR_ROWS`] rows.
    pub(crate) v: &'turn mut [Row],
    pub(crate) memory: memory::Spaces<'turn, 'dispatch>,
    pub(crate) workspace: &'turn mut Workspace,
    pub(crate) machine: &'dispatch dyn Machine,
    pub(crate) gpu: &'dispatch Gpu,
    pub(crate) simd: Simd,
    /// The workgroup's place in the order of launch.
    pub(crate) group_number: u64,
}

impl Wave<'_, '_> {
    /// The ticks of the GPU's constant clock.
    pub(crate) fn clock(&self) -> u64 {
        self.machine.nanoseconds() / (1_000_000_000 / self.s.arch.clock_hertz())
    }
}
