//! Scalar memory instructions (SMEM).

use std::sync::atomic::{Ordering, fence};

use self::{Base::*, ScalarOp::*};
use super::atomic::{Atomic, Change::*};
use super::route::Descriptor;
use super::table;
use crate::bits::split;
use crate::wave::{Scalars, Wave};
use crate::{Access, FaultKind};

/// What the base registers hold.
#[derive(Clone, Copy)]
pub(crate) enum Base {
    Pointer,
    /// A descriptor. Dwords beyond its size load as zero and are not stored.
    Buffer,
}

#[derive(Clone, Copy)]
pub(crate) enum ScalarOp {
    /// Of this many dwords.
    Load(Base, u8),
    Store(Base, u8),
    Update(Base, Atomic),
    Clock {
        tick_nanoseconds: u8,
    },
    /// Writes back or invalidates a cache, of which there are none.
    Fence,
}

table! {
    fn find_scalar -> ScalarOp {
          0 s_load_dword = Load(Pointer, 1);
          1 s_load_dwordx2 = Load(Pointer, 2);
          2 s_load_dwordx4 = Load(Pointer, 4);
          3 s_load_dwordx8 = Load(Pointer, 8);
          4 s_load_dwordx16 = Load(Pointer, 16);
          8 s_buffer_load_dword = Load(Buffer, 1);
          9 s_buffer_load_dwordx2 = Load(Buffer, 2);
         10 s_buffer_load_dwordx4 = Load(Buffer, 4);
         11 s_buffer_load_dwordx8 = Load(Buffer, 8);
         12 s_buffer_load_dwordx16 = Load(Buffer, 16);
         16 s_store_dword = Store(Pointer, 1);
         17 s_store_dwordx2 = Store(Pointer, 2);
         18 s_store_dwordx4 = Store(Pointer, 4);
         24 s_buffer_store_dword = Store(Buffer, 1);
         25 s_buffer_store_dwordx2 = Store(Buffer, 2);
         26 s_buffer_store_dwordx4 = Store(Buffer, 4);
         32 s_dcache_inv = Fence;
         33 s_dcache_wb = Fence;
         34 s_dcache_inv_vol = Fence;
         35 s_dcache_wb_vol = Fence;
         36 s_memtime = Clock { tick_nanoseconds: 1 };
         37 s_memrealtime = Clock { tick_nanoseconds: 40 };
         64 s_buffer_atomic_swap = Update(Buffer, Swap.of(32));
         65 s_buffer_atomic_cmpswap = Update(Buffer, CompareSwap.of(32));
         66 s_buffer_atomic_add = Update(Buffer, Add.of(32));
         67 s_buffer_atomic_sub = Update(Buffer, Subtract.of(32));
         68 s_buffer_atomic_smin = Update(Buffer, MinSigned.of(32));
         69 s_buffer_atomic_umin = Update(Buffer, MinUnsigned.of(32));
         70 s_buffer_atomic_smax = Update(Buffer, MaxSigned.of(32));
         71 s_buffer_atomic_umax = Update(Buffer, MaxUnsigned.of(32));
         72 s_buffer_atomic_and = Update(Buffer, And.of(32));
         73 s_buffer_atomic_or = Update(Buffer, Or.of(32));
         74 s_buffer_atomic_xor = Update(Buffer, Xor.of(32));
         75 s_buffer_atomic_inc = Update(Buffer, Increment.of(32));
         76 s_buffer_atomic_dec = Update(Buffer, Decrement.of(32));
         96 s_buffer_atomic_swap_x2 = Update(Buffer, Swap.of(64));
         97 s_buffer_atomic_cmpswap_x2 = Update(Buffer, CompareSwap.of(64));
         98 s_buffer_atomic_add_x2 = Update(Buffer, Add.of(64));
         99 s_buffer_atomic_sub_x2 = Update(Buffer, Subtract.of(64));
        100 s_buffer_atomic_smin_x2 = Update(Buffer, MinSigned.of(64));
        101 s_buffer_atomic_umin_x2 = Update(Buffer, MinUnsigned.of(64));
        102 s_buffer_atomic_smax_x2 = Update(Buffer, MaxSigned.of(64));
        103 s_buffer_atomic_umax_x2 = Update(Buffer, MaxUnsigned.of(64));
        104 s_buffer_atomic_and_x2 = Update(Buffer, And.of(64));
        105 s_buffer_atomic_or_x2 = Update(Buffer, Or.of(64));
        106 s_buffer_atomic_xor_x2 = Update(Buffer, Xor.of(64));
        107 s_buffer_atomic_inc_x2 = Update(Buffer, Increment.of(64));
        108 s_buffer_atomic_dec_x2 = Update(Buffer, Decrement.of(64));
        128 s_atomic_swap = Update(Pointer, Swap.of(32));
        129 s_atomic_cmpswap = Update(Pointer, CompareSwap.of(32));
        130 s_atomic_add = Update(Pointer, Add.of(32));
        131 s_atomic_sub = Update(Pointer, Subtract.of(32));
        132 s_atomic_smin = Update(Pointer, MinSigned.of(32));
        133 s_atomic_umin = Update(Pointer, MinUnsigned.of(32));
        134 s_atomic_smax = Update(Pointer, MaxSigned.of(32));
        135 s_atomic_umax = Update(Pointer, MaxUnsigned.of(32));
        136 s_atomic_and = Update(Pointer, And.of(32));
        137 s_atomic_or = Update(Pointer, Or.of(32));
        138 s_atomic_xor = Update(Pointer, Xor.of(32));
        139 s_atomic_inc = Update(Pointer, Increment.of(32));
        140 s_atomic_dec = Update(Pointer, Decrement.of(32));
        160 s_atomic_swap_x2 = Update(Pointer, Swap.of(64));
        161 s_atomic_cmpswap_x2 = Update(Pointer, CompareSwap.of(64));
        162 s_atomic_add_x2 = Update(Pointer, Add.of(64));
        163 s_atomic_sub_x2 = Update(Pointer, Subtract.of(64));
        164 s_atomic_smin_x2 = Update(Pointer, MinSigned.of(64));
        165 s_atomic_umin_x2 = Update(Pointer, MinUnsigned.of(64));
        166 s_atomic_smax_x2 = Update(Pointer, MaxSigned.of(64));
        167 s_atomic_umax_x2 = Update(Pointer, MaxUnsigned.of(64));
        168 s_atomic_and_x2 = Update(Pointer, And.of(64));
        169 s_atomic_or_x2 = Update(Pointer, Or.of(64));
        170 s_atomic_xor_x2 = Update(Pointer, Xor.of(64));
        171 s_atomic_inc_x2 = Update(Pointer, Increment.of(64));
        172 s_atomic_dec_x2 = Update(Pointer, Decrement.of(64));
    }
}

pub(crate) struct ScalarInstruction {
    pub(crate) op: ScalarOp,
    pub(crate) base: u8,
    pub(crate) data: u8,
    pub(crate) offset: i32,
    pub(crate) offset_register: Option<u8>,
    /// Whether an atomic operation gives the old value.
    pub(crate) returns: bool,
}

impl ScalarInstruction {
    pub(crate) fn run(&self, wave: &mut Wave) -> Result<(), FaultKind> {
        let (scalars, memory) = (&mut *wave.s, &mut *wave.memory.global);
        match self.op {
            Load(base, dwords) => {
                let (address, inside) = self.locate(scalars, base, dwords.into());
                let (loaded, beyond) = scalars.tuple(self.data, dwords.into()).split_at_mut(inside);
                memory.read(address, Access::Read, loaded)?;
                beyond.fill(0);
            }
            Store(base, dwords) => {
                let (address, inside) = self.locate(scalars, base, dwords.into());
                memory.write(address, scalars.tuple(self.data, inside))?;
            }
            Update(base, atomic) => {
                let dwords = atomic.words();
                let (address, inside) = self.locate(scalars, base, dwords);
                let operands =
                    [self.data, self.data + dwords as u8].map(|first| match atomic.wide {
                        true => scalars.pair(first),
                        false => scalars.get(first).into(),
                    });
                let old = match inside == dwords {
                    true => {
                        memory.update(address, atomic.wide, |old| atomic.apply(old, operands))?
                    }
                    false => 0,
                };
                if self.returns {
                    scalars
                        .tuple(self.data, dwords)
                        .copy_from_slice(&split(old)[..dwords]);
                }
            }
            Clock { tick_nanoseconds } => {
                scalars.set_pair(
                    self.data,
                    wave.machine.nanoseconds() / u64::from(tick_nanoseconds),
                );
            }
            Fence => fence(Ordering::SeqCst),
        }
        Ok(())
    }

    /// The address, and how many of the dwords from there are in range.
    fn locate(&self, scalars: &Scalars, base: Base, dwords: usize) -> (u64, usize) {
        let from_register = self
            .offset_register
            .map_or(0, |register| scalars.get(register));
        let offset = i64::from(self.offset) + i64::from(from_register);
        let (start, inside) = match base {
            Pointer => (scalars.pair(self.base), dwords),
            Buffer => {
                let buffer = Descriptor::read(scalars, self.base);
                let size = i64::from(buffer.records) * i64::from(buffer.stride.max(1));
                (
                    buffer.base,
                    ((size - offset) / 4).clamp(0, dwords as i64) as usize,
                )
            }
        };
        (start.wrapping_add_signed(offset) & !3, inside)
    }
}
