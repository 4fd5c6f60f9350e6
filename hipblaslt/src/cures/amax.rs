//! hipBLASLt's amax runs on one compute unit, has no `bf16`, and aborts on a GPU that it has no
//! kernel for.

use hip::library::Kernels;
use hip::{Grid, Slice, SliceMut};

use super::activation::wide_float;
use crate::{BiasElement, BlasLt, Error, Result};

static KERNELS: Kernels = Kernels::new(include_str!("amax.hip"));

/// The elements that a block should have, and the blocks that fill a large GPU.
const SHARE: usize = 256 * 16;
const MOST_BLOCKS: usize = 2048;

impl BlasLt {
    /// Stores the greatest magnitude of the elements that are numbers, or 0 if there are none, in
    /// the one element of `amax`. The scale for 8 bits is made from it.
    ///
    /// It is what [`save_amax`](crate::Matmul::save_amax) gives, for any tensor. Nothing waits.
    #[doc(alias = "hipblasltExtAMax")]
    pub fn amax<'a, 'b, T: BiasElement>(
        &self,
        x: impl Into<Slice<'a, T>>,
        amax: impl Into<SliceMut<'b, f32>>,
    ) -> Result<()> {
        let (stream, x, mut amax) = (self.stream(), x.into(), amax.into());
        Error::ensure_len("amax", "the result", amax.len(), 1)?;
        let kernel = KERNELS.get(
            stream.device(),
            "raise_amax",
            wide_float(T::TYPE).as_slice(),
        )?;
        stream.fill(amax.reborrow(), 0.0)?;
        let grid = Grid::new(x.len().div_ceil(SHARE).min(MOST_BLOCKS), 256);
        // SAFETY: the kernel reads the elements of `x`, and writes one number.
        Ok(unsafe { kernel.on(stream).arg(x).arg(x.len()).arg(amax).launch(grid) }?)
    }
}
