//! Where the elements of an array lie in memory.

use arrayvec::ArrayVec;

use crate::shape::{MAX_RANK, Shape, misfit};
use crate::{Cut, Result, invalid};

/// Counted in elements. Whatever is derived from a layout reaches none that it does not reach.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) shape: Shape,
    strides: [isize; MAX_RANK],
    /// Of the element whose indices are all zero. It is zero if there is none.
    pub(crate) offset: usize,
}

type Axes = ArrayVec<(usize, isize), { 2 * MAX_RANK }>;

impl Layout {
    /// Row-major, with no gaps.
    #[inline]
    pub(crate) fn dense(shape: Shape) -> Self {
        let (mut strides, mut enclosed) = ([0; MAX_RANK], 1);
        for (stride, &size) in strides.iter_mut().zip(shape.iter()).rev() {
            *stride = enclosed as isize;
            enclosed *= size.max(1);
        }
        Self {
            shape,
            strides,
            offset: 0,
        }
    }

    /// One that stays within `len` elements.
    pub(crate) fn new(
        operation: &'static str,
        sizes: &[usize],
        strides: &[isize],
        offset: usize,
        len: usize,
    ) -> Result<Self> {
        let shape = Shape::new(operation, sizes)?;
        if strides.len() != sizes.len() {
            let reason = format_args!(
                "the shape {shape:?} needs {} strides, not {strides:?}",
                sizes.len()
            );
            return Err(invalid(operation, reason));
        }
        let layout = Self::of_axes(
            operation,
            &Axes::from_iter(sizes.iter().copied().zip(strides.iter().copied())),
            offset,
        )?;
        let (mut lowest, mut highest) = (offset as i128, offset as i128);
        for (size, stride) in layout.axes().filter(|_| shape.count() > 0) {
            let reach = (size as i128 - 1) * stride as i128;
            *(if reach < 0 { &mut lowest } else { &mut highest }) += reach;
        }
        if shape.count() > 0 && (lowest < 0 || highest >= len as i128) {
            let reason = format_args!(
                "the shape {shape:?} with strides {strides:?} reaches elements {lowest} to {highest}, but there are {len}"
            );
            return Err(invalid(operation, reason));
        }
        Ok(layout)
    }

    /// One in which each element lies at its own index along `axis`.
    pub(crate) fn counting(shape: Shape, axis: usize) -> Self {
        let strides = std::array::from_fn(|other| (other == axis).into());
        Self {
            shape,
            strides,
            offset: 0,
        }
    }

    fn of_axes(operation: &'static str, axes: &[(usize, isize)], offset: usize) -> Result<Self> {
        let shape = Shape::collect(operation, axes.iter().map(|&(size, _)| size))?;
        if shape.count() == 0 {
            return Ok(Self::dense(shape));
        }
        let strides = std::array::from_fn(|axis| axes.get(axis).map_or(0, |&(_, stride)| stride));
        Ok(Self {
            shape,
            strides,
            offset,
        })
    }

    pub(crate) fn strides(&self) -> &[isize] {
        &self.strides[..self.shape.len()]
    }

    fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides)
    }

    /// Zero along an axis that it is repeated on.
    #[inline]
    pub(crate) fn stride_from_end(&self, from_end: usize) -> isize {
        match self.shape.size_from_end(from_end) {
            1 => 0,
            _ => self.strides[self.shape.len() - 1 - from_end],
        }
    }

    pub(crate) fn is_dense(&self) -> bool {
        let dense = Self::dense(self.shape);
        (0..self.shape.len()).all(|axis| self.stride_from_end(axis) == dense.stride_from_end(axis))
    }

    /// Refuses a layout unless each axis steps over all that the narrower ones span.
    pub(crate) fn ensure_distinct(&self, operation: &'static str) -> Result<()> {
        let mut axes = Axes::from_iter(self.axes().filter(|&(size, _)| size > 1));
        axes.sort_unstable_by_key(|&(_, stride)| stride.unsigned_abs());
        let mut span = 1;
        for (size, stride) in axes {
            if stride.unsigned_abs() < span {
                let (shape, strides) = (self.shape, self.strides());
                let reason = format_args!(
                    "the shape {shape:?} with strides {strides:?} may overlap itself, which an output must not"
                );
                return Err(invalid(operation, reason));
            }
            span += (size - 1) * stride.unsigned_abs();
        }
        Ok(())
    }

    pub(crate) fn slice(&self, cuts: &[Cut]) -> Result<Self> {
        let used = cuts.iter().filter(|cut| !cut.is_new_axis()).count();
        if used > self.shape.len() {
            let reason = format_args!("the shape {:?} has fewer than {used} axes", self.shape);
            return Err(invalid("slice", reason));
        } else if cuts.len() - used > MAX_RANK {
            return Err(invalid(
                "slice",
                format_args!("an array has at most {MAX_RANK} axes"),
            ));
        }
        let (mut axes, mut offset, mut old) = (Axes::new(), self.offset, self.axes().enumerate());
        for cut in cuts {
            let Some((axis, (size, stride))) = (!cut.is_new_axis()).then(|| old.next()).flatten()
            else {
                axes.push((1, 0));
                continue;
            };
            let taken = cut.resolve(axis, size)?;
            // These wrap only along an axis that is then never stepped on.
            offset = offset.wrapping_add_signed(stride.wrapping_mul(taken.first as isize));
            axes.extend(
                taken
                    .count
                    .map(|count| (count, stride.wrapping_mul(taken.step))),
            );
        }
        axes.extend(old.map(|(_, whole)| whole));
        Self::of_axes("slice", &axes, offset)
    }

    pub(crate) fn permute(&self, order: &[usize]) -> Result<Self> {
        let rank = self.shape.len();
        if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
            let reason = format_args!(
                "{order:?} does not name each axis of the shape {:?} once",
                self.shape
            );
            return Err(invalid("permute", reason));
        }
        let axes = order
            .iter()
            .map(|&axis| (self.shape[axis], self.strides[axis]));
        Self::of_axes("permute", &Axes::from_iter(axes), self.offset)
    }

    pub(crate) fn transposed(mut self) -> Self {
        self.strides[..self.shape.len()].reverse();
        self.shape.reverse();
        self
    }

    pub(crate) fn broadcast(&self, sizes: &[usize]) -> Result<Self> {
        let shape = Shape::new("broadcast", sizes)?;
        self.shape.ensure_fills("broadcast", &shape)?;
        if shape.len() < self.shape.len() {
            return Err(misfit("broadcast", &self.shape, &shape));
        }
        let strides = (0..shape.len())
            .rev()
            .map(|axis| self.stride_from_end(axis));
        Self::of_axes(
            "broadcast",
            &Axes::from_iter(sizes.iter().copied().zip(strides)),
            self.offset,
        )
    }

    pub(crate) fn reshape(&self, sizes: &[usize]) -> Result<Self> {
        let (old, new) = (self.shape, Shape::new("reshape", sizes)?);
        if old.count() != new.count() {
            let reason =
                format_args!("the shapes {old:?} and {new:?} differ in their number of elements");
            return Err(invalid("reshape", reason));
        } else if !self.is_dense() {
            let strides = self.strides();
            let reason = format_args!(
                "the shape {old:?} with strides {strides:?} is not row-major without gaps; `eval` makes a copy that is"
            );
            return Err(invalid("reshape", reason));
        }
        Ok(Self {
            offset: self.offset,
            ..Self::dense(new)
        })
    }
}
