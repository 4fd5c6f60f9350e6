//! Data share instructions (DS): the LDS, exchanges between lanes, and the barrier of a whole grid.

use std::sync::{Mutex, PoisonError};

use self::ShareOp::*;
use super::atomic::{Atomic, Change::*};
use super::element::{Element, Element::*, sized};
use super::lds::Offsets;
use super::table;
use crate::bits::Bits;
use crate::row::{ALL_LANES, LANES, Row, each_lane, first_lane};
use crate::wave::{M0, Step, Stop, Wave};
use crate::{FaultKind, Simd};

#[derive(Clone, Copy)]
pub(crate) enum ShareOp {
    Read(Element),
    Write(Element),
    /// Two accesses, whose 8-bit offsets count in this many elements.
    ReadTwo(Element, u8),
    WriteTwo(Element, u8),
    Update(Atomic),
    /// An update that gives the old value.
    Exchange(Atomic),
    /// Each lane reads the lane that a pattern in the offset names.
    Swizzle,
    /// Each lane reads the lane that its address names.
    Pull,
    /// Each lane writes to the lane that its address names.
    Push,
    InitGlobalBarrier,
    GlobalBarrier,
    Nothing,
}

table! {
    fn find_share -> ShareOp {
          0 ds_add_u32 = Update(Add.of(32));
          1 ds_sub_u32 = Update(Subtract.of(32));
          2 ds_rsub_u32 = Update(SubtractReversed.of(32));
          3 ds_inc_u32 = Update(Increment.of(32));
          4 ds_dec_u32 = Update(Decrement.of(32));
          5 ds_min_i32 = Update(MinSigned.of(32));
          6 ds_max_i32 = Update(MaxSigned.of(32));
          7 ds_min_u32 = Update(MinUnsigned.of(32));
          8 ds_max_u32 = Update(MaxUnsigned.of(32));
          9 ds_and_b32 = Update(And.of(32));
         10 ds_or_b32 = Update(Or.of(32));
         11 ds_xor_b32 = Update(Xor.of(32));
         12 ds_mskor_b32 = Update(MaskOr.of(32));
         13 ds_write_b32 = Write(B32);
         14 ds_write2_b32 = WriteTwo(B32, 1);
         15 ds_write2st64_b32 = WriteTwo(B32, 64);
         16 ds_cmpst_b32 = Update(CompareStore.of(32));
         17 ds_cmpst_f32 = Update(CompareStoreFloat.of(32));
         18 ds_min_f32 = Update(MinFloat.of(32));
         19 ds_max_f32 = Update(MaxFloat.of(32));
         20 ds_nop = Nothing;
         21 ds_add_f32 = Update(AddFloat.of(32));
         30 ds_write_b8 = Write(U8);
         31 ds_write_b16 = Write(U16);
         32 ds_add_rtn_u32 = Exchange(Add.of(32));
         33 ds_sub_rtn_u32 = Exchange(Subtract.of(32));
         34 ds_rsub_rtn_u32 = Exchange(SubtractReversed.of(32));
         35 ds_inc_rtn_u32 = Exchange(Increment.of(32));
         36 ds_dec_rtn_u32 = Exchange(Decrement.of(32));
         37 ds_min_rtn_i32 = Exchange(MinSigned.of(32));
         38 ds_max_rtn_i32 = Exchange(MaxSigned.of(32));
         39 ds_min_rtn_u32 = Exchange(MinUnsigned.of(32));
         40 ds_max_rtn_u32 = Exchange(MaxUnsigned.of(32));
         41 ds_and_rtn_b32 = Exchange(And.of(32));
         42 ds_or_rtn_b32 = Exchange(Or.of(32));
         43 ds_xor_rtn_b32 = Exchange(Xor.of(32));
         44 ds_mskor_rtn_b32 = Exchange(MaskOr.of(32));
         45 ds_wrxchg_rtn_b32 = Exchange(Swap.of(32));
         48 ds_cmpst_rtn_b32 = Exchange(CompareStore.of(32));
         49 ds_cmpst_rtn_f32 = Exchange(CompareStoreFloat.of(32));
         50 ds_min_rtn_f32 = Exchange(MinFloat.of(32));
         51 ds_max_rtn_f32 = Exchange(MaxFloat.of(32));
         53 ds_add_rtn_f32 = Exchange(AddFloat.of(32));
         54 ds_read_b32 = Read(B32);
         55 ds_read2_b32 = ReadTwo(B32, 1);
         56 ds_read2st64_b32 = ReadTwo(B32, 64);
         57 ds_read_i8 = Read(I8);
         58 ds_read_u8 = Read(U8);
         59 ds_read_i16 = Read(I16);
         60 ds_read_u16 = Read(U16);
         61 ds_swizzle_b32 = Swizzle;
         62 ds_permute_b32 = Push;
         63 ds_bpermute_b32 = Pull;
         64 ds_add_u64 = Update(Add.of(64));
         65 ds_sub_u64 = Update(Subtract.of(64));
         66 ds_rsub_u64 = Update(SubtractReversed.of(64));
         67 ds_inc_u64 = Update(Increment.of(64));
         68 ds_dec_u64 = Update(Decrement.of(64));
         69 ds_min_i64 = Update(MinSigned.of(64));
         70 ds_max_i64 = Update(MaxSigned.of(64));
         71 ds_min_u64 = Update(MinUnsigned.of(64));
         72 ds_max_u64 = Update(MaxUnsigned.of(64));
         73 ds_and_b64 = Update(And.of(64));
         74 ds_or_b64 = Update(Or.of(64));
         75 ds_xor_b64 = Update(Xor.of(64));
         76 ds_mskor_b64 = Update(MaskOr.of(64));
         77 ds_write_b64 = Write(B64);
         78 ds_write2_b64 = WriteTwo(B64, 1);
         79 ds_write2st64_b64 = WriteTwo(B64, 64);
         80 ds_cmpst_b64 = Update(CompareStore.of(64));
         81 ds_cmpst_f64 = Update(CompareStoreFloat.of(64));
         82 ds_min_f64 = Update(MinFloat.of(64));
         83 ds_max_f64 = Update(MaxFloat.of(64));
         84 ds_write_b8_d16_hi = Write(U8High);
         85 ds_write_b16_d16_hi = Write(U16High);
         86 ds_read_u8_d16 = Read(U8);
         87 ds_read_u8_d16_hi = Read(U8High);
         88 ds_read_i8_d16 = Read(I8Low);
         89 ds_read_i8_d16_hi = Read(I8High);
         90 ds_read_u16_d16 = Read(U16);
         91 ds_read_u16_d16_hi = Read(U16High);
         92 ds_add_f64 = Update(AddFloat.of(64));
         96 ds_add_rtn_u64 = Exchange(Add.of(64));
         97 ds_sub_rtn_u64 = Exchange(Subtract.of(64));
         98 ds_rsub_rtn_u64 = Exchange(SubtractReversed.of(64));
         99 ds_inc_rtn_u64 = Exchange(Increment.of(64));
        100 ds_dec_rtn_u64 = Exchange(Decrement.of(64));
        101 ds_min_rtn_i64 = Exchange(MinSigned.of(64));
        102 ds_max_rtn_i64 = Exchange(MaxSigned.of(64));
        103 ds_min_rtn_u64 = Exchange(MinUnsigned.of(64));
        104 ds_max_rtn_u64 = Exchange(MaxUnsigned.of(64));
        105 ds_and_rtn_b64 = Exchange(And.of(64));
        106 ds_or_rtn_b64 = Exchange(Or.of(64));
        107 ds_xor_rtn_b64 = Exchange(Xor.of(64));
        108 ds_mskor_rtn_b64 = Exchange(MaskOr.of(64));
        109 ds_wrxchg_rtn_b64 = Exchange(Swap.of(64));
        112 ds_cmpst_rtn_b64 = Exchange(CompareStore.of(64));
        113 ds_cmpst_rtn_f64 = Exchange(CompareStoreFloat.of(64));
        114 ds_min_rtn_f64 = Exchange(MinFloat.of(64));
        115 ds_max_rtn_f64 = Exchange(MaxFloat.of(64));
        118 ds_read_b64 = Read(B64);
        119 ds_read2_b64 = ReadTwo(B64, 1);
        120 ds_read2st64_b64 = ReadTwo(B64, 64);
        124 ds_add_rtn_f64 = Exchange(AddFloat.of(64));
        153 ds_gws_init = InitGlobalBarrier;
        157 ds_gws_barrier = GlobalBarrier;
        222 ds_write_b96 = Write(B96);
        223 ds_write_b128 = Write(B128);
        254 ds_read_b96 = Read(B96);
        255 ds_read_b128 = Read(B128);
    }
}

pub(crate) struct ShareInstruction {
    pub(crate) op: ShareOp,
    pub(crate) offset: u16,
    pub(crate) address: u16,
    pub(crate) data: [u16; 2],
    pub(crate) result: u16,
}

impl ShareInstruction {
    /// Belongs in the body of [`Simd::run_with_self`].
    #[inline(always)]
    pub(crate) fn run(&self, simd: Simd, wave: &mut Wave) -> Step {
        if matches!(self.op, Read(B32))
            && wave.s.exec() == ALL_LANES
            && wave.memory.lds.load_nearby(
                simd,
                wave.v,
                self.address,
                self.offset.into(),
                self.result,
            )
        {
            return Ok(());
        }
        self.run_any(wave)
    }

    #[inline(never)]
    fn run_any(&self, wave: &mut Wave) -> Step {
        let (simd, exec, offset) = (wave.simd, wave.s.exec(), u32::from(self.offset));
        let (address, result) = (&wave.v[usize::from(self.address)], usize::from(self.result));
        let super::Workspace {
            offsets: buffers,
            data: buffer,
            ..
        } = &mut wave.workspace.memory;
        let lds = &mut wave.memory.lds;
        match self.op {
            Read(element) => {
                let offsets = Offsets::new(simd, address, offset, &mut buffers[0]);
                sized!(element, lds.load(offsets, exec, &mut wave.v[result..]));
                element.extend(simd, &mut wave.v[result], exec);
            }
            Write(element) => {
                let offsets = Offsets::new(simd, address, offset, &mut buffers[0]);
                let from = element.stored(simd, &wave.v[self.data[0].into()..], buffer);
                sized!(element, lds.store(offsets, exec, from));
            }
            ReadTwo(element, stride) | WriteTwo(element, stride) => {
                // Both addresses come first, since a result may overwrite the address register.
                let unit = element.bytes() as u32 * u32::from(stride);
                let [first, second] = buffers;
                let both = [
                    Offsets::new(simd, address, offset.field(0, 8) * unit, first),
                    Offsets::new(simd, address, offset.field(8, 8) * unit, second),
                ];
                for (index, offsets) in both.into_iter().enumerate() {
                    if matches!(self.op, ReadTwo(..)) {
                        let to = &mut wave.v[result + index * element.bytes() / 4..];
                        sized!(element, lds.load(offsets, exec, to));
                    } else {
                        sized!(
                            element,
                            lds.store(offsets, exec, &wave.v[self.data[index].into()..])
                        );
                    }
                }
            }
            Update(atomic) | Exchange(atomic) => self.update(wave, atomic),
            Swizzle => self.swizzle(wave)?,
            Pull => {
                let pulled = pull(&wave.v[usize::from(self.data[0])], exec, |lane| {
                    self.named_lane(address, lane)
                });
                wave.v[result].blend(simd, &pulled, exec);
            }
            Push => {
                let mut pushed = Row::ZERO;
                for lane in each_lane(exec) {
                    pushed[self.named_lane(address, lane)] =
                        wave.v[usize::from(self.data[0])][lane];
                }
                wave.v[result].blend(simd, &pushed, exec);
            }
            InitGlobalBarrier | GlobalBarrier => return self.synchronise(wave),
            Nothing => {}
        }
        Ok(())
    }

    fn update(&self, wave: &mut Wave, atomic: Atomic) {
        for lane in each_lane(wave.s.exec()) {
            let offset = wave.v[usize::from(self.address)][lane].wrapping_add(self.offset.into());
            let operands = self
                .data
                .map(|row| atomic.operand(&wave.v[row.into()..], lane));
            let old = wave
                .memory
                .lds
                .update(offset, atomic.wide, |old| atomic.apply(old, operands));
            if matches!(self.op, Exchange(_)) {
                atomic.set_result(&mut wave.v[self.result.into()..], lane, old);
            }
        }
    }

    fn named_lane(&self, address: &Row, lane: usize) -> usize {
        address[lane].wrapping_add(self.offset.into()).field(2, 6) as usize
    }

    fn swizzle(&self, wave: &mut Wave) -> Result<(), FaultKind> {
        let (pattern, exec) = (u32::from(self.offset), wave.s.exec());
        if pattern >= 0xc000 {
            return Err(FaultKind::Unsupported(
                "the rotate and FFT forms of ds_swizzle_b32",
            ));
        }
        let [and, or, xor] = [0, 5, 10].map(|low| pattern.field(low, 5) as usize);
        let pulled = pull(
            &wave.v[usize::from(self.address)],
            exec,
            |lane| match pattern.bit(15) {
                true => lane & !3 | pattern.field(2 * (lane as u32 % 4), 2) as usize,
                false => (lane & (32 | and) | or) ^ xor,
            },
        );
        wave.v[usize::from(self.result)].blend(wave.simd, &pulled, exec);
        Ok(())
    }

    fn synchronise(&self, wave: &mut Wave) -> Step {
        let Some(lane) = first_lane(wave.s.exec()) else {
            return Ok(());
        };
        let number = (wave.s.get(M0) >> 16) as usize + usize::from(self.offset);
        let mut barriers = wave
            .gpu
            .barriers
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let barrier = &mut barriers[number % BARRIERS];
        if matches!(self.op, InitGlobalBarrier) {
            barrier.waiting = 0;
            return Ok(());
        }
        let round = wave
            .s
            .awaited_round
            .take()
            .unwrap_or_else(|| barrier.arrive(wave.v[usize::from(self.address)][lane]));
        if round != barrier.round {
            return Ok(());
        }
        wave.s.awaited_round = Some(round);
        Err(Stop::Retry)
    }
}

/// What each lane reads from the lane that `source` names: zero if that one is inactive.
fn pull(from: &Row, exec: u64, source: impl Fn(usize) -> usize) -> Row {
    Row(std::array::from_fn(|lane| {
        let source = source(lane) % LANES;
        if exec >> source & 1 != 0 {
            from[source]
        } else {
            0
        }
    }))
}

const BARRIERS: usize = 64;

/// A GPU's global wave sync (GWS) unit, which cooperative launches use for their grid barrier.
#[derive(Debug)]
pub(crate) struct GlobalBarriers(Mutex<[Barrier; BARRIERS]>);

impl Default for GlobalBarriers {
    fn default() -> Self {
        Self(Mutex::new(
            [Barrier {
                waiting: 0,
                round: 0,
            }; BARRIERS],
        ))
    }
}

#[derive(Clone, Copy, Debug)]
struct Barrier {
    waiting: u32,
    round: u32,
}

impl Barrier {
    /// Counts in a wave that waits for this many others, and returns the round that it joined.
    fn arrive(&mut self, others: u32) -> u32 {
        let joined = self.round;
        if self.waiting >= others {
            *self = Self {
                waiting: 0,
                round: joined.wrapping_add(1),
            };
        } else {
            self.waiting += 1;
        }
        joined
    }
}
