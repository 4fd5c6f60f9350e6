//! Ways around MIOpen's faults. docs/libraries/miopen.md lists them with their versions, sources and tests.
//!
//! A fault that depends on the values is cured for every call, since the host cannot see them.
//! Each function here takes operands that the layer has checked, and that are not empty. A `Shape`
//! has fewer than 2^31 elements, so the kernels count in 32 bits.

/// Launches one of a file's `KERNELS`, which is `unsafe`.
macro_rules! launch {
    ($stream:expr, $name:literal $types:tt, $grid:expr, $($argument:expr),*) => {{
        let mut launch = KERNELS.get($stream.device(), $name, &$types)?.on($stream);
        $(launch.arg($argument);)*
        launch.launch($grid).map_err($crate::Error::from)
    }};
}

pub(crate) mod activation;
pub(crate) mod convolution;
pub(crate) mod ctc;
pub(crate) mod dropout;
pub(crate) mod epilogue;
pub(crate) mod extremes;
pub(crate) mod flags;
pub(crate) mod gating;
pub(crate) mod groups;
pub(crate) mod inference;
pub(crate) mod joining;
pub(crate) mod margin;
mod newer;
pub(crate) mod normalization;
pub(crate) mod pooling;
pub(crate) mod prelu;
pub(crate) mod recurrent;
pub(crate) mod response;
pub(crate) mod rotary;
pub(crate) mod selection;
pub(crate) mod softmax;
pub(crate) mod sums;
mod teams;
pub(crate) mod transposition;
mod widening;

pub(crate) use newer::try_newer_kernel;
pub(crate) use widening::{is_bf16, is_f32};

/// A thread for each of `len` elements.
fn thread_each(len: usize) -> hip::Grid {
    hip::Grid::new(len.div_ceil(256), 256)
}
