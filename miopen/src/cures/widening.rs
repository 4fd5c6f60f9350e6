//! Copies in `f32`, for the layers that MIOpen lacks `bf16` in or gets a narrow type wrong in.

use hip::library::{KernelType, Kernels};
use hip::{Buffer, Grid, Slice};
use miopen_sys::miopenDataType_t;

use crate::{AsTensorMut, Dnn, Element, Result, Tensor, TensorMut};

static KERNELS: Kernels = Kernels::new(include_str!("widening.hip"));

pub(crate) fn is_bf16<T: Element>() -> bool {
    T::TYPE == miopenDataType_t::miopenBFloat16
}

pub(crate) fn is_f32<T: Element>() -> bool {
    T::TYPE == miopenDataType_t::miopenFloat
}

impl Dnn {
    pub(crate) fn widen<T: Element>(&self, x: Tensor<'_, T>) -> Result<Buffer<f32>> {
        let (stream, len) = (self.stream(), x.shape.len());
        let mut wide = stream.alloc(len)?;
        // SAFETY: the kernel reads `len` elements of `x`, and writes as many of `wide`.
        unsafe {
            launch!(stream, "convert"[T::NAME, f32::NAME], Grid::strided(len), x.data, &mut wide, len)?
        };
        Ok(wide)
    }

    pub(crate) fn narrow<'a, T: Element>(
        &self,
        wide: impl Into<Slice<'a, f32>>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let wide = wide.into();
        let (stream, len) = (self.stream(), y.shape.len().min(wide.len()));
        // SAFETY: the kernel reads `len` elements of `wide`, and writes as many of `y`.
        unsafe {
            launch!(stream, "convert"[f32::NAME, T::NAME], Grid::strided(len), wide, y.data, len)
        }
    }

    /// Runs a layer on copies in `f32`.
    pub(crate) fn in_f32<T: Element, const N: usize>(
        &self,
        inputs: [Tensor<'_, T>; N],
        output: TensorMut<'_, T>,
        layer: impl FnOnce([Tensor<'_, f32>; N], TensorMut<'_, f32>) -> Result<()>,
    ) -> Result<()> {
        let copies = inputs.iter().map(|&input| self.widen(input));
        let copies = copies.collect::<Result<Vec<_>>>()?;
        let inputs = std::array::from_fn(|at| Tensor {
            data: (&copies[at]).into(),
            shape: inputs[at].shape,
        });
        let mut wide = self.stream().alloc(output.shape.len())?;
        layer(inputs, wide.tensor_mut(output.shape)?)?;
        self.narrow(&wide, output)
    }
}
