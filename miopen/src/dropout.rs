//! Zeroing elements at random.

use hip::{Buffer, Stream};

use crate::cures::dropout as cured;
use crate::{Dnn, Element, Error, Result, Shape, Tensor, TensorMut};

/// A series of random masks for [`Dnn::dropout`].
///
/// The seed decides the series, which is the same on every GPU. Its position is kept on the GPU,
/// so each launch of a graph gets a new mask too.
#[derive(Debug)]
#[doc(alias = "miopenDropoutDescriptor_t")]
pub struct Dropout {
    probability: f64,
    seed: u64,
    next: Buffer<u64>,
}

/// Which elements a [dropout](Dnn::dropout) kept. It takes eight bytes, whatever the tensor.
#[derive(Debug)]
pub struct Mask {
    pub(crate) probability: f64,
    pub(crate) seed: u64,
    /// Its position in the series.
    pub(crate) number: Buffer<u64>,
    shape: Shape,
}

impl Dropout {
    /// Masks that drop each element with this `probability`, from 0 to 1. Make it outside a
    /// capture, or each launch starts the series anew.
    #[doc(alias = "miopenSetDropoutDescriptor")]
    pub fn new(stream: &Stream, probability: f64, seed: u64) -> Result<Self> {
        if !(0.0..=1.0).contains(&probability) {
            let reason = format_args!("a probability is 0 to 1, not {probability}");
            return Err(Error::invalid("Dropout::new", reason));
        }
        Ok(Self {
            probability,
            seed,
            next: stream.zeros(1)?,
        })
    }

    /// The number of masks drawn so far, for a checkpoint. It waits for them.
    pub fn position(&self) -> Result<u64> {
        Ok(self.next.to_vec()?[0])
    }

    /// Goes on from a [`position`](Self::position).
    #[doc(alias = "miopenRestoreDropoutDescriptor")]
    pub fn seek(&mut self, position: u64) -> Result<()> {
        let stream = self.next.stream().clone();
        Ok(stream.fill(&mut self.next, position)?)
    }
}

impl Dnn {
    /// Multiplies the elements that the next mask drops by zero, and the others by
    /// `1 / (1 - probability)`. Inference needs no call.
    #[doc(alias = "miopenDropoutForward")]
    pub fn dropout<T: Element>(
        &self,
        masks: &mut Dropout,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<Mask> {
        y.shape.ensure("dropout", "y", x.shape)?;
        let mask = Mask {
            probability: masks.probability,
            seed: masks.seed,
            number: cured::draw(self.stream(), &mut masks.next)?,
            shape: x.shape,
        };
        if !x.shape.is_empty() {
            cured::apply(self.stream(), &mask, x, y)?;
        }
        Ok(mask)
    }

    /// The gradient of the [pass](Self::dropout) that gave `mask`.
    #[doc(alias = "miopenDropoutBackward")]
    pub fn dropout_backward<T: Element>(
        &self,
        mask: &Mask,
        dy: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        dy.shape.ensure("dropout_backward", "dy", mask.shape)?;
        dx.shape.ensure("dropout_backward", "dx", mask.shape)?;
        if mask.shape.is_empty() {
            return Ok(());
        }
        cured::apply(self.stream(), mask, dy, dx)
    }
}
