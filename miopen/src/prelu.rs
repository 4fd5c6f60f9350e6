//! A leaky ReLU whose slopes are learned.

use hip::{Slice, SliceMut};

use crate::cures::{prelu as cured, try_newer_kernel};
use crate::descriptor::{TensorDescriptor, workspace_address};
use crate::tensor::ensure_len;
use crate::{Dnn, Element, Result, Shape, Tensor, TensorMut};

/// The tensor as a block with a slope for each place on its middle axis.
fn block(operation: &'static str, x: Shape, slopes: usize) -> Result<[usize; 3]> {
    if slopes == 1 {
        return Ok([1, 1, x.len()]);
    }
    let block = x.around(operation, 1)?;
    ensure_len(operation, "slopes", slopes, block[1])?;
    Ok(block)
}

impl Dnn {
    /// `y = x` where that is positive, and else `x` times a slope. There is one slope for each
    /// channel, or one for all.
    pub fn prelu<'a, T: Element>(
        &self,
        x: Tensor<'_, T>,
        slopes: impl Into<Slice<'a, T>>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let slopes = slopes.into();
        let block = block("prelu", x.shape, slopes.len())?;
        y.shape.ensure("prelu", "y", x.shape)?;
        if x.shape.is_empty() {
            return Ok(());
        }
        cured::forward(self.stream(), block, x, slopes, y)
    }

    /// The gradients of a [`prelu`](Self::prelu) with the same `x` and `slopes`.
    #[doc(alias = "miopenPReLUBackward")]
    pub fn prelu_backward<'a, 'b, T: Element>(
        &self,
        x: Tensor<'_, T>,
        slopes: impl Into<Slice<'a, T>>,
        dy: Tensor<'_, T>,
        d_slopes: impl Into<SliceMut<'b, T>>,
        mut dx: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "prelu_backward";
        let (slopes, mut d_slopes) = (slopes.into(), d_slopes.into());
        let block @ [before, channels, after] = block(NAME, x.shape, slopes.len())?;
        ensure_len(NAME, "d_slopes", d_slopes.len(), channels)?;
        dy.shape.ensure(NAME, "dy", x.shape)?;
        dx.shape.ensure(NAME, "dx", x.shape)?;
        if x.shape.is_empty() {
            return Ok(self.stream().fill(d_slopes, T::default())?);
        }
        // A launch has fewer than 2^32 threads.
        let suits_waves =
            before * after <= cured::SHORT_CHANNEL && (2..1 << 26).contains(&channels);
        let by_waves =
            || self.prelu_by_waves(block, [x, dy], slopes, d_slopes.reborrow(), dx.reborrow());
        if suits_waves && try_newer_kernel(by_waves)? {
            return Ok(());
        }
        cured::backward(self.stream(), block, [x, dy], slopes, d_slopes, dx)
    }

    /// MIOpen's backward pass, in which one wave sums each channel.
    fn prelu_by_waves<T: Element>(
        &self,
        block @ [_, channels, _]: [usize; 3],
        [x, dy]: [Tensor<'_, T>; 2],
        slopes: Slice<'_, T>,
        d_slopes: SliceMut<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        let block = TensorDescriptor::row_major::<T, 3>(block)?;
        let (line, mut bytes) = (TensorDescriptor::row_major::<T, 1>([channels])?, 0);
        // SAFETY: the descriptors are live, and MIOpen writes one size.
        self.with_raw(|handle, _| unsafe {
            call!(miopenGetPReLUBackwardWorkspaceSize(
                handle,
                block.raw,
                line.raw,
                &raw mut bytes
            ))
        })?;
        let mut workspace = self.stream().alloc(bytes)?;
        self.with_raw(|handle, op| {
            let (x, slopes) = (op.read(x.data)?.cast(), op.read(slopes)?.cast());
            let (dy, workspace) = (
                op.read(dy.data)?.cast(),
                workspace_address(op, &mut workspace)?,
            );
            let (dx, d_slopes) = (op.write(dx.data)?.cast(), op.write(d_slopes)?.cast());
            let (block, line) = (block.raw, line.raw);
            // SAFETY: each has the elements of its descriptor, and the workspace is as asked.
            unsafe {
                call!(miopenPReLUBackward(
                    handle, workspace, bytes, block, x, line, slopes, block, dy, block, dx, line,
                    d_slopes
                ))
            }
        })
    }
}
