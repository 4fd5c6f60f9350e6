//! Joining tensors along an axis, and taking them apart again.

use std::ffi::c_void;

use crate::cures::{joining as cured, try_newer_kernel};
use crate::descriptor::TensorDescriptor;
use crate::{Dnn, Element, Error, Result, Shape, Tensor, TensorMut};

/// The whole as a matrix, of which each part is some columns.
fn matrix(
    operation: &'static str,
    axis: usize,
    whole: Shape,
    parts: impl Iterator<Item = Shape>,
) -> Result<[usize; 2]> {
    let ([rows, size, after], mut total) = (whole.around(operation, axis)?, 0);
    let others = whole.reduced(&[axis])?;
    for (index, part) in parts.enumerate() {
        if part.reduced(&[axis]).ok() != Some(others) {
            let reason = format_args!(
                "part {index} is {part}, which differs from {whole} in more than axis {axis}"
            );
            return Err(Error::invalid(operation, reason));
        }
        total += part.sizes()[axis];
    }
    if total != size {
        let reason =
            format_args!("axis {axis} of the parts adds up to {total}, but the whole is {whole}");
        return Err(Error::invalid(operation, reason));
    }
    Ok([rows, size * after])
}

impl Dnn {
    /// Lays the parts end to end along an axis of `y`. Its gradient is a [`split`](Self::split).
    #[doc(alias("cat", "miopenCatForward"))]
    pub fn concatenate<T: Element>(
        &self,
        axis: usize,
        parts: &[Tensor<'_, T>],
        mut y: TensorMut<'_, T>,
    ) -> Result<()> {
        let [rows, pitch] = matrix(
            "concatenate",
            axis,
            y.shape,
            parts.iter().map(Tensor::shape),
        )?;
        let parts = parts.iter().filter(|part| !part.shape.is_empty());
        let suits_miopen = cured::miopen_joins(parts.clone().count(), rows, y.shape.len());
        let at_once =
            || self.join_at_once(rows, &Vec::from_iter(parts.clone().copied()), y.reborrow());
        if suits_miopen && try_newer_kernel(at_once)? {
            return Ok(());
        }
        let mut first = 0;
        for part in parts {
            let (width, rest) = (
                part.shape.len() / rows,
                y.data.reborrow().slice_mut(first..)?,
            );
            cured::copy_rows(
                self.stream(),
                [rows, width],
                (part.data, width),
                (rest, pitch),
            )?;
            first += width;
        }
        Ok(())
    }

    /// Cuts an axis of `x` into the parts, in order.
    pub fn split<T: Element>(
        &self,
        axis: usize,
        x: Tensor<'_, T>,
        parts: &mut [TensorMut<'_, T>],
    ) -> Result<()> {
        let [rows, pitch] = matrix("split", axis, x.shape, parts.iter().map(TensorMut::shape))?;
        let mut first = 0;
        for part in parts.iter_mut().filter(|part| !part.shape.is_empty()) {
            let (width, rest) = (part.shape.len() / rows, x.data.slice(first..)?);
            cured::copy_rows(
                self.stream(),
                [rows, width],
                (rest, pitch),
                (part.data.reborrow(), width),
            )?;
            first += width;
        }
        Ok(())
    }

    fn join_at_once<T: Element>(
        &self,
        rows: usize,
        parts: &[Tensor<'_, T>],
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let describe =
            |shape: Shape| TensorDescriptor::row_major::<T, 2>([rows, shape.len() / rows]);
        let of_parts = parts.iter().map(|part| describe(part.shape));
        let (of_parts, of_y) = (of_parts.collect::<Result<Vec<_>>>()?, describe(y.shape)?);
        let raw = Vec::from_iter(of_parts.iter().map(|it| it.raw));
        self.with_raw(|handle, op| {
            let parts = parts.iter().map(|part| Ok(op.read(part.data)?.cast()));
            let parts = parts.collect::<Result<Vec<*const c_void>>>()?;
            let (count, y) = (parts.len() as i32, op.write(y.data)?.cast());
            // SAFETY: each has the elements of its descriptor, and the parts' columns are those of `y`.
            unsafe {
                call!(miopenCatForward(
                    handle,
                    count,
                    raw.as_ptr(),
                    parts.as_ptr(),
                    of_y.raw,
                    y,
                    1
                ))
            }
        })
    }
}
