//! Memory that results are written to.

use std::marker::PhantomData;

use hip::expression::Scalar;
use hip::{Buffer, SliceMut};

use crate::assign::assign;
use crate::index::scatter_add;
use crate::shape::Shape;
use crate::tree::Root;
use crate::{
    Array, ArrayViewMut, Computation, Current, Element, Expr, Expression, Input, Integer, Number,
    Result,
};

/// What can be assigned to: `&mut buffer`, a [`SliceMut`], `&mut array` or an [`ArrayViewMut`].
///
/// Every method queues its work on [the output's stream](crate#streams).
pub trait Destination<'a>: Sized {
    /// The type of its elements.
    type Element: Element;

    /// The same as a view. A buffer has one axis.
    fn into_view(self) -> ArrayViewMut<'a, Self::Element>;

    /// Computes `value` into it. An expression takes one kernel, and is broadcast to its shape.
    ///
    /// # Errors
    ///
    /// If the shapes do not fit, or an operand is on another GPU. Nothing is written then.
    #[inline]
    fn assign(self, value: impl Computation<Output = Self::Element>) -> Result<()> {
        value.write(&mut self.into_view().0)
    }

    /// Replaces each element with a function of itself, in one kernel.
    ///
    /// ```no_run
    /// # use ops::prelude::*;
    /// # fn f(mut weights: Array<f32>, gradient: Array<f32>) -> ops::Result<()> {
    /// weights.update(|weights| weights - 0.1 * &gradient)?;
    /// # Ok(()) }
    /// ```
    #[inline]
    fn update<E: Expression<Element = Self::Element>>(
        self,
        change: impl FnOnce(Expr<Self::Element, Current<Self::Element>>) -> E,
    ) -> Result<()> {
        self.assign(change(Expr::new(Current(PhantomData))))
    }

    /// Sets every element to `value`.
    #[inline]
    fn fill(self, value: Self::Element) -> Result<()> {
        assign(
            &mut self.into_view().0,
            Root::of::<Self::Element>(&Scalar(value)),
            None,
        )
    }

    /// Does `self[indices[i]] += values[i]` for each `i` in turn, along the first axis. So the result
    /// is the same in every run, also where indices repeat.
    ///
    /// `values` is broadcast to the shape of `indices`, followed by this array's other axes.
    ///
    /// # Errors
    ///
    /// If an index is negative or too large, and then nothing is written. To know that, it waits for
    /// the stream; [`IndexCheck::scatter_add`](crate::IndexCheck::scatter_add) does not.
    #[doc(alias("add.at", "index_add", "bincount"))]
    fn scatter_add<I: Expression<Element: Integer>>(
        self,
        indices: I,
        values: impl Input<Self::Element>,
    ) -> Result<()>
    where
        Self::Element: Number,
    {
        let (indices, values) = (indices.tree(), values.into_node());
        let roots = [
            Root::of::<I::Element>(&indices),
            Root::of::<Self::Element>(&values),
        ];
        scatter_add(&mut self.into_view().0, roots, None)
    }
}

impl<'a, T: Element> Destination<'a> for ArrayViewMut<'a, T> {
    type Element = T;

    #[inline]
    fn into_view(self) -> Self {
        self
    }
}

impl<'a, T: Element> Destination<'a> for &'a mut Array<T> {
    type Element = T;

    #[inline]
    fn into_view(self) -> ArrayViewMut<'a, T> {
        self.view_mut()
    }
}

impl<'a, T: Number> Destination<'a> for SliceMut<'a, T> {
    type Element = T;

    #[inline]
    fn into_view(self) -> ArrayViewMut<'a, T> {
        let shape = Shape::flat(self.len());
        ArrayViewMut::dense(self, shape)
    }
}

impl<'a, T: Number> Destination<'a> for &'a mut Buffer<T> {
    type Element = T;

    #[inline]
    fn into_view(self) -> ArrayViewMut<'a, T> {
        self.as_slice_mut().into_view()
    }
}
