//! How an array is spread over GPUs.

use std::ops::Range;

use hip::Device;

use crate::handles::{BrickHandle, FieldHandle, reversed};
use crate::{Error, Layout, Result};

/// A box of an array that lies on one GPU, in a row-major buffer of its own with no gaps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "rocfft_brick")]
pub struct Brick {
    device: Device,
    ranges: Vec<Range<usize>>,
}

impl Brick {
    /// The box with these indices in each dimension. A batch of several is a first dimension.
    pub fn new(device: Device, ranges: &[Range<usize>]) -> Self {
        let ranges = ranges.to_vec();
        Self { device, ranges }
    }

    /// The GPU that holds it.
    pub fn device(&self) -> Device {
        self.device
    }

    /// Its indices in each dimension.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// The number of its elements, or `usize::MAX` if there are more.
    pub fn len(&self) -> usize {
        let sizes = self.ranges.iter().map(Range::len);
        sizes.fold(1, usize::saturating_mul)
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn meets(&self, other: &Self) -> bool {
        let mut pairs = self.ranges.iter().zip(&other.ranges);
        pairs.all(|(a, b)| a.start < b.end && b.start < a.end)
    }

    /// The dimensions of `shape` that it has only a part of.
    fn cuts(&self, shape: &[usize]) -> Vec<usize> {
        let is_cut = |&axis: &usize| self.ranges[axis].len() < shape[axis];
        (0..shape.len()).filter(is_cut).collect()
    }

    /// `axes` counts the batch, which rocFFT wants also if it is one.
    fn to_raw(&self, axes: usize) -> Result<BrickHandle> {
        let batch = (self.ranges.len() < axes).then_some(0..1);
        let ranges = Vec::from_iter(batch.into_iter().chain(self.ranges.iter().cloned()));
        let each = |part: fn(&Range<usize>) -> usize| Vec::from_iter(ranges.iter().map(part));
        let strides = Layout::dense().locate("brick", &each(Range::len))?.strides;
        let [lower, upper, strides] =
            [each(|range| range.start), each(|range| range.end), strides].map(|n| reversed(&n));
        // SAFETY: each array has as many entries as there are ranges.
        unsafe {
            BrickHandle::new(|out| {
                call!(rocfft_brick_create(
                    out,
                    lower.as_ptr(),
                    upper.as_ptr(),
                    strides.as_ptr(),
                    ranges.len(),
                    self.device.as_raw()
                ))
            })
        }
    }
}

/// One side of a transform, cut into [`Brick`]s.
///
/// The bricks cover the array exactly, all cut the same dimensions, as slabs and pencils do, and
/// are listed in row-major order of their first elements.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "rocfft_field")]
pub struct Field(Vec<Brick>);

impl Field {
    /// Of these bricks. They are checked when a plan is made.
    pub fn new(bricks: impl IntoIterator<Item = Brick>) -> Self {
        Self(bricks.into_iter().collect())
    }

    /// Cuts dimension `axis` of `shape` into a nearly equal part for each of `devices`. A batch of
    /// several is a first dimension.
    ///
    /// # Errors
    ///
    /// If there is no such dimension, or it is too short to give each GPU a part.
    pub fn slabs(shape: &[usize], axis: usize, devices: &[Device]) -> Result<Self> {
        let parts = devices.len();
        let Some(size) = shape.get(axis).filter(|&&size| (1..=size).contains(&parts)) else {
            let reason = format_args!("axis {axis} of {shape:?} cannot be cut into {parts} parts");
            return Err(Error::invalid("slabs", reason));
        };
        let start = |part: usize| size / parts * part + part.min(size % parts);
        let mut ranges = Vec::from_iter(shape.iter().map(|&size| 0..size));
        Ok(Self::new(devices.iter().enumerate().map(
            |(part, &device)| {
                ranges[axis] = start(part)..start(part + 1);
                Brick::new(device, &ranges)
            },
        )))
    }

    /// Its bricks, in the order in which a plan takes their buffers.
    pub fn bricks(&self) -> &[Brick] {
        &self.0
    }

    /// Checks it against `shape`, and returns the dimensions that it cuts.
    ///
    /// Beyond tiling, rocFFT assumes order and uniformity, and else misplaces data.
    pub(crate) fn check(&self, side: &str, shape: &[usize]) -> Result<Vec<usize>> {
        let corner = |brick: &Brick| Vec::from_iter(brick.ranges.iter().map(|range| range.start));
        for (index, brick) in self.0.iter().enumerate() {
            let (ranges, earlier) = (&brick.ranges, &self.0[..index]);
            let is_inside = ranges.iter().zip(shape).all(|(range, &n)| range.end <= n);
            let fault = if ranges.len() != shape.len() || !is_inside || brick.is_empty() {
                "is not a part of it"
            } else if earlier.iter().any(|other| other.meets(brick)) {
                "overlaps another"
            } else if earlier.iter().any(|other| corner(other) > corner(brick)) {
                "is out of row-major order"
            } else if brick.cuts(shape) != self.0[0].cuts(shape) {
                "cuts other dimensions than the first"
            } else {
                continue;
            };
            let reason = format_args!("the {side} is {shape:?}, and its brick {ranges:?} {fault}");
            return Err(Error::invalid("plan_across", reason));
        }
        let covered: usize = self.0.iter().map(Brick::len).sum();
        match self.0.first() {
            Some(first) if covered == shape.iter().product() => Ok(first.cuts(shape)),
            _ => {
                let reason =
                    format_args!("the {side} is {shape:?}, but its bricks hold {covered} elements");
                Err(Error::invalid("plan_across", reason))
            }
        }
    }

    /// The field is checked, for a transform of `rank` dimensions.
    pub(crate) fn to_raw(&self, rank: usize) -> Result<FieldHandle> {
        // SAFETY: the handles are alive, and a field copies the bricks that it is given.
        unsafe {
            let field = FieldHandle::new(|out| call!(rocfft_field_create(out)))?;
            for brick in &self.0 {
                let brick = brick.to_raw(rank + 1)?;
                call!(rocfft_field_add_brick(field.raw(), brick.raw()))?;
            }
            Ok(field)
        }
    }
}
