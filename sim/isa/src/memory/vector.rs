//! Vector memory instructions: FLAT, GLOBAL, SCRATCH and MUBUF, which share their opcode numbers.

use std::sync::atomic::{Ordering, fence};

use super::Spaces;
use super::atomic::{Atomic, Change::*};
use super::element::{Element, Element::*, sized};
use super::guest::Span;
use super::lds::Offsets;
use super::route::{Addressing, Lanes, Request, Route};
use crate::row::{ALL_LANES, Row, each_lane};
use crate::wave::{M0, Scalars, Wave};
use crate::{Access, FaultKind, Simd};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Flat,
    Global,
    Buffer,
    Scratch,
}

#[derive(Clone, Copy)]
pub(crate) enum VectorOp {
    Load(Element),
    Store(Element),
    Update(Atomic),
    /// Writes back or invalidates a cache, of which there are none.
    Fence,
}

/// Defines [`find_vector`] from rows of the form `NUMBER NAME = MEANING;`, in groups by the
/// families that have them. A mnemonic is the family's prefix and the name.
macro_rules! table {
    ($($families:pat => { $($number:literal $name:ident = $meaning:expr;)* })*) => {
        pub(crate) fn find_vector(family: Family, number: u32) -> Option<(&'static str, VectorOp)> {
            use {Family::*, VectorOp::*};
            let (names, op) = match (family, number) {
                $($(($families, $number) => (&table!(@names $name: flat global buffer scratch), $meaning),)*)*
                _ => return None,
            };
            Some((names[family as usize], op))
        }
    };
    (@names $name:ident: $($prefix:ident)*) => {
        [$(concat!(stringify!($prefix), "_", stringify!($name))),*]
    };
}

table! {
    _ => {
         16 load_ubyte = Load(U8);
         17 load_sbyte = Load(I8);
         18 load_ushort = Load(U16);
         19 load_sshort = Load(I16);
         20 load_dword = Load(B32);
         21 load_dwordx2 = Load(B64);
         22 load_dwordx3 = Load(B96);
         23 load_dwordx4 = Load(B128);
         24 store_byte = Store(U8);
         25 store_byte_d16_hi = Store(U8High);
         26 store_short = Store(U16);
         27 store_short_d16_hi = Store(U16High);
         28 store_dword = Store(B32);
         29 store_dwordx2 = Store(B64);
         30 store_dwordx3 = Store(B96);
         31 store_dwordx4 = Store(B128);
         32 load_ubyte_d16 = Load(U8);
         33 load_ubyte_d16_hi = Load(U8High);
         34 load_sbyte_d16 = Load(I8Low);
         35 load_sbyte_d16_hi = Load(I8High);
         36 load_short_d16 = Load(U16);
         37 load_short_d16_hi = Load(U16High);
    }
    Flat | Global | Buffer => {
         64 atomic_swap = Update(Swap.of(32));
         65 atomic_cmpswap = Update(CompareSwap.of(32));
         66 atomic_add = Update(Add.of(32));
         67 atomic_sub = Update(Subtract.of(32));
         68 atomic_smin = Update(MinSigned.of(32));
         69 atomic_umin = Update(MinUnsigned.of(32));
         70 atomic_smax = Update(MaxSigned.of(32));
         71 atomic_umax = Update(MaxUnsigned.of(32));
         72 atomic_and = Update(And.of(32));
         73 atomic_or = Update(Or.of(32));
         74 atomic_xor = Update(Xor.of(32));
         75 atomic_inc = Update(Increment.of(32));
         76 atomic_dec = Update(Decrement.of(32));
         79 atomic_add_f64 = Update(AddFloat.of(64));
         80 atomic_min_f64 = Update(MinFloat.of(64));
         81 atomic_max_f64 = Update(MaxFloat.of(64));
         96 atomic_swap_x2 = Update(Swap.of(64));
         97 atomic_cmpswap_x2 = Update(CompareSwap.of(64));
         98 atomic_add_x2 = Update(Add.of(64));
         99 atomic_sub_x2 = Update(Subtract.of(64));
        100 atomic_smin_x2 = Update(MinSigned.of(64));
        101 atomic_umin_x2 = Update(MinUnsigned.of(64));
        102 atomic_smax_x2 = Update(MaxSigned.of(64));
        103 atomic_umax_x2 = Update(MaxUnsigned.of(64));
        104 atomic_and_x2 = Update(And.of(64));
        105 atomic_or_x2 = Update(Or.of(64));
        106 atomic_xor_x2 = Update(Xor.of(64));
        107 atomic_inc_x2 = Update(Increment.of(64));
        108 atomic_dec_x2 = Update(Decrement.of(64));
    }
    Global | Buffer => {
         77 atomic_add_f32 = Update(AddFloat.of(32));
         78 atomic_pk_add_f16 = Update(AddHalves.of(32));
    }
    Buffer => {
         40 wbl2 = Fence;
         41 invl2 = Fence;
         62 wbinvl1 = Fence;
         63 wbinvl1_vol = Fence;
    }
}

pub(crate) struct VectorInstruction {
    pub(crate) op: VectorOp,
    pub(crate) addressing: Addressing,
    pub(crate) offset: i32,
    pub(crate) data: u16,
    pub(crate) result: u16,
    /// Whether an atomic operation gives the old value.
    pub(crate) returns: bool,
    /// Whether a load goes to the LDS at M0, and not to a register.
    pub(crate) to_lds: bool,
}

impl VectorInstruction {
    pub(crate) fn run(&self, wave: &mut Wave) -> Result<(), FaultKind> {
        let bytes = match self.op {
            VectorOp::Load(element) | VectorOp::Store(element) => element.bytes(),
            VectorOp::Update(atomic) => 4 * atomic.words(),
            VectorOp::Fence => {
                fence(Ordering::SeqCst);
                return Ok(());
            }
        };
        let (simd, exec) = (wave.simd, wave.s.exec());
        if exec == 0 {
            return Ok(());
        }
        let super::Workspace {
            route,
            data,
            offsets,
        } = &mut wave.workspace.memory;
        let spaces = &mut wave.memory;
        if let VectorOp::Load(element) = self.op
            && exec == ALL_LANES
            && !self.to_lds
            && let Some(span) = self
                .addressing
                .span(&self.request(simd, wave.s, wave.v, bytes), &mut offsets[0])
        {
            let step = wave.s.strides.follow(self.result, span.start());
            let to = &mut wave.v[self.result.into()..];
            if sized!(element, spaces.load_span(&span, step, to)) {
                element.extend(simd, &mut to[0], exec);
                return Ok(());
            }
        }
        route.find(&self.addressing, &self.request(simd, wave.s, wave.v, bytes))?;

        match self.op {
            VectorOp::Load(element) => {
                let to = if self.to_lds {
                    &mut data[..]
                } else {
                    &mut wave.v[self.result.into()..]
                };
                sized!(element, spaces.load(simd, route, exec, to))?;
                element.extend(simd, &mut to[0], exec);
                if self.to_lds {
                    let start = wave.s.get(M0) % 0x1_0000;
                    let start = start.wrapping_add_signed(self.offset);
                    offsets[0].update(simd, move |lane, _| start.wrapping_add(4 * lane as u32));
                    spaces
                        .lds
                        .store::<4>(Offsets::unbounded(&offsets[0]), exec, data);
                }
                Ok(())
            }
            VectorOp::Store(element) => {
                let from = element.stored(simd, &wave.v[self.data.into()..], data);
                sized!(element, spaces.store(simd, route, from))
            }
            VectorOp::Update(atomic) => self.update(atomic, spaces, route, exec, wave.v),
            VectorOp::Fence => Ok(()),
        }
    }

    fn request<'a>(
        &self,
        simd: Simd,
        scalars: &'a Scalars,
        rows: &'a [Row],
        bytes: usize,
    ) -> Request<'a> {
        Request {
            simd,
            scalars,
            rows,
            offset: self.offset,
            bytes: bytes as u32,
        }
    }

    fn update(
        &self,
        atomic: Atomic,
        spaces: &mut Spaces,
        route: &Route,
        exec: u64,
        rows: &mut [Row],
    ) -> Result<(), FaultKind> {
        if route.lanes.private != 0 {
            return Err(FaultKind::Unsupported(
                "an atomic operation on private memory",
            ));
        }
        let data = usize::from(self.data);
        for lane in each_lane(exec) {
            let operands =
                [data, data + atomic.words()].map(|row| atomic.operand(&rows[row..], lane));
            let change = |old| atomic.apply(old, operands);
            let old = if route.lanes.global >> lane & 1 != 0 {
                spaces
                    .global
                    .update(route.addresses[lane], atomic.wide, change)?
            } else if route.lanes.lds >> lane & 1 != 0 {
                spaces.lds.update(route.offsets[lane], atomic.wide, change)
            } else {
                0
            };
            if self.returns {
                atomic.set_result(&mut rows[self.result.into()..], lane, old);
            }
        }
        Ok(())
    }
}

impl Spaces<'_, '_> {
    /// Tells whether it loaded. `step` is how far on the instruction is expected to load next.
    fn load_span<const BYTES: usize>(
        &mut self,
        span: &Span,
        step: Option<i32>,
        to: &mut [Row],
    ) -> bool {
        let loaded = self.global.load_span::<BYTES>(span, to);
        if let Some(step) = step {
            span.prefetch::<BYTES>(step);
        }
        loaded
    }

    fn load<const BYTES: usize>(
        &mut self,
        simd: Simd,
        route: &Route,
        exec: u64,
        to: &mut [Row],
    ) -> Result<(), FaultKind> {
        let Lanes {
            global,
            clipped,
            lds,
            private,
        } = route.lanes;
        self.global.load::<BYTES>(&route.addresses, global, to)?;
        if global == exec {
            return Ok(());
        }
        self.lds
            .load::<BYTES>(Offsets::unbounded(&route.offsets), lds, to);
        self.private
            .load::<BYTES>(simd, &route.offsets, private, to)?;
        let outside = exec & !(global | lds | private);
        if outside != 0 {
            for row in &mut to[..BYTES.div_ceil(4)] {
                row.blend(simd, &Row::ZERO, outside);
            }
        }
        for (lane, index, address) in route.clipped_dwords(clipped) {
            self.global
                .read(address, Access::Read, &mut to[index][lane..=lane])?;
        }
        Ok(())
    }

    fn store<const BYTES: usize>(
        &mut self,
        simd: Simd,
        route: &Route,
        from: &[Row],
    ) -> Result<(), FaultKind> {
        let Lanes {
            global,
            clipped,
            lds,
            private,
        } = route.lanes;
        self.global.store::<BYTES>(&route.addresses, global, from)?;
        if lds | private != 0 {
            self.lds
                .store::<BYTES>(Offsets::unbounded(&route.offsets), lds, from);
            self.private
                .store::<BYTES>(simd, &route.offsets, private, from)?;
        }
        for (lane, index, address) in route.clipped_dwords(clipped) {
            self.global.write(address, &from[index][lane..=lane])?;
        }
        Ok(())
    }
}

impl Route {
    /// The lane, number and address of each dword of these lanes that is inside the buffer.
    fn clipped_dwords(&self, lanes: u64) -> impl Iterator<Item = (usize, usize, u64)> {
        each_lane(lanes).flat_map(move |lane| {
            let dwords = 0..self.room[lane] as usize / 4;
            dwords.map(move |index| (lane, index, self.addresses[lane] + 4 * index as u64))
        })
    }
}
