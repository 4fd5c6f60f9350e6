//! Functions of each element.

use miopen_sys::{miopenActivationDescriptor, miopenActivationMode_t as Mode};

use crate::cures::activation::Cured;
use crate::cures::is_bf16;
use crate::descriptor::{Descriptor, ONE, TensorDescriptor, ZERO};
use crate::{AsTensorMut, Dnn, Element, Result, Tensor, TensorMut};

/// A function that is applied to each element.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// `max(x, 0)`
    Relu,
    /// `x` if it is positive, and else `x` times this slope.
    LeakyRelu(f32),
    /// `max(x, 0)`, up to this ceiling.
    ClippedRelu(f32),
    /// `x` if it is positive, and else `exp(x) - 1` times this factor.
    Elu(f32),
    /// `1 / (1 + exp(-x))`
    Sigmoid,
    /// `tanh(x)`
    Tanh,
    /// `ln(1 + exp(x))`
    Softplus,
    /// `|x|`
    Abs,
}

impl Activation {
    /// MIOpen's mode and its `alpha`. Its `beta` and `gamma` are 1.
    pub(crate) fn raw(self) -> (Mode, f32) {
        match self {
            Self::Relu => (Mode::miopenActivationRELU, 1.0),
            Self::LeakyRelu(slope) => (Mode::miopenActivationLEAKYRELU, slope),
            Self::ClippedRelu(ceiling) => (Mode::miopenActivationCLIPPEDRELU, ceiling),
            Self::Elu(factor) => (Mode::miopenActivationELU, factor),
            Self::Sigmoid => (Mode::miopenActivationLOGISTIC, 1.0),
            Self::Tanh => (Mode::miopenActivationTANH, 1.0),
            Self::Softplus => (Mode::miopenActivationSOFTRELU, 1.0),
            Self::Abs => (Mode::miopenActivationABS, 1.0),
        }
    }

    fn describe(self) -> Result<Descriptor<miopenActivationDescriptor>> {
        let (mode, alpha) = self.raw();
        // SAFETY: the functions are a pair, and the descriptor is ours.
        unsafe {
            let this = Descriptor::new(
                "miopenCreateActivationDescriptor",
                miopen_sys::miopenCreateActivationDescriptor,
                miopen_sys::miopenDestroyActivationDescriptor,
            )?;
            call!(miopenSetActivationDescriptor(
                this.raw,
                mode,
                alpha.into(),
                1.0,
                1.0
            ))?;
            Ok(this)
        }
    }
}

impl Dnn {
    /// `y = function(x)`
    #[doc(alias = "miopenActivationForward")]
    pub fn activate<T: Element>(
        &self,
        function: Activation,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        y.shape.ensure("activate", "y", x.shape)?;
        self.activate_from(function, Some(x), y)
    }

    /// `x = function(x)`
    pub fn activate_in_place<T: Element>(
        &self,
        function: Activation,
        x: TensorMut<'_, T>,
    ) -> Result<()> {
        self.activate_from(function, None, x)
    }

    fn activate_from<T: Element>(
        &self,
        function: Activation,
        x: Option<Tensor<'_, T>>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        if y.shape.is_empty() {
            return Ok(());
        }
        if let Some(cured) = Cured::of(function) {
            return cured.forward(self.stream(), x, y);
        }
        if is_bf16::<T>() {
            let mut wide = self.widen(x.unwrap_or(y.as_tensor()))?;
            self.activate_in_place(function, wide.tensor_mut(y.shape)?)?;
            return self.narrow(&wide, y);
        }
        let row = TensorDescriptor::row_major::<T, 4>([1, 1, 1, y.shape.len()])?;
        let function = function.describe()?;
        self.with_raw(|handle, op| {
            let y = op.write(y.data)?;
            let x = x.map_or(Ok(y.cast_const()), |x| op.read(x.data))?;
            // SAFETY: both have the elements of `row`, and each is read before its result is written.
            unsafe {
                call!(miopenActivationForward(
                    handle,
                    function.raw,
                    ONE,
                    row.raw,
                    x.cast(),
                    ZERO,
                    row.raw,
                    y.cast()
                ))
            }
        })
    }

    /// The gradient `dx`, from the `x` and `y` of [`activate`](Self::activate). After a
    /// [`Relu`](Activation::Relu) in place, pass `y` for both.
    #[doc(alias = "miopenActivationBackward")]
    pub fn activate_backward<T: Element>(
        &self,
        function: Activation,
        x: Tensor<'_, T>,
        y: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        for (name, shape) in [("y", y.shape), ("dy", dy.shape), ("dx", dx.shape)] {
            shape.ensure("activate_backward", name, x.shape)?;
        }
        if x.shape.is_empty() {
            return Ok(());
        }
        if let Some(cured) = Cured::of(function) {
            return cured.backward(self.stream(), [x, dy], dx);
        }
        if is_bf16::<T>() {
            return self.in_f32([x, y, dy], dx, |[x, y, dy], dx| {
                self.activate_backward(function, x, y, dy, dx)
            });
        }
        let row = TensorDescriptor::row_major::<T, 4>([1, 1, 1, x.shape.len()])?;
        let function = function.describe()?;
        self.with_raw(|handle, op| {
            let (x, y, dy) = (op.read(x.data)?, op.read(y.data)?, op.read(dy.data)?);
            let dx = op.write(dx.data)?;
            // SAFETY: all four have the elements of `row`.
            unsafe {
                call!(miopenActivationBackward(
                    handle,
                    function.raw,
                    ONE,
                    row.raw,
                    y.cast(),
                    row.raw,
                    dy.cast(),
                    row.raw,
                    x.cast(),
                    ZERO,
                    row.raw,
                    dx.cast()
                ))
            }
        })
    }
}
