//! Normalising each element by those of the nearby channels.

use crate::cures::response as cured;
use crate::{Dnn, Element, Error, Result, Shape, Tensor, TensorMut};

/// A local response normalisation: `y = x / (k + alpha * mean(x^2))^beta`. The mean is over a window
/// of channels, with zeros past the ends.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
#[doc(alias("LRN", "miopenLRNDescriptor_t"))]
pub struct LocalResponse {
    pub(crate) size: usize,
    pub(crate) alpha: f32,
    pub(crate) beta: f32,
    pub(crate) k: f32,
}

impl LocalResponse {
    /// A window of `size` channels, of which `size / 2` come before the element's own. As in
    /// PyTorch, `alpha` is 0.0001, `beta` 0.75 and `k` 1.
    pub fn new(size: usize) -> Self {
        Self {
            size,
            alpha: 1e-4,
            beta: 0.75,
            k: 1.0,
        }
    }

    /// The factor of the mean.
    pub fn alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// The exponent.
    pub fn beta(self, beta: f32) -> Self {
        Self { beta, ..self }
    }

    /// What is added to the mean.
    pub fn k(self, k: f32) -> Self {
        Self { k, ..self }
    }

    fn block(self, operation: &'static str, x: Shape) -> Result<[usize; 3]> {
        if self.size == 0 || i32::try_from(self.size).is_err() {
            let reason = format_args!("a window is 1 to 2^31 - 1, not {}", self.size);
            return Err(Error::invalid(operation, reason));
        }
        x.around(operation, 1)
    }
}

impl Dnn {
    /// Damps each element by the squares of the nearby channels, as AlexNet does.
    #[doc(alias = "miopenLRNForward")]
    pub fn local_response_norm<T: Element>(
        &self,
        layer: LocalResponse,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let block = layer.block("local_response_norm", x.shape)?;
        y.shape.ensure("local_response_norm", "y", x.shape)?;
        if x.shape.is_empty() {
            return Ok(());
        }
        cured::forward(self.stream(), layer, block, x, y)
    }

    /// The gradient of a [`local_response_norm`](Self::local_response_norm) with the same `layer` and `x`.
    #[doc(alias = "miopenLRNBackward")]
    pub fn local_response_norm_backward<T: Element>(
        &self,
        layer: LocalResponse,
        x: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "local_response_norm_backward";
        let block = layer.block(NAME, x.shape)?;
        dy.shape.ensure(NAME, "dy", x.shape)?;
        dx.shape.ensure(NAME, "dx", x.shape)?;
        if x.shape.is_empty() {
            return Ok(());
        }
        cured::backward(self.stream(), layer, block, [x, dy], dx)
    }
}
