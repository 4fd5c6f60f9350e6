//! From an element type to rocSPARSE's names for it.

use bytemuck::cast;
use hip::library::KernelType;
use rocblas::{Complex32, Complex64, Field};
use rocsparse_sys::rocsparse_datatype;

/// Calls the function for the element type `T`: `rocsparse_scsrmv` for `f32` and `csrmv`.
macro_rules! typed {
    (real $T:ty, $name:ident $arguments:tt) => {
        pastey::paste! {
            match const { $crate::scalar::Letter::of::<$T>() } {
                $crate::scalar::Letter::S => call!([<rocsparse_s $name>] $arguments),
                $crate::scalar::Letter::D => call!([<rocsparse_d $name>] $arguments),
                _ => Err($crate::Error::unsupported(stringify!($name), "it is for real numbers")),
            }
        }
    };
    ($T:ty, $name:ident $arguments:tt) => {
        pastey::paste! {
            match const { $crate::scalar::Letter::of::<$T>() } {
                $crate::scalar::Letter::S => call!([<rocsparse_s $name>] $arguments),
                $crate::scalar::Letter::D => call!([<rocsparse_d $name>] $arguments),
                $crate::scalar::Letter::C => call!([<rocsparse_c $name>] $arguments),
                $crate::scalar::Letter::Z => call!([<rocsparse_z $name>] $arguments),
            }
        }
    };
}

/// As `call!`, with each argument cast to its C type, which must hold it.
macro_rules! cast_call {
    ($name:ident => ($($argument:expr),*)) => {
        call!($name($(($argument) as _),*))
    };
}

/// As `typed!`, with the casts of `cast_call!`.
macro_rules! cast_typed {
    (real $T:ty, $name:ident => ($($argument:expr),*)) => {
        typed!(real $T, $name($(($argument) as _),*))
    };
    ($T:ty, $name:ident => ($($argument:expr),*)) => {
        typed!($T, $name($(($argument) as _),*))
    };
}

/// Evaluates `$body` with `$S` as the type of 64-bit indices, or else of 32-bit ones.
macro_rules! with_width {
    ($is_wide:expr, $S:ident => $body:expr) => {
        if $is_wide {
            type $S = i64;
            $body
        } else {
            type $S = i32;
            $body
        }
    };
}

/// The letter that an element type has in the names of functions.
pub(crate) enum Letter {
    S,
    D,
    C,
    Z,
}

impl Letter {
    pub(crate) const fn of<T: Field>() -> Self {
        match (is_complex::<T>(), size_of::<T::Real>()) {
            (false, 4) => Self::S,
            (false, _) => Self::D,
            (true, 4) => Self::C,
            (true, _) => Self::Z,
        }
    }
}

pub(crate) const fn is_complex<T: Field>() -> bool {
    size_of::<T>() != size_of::<T::Real>()
}

pub(crate) const fn datatype<T: Field>() -> rocsparse_datatype {
    match Letter::of::<T>() {
        Letter::S => rocsparse_datatype::rocsparse_datatype_f32_r,
        Letter::D => rocsparse_datatype::rocsparse_datatype_f64_r,
        Letter::C => rocsparse_datatype::rocsparse_datatype_f32_c,
        Letter::Z => rocsparse_datatype::rocsparse_datatype_f64_c,
    }
}

/// Its name in our kernels.
pub(crate) const fn kernel_type<T: Field>() -> &'static str {
    match Letter::of::<T>() {
        Letter::S => f32::NAME,
        Letter::D => f64::NAME,
        Letter::C => Complex32::NAME,
        Letter::Z => Complex64::NAME,
    }
}

pub(crate) fn one<T: Field>() -> T {
    nearest(Complex64::ONE)
}

pub(crate) fn nearest<T: Field>(value: Complex64) -> T {
    match Letter::of::<T>() {
        Letter::S => cast(value.re as f32),
        Letter::D => cast(value.re),
        Letter::C => cast(Complex32::new(value.re as f32, value.im as f32)),
        Letter::Z => cast(value),
    }
}

#[inline]
pub(crate) fn widen<T: Field>(value: T) -> Complex64 {
    match Letter::of::<T>() {
        Letter::S => f64::from(cast::<T, f32>(value)).into(),
        Letter::D => cast::<T, f64>(value).into(),
        Letter::C => {
            let [re, im] = cast::<T, [f32; 2]>(value).map(f64::from);
            Complex64::new(re, im)
        }
        Letter::Z => cast(value),
    }
}

pub(crate) fn is_zero<T: Field>(value: T) -> bool {
    widen(value) == Complex64::ZERO
}
