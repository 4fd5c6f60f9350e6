//! The bias of an all-reduce: RCCL's kernel adds it where that is sound, and ours does otherwise.
//!
//! RCCL has such kernels for few GPUs, and crashes on others. It drops the bias of a single rank,
//! and gives all-reduces of one group the same kernel, with or without one.

use std::cell::Cell;

use hip::library::Kernels;
use hip::{Grid, Slice};

use crate::rank::Rank;
use crate::version::version;
use crate::{Element, Error, ErrorKind, Result};

static KERNELS: Kernels = Kernels::new(
    "template <class T> __global__ void add_bias(const unsigned char* bias, unsigned char* sums, size_t count) {
        for (size_t i = first_index(); i < count; i += index_step()) {
            ((T*)sums)[i] = T(widen(((T*)sums)[i]) + widen(((const T*)bias)[i]));
        }
    }",
);

#[derive(Debug)]
pub(crate) struct Bias<'a> {
    pub(crate) bytes: Slice<'a, u8>,
    /// What the elements are added as.
    element: &'static str,
    can_fuse: bool,
    is_fused: Cell<bool>,
}

impl<'a> Bias<'a> {
    pub(crate) fn new<T: Element>(on: &Rank, bias: Slice<'a, T>) -> Result<Self> {
        let element = T::ADDED_AS.ok_or_else(|| {
            let reason = "8-bit floats take no bias";
            Error::refused("all_reduce_with_bias", ErrorKind::NotSupported, reason)
        })?;
        // Later versions drop the bias of a buffer in a window.
        let is_sound = version()?.is_at_least(2, 27) && !version()?.is_at_least(2, 28);
        Ok(Self {
            bytes: bias.as_bytes(),
            element,
            can_fuse: is_sound
                && on.rank_count > 1
                && on.device().target()?.architecture() == "gfx942",
            is_fused: Cell::new(false),
        })
    }

    /// Leaves it to RCCL if that can add it. Its call must be the rank's only one in the group.
    pub(crate) fn fuse(&self) {
        self.is_fused.set(self.can_fuse);
    }

    pub(crate) fn is_fused(&self) -> bool {
        self.is_fused.get()
    }

    /// Queues its addition, unless RCCL does that.
    ///
    /// # Safety
    ///
    /// `sums` comes from an exclusive borrow, and both have `count` elements.
    pub(crate) unsafe fn add_to(&self, on: &Rank, sums: Slice<'_, u8>, count: usize) -> Result<()> {
        if self.is_fused() || count == 0 {
            return Ok(());
        }
        let kernel = KERNELS.get(on.device(), "add_bias", &[self.element])?;
        let mut launch = kernel.on(&on.stream);
        launch.arg(self.bytes).shared_mut_arg(sums).arg(count);
        // SAFETY: the caller's promise.
        Ok(unsafe { launch.launch(Grid::strided(count)) }?)
    }
}
