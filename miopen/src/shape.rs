//! The sizes of a tensor, and the order of its elements.

use std::fmt;

use crate::{Error, Result};

const MAX_RANK: usize = 8;

/// Where the channels, which are axis 1, lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Row-major: NCHW for images.
    #[doc(alias("NCHW", "NCDHW"))]
    ChannelsFirst,
    /// The channels of one position are adjacent: NHWC for images.
    #[doc(alias("NHWC", "NDHWC"))]
    ChannelsLast,
}

/// The sizes and layout of a tensor without gaps.
///
/// Axes are numbered batch, channel, then space, whatever the layout. A filter's are output
/// channel, input channel of its group, then space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    sizes: [usize; MAX_RANK],
    len: u32,
    rank: u8,
    layout: Layout,
}

impl Shape {
    /// A row-major shape.
    ///
    /// # Errors
    ///
    /// Unless it has 1 to 8 axes and at most `i32::MAX` elements: MIOpen's kernels count in 32 bits.
    pub fn new(sizes: &[usize]) -> Result<Self> {
        let rank = sizes.len();
        if !(1..=MAX_RANK).contains(&rank) {
            let reason = format_args!("a tensor has 1 to {MAX_RANK} axes, not {rank}");
            return Err(Error::invalid("Shape::new", reason));
        }
        // With zeros left out, no product of some of the sizes can overflow either.
        let grow = |len: i32, &size: &usize| len.checked_mul(size.max(1).try_into().ok()?);
        if sizes.iter().try_fold(1, grow).is_none() {
            let reason = format_args!("{sizes:?} is past the 2^31 - 1 elements that MIOpen counts");
            return Err(Error::invalid("Shape::new", reason));
        }
        let mut shape = Self {
            sizes: [1; MAX_RANK],
            len: sizes.iter().product::<usize>() as u32,
            rank: rank as u8,
            layout: Layout::ChannelsFirst,
        };
        shape.sizes[..rank].copy_from_slice(sizes);
        Ok(shape)
    }

    /// `n` images of `c` planes each.
    pub fn nchw(n: usize, c: usize, h: usize, w: usize) -> Result<Self> {
        Self::new(&[n, c, h, w])
    }

    /// `n` images with `c` channels in each pixel. Its [`sizes`](Self::sizes) are `[n, c, h, w]`.
    pub fn nhwc(n: usize, h: usize, w: usize, c: usize) -> Result<Self> {
        Ok(Self::nchw(n, c, h, w)?.with_layout(Layout::ChannelsLast))
    }

    /// The same sizes in another layout. With fewer than three axes there is only one.
    #[must_use]
    pub fn with_layout(self, layout: Layout) -> Self {
        match self.rank {
            ..3 => self,
            _ => Self { layout, ..self },
        }
    }

    /// The shape of a [reduction](crate::Dnn::reduce) over these axes, which keep a size of 1.
    pub fn reduced(mut self, axes: &[usize]) -> Result<Self> {
        for &axis in axes {
            self.around("Shape::reduced", axis)?;
        }
        axes.iter().for_each(|&axis| self.sizes[axis] = 1);
        Ok(Self::new(self.sizes())?.with_layout(self.layout))
    }

    /// The same with another size of one axis.
    pub fn resized(mut self, axis: usize, size: usize) -> Result<Self> {
        self.around("Shape::resized", axis)?;
        self.sizes[axis] = size;
        Ok(Self::new(self.sizes())?.with_layout(self.layout))
    }

    /// The size of each axis.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes[..self.rank.into()]
    }

    /// The order of the elements.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether an axis has size zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The distance between neighbours on each axis, for a shape that is not empty.
    pub(crate) fn strides(&self) -> [i32; MAX_RANK] {
        std::array::from_fn(|axis| match axis < self.rank.into() {
            true => self.around("", axis).map_or(0, |[.., after]| after as i32),
            false => 0,
        })
    }

    /// The elements as a row-major block whose middle axis is `axis`.
    pub(crate) fn around(&self, operation: &'static str, axis: usize) -> Result<[usize; 3]> {
        if axis >= self.rank.into() {
            return Err(Error::invalid(
                operation,
                format_args!("{self} has no axis {axis}"),
            ));
        }
        let product = |sizes: &[usize]| sizes.iter().product::<usize>();
        let (before, after) = (
            product(&self.sizes[..axis]),
            product(&self.sizes[axis + 1..]),
        );
        let (size, channels) = (self.sizes[axis], self.sizes[1]);
        Ok(match (self.layout, axis) {
            (Layout::ChannelsFirst, _) | (_, 0) => [before, size, after],
            (Layout::ChannelsLast, 1) => [before * after, size, 1],
            (Layout::ChannelsLast, _) => {
                let before = self.sizes[0] * product(&self.sizes[2..axis]);
                [before, size, after * channels]
            }
        })
    }

    /// Refuses a shape that is not the one that the other operands call for.
    pub(crate) fn ensure(self, operation: &'static str, name: &str, wanted: Self) -> Result<()> {
        if self != wanted {
            let reason = format_args!("{name} is {self}, where {wanted} is needed");
            return Err(Error::invalid(operation, reason));
        }
        Ok(())
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.sizes[0])?;
        for size in &self.sizes()[1..] {
            write!(f, "x{size}")?;
        }
        match self.layout {
            Layout::ChannelsFirst => Ok(()),
            Layout::ChannelsLast => write!(f, " with channels last"),
        }
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shape({self})")
    }
}
