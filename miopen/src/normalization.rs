//! The operands that batch, layer and group normalisation share.

use hip::{Buffer, Slice, SliceMut, Stream};

use crate::cures::normalization::Moments;
use crate::tensor::ensure_len;
use crate::{Element, Error, Result, Shape};

/// The learned part of a normalisation: `y = scale * normalised + bias`.
#[derive(Clone, Copy, Debug)]
pub struct Affine<'a, T: Element> {
    pub(crate) scale: Slice<'a, T>,
    pub(crate) bias: Slice<'a, T>,
}

impl<'a, T: Element> Affine<'a, T> {
    /// The layer checks their lengths.
    pub fn new(scale: impl Into<Slice<'a, T>>, bias: impl Into<Slice<'a, T>>) -> Self {
        Self {
            scale: scale.into(),
            bias: bias.into(),
        }
    }

    pub(crate) fn ensure_len(&self, operation: &'static str, len: usize) -> Result<()> {
        ensure_len(operation, "the scale", self.scale.len(), len)?;
        ensure_len(operation, "the bias", self.bias.len(), len)
    }
}

/// The part of an [`Affine`] in a backward pass: its scale, and where its gradients go.
#[derive(Debug)]
pub struct AffineBackward<'a, T: Element> {
    pub(crate) scale: Slice<'a, T>,
    pub(crate) d_scale: SliceMut<'a, T>,
    pub(crate) d_bias: SliceMut<'a, T>,
}

impl<'a, T: Element> AffineBackward<'a, T> {
    /// The layer checks their lengths.
    pub fn new(
        scale: impl Into<Slice<'a, T>>,
        d_scale: impl Into<SliceMut<'a, T>>,
        d_bias: impl Into<SliceMut<'a, T>>,
    ) -> Self {
        Self {
            scale: scale.into(),
            d_scale: d_scale.into(),
            d_bias: d_bias.into(),
        }
    }

    pub(crate) fn ensure_len(&self, operation: &'static str, len: usize) -> Result<()> {
        ensure_len(operation, "the scale", self.scale.len(), len)?;
        ensure_len(operation, "d_scale", self.d_scale.len(), len)?;
        ensure_len(operation, "d_bias", self.d_bias.len(), len)
    }

    /// The gradients of an empty batch.
    pub(crate) fn clear(self, stream: &Stream) -> Result<()> {
        stream.fill(self.d_scale, T::default())?;
        Ok(stream.fill(self.d_bias, T::default())?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Batch,
    Layer { first_axis: usize },
    Group,
}

/// What a normalisation measured in each channel, row or group, which its backward pass needs.
#[derive(Debug)]
pub struct Statistics<T: Element> {
    pub(crate) x: Shape,
    pub(crate) kind: Kind,
    pub(crate) mean: Buffer<T>,
    pub(crate) inverse_deviation: Buffer<T>,
    /// The same two, with more precision than `T` has.
    pub(crate) moments: Buffer<Moments>,
}

impl<T: Element> Statistics<T> {
    pub(crate) fn new(stream: &Stream, x: Shape, kind: Kind, len: usize) -> Result<Self> {
        let vector = || match x.is_empty() {
            true => stream.zeros(len),
            false => stream.alloc(len),
        };
        Ok(Self {
            x,
            kind,
            mean: vector()?,
            inverse_deviation: vector()?,
            moments: stream.alloc(len)?,
        })
    }

    /// The means.
    pub fn mean(&self) -> &Buffer<T> {
        &self.mean
    }

    /// `1 / sqrt(variance + epsilon)`
    pub fn inverse_deviation(&self) -> &Buffer<T> {
        &self.inverse_deviation
    }

    /// The error of another normalisation's backward pass.
    pub(crate) fn misused(&self, operation: &'static str) -> Error {
        let kind = match self.kind {
            Kind::Batch => "batch",
            Kind::Layer { .. } => "layer",
            Kind::Group => "group",
        };
        Error::invalid(
            operation,
            format_args!("the statistics are a {kind} normalisation's"),
        )
    }

    pub(crate) fn ensure_shapes(
        &self,
        operation: &'static str,
        [x, dy, dx]: [Shape; 3],
    ) -> Result<()> {
        x.ensure(operation, "x", self.x)?;
        dy.ensure(operation, "dy", self.x)?;
        dx.ensure(operation, "dx", self.x)
    }
}
