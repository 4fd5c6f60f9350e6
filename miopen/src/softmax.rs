//! Softmax along one axis.

use miopen_sys::{miopenSoftmaxAlgorithm_t, miopenSoftmaxMode_t};

use crate::cures::softmax as cured;
use crate::descriptor::{ONE, TensorDescriptor, ZERO};
use crate::{Dnn, Element, Result, Tensor, TensorMut};

/// What a softmax gives. Both subtract the maximum first, so large inputs do not overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Softmax {
    /// `exp(x) / sum(exp(x))`
    Plain,
    /// The logarithm of that.
    Log,
}

const PLAIN: miopenSoftmaxAlgorithm_t = miopenSoftmaxAlgorithm_t::MIOPEN_SOFTMAX_ACCURATE;

/// Any axis is the channels of some block. For adjacent elements MIOpen has a kernel of its own.
fn describe<T: Element>(
    [before, size, after]: [usize; 3],
) -> Result<(TensorDescriptor, miopenSoftmaxMode_t)> {
    let mode = match after {
        1 => miopenSoftmaxMode_t::MIOPEN_SOFTMAX_MODE_INSTANCE,
        _ => miopenSoftmaxMode_t::MIOPEN_SOFTMAX_MODE_CHANNEL,
    };
    Ok((
        TensorDescriptor::row_major::<T, 4>([before, size, 1, after])?,
        mode,
    ))
}

impl Dnn {
    /// `y = softmax(x)` along `axis`.
    #[doc(alias("miopenSoftmaxForward", "miopenSoftmaxForward_V2"))]
    pub fn softmax<T: Element>(
        &self,
        kind: Softmax,
        axis: usize,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        y.shape.ensure("softmax", "y", x.shape)?;
        let block = x.shape.around("softmax", axis)?;
        if x.shape.is_empty() {
            return Ok(());
        }
        if cured::is_needed_forward::<T>(kind, block) {
            return cured::forward(self.stream(), kind, block, x, y);
        }
        let (block, mode) = describe::<T>(block)?;
        self.with_raw(|handle, op| {
            let (x, y) = (op.read(x.data)?, op.write(y.data)?);
            // SAFETY: both have the elements of `block`.
            unsafe {
                call!(miopenSoftmaxForward_V2(
                    handle,
                    ONE,
                    block.raw,
                    x.cast(),
                    ZERO,
                    block.raw,
                    y.cast(),
                    PLAIN,
                    mode
                ))
            }
        })
    }

    /// The gradient `dx`, from the `y` of [`softmax`](Self::softmax).
    #[doc(alias("miopenSoftmaxBackward", "miopenSoftmaxBackward_V2"))]
    pub fn softmax_backward<T: Element>(
        &self,
        kind: Softmax,
        axis: usize,
        y: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        dy.shape.ensure("softmax_backward", "dy", y.shape)?;
        dx.shape.ensure("softmax_backward", "dx", y.shape)?;
        let block = y.shape.around("softmax_backward", axis)?;
        if y.shape.is_empty() {
            return Ok(());
        }
        if cured::is_needed::<T>(kind, block) {
            return cured::backward(self.stream(), kind, block, [y, dy], dx);
        }
        let (block, mode) = describe::<T>(block)?;
        self.with_raw(|handle, op| {
            let (y, dy, dx) = (op.read(y.data)?, op.read(dy.data)?, op.write(dx.data)?);
            // SAFETY: all three have the elements of `block`.
            unsafe {
                call!(miopenSoftmaxBackward_V2(
                    handle,
                    ONE,
                    block.raw,
                    y.cast(),
                    block.raw,
                    dy.cast(),
                    ZERO,
                    block.raw,
                    dx.cast(),
                    PLAIN,
                    mode
                ))
            }
        })
    }
}
