//! What is done to a product before it is stored.

use hipblaslt_sys::hipblasLtEpilogue_t as Epilogue;

use crate::Result;
use crate::error::unsupported;

/// A function that is applied to each element, after the bias.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// The element itself.
    #[default]
    Identity,
    /// `max(x, 0)`, which is NaN if `x` is.
    Relu,
    /// GELU, in its approximation by `tanh`.
    Gelu,
    /// `x / (1 + exp(-x))`, also known as SiLU.
    Swish,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// `x`, or the bound that it passes.
    Clamp {
        /// The least result.
        min: f32,
        /// The greatest result.
        max: f32,
    },
}

/// Whose sums [`Matmul::save_bias_gradient`](crate::Matmul::save_bias_gradient) stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BiasGradient {
    /// That of each row of `A`, before any factor: for `dW = dyᵀ * x`.
    RowsOfA,
    /// That of each column of `B`, before any factor: for `dWᵀ = xᵀ * dy`.
    ColumnsOfB,
    /// That of each row of the result.
    RowsOfD,
    /// That of each column of the result: for the layer before a
    /// [`gelu_gradient`](crate::Matmul::gelu_gradient).
    ColumnsOfD,
}

/// What a second matrix of `D`'s shape is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Auxiliary {
    /// It receives what the activation is applied to.
    Saved,
    /// It holds that, and the product is multiplied by GELU's slope there.
    Gradient,
}

impl Activation {
    /// Whether a hipBLASLt before 1.2 might take its number for no activation.
    pub(crate) fn is_recent(self) -> bool {
        !matches!(self, Self::Identity | Self::Relu | Self::Gelu)
    }

    /// The two numbers that its kernel takes.
    pub(crate) fn arguments(self) -> Option<[f32; 2]> {
        (self == Self::Swish).then_some([1.0, 0.0])
    }

    #[inline]
    pub(crate) fn epilogue(self, has_bias: bool, auxiliary: Option<Auxiliary>) -> Result<Epilogue> {
        let plain = match (self, auxiliary) {
            (Self::Identity, None) if has_bias => return Ok(Epilogue::HIPBLASLT_EPILOGUE_BIAS),
            (Self::Identity, None) => Epilogue::HIPBLASLT_EPILOGUE_DEFAULT,
            (Self::Relu, None) => Epilogue::HIPBLASLT_EPILOGUE_RELU,
            (Self::Gelu, None) => Epilogue::HIPBLASLT_EPILOGUE_GELU,
            (Self::Swish, None) => Epilogue::HIPBLASLT_EPILOGUE_SWISH_EXT,
            (Self::Sigmoid | Self::Clamp { .. }, None) => {
                return Err(unsupported(format_args!("only floats can take {self:?}")));
            }
            (Self::Gelu, Some(Auxiliary::Saved)) => Epilogue::HIPBLASLT_EPILOGUE_GELU_AUX,
            (Self::Identity, Some(Auxiliary::Gradient)) if !has_bias => {
                Epilogue::HIPBLASLT_EPILOGUE_DGELU
            }
            (_, Some(Auxiliary::Saved)) => {
                return Err(unsupported("only the input of GELU can be saved"));
            }
            (_, Some(Auxiliary::Gradient)) => {
                return Err(unsupported("a gradient takes no bias and no activation"));
            }
        };
        let bias = if has_bias {
            Epilogue::HIPBLASLT_EPILOGUE_BIAS.0
        } else {
            0
        };
        Ok(Epilogue(plain.0 | bias))
    }
}
