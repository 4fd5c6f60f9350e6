//! What Rust's operators make of buffers: a tree that says what to compute, and computes nothing.
//!
//! The crate `rocm-ops` turns a tree into a kernel, and has all else that goes into one. This part
//! lies here because only the crate of a type can give it operators.

use std::marker::PhantomData;

use num_complex::{Complex32, Complex64};

use crate::{Buffer, Frozen, Pod, Slice};

/// An array of `T` that is yet to be computed from the tree `N`.
#[derive(Clone, Copy, Debug)]
#[must_use = "an expression computes nothing until it is assigned or evaluated"]
pub struct Expr<T, N> {
    node: N,
    element: PhantomData<T>,
}

impl<T, N> Expr<T, N> {
    /// The array that `node` describes.
    #[inline]
    pub fn new(node: N) -> Self {
        let element = PhantomData;
        Self { node, element }
    }
}

/// A tree in which a function is applied to a tuple of other trees.
#[derive(Clone, Copy, Debug)]
pub struct Apply<F, Operands>(pub F, pub Operands);

/// A tree that is one number from the host.
#[derive(Clone, Copy, Debug)]
pub struct Scalar<T>(pub T);

/// What may stand beside an operator in an expression of `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operand for an expression of `{T}`",
    note = "both sides have the same element type; `.convert::<{T}>()` changes it"
)]
pub trait Operand<T> {
    /// Its tree.
    type Node;

    /// Becomes its tree.
    fn into_node(self) -> Self::Node;
}

impl<T: Value> Operand<T> for T {
    type Node = Scalar<T>;

    #[inline]
    fn into_node(self) -> Scalar<T> {
        Scalar(self)
    }
}

impl<T, N> Operand<T> for Expr<T, N> {
    type Node = N;

    #[inline]
    fn into_node(self) -> N {
        self.node
    }
}

macro_rules! memory_operands {
    ($($type:ty),*) => {$(
        impl<'a, T: Pod> Operand<T> for $type {
            type Node = Slice<'a, T>;

            #[inline]
            fn into_node(self) -> Slice<'a, T> {
                self.into()
            }
        }

        crate::expression_operators!(['a,] $type, Pod);
    )*};
}

macro_rules! classes {
    ($($(#[$about:meta])* $class:ident: $($type:ty),*; $($half:ident),*;)*) => {$(
        $(#[$about])*
        pub trait $class: Copy {}
        $(impl $class for $type {})*
        $(#[cfg(feature = "f16")] impl $class for half::$half {})*
    )*};
}

classes! {
    /// A type of which one value is an operand.
    Value: bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, Complex32, Complex64; f16, bf16;
    /// A type whose arrays have `+`, `-`, `*` and `/`.
    Arithmetic: i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, Complex32, Complex64; f16, bf16;
    /// A type whose arrays have `%`.
    Remainder: i8, i16, i32, i64, u8, u16, u32, u64, f32, f64; f16, bf16;
    /// A type whose arrays can be negated.
    Signed: i8, i16, i32, i64, f32, f64, Complex32, Complex64; f16, bf16;
    /// A type whose arrays have `&`, `|`, `^` and `!`.
    Bitwise: bool, i8, i16, i32, i64, u8, u16, u32, u64; ;
    /// A type whose arrays have `<<` and `>>`.
    Shifts: i8, i16, i32, i64, u8, u16, u32, u64; ;
}

/// A function in a tree, by the name of its trait in [`std::ops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its trait")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    BitAnd,
    BitOr,
    BitXor,
    Not,
    Shl,
    Shr,
}

/// Gives every operator to an [`Operand`] of elements `T`, whose other parameters are in brackets.
/// `T` is bound by the trait that follows.
#[doc(hidden)]
#[macro_export]
macro_rules! expression_operators {
    ([$($generics:tt)*] $type:ty, $bound:path) => {
        $crate::expression_operators!(@all ([$($generics)*] $bound) $type);
    };
    (@all $generics:tt $type:ty) => {
        $crate::expression_operators!(@unary $generics $type, Signed Neg neg);
        $crate::expression_operators!(@unary $generics $type, Bitwise Not not);
        $crate::expression_operators!(@each $generics $type, Arithmetic
            [Add add, Sub sub, Mul mul, Div div]
            [f32, f64, $crate::expression::__Complex<f32>, $crate::expression::__Complex<f64>] [f16, bf16]);
        $crate::expression_operators!(@each $generics $type, Remainder [Rem rem] [f32, f64] [f16, bf16]);
        $crate::expression_operators!(@each $generics $type, Bitwise
            [BitAnd bitand, BitOr bitor, BitXor bitxor] [bool] []);
        $crate::expression_operators!(@each $generics $type, Shifts [Shl shl, Shr shr] [] []);
    };
    (@each $generics:tt $type:ty, $class:ident [$($name:ident $method:ident),*] $others:tt $halves:tt) => {$(
        $crate::expression_operators!(@binary $generics $type, $class $name $method);
        $crate::expression_operators!(@after $generics $type, $name $method
            [i8, i16, i32, i64, u8, u16, u32, u64] []);
        $crate::expression_operators!(@after $generics $type, $name $method $others $halves);
    )*};
    (@unary ([$($generics:tt)*] $bound:path) $type:ty, $class:ident $name:ident $method:ident) => {
        impl<$($generics)* T: $bound + $crate::expression::$class> ::std::ops::$name for $type
        where
            Self: $crate::expression::Operand<T>,
        {
            type Output = $crate::expression::Applied<T, (<Self as $crate::expression::Operand<T>>::Node,)>;

            #[inline]
            fn $method(self) -> Self::Output {
                use $crate::expression::*;
                Expr::new(Apply(Operator::$name, (Operand::into_node(self),)))
            }
        }
    };
    (@binary ([$($generics:tt)*] $bound:path) $type:ty, $class:ident $name:ident $method:ident) => {
        impl<$($generics)* T: $bound + $crate::expression::$class, R> ::std::ops::$name<R> for $type
        where
            Self: $crate::expression::Operand<T>,
            R: $crate::expression::Operand<T>,
        {
            type Output = $crate::expression::Applied<T, (<Self as $crate::expression::Operand<T>>::Node, R::Node)>;

            #[inline]
            fn $method(self, right: R) -> Self::Output {
                use $crate::expression::*;
                Expr::new(Apply(Operator::$name, (Operand::into_node(self), right.into_node())))
            }
        }
    };
    (@after $generics:tt $type:ty, $name:ident $method:ident [$($scalar:ty),*] [$($half:ident),*]) => {
        $($crate::expression_operators!(@scalar $generics $type, $name $method $scalar);)*
        $(#[cfg(feature = "f16")]
        $crate::expression_operators!(@scalar $generics $type, $name $method $crate::$half);)*
    };
    (@scalar ([$($generics:tt)*] $bound:path) $type:ty, $name:ident $method:ident $scalar:ty) => {
        const _: () = {
            use $crate::expression::{Applied, Apply, Operand, Operator, Scalar};
            type T = $scalar;

            #[doc(hidden)]
            impl<$($generics)*> ::std::ops::$name<$type> for T
            where
                $type: Operand<T>,
            {
                type Output = Applied<T, (Scalar<T>, <$type as Operand<T>>::Node)>;

                #[inline]
                fn $method(self, right: $type) -> Self::Output {
                    Applied::new(Apply(Operator::$name, (Scalar(self), right.into_node())))
                }
            }
        };
    };
}

/// What an operator gives.
pub type Applied<T, Operands> = Expr<T, Apply<Operator, Operands>>;

#[doc(hidden)]
pub use num_complex::Complex as __Complex;

expression_operators!([N,] Expr<T, N>, Copy);
memory_operands!(&'a Buffer<T>, &'a Frozen<T>, Slice<'a, T>);
