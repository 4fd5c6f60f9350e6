//! How a filter or a pooling window slides over one to three axes.

use std::ffi::c_int;

use crate::descriptor::TensorDescriptor;
use crate::{Element, Error, Result, Shape};

/// The arrays have `rank` entries, and neutral ones after those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub(crate) rank: usize,
    pub(crate) size: [usize; 3],
    pub(crate) padding: [usize; 3],
    pub(crate) stride: [usize; 3],
    pub(crate) dilation: [usize; 3],
}

/// Fills the axes that a window does not have.
pub(crate) fn widen<const D: usize>(numbers: [usize; D], neutral: usize) -> [usize; 3] {
    const { assert!(D >= 1 && D <= 3, "a window has one to three axes") };
    std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(neutral))
}

impl Window {
    /// The spatial sizes of a tensor that this window fits, filled up with ones.
    pub(crate) fn space_of(
        &self,
        operation: &'static str,
        name: &str,
        shape: Shape,
    ) -> Result<[usize; 3]> {
        let (sizes, wanted) = (shape.sizes(), self.rank + 2);
        if sizes.len() != wanted {
            let reason = format_args!("{name} is {shape}, where {wanted} axes are needed");
            return Err(Error::invalid(operation, reason));
        }
        Ok(std::array::from_fn(|axis| {
            sizes.get(axis + 2).copied().unwrap_or(1)
        }))
    }

    /// The shape of the output. If there is one, each of the window's numbers fits a `c_int`.
    pub(crate) fn output(
        &self,
        operation: &'static str,
        x: Shape,
        channels: Option<usize>,
    ) -> Result<Shape> {
        let space = self.space_of(operation, "x", x)?;
        let [images, own_channels] = [x.sizes()[0], x.sizes()[1]];
        let mut sizes = [images, channels.unwrap_or(own_channels), 1, 1, 1];
        let mut padded_sizes = [1; 3];
        for axis in 0..self.rank {
            let steps = [
                ("window", self.size[axis]),
                ("stride", self.stride[axis]),
                ("dilation", self.dilation[axis]),
            ];
            for (name, value) in steps {
                if value == 0 || c_int::try_from(value).is_err() {
                    let reason = format_args!("a {name} is 1 to 2^31 - 1, not {value}");
                    return Err(Error::invalid(operation, reason));
                }
            }
            let padded = self.padding[axis]
                .saturating_mul(2)
                .saturating_add(space[axis]);
            let span = (self.size[axis] - 1)
                .saturating_mul(self.dilation[axis])
                .saturating_add(1);
            if span > padded || space[axis] == 0 {
                let (padding, axis) = (self.padding[axis], axis + 2);
                let reason = format_args!(
                    "a window that spans {span} does not fit axis {axis} of {x}, padded by {padding}"
                );
                return Err(Error::invalid(operation, reason));
            }
            sizes[axis + 2] = (padded - span) / self.stride[axis] + 1;
            padded_sizes[axis] = padded;
        }
        // Kernels count positions in the padding too.
        Shape::new(&padded_sizes).map_err(|_| {
            let reason =
                format_args!("with its padding, an image of {x} is past 2^31 - 1 positions");
            Error::invalid(operation, reason)
        })?;
        Ok(Shape::new(&sizes[..self.rank + 2])?.with_layout(x.layout()))
    }

    /// MIOpen has no windows of one axis, so such a one gets a second of size 1.
    pub(crate) fn raw_rank(&self) -> usize {
        self.rank.max(2)
    }

    /// Describes a tensor that has this window's rank and is not empty.
    pub(crate) fn describe<T: Element>(&self, shape: Shape) -> Result<TensorDescriptor> {
        let mut sizes = [1; 5];
        sizes[..self.rank + 2].copy_from_slice(shape.sizes());
        TensorDescriptor::spatial::<T>(&sizes[..self.raw_rank() + 2], shape.layout())
    }
}
