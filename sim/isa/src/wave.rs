//! A running wave: its registers, and all else that an instruction can reach.

use bytemuck::Zeroable;

use crate::bits::{Bits, join, split};
use crate::launch::Gpu;
use crate::row::Row;
use crate::{FaultKind, Machine, Simd, matrix, memory, vector};

// The scalar registers with a role, by their operand numbers.
pub(crate) const FLAT_SCRATCH: u8 = 102;
pub(crate) const VCC: u8 = 106;
pub(crate) const M0: u8 = 124;
pub(crate) const EXEC: u8 = 126;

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
        match bits.field(0, 4) {
            0 => Ok(Self(bits)),
            _ => Err(FaultKind::Unsupported("rounding other than to nearest")),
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
    pub(crate) scc: bool,
    pub(crate) mode: Mode,
    /// Whether `s_set_gpr_idx_on` is shifting vector register numbers.
    pub(crate) indexing: bool,
    /// The round of the global barrier whose end the wave waits for.
    pub(crate) awaited_round: Option<u32>,
    pub(crate) strides: memory::Strides,
}

impl Scalars {
    pub(crate) fn new(mode: Mode) -> Self {
        Self {
            registers: [0; _],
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

    pub(crate) fn exec(&self) -> u64 {
        self.pair(EXEC)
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
            Uniform::VccIsZero => self.pair(VCC) == 0,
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
