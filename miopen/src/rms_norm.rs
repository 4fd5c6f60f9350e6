//! Scaling each row by its root mean square.

use hip::{Buffer, Slice, SliceMut};
use miopen_sys::miopenNormMode_t;

use crate::cures::normalization as cured;
use crate::descriptor::TensorDescriptor;
use crate::tensor::ensure_len;
use crate::{Dnn, Element, Error, Result, Shape, Tensor, TensorMut};

/// MIOpen gives each row 256 threads, and a launch has fewer than 2^32.
const ROWS_IN_A_LAUNCH: usize = 1 << 23;

fn matrix(operation: &'static str, shape: Shape, scale_len: usize) -> Result<[usize; 2]> {
    let [rows, columns, 1] = shape.around(operation, shape.sizes().len() - 1)? else {
        let reason = format_args!("in {shape}, the elements of the last axis are not adjacent");
        return Err(Error::unsupported(operation, reason));
    };
    ensure_len(operation, "the scale", scale_len, columns)?;
    Ok([rows, columns])
}

impl Dnn {
    /// `y = scale * x / sqrt(mean(x^2) + epsilon)` along the last axis, as in T5 and Llama.
    #[doc(alias = "miopenT5LayerNormForward")]
    pub fn rms_norm<'a, T: Element>(
        &self,
        x: Tensor<'_, T>,
        scale: impl Into<Slice<'a, T>>,
        epsilon: f64,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let scale = scale.into();
        let [rows, columns] = matrix("rms_norm", x.shape, scale.len())?;
        y.shape.ensure("rms_norm", "y", x.shape)?;
        if x.shape.is_empty() {
            return Ok(());
        }
        let mut inverses: Buffer<T> = self.stream().alloc(rows.min(ROWS_IN_A_LAUNCH))?;
        let row = TensorDescriptor::row_major::<T, 1>([columns])?;
        self.with_raw(|handle, op| {
            let (x, scale) = (op.read(x.data)?, op.read(scale)?);
            let (y, inverses) = (op.write(y.data)?, op.write(&mut inverses)?);
            for first in (0..rows).step_by(ROWS_IN_A_LAUNCH) {
                let count = ROWS_IN_A_LAUNCH.min(rows - first);
                let block = TensorDescriptor::row_major::<T, 2>([count, columns])?;
                let column = TensorDescriptor::row_major::<T, 1>([count])?;
                // SAFETY: from row `first` on, each has the elements of its descriptor.
                unsafe {
                    call!(miopenT5LayerNormForward(
                        handle,
                        miopenNormMode_t::MIOPEN_WEIGHT_BIAS_T5,
                        block.raw,
                        x.wrapping_add(first * columns).cast(),
                        row.raw,
                        scale.cast(),
                        epsilon as f32,
                        block.raw,
                        y.wrapping_add(first * columns).cast(),
                        column.raw,
                        inverses.cast()
                    ))?
                };
            }
            Ok(())
        })
    }

    /// The gradients of an [`rms_norm`](Self::rms_norm) with the same `x`, `scale` and `epsilon`.
    #[doc(alias = "miopenT5LayerNormBackward")]
    pub fn rms_norm_backward<'a, 'b, T: Element>(
        &self,
        x: Tensor<'_, T>,
        scale: impl Into<Slice<'a, T>>,
        epsilon: f64,
        dy: Tensor<'_, T>,
        d_scale: impl Into<SliceMut<'b, T>>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "rms_norm_backward";
        let (scale, d_scale) = (scale.into(), d_scale.into());
        let [_, columns] = matrix(NAME, x.shape, scale.len())?;
        ensure_len(NAME, "d_scale", d_scale.len(), columns)?;
        dy.shape.ensure(NAME, "dy", x.shape)?;
        dx.shape.ensure(NAME, "dx", x.shape)?;
        if x.shape.is_empty() {
            return Ok(self.stream().fill(d_scale, T::default())?);
        }
        cured::rms_backward(self.stream(), [x, dy], scale, epsilon, d_scale, dx)
    }
}
