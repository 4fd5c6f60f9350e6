//! Picking elements out, and counting them.

use std::ops::RangeInclusive;

use crate::{Expression, Filter, Gather, Histogram, Integer, Real};

/// Choices among the elements of an [`Expression`], which are fused with it.
pub trait Select: Expression {
    /// The elements at `indices` along the first axis, as NumPy's `take` gives them: in the result,
    /// the shape of `indices` stands in place of that axis.
    ///
    /// ```no_run
    /// # use ops::prelude::*;
    /// # fn f(embeddings: Array<f32>, tokens: Array<u32>) -> ops::Result<()> {
    /// let rows = embeddings.gather(&tokens).eval()?;
    /// # Ok(()) }
    /// ```
    ///
    /// If an index is negative or too large, running it is an error and writes nothing. To know
    /// that, it waits for the stream, unless it is [`checked_by`](Gather::checked_by) something else.
    #[doc(alias("take", "index_select"))]
    fn gather<'a, I: Expression<Element: Integer>>(
        self,
        indices: I,
    ) -> Gather<'a, Self::Element, Self::Tree, I::Tree> {
        Gather::new(self.tree(), indices)
    }

    /// The elements where `mask` is true, in row-major order. The two are broadcast together.
    ///
    /// ```no_run
    /// # use ops::prelude::*;
    /// # fn f(x: Array<f32>) -> ops::Result<()> {
    /// let positive = x.filter(x.greater(0.0)).eval()?;
    /// let their_positions = arange(x.len()).filter(x.greater(0.0)).eval()?;
    /// # Ok(()) }
    /// ```
    #[doc(alias("compact", "compress", "nonzero", "copy_if"))]
    fn filter<M: Expression<Element = bool>>(
        self,
        mask: M,
    ) -> Filter<Self::Element, Self::Tree, M::Tree> {
        Filter::new(self.tree(), mask.tree())
    }

    /// How many elements lie in each of `bins` equal parts of `range`.
    ///
    /// As in NumPy, a bin includes its lower edge, the last one its upper edge too, and NaN and
    /// whatever lies outside are left out. Elements and edges are compared as `f64`. There are at
    /// most 2³⁰ bins.
    fn histogram(
        self,
        bins: usize,
        range: RangeInclusive<f64>,
    ) -> Histogram<Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        Histogram::new(self.tree(), bins, range)
    }
}

impl<E: Expression> Select for E {}
