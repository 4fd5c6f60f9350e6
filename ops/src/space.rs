//! The elements that a kernel visits, as rows and columns over as few axes as will do.

use arrayvec::ArrayVec;

use crate::plan::{Leaf, Plan};
use crate::shape::{MAX_RANK, Shape};

/// Neighbouring axes that every array steps through as if they were one.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    /// Of the innermost of them.
    from_end: usize,
    pub(crate) size: usize,
}

impl Axis {
    /// Stands in where there is none.
    const SINGLE: Self = Self {
        from_end: MAX_RANK,
        size: 1,
    };

    #[inline]
    pub(crate) fn stride_of(self, leaf: &Leaf<'_>) -> isize {
        leaf.stride_from_end(self.from_end)
    }
}

pub(crate) type AxisNumbers = ArrayVec<usize, MAX_RANK>;

#[derive(Default)]
pub(crate) struct Space {
    /// Those of a row's number, and then at least one of a column's. Each is row-major.
    pub(crate) axes: ArrayVec<Axis, { MAX_RANK + 1 }>,
    pub(crate) row_rank: usize,
}

impl Space {
    /// The columns run through `columns` in this order, and the rows through the other axes.
    pub(crate) fn new(plan: &Plan<'_>, shape: &Shape, columns: &[usize]) -> Self {
        let mut space = Self::default();
        space.append(
            plan,
            shape,
            (0..shape.len()).filter(|axis| !columns.contains(axis)),
        );
        space.row_rank = space.axes.len();
        space.append(plan, shape, columns.iter().copied());
        space.ensure_a_column();
        space
    }

    /// One row of all elements, in row-major order.
    pub(crate) fn flat(plan: &Plan<'_>, shape: &Shape) -> Self {
        Self::new(plan, shape, &AxisNumbers::from_iter(0..shape.len()))
    }

    /// Becomes all elements in the order of the output's memory, with one axis for the columns.
    #[inline]
    pub(crate) fn follow_output(&mut self, plan: &Plan<'_>, shape: &Shape) {
        if let [size] = **shape {
            return self.axes.push(Axis { from_end: 0, size });
        }
        let mut order = AxisNumbers::from_iter(0..shape.len());
        sort_by_stride(&mut order, shape, &plan.leaves[0]);
        self.append(plan, shape, order.into_iter());
        self.ensure_a_column();
        self.row_rank = self.axes.len() - 1;
    }

    fn append(&mut self, plan: &Plan<'_>, shape: &Shape, numbers: impl Iterator<Item = usize>) {
        for number in numbers.filter(|&number| shape[number] != 1) {
            let inner = Axis {
                from_end: shape.len() - 1 - number,
                size: shape[number],
            };
            let continues = |outer: Axis, leaf| {
                inner.stride_of(leaf).checked_mul(inner.size as isize)
                    == Some(outer.stride_of(leaf))
            };
            match self.axes[self.row_rank..].last_mut() {
                Some(outer) if plan.leaves.iter().all(|leaf| continues(*outer, leaf)) => {
                    *outer = Axis {
                        size: outer.size * inner.size,
                        ..inner
                    };
                }
                _ => self.axes.push(inner),
            }
        }
    }

    fn ensure_a_column(&mut self) {
        if self.axes.len() == self.row_rank {
            self.axes.push(Axis::SINGLE);
        }
    }

    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.axes[..self.row_rank]
            .iter()
            .map(|axis| axis.size)
            .product()
    }

    #[inline]
    pub(crate) fn columns(&self) -> usize {
        self.axes[self.row_rank..]
            .iter()
            .map(|axis| axis.size)
            .product()
    }

    #[inline]
    pub(crate) fn innermost(&self) -> Axis {
        self.axes.last().copied().unwrap_or(Axis::SINGLE)
    }
}

/// Puts the axis along which `leaf` takes the shortest steps last.
pub(crate) fn sort_by_stride(numbers: &mut [usize], shape: &Shape, leaf: &Leaf<'_>) {
    numbers.sort_unstable_by_key(|&number| {
        // An axis that it is repeated on goes first.
        let stride = leaf
            .stride_from_end(shape.len() - 1 - number)
            .unsigned_abs();
        (std::cmp::Reverse(stride.wrapping_sub(1)), number)
    });
}
