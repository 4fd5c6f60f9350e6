//! In all versions, ReLU and the clamp make a number of NaN, and GELU doubles its argument on the
//! way, which can overflow. The sigmoid's number differs between releases, one that is not known is
//! ignored, and only some builds have kernels for it. So it is with the gradient of GELU.

use std::ffi::c_void;
use std::ptr;

use hip::library::{KernelType, Kernels};
use hip::sys::hipDataType;
use hip::{Buffer, Family, Grid, Stream, Target};
use hipblaslt_sys::hipblasLtEpilogue_t as Epilogue;

use crate::descriptors::Extras;
use crate::problem::{Layout, Problem, narrow};
use crate::{Activation, Result};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("float8.hip"),
    include_str!("activation.hip")
));

const SLOPE: &str = "GeluSlope";

/// An activation that a kernel of ours applies to what hipBLASLt has stored.
#[derive(Clone, Copy)]
pub(crate) struct Afterwards {
    function: &'static str,
    element: &'static str,
    bounds: [f32; 2],
    /// hipBLASLt stores the bare product apart, in `f32`, since a scale or an amax must see the
    /// activation's result before it is rounded.
    is_staged: bool,
    /// Whether it also applies the scale of each row and column, which it can if it is staged.
    has_scales: bool,
}

/// The addresses of a whole product, as hipBLASLt would have got them.
pub(crate) struct Operands {
    pub(crate) beta: f64,
    pub(crate) c: *const c_void,
    pub(crate) d: *mut c_void,
    pub(crate) extras: Extras,
}

impl Afterwards {
    /// `None` if hipBLASLt's own is right.
    #[inline]
    pub(crate) fn of(activation: Activation, output: hipDataType, has_amax: bool) -> Option<Self> {
        let (function, bounds) = match activation {
            Activation::Relu => ("Clamp", [0.0, f32::INFINITY]),
            Activation::Clamp { min, max } => ("Clamp", [min, max]),
            Activation::Sigmoid => ("Sigmoid", [0.0; 2]),
            // What overflows in its `f32` does not fit an `f16` either.
            Activation::Gelu if has_amax || output != hipDataType::HIP_R_16F => ("Gelu", [0.0; 2]),
            _ => return None,
        };
        Some(Self {
            function,
            element: wide_float(output).or(float8(output))?,
            bounds,
            is_staged: has_amax || float8(output).is_some(),
            has_scales: false,
        })
    }

    /// For scales of each row and column, where hipBLASLt has no kernel that takes them.
    pub(crate) fn with_scales(activation: Activation, output: hipDataType) -> Option<Self> {
        // With an amax, every function that hipBLASLt gets wrong is staged.
        let staged = Self::of(activation, output, true).unwrap_or(Self {
            function: if activation == Activation::Swish {
                "Swish"
            } else {
                "Clamp"
            },
            element: wide_float(output).or(float8(output))?,
            bounds: [f32::NEG_INFINITY, f32::INFINITY],
            is_staged: true,
            has_scales: false,
        });
        Some(Self {
            has_scales: true,
            ..staged
        })
    }

    /// The same for the gradient of GELU, for which only Instinct GPUs have kernels: in `f16`, and
    /// for some orders.
    pub(crate) fn of_gradient(
        target: &Target,
        output: hipDataType,
        may_fuse: bool,
    ) -> Option<Self> {
        let is_instinct = matches!(
            target.capabilities().map(|it| it.family),
            Some(Family::Cdna(_))
        );
        (!may_fuse || !is_instinct || output != hipDataType::HIP_R_16F).then_some(Self {
            function: SLOPE,
            element: wide_float(output)?,
            bounds: [0.0; 2],
            is_staged: false,
            has_scales: false,
        })
    }

    /// What is left to hipBLASLt of `whole`, whose epilogue has no activation.
    pub(crate) fn remainder(self, whole: &Problem) -> Result<Problem> {
        let mut problem = Problem {
            auxiliary: None,
            ..*whole
        };
        if self.is_staged || self.function == SLOPE {
            problem.epilogue = Epilogue::HIPBLASLT_EPILOGUE_DEFAULT;
        }
        if self.is_staged {
            problem.matrices[2..].fill(layout_of_sums(whole)?);
            (problem.bias, problem.has_scales[2], problem.has_amax) = (None, false, false);
        }
        if self.has_scales {
            (problem.has_scales, problem.scale_mode) = ([false; 3], None);
        }
        Ok(problem)
    }

    /// The addresses that go with the [`remainder`](Self::remainder).
    pub(crate) fn remaining_extras(self, whole: Extras) -> Extras {
        let mut extras = Extras::default();
        if !self.has_scales {
            extras.scales[..2].copy_from_slice(&whole.scales[..2]);
        }
        if !self.is_staged {
            extras.bias = whole.bias;
        }
        extras
    }

    /// Where the remainder is to be stored with a `beta` of zero, if not in `D`.
    pub(crate) fn stage(self, stream: &Stream, whole: &Problem) -> Result<Option<Buffer<f32>>> {
        let len = shape(whole).iter().map(|&size| size as usize).product();
        Ok(self.is_staged.then(|| stream.alloc(len)).transpose()?)
    }

    /// # Safety
    ///
    /// An open operation on `stream` has given the operands of `whole`, and has queued its
    /// remainder. `sums` is what [`stage`](Self::stage) returned.
    pub(crate) unsafe fn apply(
        self,
        stream: &Stream,
        whole: &Problem,
        Operands { beta, c, d, extras }: Operands,
        sums: Option<&Buffer<f32>>,
    ) -> Result<()> {
        let kernel = |name, arguments: &[_]| KERNELS.get(stream.device(), name, arguments);
        let bias = whole.bias.and_then(wide_float).unwrap_or(f32::NAME);
        let mut launch = match sums {
            Some(_) => kernel("finish", &[self.function, self.element, bias])?,
            None if self.function == SLOPE => kernel("differentiate", &[self.element])?,
            None => kernel("activate", &[self.function, self.element])?,
        }
        .on(stream);
        let [_, _, of_c, of_d] = whole.matrices;
        launch.arg(shape(whole)).arg(columns(d, of_d));
        launch.arg(columns(extras.auxiliary, whole.auxiliary.unwrap_or(of_d)));
        launch.arg(self.bounds[0]).arg(self.bounds[1]);
        if let Some(sums) = sums {
            launch.arg(columns(sums.as_raw().cast(), layout_of_sums(whole)?));
            launch.arg(beta as f32).arg(columns(c, of_c));
            launch.raw_arg(extras.bias).raw_arg(extras.scales[2]);
            launch.raw_arg(extras.amax);
            for &scales in &extras.scales[..2] {
                launch.raw_arg(if self.has_scales { scales } else { ptr::null() });
            }
        }
        if whole.has_amax {
            let mut clear = kernel("clear_amax", &[])?.on(stream);
            // SAFETY: it is one element, and the operation writes it.
            unsafe { clear.raw_arg(extras.amax).launch(Grid::new(1, 1))? };
        }
        // SAFETY: the caller's promise.
        unsafe { launch.launch(grid(whole))? };
        Ok(())
    }
}

pub(super) fn wide_float(element: hipDataType) -> Option<&'static str> {
    match element {
        hipDataType::HIP_R_16F => Some("f16"),
        hipDataType::HIP_R_16BF => Some("bf16"),
        hipDataType::HIP_R_32F => Some(f32::NAME),
        hipDataType::HIP_R_64F => Some(f64::NAME),
        _ => None,
    }
}

fn float8(element: hipDataType) -> Option<&'static str> {
    match element {
        hipDataType::HIP_R_8F_E4M3 => Some("E4M3"),
        hipDataType::HIP_R_8F_E5M2 => Some("E5M2"),
        hipDataType::HIP_R_8F_E4M3_FNUZ => Some("E4M3Fnuz"),
        hipDataType::HIP_R_8F_E5M2_FNUZ => Some("E5M2Fnuz"),
        _ => None,
    }
}

/// That of `D`, without its gaps.
fn layout_of_sums(whole: &Problem) -> Result<Layout> {
    let [rows, columns, count] = shape(whole).map(|size| size as usize);
    Ok(Layout {
        element: hipDataType::HIP_R_32F,
        leading: narrow(rows.max(1))?,
        stride: narrow(if count > 1 { rows * columns } else { 0 })?,
        ..whole.matrices[3]
    })
}

/// The kernels' `Shape`.
fn shape(whole: &Problem) -> [i32; 3] {
    let Layout { rows, columns, .. } = whole.matrices[3];
    [rows, columns, whole.count]
}

/// The kernels' `Columns`.
fn columns(at: *const c_void, layout: Layout) -> [usize; 3] {
    let [leading, stride] = [layout.leading, layout.stride].map(|step| step as usize);
    [at.expose_provenance(), leading, stride]
}

fn grid(whole: &Problem) -> Grid {
    let [rows, columns, count] = shape(whole).map(|size| size as usize);
    // The kernels' `RUN`. Narrow blocks leave few threads idle at the end of a column.
    let down = rows.div_ceil(8);
    let threads = down.min(8).next_power_of_two();
    let most = [down, columns.min(1 << 15), count.min(1 << 15)];
    Grid::covering(most, [threads, 256 / threads, 1])
}
