//! `bf16`, which rocRAND lacks.

use hip::library::Kernels;
use hip::{Grid, SliceMut, Stream, bf16};

use crate::element::Drawn;
use crate::{Float, Result};

static KERNELS: Kernels = Kernels::new(
    "__global__ void round_to_bf16(const float* wide, bf16* values, size_t len) {
        for (size_t i = first_index(); i < len; i += index_step()) values[i] = bf16(wide[i]);
    }",
);

impl Float for bf16 {}

impl Drawn for bf16 {
    type Raw = f32;

    fn fill(
        stream: &Stream,
        mut output: SliceMut<'_, Self>,
        draw: impl FnOnce(SliceMut<'_, f32>) -> Result<()>,
    ) -> Result<()> {
        // All that may fail comes before the sequence moves on.
        let (kernel, len) = (
            KERNELS.get(stream.device(), "round_to_bf16", &[])?,
            output.len(),
        );
        stream.submit(|op| op.write(output.reborrow()).map(drop))?;
        let mut wide = stream.alloc(len)?;
        draw(wide.as_slice_mut())?;
        if len == 0 {
            return Ok(());
        }
        let mut launch = kernel.on(stream);
        // SAFETY: the kernel reads `len` numbers, and writes as many.
        Ok(unsafe {
            launch
                .arg(&wide)
                .arg(output)
                .arg(len)
                .launch(Grid::strided(len))
        }?)
    }
}
