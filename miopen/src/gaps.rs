//! Kernels of our own, and through them `bf16` for the layers that MIOpen lacks it in.

use hip::{Buffer, Grid, Kernel};
use miopen_sys::miopenDataType_t;

use crate::{AsTensorMut, Dnn, Element, Result, Tensor, TensorMut};

pub(crate) fn is_bf16<T: Element>() -> bool {
    T::TYPE == miopenDataType_t::miopenBFloat16
}

/// Where there is a `T`, it is `bf16`.
impl Dnn {
    pub(crate) fn own_kernel(&self, name: &str) -> Result<Kernel> {
        let module = match self.gaps.get() {
            Some(module) => module,
            None => {
                let module = self.stream().device().compile(include_str!("gaps.hip"))?;
                self.gaps.get_or_init(|| module)
            }
        };
        Ok(module.kernel(name)?)
    }

    pub(crate) fn widen<T: Element>(&self, x: Tensor<'_, T>) -> Result<Buffer<f32>> {
        let (kernel, x) = (self.own_kernel("widen")?, x.data.cast::<u16>()?);
        let (mut wide, len) = (self.stream().alloc(x.len())?, x.len());
        let mut launch = kernel.on(self.stream());
        launch.arg(x).arg(&mut wide).arg(len);
        // SAFETY: the kernel reads `len` elements of `x`, and writes as many of `wide`.
        unsafe { launch.launch(Grid::for_elements(len))? };
        Ok(wide)
    }

    pub(crate) fn narrow<T: Element>(&self, wide: &Buffer<f32>, y: TensorMut<'_, T>) -> Result<()> {
        let (kernel, y) = (self.own_kernel("narrow")?, y.data.cast::<u16>()?);
        let len = y.len().min(wide.len());
        let mut launch = kernel.on(self.stream());
        launch.arg(wide).arg(y).arg(len);
        // SAFETY: the kernel reads `len` elements of `wide`, and writes as many of `y`.
        unsafe { launch.launch(Grid::for_elements(len))? };
        Ok(())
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
