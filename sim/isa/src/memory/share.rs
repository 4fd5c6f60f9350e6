//! Data share instructions (DS): the LDS, exchanges between lanes, and the barrier of a whole grid.

use std::sync::{Mutex, PoisonError};

use self::ShareOp::*;
use super::atomic::{Atomic, Change::*};
use super::element::{Element, Element::*, sized};
use super::lds::Offsets;
use super::table;
use crate::arch::Family;
use crate::bits::Bits;
use crate::row::{ALL_LANES, Extent, LANES, Row, each_lane, first_lane};
use crate::wave::{M0, Scalars, Step, Stop, Wave};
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
    Pull {
        fetches_inactive: bool,
    },
    /// Each lane writes to the lane that its address names.
    Push,
    InitGlobalBarrier,
    GlobalBarrier,
    Nothing,
}

impl ShareOp {
    pub(crate) fn synchronises(self) -> bool {
        matches!(self, InitGlobalBarrier | GlobalBarrier)
    }
}

table! {
    fn find_share -> ShareOp {
        ds_add_u32 = Update(Add.of(32));
        ds_sub_u32 = Update(Subtract.of(32));
        ds_rsub_u32 = Update(SubtractReversed.of(32));
        ds_inc_u32 = Update(Increment.of(32));
        ds_dec_u32 = Update(Decrement.of(32));
        ds_min_i32 = Update(MinSigned.of(32));
        ds_max_i32 = Update(MaxSigned.of(32));
        ds_min_u32 = Update(MinUnsigned.of(32));
        ds_max_u32 = Update(MaxUnsigned.of(32));
        ds_and_b32 = Update(And.of(32));
        ds_or_b32 = Update(Or.of(32));
        ds_xor_b32 = Update(Xor.of(32));
        ds_mskor_b32 = Update(MaskOr.of(32));
        ds_write_b32 | ds_store_b32 = Write(B32);
        ds_write2_b32 | ds_store_2addr_b32 = WriteTwo(B32, 1);
        ds_write2st64_b32 | ds_store_2addr_stride64_b32 = WriteTwo(B32, 64);
        ds_cmpst_b32 = Update(CompareStore.of(32));
        ds_cmpst_f32 = Update(CompareStoreFloat.of(32));
        ds_min_f32 | ds_min_num_f32 = Update(MinFloat.of(32));
        ds_max_f32 | ds_max_num_f32 = Update(MaxFloat.of(32));
        ds_nop = Nothing;
        ds_add_f32 = Update(AddFloat.of(32));
        ds_write_b8 | ds_store_b8 = Write(U8);
        ds_write_b16 | ds_store_b16 = Write(U16);
        ds_add_rtn_u32 = Exchange(Add.of(32));
        ds_sub_rtn_u32 = Exchange(Subtract.of(32));
        ds_rsub_rtn_u32 = Exchange(SubtractReversed.of(32));
        ds_inc_rtn_u32 = Exchange(Increment.of(32));
        ds_dec_rtn_u32 = Exchange(Decrement.of(32));
        ds_min_rtn_i32 = Exchange(MinSigned.of(32));
        ds_max_rtn_i32 = Exchange(MaxSigned.of(32));
        ds_min_rtn_u32 = Exchange(MinUnsigned.of(32));
        ds_max_rtn_u32 = Exchange(MaxUnsigned.of(32));
        ds_and_rtn_b32 = Exchange(And.of(32));
        ds_or_rtn_b32 = Exchange(Or.of(32));
        ds_xor_rtn_b32 = Exchange(Xor.of(32));
        ds_mskor_rtn_b32 = Exchange(MaskOr.of(32));
        ds_wrxchg_rtn_b32 | ds_storexchg_rtn_b32 = Exchange(Swap.of(32));
        ds_cmpst_rtn_b32 = Exchange(CompareStore.of(32));
        ds_cmpst_rtn_f32 = Exchange(CompareStoreFloat.of(32));
        ds_min_rtn_f32 | ds_min_num_rtn_f32 = Exchange(MinFloat.of(32));
        ds_max_rtn_f32 | ds_max_num_rtn_f32 = Exchange(MaxFloat.of(32));
        ds_add_rtn_f32 = Exchange(AddFloat.of(32));
        ds_read_b32 | ds_load_b32 = Read(B32);
        ds_read2_b32 | ds_load_2addr_b32 = ReadTwo(B32, 1);
        ds_read2st64_b32 | ds_load_2addr_stride64_b32 = ReadTwo(B32, 64);
        ds_read_i8 | ds_load_i8 = Read(I8);
        ds_read_u8 | ds_load_u8 = Read(U8);
        ds_read_i16 | ds_load_i16 = Read(I16);
        ds_read_u16 | ds_load_u16 = Read(U16);
        ds_swizzle_b32 = Swizzle;
        ds_permute_b32 = Push;
        ds_bpermute_b32 = Pull { fetches_inactive: false };
        ds_bpermute_fi_b32 = Pull { fetches_inactive: true };
        ds_add_u64 = Update(Add.of(64));
        ds_sub_u64 = Update(Subtract.of(64));
        ds_rsub_u64 = Update(SubtractReversed.of(64));
        ds_inc_u64 = Update(Increment.of(64));
        ds_dec_u64 = Update(Decrement.of(64));
        ds_min_i64 = Update(MinSigned.of(64));
        ds_max_i64 = Update(MaxSigned.of(64));
        ds_min_u64 = Update(MinUnsigned.of(64));
        ds_max_u64 = Update(MaxUnsigned.of(64));
        ds_and_b64 = Update(And.of(64));
        ds_or_b64 = Update(Or.of(64));
        ds_xor_b64 = Update(Xor.of(64));
        ds_mskor_b64 = Update(MaskOr.of(64));
        ds_write_b64 | ds_store_b64 = Write(B64);
        ds_write2_b64 | ds_store_2addr_b64 = WriteTwo(B64, 1);
        ds_write2st64_b64 | ds_store_2addr_stride64_b64 = WriteTwo(B64, 64);
        ds_cmpst_b64 = Update(CompareStore.of(64));
        ds_cmpst_f64 = Update(CompareStoreFloat.of(64));
        ds_min_f64 | ds_min_num_f64 = Update(MinFloat.of(64));
        ds_max_f64 | ds_max_num_f64 = Update(MaxFloat.of(64));
        ds_write_b8_d16_hi | ds_store_b8_d16_hi = Write(U8High);
        ds_write_b16_d16_hi | ds_store_b16_d16_hi = Write(U16High);
        ds_read_u8_d16 | ds_load_u8_d16 = Read(U8Low);
        ds_read_u8_d16_hi | ds_load_u8_d16_hi = Read(U8High);
        ds_read_i8_d16 | ds_load_i8_d16 = Read(I8Low);
        ds_read_i8_d16_hi | ds_load_i8_d16_hi = Read(I8High);
        ds_read_u16_d16 | ds_load_u16_d16 = Read(U16Low);
        ds_read_u16_d16_hi | ds_load_u16_d16_hi = Read(U16High);
        ds_add_f64 = Update(AddFloat.of(64));
        ds_add_rtn_u64 = Exchange(Add.of(64));
        ds_sub_rtn_u64 = Exchange(Subtract.of(64));
        ds_rsub_rtn_u64 = Exchange(SubtractReversed.of(64));
        ds_inc_rtn_u64 = Exchange(Increment.of(64));
        ds_dec_rtn_u64 = Exchange(Decrement.of(64));
        ds_min_rtn_i64 = Exchange(MinSigned.of(64));
        ds_max_rtn_i64 = Exchange(MaxSigned.of(64));
        ds_min_rtn_u64 = Exchange(MinUnsigned.of(64));
        ds_max_rtn_u64 = Exchange(MaxUnsigned.of(64));
        ds_and_rtn_b64 = Exchange(And.of(64));
        ds_or_rtn_b64 = Exchange(Or.of(64));
        ds_xor_rtn_b64 = Exchange(Xor.of(64));
        ds_mskor_rtn_b64 = Exchange(MaskOr.of(64));
        ds_wrxchg_rtn_b64 | ds_storexchg_rtn_b64 = Exchange(Swap.of(64));
        ds_cmpst_rtn_b64 = Exchange(CompareStore.of(64));
        ds_cmpst_rtn_f64 = Exchange(CompareStoreFloat.of(64));
        ds_min_rtn_f64 | ds_min_num_rtn_f64 = Exchange(MinFloat.of(64));
        ds_max_rtn_f64 | ds_max_num_rtn_f64 = Exchange(MaxFloat.of(64));
        ds_read_b64 | ds_load_b64 = Read(B64);
        ds_read2_b64 | ds_load_2addr_b64 = ReadTwo(B64, 1);
        ds_read2st64_b64 | ds_load_2addr_stride64_b64 = ReadTwo(B64, 64);
        ds_add_rtn_f64 = Exchange(AddFloat.of(64));
        ds_cmpstore_b32 = Update(CompareSwap.of(32));
        ds_cmpstore_rtn_b32 = Exchange(CompareSwap.of(32));
        ds_cmpstore_b64 = Update(CompareSwap.of(64));
        ds_cmpstore_rtn_b64 = Exchange(CompareSwap.of(64));
        ds_cmpstore_f32 = Update(CompareSwapFloat.of(32));
        ds_cmpstore_rtn_f32 = Exchange(CompareSwapFloat.of(32));
        ds_cmpstore_f64 = Update(CompareSwapFloat.of(64));
        ds_cmpstore_rtn_f64 = Exchange(CompareSwapFloat.of(64));
        ds_cond_sub_u32 = Update(SubtractIfAble.of(32));
        ds_cond_sub_rtn_u32 = Exchange(SubtractIfAble.of(32));
        ds_sub_clamp_u32 = Update(SubtractSaturating.of(32));
        ds_sub_clamp_rtn_u32 = Exchange(SubtractSaturating.of(32));
        ds_pk_add_f16 = Update(AddHalves.of(32));
        ds_pk_add_rtn_f16 = Exchange(AddHalves.of(32));
        ds_pk_add_bf16 = Update(AddBrains.of(32));
        ds_pk_add_rtn_bf16 = Exchange(AddBrains.of(32));
        ds_gws_init = InitGlobalBarrier;
        ds_gws_barrier = GlobalBarrier;
        ds_write_b96 | ds_store_b96 = Write(B96);
        ds_write_b128 | ds_store_b128 = Write(B128);
        ds_read_b96 | ds_load_b96 = Read(B96);
        ds_read_b128 | ds_load_b128 = Read(B128);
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
    /// The offset of each dword, if this loads one or two that lie apart. Otherwise there are none.
    pub(crate) fn dword_load_offsets(&self) -> Vec<u32> {
        let offset = u32::from(self.offset);
        match self.op {
            Read(B32) => vec![offset],
            ReadTwo(B32, stride) => [0, 8]
                .map(|at| offset.field(at, 8) * 4 * u32::from(stride))
                .into(),
            _ => Vec::new(),
        }
    }

    /// Belongs in the body of [`Simd::run_with_self`].
    #[inline(always)]
    pub(crate) fn run(&self, simd: Simd, wave: &mut Wave) -> Step {
        if matches!(self.op, Read(B32))
            && let Some(extent) = Extent::exactly(wave.s.exec())
            && wave.memory.lds.load_nearby(
                simd,
                extent,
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
    pub(crate) fn run_any(&self, wave: &mut Wave) -> Step {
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
                let offsets = Offsets::new(simd, exec, address, offset, &mut buffers[0]);
                sized!(element, lds.load(offsets, exec, &mut wave.v[result..]));
                element.extend(simd, &mut wave.v[result], exec);
            }
            Write(element) => {
                let offsets = Offsets::new(simd, exec, address, offset, &mut buffers[0]);
                let from = element.stored(simd, &wave.v[self.data[0].into()..], buffer);
                sized!(element, lds.store(offsets, exec, from));
            }
            ReadTwo(element, stride) | WriteTwo(element, stride) => {
                // Both addresses come first, since a result may overwrite the address register.
                let unit = element.bytes() as u32 * u32::from(stride);
                let [first, second] = buffers;
                let both = [
                    Offsets::new(simd, exec, address, offset.field(0, 8) * unit, first),
                    Offsets::new(simd, exec, address, offset.field(8, 8) * unit, second),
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
            Pull { fetches_inactive } => {
                let readable = if fetches_inactive { ALL_LANES } else { exec };
                let pulled = pull(&wave.v[usize::from(self.data[0])], readable, |lane| {
                    self.named_lane(wave.s, address, lane)
                });
                wave.v[result].blend(simd, &pulled, exec);
            }
            Push => {
                let mut pushed = Row::ZERO;
                for lane in each_lane(exec) {
                    pushed[self.named_lane(wave.s, address, lane)] =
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

    /// RDNA 3 exchanges only within each 32 lanes.
    fn named_lane(&self, scalars: &Scalars, address: &Row, lane: usize) -> usize {
        let reach = match scalars.arch.family() {
            Family::Rdna3 => 31,
            _ => scalars.lanes() - 1,
        };
        lane & !reach | (address[lane].wrapping_add(self.offset.into()) / 4) as usize & reach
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
