//! Flags that tell later kernels of a NaN or an infinity, so that the host need not wait.

use hip::library::Kernels;
use hip::{Buffer, Grid, Slice, Stream};

use crate::{Element, Result};

static KERNELS: Kernels = Kernels::new(include_str!("flags.hip"));

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sought {
    Nan,
    NanOrInfinity,
}

/// One word on the GPU, which is 0 or 1.
#[derive(Debug)]
pub(crate) struct Flag(Buffer<u32>);

impl Flag {
    pub(crate) fn lowered(stream: &Stream) -> Result<Self> {
        Ok(Self(stream.zeros(1)?))
    }

    pub(crate) fn word(&self) -> Slice<'_, u32> {
        self.0.as_slice()
    }

    pub(crate) fn word_mut(&mut self) -> hip::SliceMut<'_, u32> {
        (&mut self.0).into()
    }

    pub(crate) fn raise_at<T: Element>(
        &mut self,
        stream: &Stream,
        sought: Sought,
        x: Slice<'_, T>,
    ) -> Result<()> {
        let (len, or_infinite) = (x.len(), sought == Sought::NanOrInfinity);
        let grid = Grid::strided(len.div_ceil(8));
        // SAFETY: the kernel reads `len` elements of `x`, and sets the one word atomically.
        unsafe {
            launch!(
                stream,
                "find_nan"[T::NAME],
                grid,
                x,
                len,
                or_infinite,
                &mut self.0
            )
        }
    }
}
