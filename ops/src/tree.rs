//! The parts of an expression's tree, and how each writes itself into a [`Plan`].

use std::marker::PhantomData;

use hip::expression::{Apply, Operator, Scalar};
use hip::{Slice, Stream};

use crate::element::Type;
use crate::layout::Layout;
use crate::name::{Name, name};
use crate::plan::{Extent, Leaf, Plan, Term};
use crate::shape::Shape;
use crate::view::Strided;
use crate::{Array, Element, Number};

pub trait Describe {
    fn describe<'a>(&'a self, plan: &mut Plan<'a>);
}

/// The tree of an [`Expr`](crate::Expr). Name it to write a function of expressions:
///
/// ```
/// use ops::{Expr, Node, prelude::*};
///
/// fn silu(x: Expr<f32, impl Node>) -> Expr<f32, impl Node> {
///     x / (1.0 + (-x).exp())
/// }
/// ```
pub trait Node: Copy + Describe {}

impl<N: Copy + Describe> Node for N {}

/// A tree of any type, with the type of its elements.
#[derive(Clone, Copy)]
pub(crate) struct Root<'a> {
    pub(crate) tree: &'a dyn Describe,
    pub(crate) element: Type,
}

impl<'a> Root<'a> {
    #[inline]
    pub(crate) fn of<T: Element>(tree: &'a impl Describe) -> Self {
        Self {
            tree,
            element: T::TYPE,
        }
    }

    pub(crate) fn view(view: &'a Strided<'_>) -> Self {
        Self {
            tree: view,
            element: view.element,
        }
    }

    /// Anyone can wrap a tree with the wrong type, so the kernel converts to the one that is claimed.
    #[inline]
    pub(crate) fn describe(self, plan: &mut Plan<'a>) {
        plan.push(Term::Convert(self.element.name));
        self.tree.describe(plan);
    }
}

/// A function of the kernels' source.
#[derive(Clone, Copy, Debug)]
pub struct Function(pub(crate) &'static Name);

/// The conversion to an element type.
#[derive(Clone, Copy, Debug)]
pub struct Convert(pub(crate) Type);

pub trait Callee: Copy {
    fn term(self, operands: u8) -> Term;
}

impl Callee for Function {
    #[inline]
    fn term(self, operands: u8) -> Term {
        Term::Call(self.0, operands)
    }
}

impl Callee for Convert {
    #[inline]
    fn term(self, _: u8) -> Term {
        Term::Convert(self.0.name)
    }
}

impl Callee for Operator {
    #[inline]
    fn term(self, operands: u8) -> Term {
        let name = match self {
            Self::Add => name!("add"),
            Self::Sub => name!("subtract"),
            Self::Mul => name!("multiply"),
            Self::Div => name!("divide"),
            Self::Rem => name!("remainder"),
            Self::Neg => name!("negate"),
            Self::BitAnd => name!("bit_and"),
            Self::BitOr => name!("bit_or"),
            Self::BitXor => name!("bit_xor"),
            Self::Not => name!("bit_not"),
            Self::Shl => name!("shift_left"),
            Self::Shr => name!("shift_right"),
        };
        Term::Call(name, operands)
    }
}

macro_rules! applications {
    ($($count:literal: $($operand:ident $index:tt),*;)*) => {$(
        impl<F: Callee, $($operand: Describe),*> Describe for Apply<F, ($($operand,)*)> {
            #[inline]
            fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
                plan.push(self.0.term($count));
                $(self.1.$index.describe(plan);)*
            }
        }
    )*};
}

applications! {
    1: A 0;
    2: A 0, B 1;
    3: A 0, B 1, C 2;
}

impl<T: Element> Describe for Scalar<T> {
    #[inline]
    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        plan.push_scalar(T::TYPE, bytemuck::bytes_of(&self.0.to_stored()));
    }
}

impl<T: Number> Describe for Slice<'_, T> {
    #[inline]
    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        plan.push_leaf(Leaf::in_memory(
            self.as_bytes(),
            T::TYPE,
            Extent::Flat(self.len()),
        ));
    }
}

impl Describe for Strided<'_> {
    #[inline]
    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        plan.push_leaf(Leaf::of(self));
    }
}

impl<T: Element> Describe for &Array<T> {
    #[inline]
    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        let bytes = self.buffer.as_slice().as_bytes();
        plan.push_leaf(Leaf::in_memory(
            bytes,
            T::TYPE,
            Extent::Strided(&self.layout),
        ));
    }
}

/// The tree of the elements that [`update`](crate::Destination::update) is about to replace.
#[derive(Clone, Copy, Debug)]
pub struct Current<T>(pub(crate) PhantomData<T>);

impl<T: Element> Describe for Current<T> {
    #[inline]
    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        plan.push_current(T::TYPE);
    }
}

/// Each element's index along one axis.
#[derive(Clone, Copy, Debug)]
pub struct Positions(Option<Layout>);

impl Positions {
    pub(crate) fn new(sizes: &[usize], axis: usize) -> Self {
        Self(
            Shape::new("indices", sizes)
                .ok()
                .map(|shape| Layout::counting(shape, axis)),
        )
    }
}

impl Describe for Positions {
    #[inline]
    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        match &self.0 {
            Some(layout) => plan.push_leaf(Leaf::counting(layout)),
            None => plan.spoil("a shape of indices has more than 8 axes or 2^63 - 1 elements"),
        }
    }
}

/// A tree, and the stream that is to compute it.
#[derive(Clone, Copy, Debug)]
pub struct On<'a, N>(pub(crate) &'a Stream, pub(crate) N);

impl<N: Describe> Describe for On<'_, N> {
    #[inline]
    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        plan.name_stream(self.0);
        self.1.describe(plan);
    }
}
