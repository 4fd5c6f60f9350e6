//! The vector unit. An instruction reads its sources as whole rows, runs one loop over the lanes,
//! and writes the lanes that are active.

mod compare;
mod conversions;
mod dpp;
mod floats;
mod integers;
mod moves;
mod op;
mod operand;
mod packed;

use std::sync::LazyLock;

use bytemuck::Zeroable;
use rustc_hash::FxHashMap;

pub(crate) use self::dpp::Dpp;
pub(crate) use self::op::{Kind, Op, Traits};
use self::op::{Results, Semantics, Setting};
use self::operand::Reader;
pub(crate) use self::operand::{Destination, Part, Place, Rest, Select, Source};
use crate::bits::{Bits, pack};
use crate::row::{Extent, Row, lanes_where};
use crate::wave::{EXEC, M0, Wave};

/// The row of a mnemonic, and the bits that the mnemonic gives its setting.
pub(crate) fn find(name: &str) -> Option<(&'static Op, u8)> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Op>> = LazyLock::new(|| {
        let tables = [
            &integers::OPS,
            &floats::OPS,
            &conversions::OPS,
            &packed::OPS,
        ];
        let rows = tables
            .into_iter()
            .flatten()
            .copied()
            .flatten()
            .chain(moves::OPS);
        let named = |op: &'static Op| op.names.iter().map(move |name| (*name, op));
        rows.flat_map(named).collect()
    });
    (BY_NAME.get(name).map(|op| (*op, 0))).or_else(|| compare::find(name))
}

#[derive(Clone)]
pub(crate) struct Instruction {
    pub(crate) op: &'static Op,
    /// For the row's [`Setting`].
    pub(crate) bits: u8,
    pub(crate) sources: [Source; 3],
    /// The sources of the high element of a packed instruction.
    pub(crate) high_sources: Option<Box<[Source; 3]>>,
    pub(crate) dpp: Option<Box<Dpp>>,
    pub(crate) destination: Destination,
    /// Takes carries, the outcomes of comparisons, or the result of a row that is `TO_SCALAR`.
    pub(crate) scalar_destination: u8,
}

#[derive(Zeroable)]
pub(crate) struct Workspace {
    sources: [[Row; 2]; 3],
    /// The second is for the high element of a packed instruction.
    results: [Results; 2],
}

impl Instruction {
    /// Whether a source starts in this row.
    pub(crate) fn reads(&self, row: u16) -> bool {
        let mut sources = self.sources.iter().filter(|it| it.kind != Kind::Absent);
        sources.any(|it| matches!(it.place, Place::Vector(first) if first == row))
    }

    #[inline]
    pub(crate) fn run(&self, wave: &mut Wave) {
        if wave.s.indexing {
            self.indexed(wave.s.get(M0)).run_unindexed(wave);
        } else {
            self.run_unindexed(wave);
        }
    }

    /// The instruction with its register numbers shifted as `s_set_gpr_idx_on` asked.
    #[cold]
    fn indexed(&self, m0: u32) -> Box<Self> {
        let shift = |row: &mut u16, operand: u32| {
            if m0.bit(12 + operand) {
                *row = *row & !0xff | (*row + m0.field(0, 8) as u16) & 0xff;
            }
        };
        let mut shifted = Box::new(self.clone());
        let high_sources = shifted.high_sources.as_deref_mut();
        for sources in std::iter::once(&mut shifted.sources).chain(high_sources) {
            for (source, operand) in sources.iter_mut().zip(0..) {
                if let Place::Vector(row) = &mut source.place {
                    shift(row, operand);
                }
            }
        }
        shift(&mut shifted.destination.row, 3);
        shifted
    }

    fn run_unindexed(&self, wave: &mut Wave) {
        let compute = match self.op.semantics {
            Semantics::Lanes(compute) => compute,
            Semantics::Move(run) => return run(wave, self),
        };
        let (simd, destination) = (wave.simd, &self.destination);
        let Workspace {
            sources: [a, b, c],
            results: [results, high],
        } = &mut wave.workspace.vector;
        let reader = Reader {
            simd,
            scalars: wave.s,
            rows: wave.v,
        };
        let mut lanes = wave.s.exec();

        let first = match &self.dpp {
            None => reader.read(&self.sources[0], a),
            Some(dpp) => reader.read_across(&self.sources[0], dpp, &mut lanes, a),
        };
        let sources = [
            first,
            reader.read(&self.sources[1], b),
            reader.read(&self.sources[2], c),
        ];
        let setting = Setting {
            arch: wave.s.arch,
            bits: self.bits,
            clamp: destination.clamp,
            extent: Extent::around(lanes),
        };
        compute(simd, &sources, setting, results);
        destination.finish(simd, self.op.result, wave.s.mode, &mut results.value);

        let mut wide = self.op.result.is_wide();
        if let Some([x, y, z]) = self.high_sources.as_deref() {
            let sources = [reader.read(x, a), reader.read(y, b), reader.read(z, c)];
            compute(simd, &sources, setting, high);
            destination.finish(simd, self.op.result, wave.s.mode, &mut high.value);
            let high = &high.value[0];
            wide = !self.op.result.is_16_bit();
            if wide {
                results.value[1].blend(simd, high, crate::row::ALL_LANES);
            } else {
                results.value[0].update(simd, move |lane, low| pack(low, high[lane]));
            }
        }

        if self.op.traits.contains(Traits::TO_SCALAR) {
            wave.s.set(self.scalar_destination, results.value[0][0]);
        } else if self.op.result != Kind::Absent {
            destination.write(simd, &mut results.value, wide, lanes, wave.v);
        }
        if self.op.flags {
            let flag = &results.flag;
            let mask = lanes & lanes_where(simd, move |lane| flag[lane] != 0);
            wave.s.set_mask(self.scalar_destination, mask);
            if self.op.traits.contains(Traits::WRITES_EXEC) {
                wave.s.set_mask(EXEC, mask);
            }
        }
    }
}
