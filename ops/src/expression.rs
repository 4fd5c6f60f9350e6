//! What an expression is made of.

use hip::expression::{Apply, Operand};
use hip::{Buffer, Frozen, Slice, Stream};

use crate::tree::{Convert, On, Positions};
use crate::view::Strided;
use crate::{Array, ArrayView, Element, Expr, Node, Number};

/// An array that operators and methods compute with: `&buffer`, `&frozen`, a [`Slice`], `&array`,
/// an [`ArrayView`], or the [`Expr`] that they give.
///
/// A buffer has one axis. One of length 1 broadcasts like a scalar, so a scalar can stay on the GPU.
pub trait Expression: Copy {
    /// The type of its elements.
    type Element: Element;
    /// Its tree.
    type Tree: Node;

    /// Becomes its tree.
    fn tree(self) -> Self::Tree;

    /// The same as an [`Expr`], which has operators in generic code too.
    #[inline]
    fn expr(self) -> Expr<Self::Element, Self::Tree> {
        Expr::new(self.tree())
    }

    /// Converts each element as Rust's `as` does: a float saturates into an integer, and NaN gives 0.
    ///
    /// Whatever is not zero is `true`. A complex number gives a real type its real part.
    #[inline]
    #[doc(alias("astype", "cast"))]
    fn convert<U: Element>(self) -> Expr<U, Apply<Convert, (Self::Tree,)>> {
        Expr::new(Apply(Convert(U::TYPE), (self.tree(),)))
    }

    /// Has `stream` compute it, and whatever it goes into, in place of [the usual one](crate#streams).
    #[inline]
    fn on(self, stream: &Stream) -> Expr<Self::Element, On<'_, Self::Tree>> {
        Expr::new(On(stream, self.tree()))
    }
}

/// An [`Expression`] of `T`, or one `T` from the host.
///
/// A host scalar is an argument of the kernel, so a new value compiles nothing.
pub trait Input<T>: Operand<T, Node: Node> {}

impl<T, O: Operand<T, Node: Node>> Input<T> for O {}

macro_rules! expressions {
    ($([$($generics:tt)*] $type:ty,)*) => {$(
        impl<$($generics)*> Expression for $type {
            type Element = T;
            type Tree = <Self as Operand<T>>::Node;

            #[inline]
            fn tree(self) -> Self::Tree {
                self.into_node()
            }
        }
    )*};
}

expressions! {
    [T: Element, N: Node] Expr<T, N>,
    [T: Element] ArrayView<'_, T>,
    [T: Element] &Array<T>,
    [T: Number] Slice<'_, T>,
    [T: Number] &Buffer<T>,
    [T: Number] &Frozen<T>,
}

impl<'a, T: Element> Operand<T> for ArrayView<'a, T> {
    type Node = Strided<'a>;

    #[inline]
    fn into_node(self) -> Strided<'a> {
        self.0
    }
}

impl<T: Element> Operand<T> for &Array<T> {
    type Node = Self;

    #[inline]
    fn into_node(self) -> Self {
        self
    }
}

hip::expression_operators!(['a,] ArrayView<'a, T>, Element);
hip::expression_operators!(['a,] &'a Array<T>, Element);

/// The numbers from 0 to `len - 1`, which take no memory.
///
/// With no other array beside it, it needs [`on`](Expression::on) to be evaluated.
#[doc(alias("iota", "index"))]
pub fn arange(len: usize) -> Expr<i64, Positions> {
    Expr::new(Positions::new(&[len], 0))
}

/// For each axis of `shape`, the array of that shape in which each element is its own index along
/// the axis. They take no memory.
///
/// ```no_run
/// # use ops::prelude::*;
/// # fn f(mut identity: Array<f32>) -> ops::Result<()> {
/// let [row, column] = indices([4, 4]);
/// identity.assign(row.equal(column).convert())?;
/// # Ok(()) }
/// ```
#[doc(alias = "meshgrid")]
pub fn indices<const RANK: usize>(shape: [usize; RANK]) -> [Expr<i64, Positions>; RANK] {
    std::array::from_fn(|axis| Expr::new(Positions::new(&shape, axis)))
}
