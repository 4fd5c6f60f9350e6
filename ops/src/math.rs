//! Functions of each element.

use hip::expression::Apply;
use num_complex::Complex;

use crate::name::{Name, name};
use crate::tree::Function;
use crate::{Element, Expr, Expression, Float, Inexact, Input, Number, Real};

type Call<T, Operands> = Expr<T, Apply<Function, Operands>>;
type Magnitude<E> = <<E as Expression>::Element as Number>::Real;

#[inline]
fn call<T, Operands>(name: &'static Name, operands: Operands) -> Call<T, Operands> {
    Expr::new(Apply(Function(name), operands))
}

/// Each row is a method, and the function of that name in the kernels' source.
macro_rules! functions {
    ($($class:ident -> $result:ty { $($(#[$about:meta])* $name:ident($($operand:ident: $type:ident),*);)* })*) => {$($(
        $(#[$about])*
        #[inline]
        fn $name<$($type: Input<Self::Element>),*>(
            self,
            $($operand: $type),*
        ) -> Call<$result, (Self::Tree, $($type::Node,)*)>
        where
            Self::Element: $class,
        {
            call(name!(stringify!($name)), (self.tree(), $($operand.into_node(),)*))
        }
    )*)*};
}

/// Functions of each element of an [`Expression`]. Those that Rust's floats have keep their names.
///
/// The operators `+ - * / % & | ^ ! << >>` need no trait.
#[allow(
    clippy::wrong_self_convention,
    reason = "an expression is `Copy`, as a float is"
)]
#[allow(clippy::type_complexity, reason = "a type spells out its tree")]
pub trait Math: Expression {
    functions! {
        Element -> bool {
            /// Whether the two are equal. NaN equals nothing.
            #[doc(alias = "eq")]
            equal(other: R);
            /// Whether the two differ.
            #[doc(alias = "ne")]
            not_equal(other: R);
        }
        Real -> bool {
            /// Whether it is less than `other`.
            #[doc(alias = "lt")]
            less(other: R);
            /// Whether it is at most `other`.
            #[doc(alias = "le")]
            less_equal(other: R);
            /// Whether it is greater than `other`.
            #[doc(alias = "gt")]
            greater(other: R);
            /// Whether it is at least `other`.
            #[doc(alias = "ge")]
            greater_equal(other: R);
        }
        Inexact -> bool {
            /// Whether it, or a part of it, is NaN.
            is_nan();
            /// Whether it, or a part of it, is infinite.
            is_infinite();
            /// Whether no part of it is infinite or NaN.
            is_finite();
        }
        Number -> Magnitude<Self> {
            /// The magnitude. The least signed integer wraps to itself.
            abs();
            /// The real part.
            re();
            /// The imaginary part.
            im();
        }
        Inexact -> Magnitude<Self> {
            /// The angle to the positive real axis, from -π to π.
            #[doc(alias = "angle")]
            arg();
        }
        Number -> Self::Element {
            /// Its product with itself.
            square();
            /// The complex conjugate.
            conj();
        }
        Real -> Self::Element {
            /// The lesser of the two, or NaN if either is.
            minimum(other: R);
            /// The greater of the two, or NaN if either is.
            maximum(other: R);
            /// `self.maximum(low).minimum(high)`.
            #[doc(alias = "clip")]
            clamp(low: L, high: H);
            /// -1, 0 or 1, or NaN for NaN.
            sign();
        }
        Inexact -> Self::Element {
            /// e to its power.
            exp();
            /// The natural logarithm.
            #[doc(alias = "log")]
            ln();
            /// The square root.
            sqrt();
            /// It, to the power of `exponent`.
            #[doc(alias = "pow")]
            powf(exponent: R);
            /// The sine.
            sin();
            /// The cosine.
            cos();
        }
        Float -> Self::Element {
            /// `self * factor + term`, rounded once.
            #[doc(alias = "fma")]
            mul_add(factor: F, term: R);
            /// 2 to its power.
            exp2();
            /// `exp(self) - 1`, accurate near zero.
            #[doc(alias = "expm1")]
            exp_m1();
            /// `ln(1 + self)`, accurate near zero.
            #[doc(alias = "log1p")]
            ln_1p();
            /// The logarithm to base 2.
            log2();
            /// The logarithm to base 10.
            log10();
            /// One over the square root.
            rsqrt();
            /// The cube root.
            cbrt();
            /// `sqrt(self² + other²)`, with no overflow on the way.
            hypot(other: R);
            /// The tangent.
            tan();
            /// The inverse sine.
            asin();
            /// The inverse cosine.
            acos();
            /// The inverse tangent.
            atan();
            /// The angle of the point (`x`, `self`).
            atan2(x: R);
            /// The hyperbolic sine.
            sinh();
            /// The hyperbolic cosine.
            cosh();
            /// The hyperbolic tangent.
            tanh();
            /// The inverse hyperbolic sine.
            asinh();
            /// The inverse hyperbolic cosine.
            acosh();
            /// The inverse hyperbolic tangent.
            atanh();
            /// `1 / (1 + exp(-self))`.
            sigmoid();
            /// The error function.
            erf();
            /// `1 - erf(self)`, accurate for large values.
            erfc();
            /// The logarithm of the magnitude of the gamma function.
            #[doc(alias = "lgamma")]
            ln_gamma();
            /// Rounds down.
            floor();
            /// Rounds up.
            ceil();
            /// Rounds toward zero.
            trunc();
            /// Rounds to the nearest, and halves away from zero.
            round();
            /// Rounds to the nearest, and halves to an even number, as NumPy's `round` does.
            #[doc(alias = "rint")]
            round_ties_even();
            /// Its magnitude, with the sign of `sign`.
            copysign(sign: R);
        }
    }

    /// The complex number with this real part.
    #[inline]
    #[doc(alias = "complex")]
    fn with_im<R: Input<Self::Element>>(
        self,
        im: R,
    ) -> Call<Complex<Self::Element>, (Self::Tree, R::Node)>
    where
        Complex<Self::Element>: Element,
    {
        call(name!("with_im"), (self.tree(), im.into_node()))
    }

    /// `if_true` where this mask is true, and `if_false` elsewhere.
    #[inline]
    #[doc(alias = "where")]
    fn select<T: Element, A: Input<T>, B: Input<T>>(
        self,
        if_true: A,
        if_false: B,
    ) -> Call<T, (Self::Tree, A::Node, B::Node)>
    where
        Self: Expression<Element = bool>,
    {
        call(
            name!("select"),
            (self.tree(), if_true.into_node(), if_false.into_node()),
        )
    }
}

impl<E: Expression> Math for E {}
