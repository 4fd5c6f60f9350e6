//! Safe bindings for MIOpen, AMD's library of neural network layers.
//!
//! ```no_run
//! use miopen::{Activation, AsTensor, AsTensorMut, Convolution, Dnn, Shape};
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let (images, filters) = (Shape::nchw(8, 3, 32, 32)?, Shape::nchw(16, 3, 3, 3)?);
//! let (x, w) = (stream.zeros::<f32>(images.len())?, stream.zeros(filters.len())?);
//!
//! let dnn = Dnn::new(&stream)?;
//! let layer = dnn.plan(Convolution::new().padding([1, 1]), images, filters)?;
//! let maps = layer.output_shape();
//! let mut y = stream.alloc(maps.len())?;
//! layer.forward(x.tensor(images)?, w.tensor(filters)?, y.tensor_mut(maps)?)?;
//! dnn.activate_in_place(Activation::Relu, y.tensor_mut(maps)?)?;
//! # Ok::<(), miopen::Error>(())
//! ```
//!
//! A [`Tensor`] is a buffer and a [`Shape`], checked once so that no layer can leave the buffer.
//! Layers are methods of [`Dnn`], convolutions those of a [`Plan`], and recurrent networks those of
//! an [`Rnn`]. Outputs come last and are overwritten.
//! `dy` and `dx` are the gradients of a loss with respect to `y` and `x`.
//!
//! A layer fails with [`ErrorKind::InvalidArgument`] if shapes or layouts disagree. MIOpen compiles
//! most kernels on their first use with a shape, and keeps them on disk.

#[macro_use]
mod error;
#[macro_use]
mod cures;

mod activation;
mod adam;
mod batch_norm;
mod bias;
mod convolution;
mod descriptor;
mod dropout;
mod frozen_norm;
mod gating;
mod group_norm;
mod handle;
mod interop;
mod joining;
mod layer_norm;
mod layout;
mod loss;
mod loss_scale;
mod margin;
mod normalization;
mod pooling;
mod prelu;
mod recurrent;
mod reduction;
mod response;
mod rms_norm;
mod rotary;
mod selection;
mod shape;
mod softmax;
mod tensor;
mod window;

pub use activation::Activation;
pub use adam::{Adam, AdamState, MixedPrecision};
pub use batch_norm::Running;
pub use convolution::{Algorithm, Convolution, FusedPlan, Method, Pass, Plan, Search};
pub use dropout::{Dropout, Mask};
pub use error::{Error, Result};
pub use frozen_norm::FrozenNorm;
pub use handle::{Dnn, version};
pub use hip::{ErrorKind, Version};
#[cfg(feature = "f16")]
pub use hip::{bf16, f16};
pub use loss::Transcript;
pub use loss_scale::LossScale;
pub use margin::MultiMargin;
pub use miopen_sys as sys;
pub use normalization::{Affine, AffineBackward, Statistics};
pub use pooling::{Pooled, Pooling};
pub use recurrent::{
    Cell, Direction, Gate, GateWeights, Recurrent, Rnn, Sequences, Signals, SignalsMut, Unrolled,
};
pub use reduction::Reduction;
pub use response::LocalResponse;
pub use shape::{Layout, Shape};
pub use softmax::Softmax;
pub use tensor::{AsTensor, AsTensorMut, Element, Tensor, TensorMut};
