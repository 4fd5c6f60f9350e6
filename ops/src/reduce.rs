//! Sums, extremes and their like, of a whole array or along some axes.

mod launch;

use std::marker::PhantomData;

use hip::Stream;

use self::launch::{Operation, Request};
use crate::computation::{Job, outline};
use crate::plan::Plan;
use crate::shape::{MAX_RANK, Shape};
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{Computation, Element, Expression, Node, Number, Real, Result};

/// One axis or an array of them, such as `0` or `[0, -1]`. A negative number counts from the last.
pub trait Axes {
    /// Their numbers.
    fn numbers(&self) -> &[isize];
}

impl Axes for isize {
    fn numbers(&self) -> &[isize] {
        std::slice::from_ref(self)
    }
}

impl<const N: usize> Axes for [isize; N] {
    fn numbers(&self) -> &[isize] {
        self
    }
}

impl Axes for &[isize] {
    fn numbers(&self) -> &[isize] {
        self
    }
}

/// A reduction to elements of `R`, from [`Reduce`]. It is a [`Computation`].
#[derive(Clone, Debug)]
#[must_use = "it computes nothing until it is assigned or evaluated"]
pub struct Reduction<R, N> {
    tree: N,
    request: Request,
    result: PhantomData<R>,
}

impl<R, N> Reduction<R, N> {
    fn new<E: Expression<Tree = N>>(expression: E, operation: Operation) -> Self {
        let request = Request::new(operation, <E::Element as crate::element::Sealed>::TYPE);
        Self {
            tree: expression.tree(),
            request,
            result: PhantomData,
        }
    }

    /// Reduces only along these axes, and not along all.
    #[doc(alias = "axis")]
    pub fn along(mut self, axes: impl Axes) -> Self {
        // One more than there can be is enough to be refused.
        self.request.axes = Some(axes.numbers().iter().copied().take(MAX_RANK + 1).collect());
        self
    }

    /// Leaves each reduced axis with size 1, so that the result broadcasts against the input.
    #[doc(alias = "keepdims")]
    pub fn keep_axes(mut self) -> Self {
        self.request.keeps_axes = true;
        self
    }
}

impl<R: Element, N: Node> Job for Reduction<R, N> {
    fn outline(&self) -> Result<(Shape, Stream)> {
        let root = Root {
            tree: &self.tree,
            element: self.request.input,
        };
        let name = self.request.operation.name;
        let (shape, stream) = outline(name, &Plan::of(name, root)?)?;
        Ok((self.request.resolve(&shape)?.1, stream))
    }

    fn write(self, output: &mut StridedMut<'_>) -> Result<()> {
        self.request.run(
            Root {
                tree: &self.tree,
                element: self.request.input,
            },
            output,
        )
    }
}

impl<R: Element, N: Node> Computation for Reduction<R, N> {
    type Output = R;
}

type Total<E> = <<E as Expression>::Element as Number>::Total;
type Mean<E> = <<E as Expression>::Element as Number>::Mean;
type Spread<E> = <Mean<E> as Number>::Real;

/// Reductions of an [`Expression`], which are fused with it.
///
/// ```no_run
/// # use ops::prelude::*;
/// # fn f(x: Array<f32>, y: Array<f32>, mut means: Array<f32>) -> ops::Result<()> {
/// let distance = (&x - &y).norm().eval()?; // stays on the GPU
/// let positive = x.greater(0.0).count().item()?; // waits for it
/// means.assign(x.mean().along(0))?;
/// # Ok(()) }
/// ```
///
/// A result is the same in every run. The 16-bit floats are accumulated in `f32`. A NaN among the
/// values gives NaN. With no values, a sum is 0, a product 1, and a mean or variance NaN, while the
/// extremes and their positions are errors. All that is as in NumPy.
pub trait Reduce: Expression {
    /// The sum. That of integers has 64 bits.
    fn sum(self) -> Reduction<Total<Self>, Self::Tree>
    where
        Self::Element: Number,
    {
        Reduction::new(self, Operation::new("sum", "Sum"))
    }

    /// The product. That of integers has 64 bits.
    #[doc(alias = "prod")]
    fn product(self) -> Reduction<Total<Self>, Self::Tree>
    where
        Self::Element: Number,
    {
        Reduction::new(self, Operation::new("product", "Product"))
    }

    /// The least value.
    fn min(self) -> Reduction<Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        Reduction::new(self, Operation::extreme("min", "Min"))
    }

    /// The greatest value.
    fn max(self) -> Reduction<Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        Reduction::new(self, Operation::extreme("max", "Max"))
    }

    /// The position of the first NaN, or else of the first least value. Over several axes it counts
    /// in row-major order.
    fn argmin(self) -> Reduction<i64, Self::Tree>
    where
        Self::Element: Real,
    {
        Reduction::new(self, Operation::position("argmin", "ArgMin"))
    }

    /// As [`argmin`](Self::argmin), for the greatest value.
    fn argmax(self) -> Reduction<i64, Self::Tree>
    where
        Self::Element: Real,
    {
        Reduction::new(self, Operation::position("argmax", "ArgMax"))
    }

    /// The mean. That of integers is an `f64`.
    fn mean(self) -> Reduction<Mean<Self>, Self::Tree>
    where
        Self::Element: Number,
    {
        Reduction::new(self, Operation::new("mean", "Mean"))
    }

    /// The sum of the squared distances from the mean, over the number of values less `ddof`. That
    /// is 0 for a whole population, and 1 for a sample of one.
    #[doc(alias = "var")]
    fn variance(self, ddof: usize) -> Reduction<Spread<Self>, Self::Tree>
    where
        Self::Element: Number,
    {
        Reduction::new(self, Operation::new("variance", "Variance").less(ddof))
    }

    /// The square root of the [`variance`](Self::variance).
    #[doc(alias = "std")]
    fn std_dev(self, ddof: usize) -> Reduction<Spread<Self>, Self::Tree>
    where
        Self::Element: Number,
    {
        Reduction::new(self, Operation::new("std_dev", "Deviation").less(ddof))
    }

    /// The Euclidean length. No square on the way overflows or underflows.
    fn norm(self) -> Reduction<Spread<Self>, Self::Tree>
    where
        Self::Element: Number,
    {
        Reduction::new(self, Operation::new("norm", "Norm"))
    }

    /// Whether any of a mask is true.
    fn any(self) -> Reduction<bool, Self::Tree>
    where
        Self: Expression<Element = bool>,
    {
        Reduction::new(self, Operation::new("any", "Any"))
    }

    /// Whether all of a mask is true.
    fn all(self) -> Reduction<bool, Self::Tree>
    where
        Self: Expression<Element = bool>,
    {
        Reduction::new(self, Operation::new("all", "All"))
    }

    /// How much of a mask is true.
    #[doc(alias = "count_nonzero")]
    fn count(self) -> Reduction<i64, Self::Tree>
    where
        Self: Expression<Element = bool>,
    {
        Reduction::new(self, Operation::new("count", "Sum"))
    }
}

impl<E: Expression> Reduce for E {}
