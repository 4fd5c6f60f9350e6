//! Convolution, which as in every framework is a cross-correlation.

mod algorithm;
mod choice;
mod fused;
mod fusion;
mod plan;
mod problem;
mod saved;
mod search;

pub use algorithm::{Algorithm, Method, Search};
pub use fused::FusedPlan;
pub use plan::Plan;

use crate::window::{Window, widen};
use crate::{Error, Result, Shape};

/// The settings of a convolution over `D` axes of space, which is 1, 2 or 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Convolution<const D: usize>(Settings);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Settings {
    /// Its size is the filter's, and is not kept here.
    window: Window,
    groups: usize,
    is_deterministic: bool,
    searches_on_first_use: bool,
    workspace_limit: usize,
}

/// One of the three computations of a convolution. Each has algorithms of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// `y` from `x` and `w`.
    Forward,
    /// `dx` from `dy` and `w`.
    BackwardData,
    /// `dw` from `dy` and `x`.
    BackwardWeights,
}

impl<const D: usize> Default for Convolution<D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const D: usize> Convolution<D> {
    /// One group, strides and dilations of 1, and no padding.
    pub fn new() -> Self {
        let ones = widen([1; D], 1);
        let window = Window {
            rank: D,
            size: ones,
            padding: [0; 3],
            stride: ones,
            dilation: ones,
        };
        Self(Settings {
            window,
            groups: 1,
            is_deterministic: false,
            searches_on_first_use: true,
            workspace_limit: usize::MAX,
        })
    }

    /// The zeros that are added at both ends of each axis.
    pub fn padding(mut self, padding: [usize; D]) -> Self {
        self.0.window.padding = widen(padding, 0);
        self
    }

    /// The distance between the filter's positions.
    pub fn stride(mut self, stride: [usize; D]) -> Self {
        self.0.window.stride = widen(stride, 1);
        self
    }

    /// The distance between the filter's taps.
    pub fn dilation(mut self, dilation: [usize; D]) -> Self {
        self.0.window.dilation = widen(dilation, 1);
        self
    }

    /// Splits the channels of `x` and `y` into groups that do not mix. With one for each channel
    /// of `x`, the convolution is depthwise.
    #[doc(alias = "miopenSetConvolutionGroupCount")]
    pub fn groups(mut self, groups: usize) -> Self {
        self.0.groups = groups;
        self
    }

    /// Whether to leave out the algorithms whose bits may differ from run to run. The first use
    /// then does not search, since another algorithm might win in the next run.
    #[doc(alias = "miopenSetConvolutionAttribute")]
    pub fn deterministic(mut self, is_deterministic: bool) -> Self {
        self.0.is_deterministic = is_deterministic;
        self
    }

    /// Whether the first use of each pass [searches](Plan::search), as it does by default. A search
    /// can take seconds for each new shape, so turn it off if shapes seldom repeat.
    pub fn search_on_first_use(mut self, is_on: bool) -> Self {
        self.0.searches_on_first_use = is_on;
        self
    }

    /// Leaves out the algorithms that need more bytes of workspace.
    pub fn workspace_limit(mut self, bytes: usize) -> Self {
        self.0.workspace_limit = bytes;
        self
    }

    /// The shape of `y` for these shapes of the input and the filter, which share a layout.
    #[doc(alias = "miopenGetConvolutionNdForwardOutputDim")]
    pub fn output_shape(&self, x: Shape, w: Shape) -> Result<Shape> {
        const NAME: &str = "convolution";
        let Settings {
            mut window, groups, ..
        } = self.0;
        window.size = window.space_of(NAME, "w", w)?;
        let (filters, depth) = (w.sizes()[0], w.sizes()[1]);
        let y = window.output(NAME, x, Some(filters))?;
        w.ensure(NAME, "w", w.with_layout(x.layout()))?;
        if groups == 0 || filters % groups != 0 || depth.checked_mul(groups) != Some(x.sizes()[1]) {
            let reason =
                format_args!("the channels of x ({x}) and w ({w}) do not make {groups} groups");
            return Err(Error::invalid(NAME, reason));
        }
        Ok(y)
    }
}
