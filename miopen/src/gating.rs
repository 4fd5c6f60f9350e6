//! The gated linear unit.

use crate::cures::{gating as cured, try_newer_kernel};
use crate::descriptor::TensorDescriptor;
use crate::{Dnn, Element, Error, Result, Shape, Tensor, TensorMut};

/// The output as rows, in each of which the values are adjacent.
fn matrix(
    operation: &'static str,
    axis: usize,
    x: Shape,
    (name, y): (&str, Shape),
) -> Result<[usize; 2]> {
    let [rows, size, after] = x.around(operation, axis)?;
    if size % 2 == 1 {
        let reason = format_args!("axis {axis} of {x} has no halves");
        return Err(Error::invalid(operation, reason));
    }
    y.ensure(operation, name, x.resized(axis, size / 2)?)?;
    Ok([rows, size / 2 * after])
}

/// The input and the output, if they are one row.
fn describe<T: Element>(width: usize) -> Result<[TensorDescriptor; 2]> {
    Ok([
        TensorDescriptor::row_major::<T, 1>([2 * width])?,
        TensorDescriptor::row_major::<T, 1>([width])?,
    ])
}

impl Dnn {
    /// `y = a * sigmoid(b)`, where `a` and `b` are the first and the second half of an axis of `x`.
    #[doc(alias = "miopenGLUForward")]
    pub fn glu<T: Element>(
        &self,
        axis: usize,
        x: Tensor<'_, T>,
        mut y: TensorMut<'_, T>,
    ) -> Result<()> {
        let [rows, width] = matrix("glu", axis, x.shape, ("y", y.shape))?;
        if x.shape.is_empty() {
            return Ok(());
        }
        if rows == 1 && try_newer_kernel(|| self.gate_row(x, y.reborrow()))? {
            return Ok(());
        }
        cured::forward(self.stream(), width, x, y)
    }

    /// The gradient of a [`glu`](Self::glu) with the same `axis` and `x`.
    #[doc(alias = "miopenGLUBackward")]
    pub fn glu_backward<T: Element>(
        &self,
        axis: usize,
        x: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        mut dx: TensorMut<'_, T>,
    ) -> Result<()> {
        let [rows, width] = matrix("glu_backward", axis, x.shape, ("dy", dy.shape))?;
        dx.shape.ensure("glu_backward", "dx", x.shape)?;
        if x.shape.is_empty() {
            return Ok(());
        }
        if rows == 1 && try_newer_kernel(|| self.gate_row_backward(x, dy, dx.reborrow()))? {
            return Ok(());
        }
        cured::backward(self.stream(), width, [x, dy], dx)
    }

    fn gate_row<T: Element>(&self, x: Tensor<'_, T>, y: TensorMut<'_, T>) -> Result<()> {
        let [whole, half] = describe::<T>(y.shape.len())?;
        self.with_raw(|handle, op| {
            let (x, y) = (op.read(x.data)?.cast(), op.write(y.data)?.cast());
            // SAFETY: each has the elements of its descriptor.
            unsafe { call!(miopenGLUForward(handle, whole.raw, x, half.raw, y, 0)) }
        })
    }

    fn gate_row_backward<T: Element>(
        &self,
        x: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        let [whole, half] = describe::<T>(dy.shape.len())?;
        self.with_raw(|handle, op| {
            let (x, dy) = (op.read(x.data)?.cast(), op.read(dy.data)?.cast());
            let dx = op.write(dx.data)?.cast();
            // SAFETY: each has the elements of its descriptor.
            unsafe {
                call!(miopenGLUBackward(
                    handle, whole.raw, x, half.raw, dy, whole.raw, dx, 0
                ))
            }
        })
    }
}
