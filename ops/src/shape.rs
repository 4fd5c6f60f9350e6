//! The sizes of an array.

use std::fmt;
use std::ops::Deref;

use crate::{Result, invalid};

pub(crate) const MAX_RANK: usize = 8;

/// Outermost first. With zeros left out, the product of the sizes fits an `isize`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    rank: usize,
    /// Those past the rank are 1.
    sizes: [usize; MAX_RANK],
}

impl Shape {
    pub(crate) const SCALAR: Self = Self {
        rank: 0,
        sizes: [1; _],
    };

    /// For the length of something in memory.
    #[inline]
    pub(crate) fn flat(len: usize) -> Self {
        let mut shape = Self::SCALAR;
        (shape.rank, shape.sizes[0]) = (1, len);
        shape
    }

    pub(crate) fn new(operation: &'static str, sizes: &[usize]) -> Result<Self> {
        let rank = sizes.len();
        if rank > MAX_RANK {
            let reason = format_args!("an array has at most {MAX_RANK} axes, not {rank}");
            return Err(invalid(operation, reason));
        }
        let grow = |len: isize, &size: &usize| len.checked_mul(size.max(1).try_into().ok()?);
        if sizes.iter().try_fold(1, grow).is_none() {
            let reason = format_args!("the shape {sizes:?} has more than 2^63 - 1 elements");
            return Err(invalid(operation, reason));
        }
        let mut shape = Self {
            rank,
            ..Self::SCALAR
        };
        shape.sizes[..rank].copy_from_slice(sizes);
        Ok(shape)
    }

    pub(crate) fn collect(
        operation: &'static str,
        sizes: impl IntoIterator<Item = usize>,
    ) -> Result<Self> {
        let sizes = sizes.into_iter().take(2 * MAX_RANK);
        Self::new(
            operation,
            &arrayvec::ArrayVec::<_, { 2 * MAX_RANK }>::from_iter(sizes),
        )
    }

    /// The number of elements.
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.iter().product()
    }

    /// The size that broadcasting sets against the axis that lies so far before the last.
    #[inline]
    pub(crate) fn size_from_end(&self, from_end: usize) -> usize {
        match from_end < self.rank {
            true => self.sizes[self.rank - 1 - from_end],
            false => 1,
        }
    }

    /// The least shape to which both broadcast.
    pub(crate) fn broadcast(&self, operation: &'static str, other: &Self) -> Result<Self> {
        let rank = self.rank.max(other.rank);
        let mut sizes = [1; MAX_RANK];
        for (from_end, size) in sizes[..rank].iter_mut().rev().enumerate() {
            *size = match [self, other].map(|shape| shape.size_from_end(from_end)) {
                [size, 1] | [1, size] => size,
                [ours, theirs] if ours == theirs => ours,
                _ => {
                    let reason =
                        format_args!("the shapes {self:?} and {other:?} do not broadcast together");
                    return Err(invalid(operation, reason));
                }
            };
        }
        Self::new(operation, &sizes[..rank])
    }

    /// Refuses a target that this shape cannot be repeated to fill. Leading axes of size 1 may go.
    #[inline]
    pub(crate) fn ensure_fills(&self, operation: &'static str, target: &Self) -> Result<()> {
        let fits = |(from_end, &size)| size == 1 || size == target.size_from_end(from_end);
        match self.iter().rev().enumerate().all(fits) {
            true => Ok(()),
            false => Err(misfit(operation, self, target)),
        }
    }

    /// The axis of this number, where -1 is the last.
    pub(crate) fn axis(&self, operation: &'static str, number: isize) -> Result<usize> {
        let axis = usize::try_from(number).ok();
        (axis.or_else(|| self.rank.checked_add_signed(number)))
            .filter(|&axis| axis < self.rank)
            .ok_or_else(|| {
                invalid(
                    operation,
                    format_args!("the shape {self:?} has no axis {number}"),
                )
            })
    }

    pub(crate) fn reverse(&mut self) {
        self.sizes[..self.rank].reverse();
    }

    /// The same with another size along one axis, which is no larger.
    pub(crate) fn shortened(mut self, axis: usize, size: usize) -> Self {
        self.sizes[axis] = size.min(self.sizes[axis]);
        self
    }
}

#[cold]
pub(crate) fn misfit(operation: &'static str, shape: &Shape, target: &Shape) -> crate::Error {
    invalid(
        operation,
        format_args!("the shape {shape:?} does not broadcast to {target:?}"),
    )
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}
