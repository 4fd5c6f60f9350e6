//! Sorting, and what rests on an order.

mod request;

use std::marker::PhantomData;

use hip::Stream;

use self::request::{Outputs, Request};
use crate::computation::Job;
use crate::shape::Shape;
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{
    Computation, Destination, Element, Expression, Input, Node, Real, Result, Search, Unique,
};

/// Sorts of an [`Expression`], along its last axis. So each row of a matrix is sorted by itself.
///
/// ```no_run
/// # use ops::prelude::*;
/// # fn f(scores: Array<f32>, mut tokens: Array<i64>) -> ops::Result<()> {
/// let ranks = scores.argsort().eval()?;
/// let best = scores.top_k(5).with_positions(&mut tokens).eval()?;
/// # Ok(()) }
/// ```
///
/// Every sort is stable, also a descending one. NaN is greater than all numbers, and 0 equals -0.
pub trait Sort: Expression {
    /// The elements in ascending order.
    #[doc(alias = "radix_sort_keys")]
    fn sort<'a>(self) -> Sorted<'a, Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        Sorted {
            keys: self.tree(),
            request: Request::new("sort"),
            positions: None,
            key: PhantomData,
        }
    }

    /// The `k` greatest elements, from the greatest down. It is an error if a row has fewer.
    #[doc(alias = "topk")]
    fn top_k<'a>(self, k: usize) -> Sorted<'a, Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        Sorted {
            request: Request::new("top_k"),
            ..self.sort()
        }
        .descending()
        .take(k)
    }

    /// Where in its row each element of [`sort`](Self::sort) comes from.
    fn argsort(self) -> SortedPositions<Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        SortedPositions {
            keys: self.tree(),
            request: Request::new("argsort"),
            key: PhantomData,
        }
    }

    /// The elements in the ascending order of `keys`, which have the same shape.
    #[doc(alias = "radix_sort_pairs")]
    fn sort_by_key<'a, K: Expression<Element: Real>>(
        self,
        keys: K,
    ) -> SortedByKey<'a, Self::Element, Self::Tree, K::Element, K::Tree> {
        let (values, keys, request) = (self.tree(), keys.tree(), Request::new("sort_by_key"));
        SortedByKey {
            values,
            keys,
            request,
            sorted_keys: None,
            elements: PhantomData,
        }
    }

    /// The different values among all elements, in ascending order. All NaNs count as one.
    fn unique(self) -> Unique<Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        Unique::new(self.tree())
    }

    /// For each of `values`, the first place in this sorted array of one axis at which it could be
    /// inserted. If the array is not sorted, a result is still between 0 and its length.
    #[doc(alias("searchsorted", "lower_bound", "binary_search"))]
    fn search_sorted<V: Input<Self::Element>>(
        self,
        values: V,
    ) -> Search<Self::Element, Self::Tree, V::Node>
    where
        Self::Element: Real,
    {
        Search::new(self.tree(), values.into_node())
    }
}

impl<E: Expression> Sort for E {}

/// Sorted elements, from [`Sort::sort`] or [`Sort::top_k`]. It is a [`Computation`].
#[derive(Debug)]
#[must_use = "it computes nothing until it is assigned or evaluated"]
pub struct Sorted<'a, T, N> {
    keys: N,
    request: Request,
    positions: Option<StridedMut<'a>>,
    key: PhantomData<T>,
}

/// The order of elements, from [`Sort::argsort`]. It is a [`Computation`].
#[derive(Clone, Copy, Debug)]
#[must_use = "it computes nothing until it is assigned or evaluated"]
pub struct SortedPositions<T, N> {
    keys: N,
    request: Request,
    key: PhantomData<T>,
}

/// Elements of `T` in the order of keys of `K`, from [`Sort::sort_by_key`]. It is a [`Computation`].
#[derive(Debug)]
#[must_use = "it computes nothing until it is assigned or evaluated"]
pub struct SortedByKey<'a, T, N, K, M> {
    values: N,
    keys: M,
    request: Request,
    sorted_keys: Option<StridedMut<'a>>,
    elements: PhantomData<(T, K)>,
}

macro_rules! options {
    () => {
        /// Sorts from the greatest down.
        pub fn descending(mut self) -> Self {
            self.request.descends = true;
            self
        }

        /// Gives only the first `count` of each row. It is an error if a row has fewer.
        pub fn take(mut self, count: usize) -> Self {
            self.request.count = Some(count);
            self
        }
    };
}

impl<'a, T, N> Sorted<'a, T, N> {
    options!();

    /// Also writes where in its row each element comes from.
    pub fn with_positions(self, positions: impl Destination<'a, Element = i64>) -> Self {
        Self {
            positions: Some(positions.into_view().0),
            ..self
        }
    }
}

impl<T, N> SortedPositions<T, N> {
    options!();
}

impl<'a, T, N, K: Real, M> SortedByKey<'a, T, N, K, M> {
    options!();

    /// Also writes the sorted keys.
    pub fn with_keys(self, keys: impl Destination<'a, Element = K>) -> Self {
        Self {
            sorted_keys: Some(keys.into_view().0),
            ..self
        }
    }
}

impl<T: Real, N: Node> Job for Sorted<'_, T, N> {
    fn outline(&self) -> Result<(Shape, Stream)> {
        self.request.outline(Root::of::<T>(&self.keys), None)
    }

    fn write(mut self, output: &mut StridedMut<'_>) -> Result<()> {
        let positions = self.positions.as_mut().map(StridedMut::reborrow);
        let outputs = Outputs {
            keys: Some(output.reborrow()),
            positions,
            values: None,
        };
        self.request.run(Root::of::<T>(&self.keys), outputs)
    }
}

impl<T: Real, N: Node> Job for SortedPositions<T, N> {
    fn outline(&self) -> Result<(Shape, Stream)> {
        self.request.outline(Root::of::<T>(&self.keys), None)
    }

    fn write(self, output: &mut StridedMut<'_>) -> Result<()> {
        let outputs = Outputs {
            keys: None,
            positions: Some(output.reborrow()),
            values: None,
        };
        self.request.run(Root::of::<T>(&self.keys), outputs)
    }
}

impl<T: Element, N: Node, K: Real, M: Node> Job for SortedByKey<'_, T, N, K, M> {
    fn outline(&self) -> Result<(Shape, Stream)> {
        self.request
            .outline(Root::of::<K>(&self.keys), Some(Root::of::<T>(&self.values)))
    }

    fn write(mut self, output: &mut StridedMut<'_>) -> Result<()> {
        let keys = self.sorted_keys.as_mut().map(StridedMut::reborrow);
        let values = Some((Root::of::<T>(&self.values), output.reborrow()));
        self.request.run(
            Root::of::<K>(&self.keys),
            Outputs {
                keys,
                positions: None,
                values,
            },
        )
    }
}

impl<T: Real, N: Node> Computation for Sorted<'_, T, N> {
    type Output = T;
}

impl<T: Real, N: Node> Computation for SortedPositions<T, N> {
    type Output = i64;
}

impl<T: Element, N: Node, K: Real, M: Node> Computation for SortedByKey<'_, T, N, K, M> {
    type Output = T;
}
