//! The functions of `f32` and `f64` that `core` lacks.

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

macro_rules! functions {
    ($($name:ident($($argument:ident),*) = $c:ident,)*) => {
        /// The math of `std`, under the same names, from ROCm's device library.
        pub trait Float: Copy + sealed::Sealed {$(
            #[doc = concat!("C's `", stringify!($c), "`.")]
            #[must_use]
            fn $name(self $(, $argument: Self)*) -> Self;
        )*}

        impl Float for f32 {
            $(functions!(@one f32 "f" $name($($argument),*) = $c);)*
        }

        impl Float for f64 {
            $(functions!(@one f64 "" $name($($argument),*) = $c);)*
        }
    };
    (@one $type:ident $ending:literal $name:ident($($argument:ident),*) = $c:ident) => {
        #[inline(always)]
        fn $name(self $(, $argument: Self)*) -> Self {
            unsafe extern "C" {
                #[cfg_attr(target_arch = "amdgpu", link_name = concat!("rocm_kernel_", stringify!($c), $ending))]
                #[cfg_attr(not(target_arch = "amdgpu"), link_name = concat!(stringify!($c), $ending))]
                safe fn function(x: $type $(, $argument: $type)*) -> $type;
            }
            function(self $(, $argument)*)
        }
    };
}

functions! {
    acos() = acos,
    acosh() = acosh,
    asin() = asin,
    asinh() = asinh,
    atan() = atan,
    atan2(x) = atan2,
    atanh() = atanh,
    cbrt() = cbrt,
    ceil() = ceil,
    cos() = cos,
    cosh() = cosh,
    erf() = erf,
    erfc() = erfc,
    exp() = exp,
    exp2() = exp2,
    exp_m1() = expm1,
    floor() = floor,
    gamma() = tgamma,
    hypot(other) = hypot,
    ln() = log,
    ln_1p() = log1p,
    log10() = log10,
    log2() = log2,
    mul_add(factor, term) = fma,
    powf(power) = pow,
    round() = round,
    round_ties_even() = rint,
    sin() = sin,
    sinh() = sinh,
    sqrt() = sqrt,
    tan() = tan,
    tanh() = tanh,
    trunc() = trunc,
}
