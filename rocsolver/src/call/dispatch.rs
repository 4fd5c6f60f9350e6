//! Chooses among the 12 C functions of one routine.
//!
//! Arguments are written once, in C's order and without the handle. `a.ld => a.stride` passes the
//! stride in the strided form only, and `values; n` passes `n` in both batched forms. Each is
//! cast to its C type, which holds it: [`Routine`](super::Routine) has checked the sizes.

/// The function that takes one matrix.
macro_rules! single {
    ($call:ident, $($name:ident)+, ($($argument:expr),*)) => {
        pastey::paste! { call!([<rocsolver_ $($name)+>]($call.handle $(, ($argument) as _)*)) }
    };
}

/// The three forms of a function, whose names may have an ending after the form's.
macro_rules! forms {
    ($call:ident, $($name:ident)+, $arguments:tt) => {
        forms!($call, $($name)+, [], $arguments)
    };
    ($call:ident, $($name:ident)+, [$($end:ident)?], ($($argument:expr $(=> $stride:expr)? $(; $step:expr)?),*)) => {
        match $call.form {
            $crate::call::Form::Single => single!($call, $($name)+ $($end)?, ($($argument),*)),
            $crate::call::Form::Strided => single!(
                $call, $($name)+ _strided_batched $($end)?, ($($argument $(, $stride)? $(, $step)?),*, $call.count)
            ),
            $crate::call::Form::Pointers => single!(
                $call, $($name)+ _batched $($end)?, ($($argument $(, $step)?),*, $call.count)
            ),
        }
    };
}

/// The same for 64-bit sizes.
macro_rules! forms_64 {
    ($call:ident, $($name:ident)+, $arguments:tt) => {
        forms!($call, $($name)+, [_64], $arguments)
    };
}

/// rocBLAS's function for a strided batch, which serves one matrix too.
macro_rules! blas {
    ($call:ident, $($name:ident)+, ($($argument:expr),*)) => {
        pastey::paste! {
            rocblas::Error::check(
                stringify!([<rocblas_ $($name)+ _strided_batched>]),
                rocblas::sys::[<rocblas_ $($name)+ _strided_batched>](
                    $call.handle $(, ($argument) as _)*, $call.count as _
                ),
            )
            .map_err($crate::Error::Blas)
        }
    };
}

/// `$choose` of the function for `$scalar`, whose name may differ between real and complex types.
macro_rules! typed {
    ($choose:ident!($call:ident), $scalar:ty, $real:ident / $complex:ident, $arguments:tt) => {
        match const { ($crate::call::is_complex::<$scalar>(), $crate::call::is_double::<$scalar>()) } {
            (false, false) => $choose!($call, s $real, $arguments),
            (false, true) => $choose!($call, d $real, $arguments),
            (true, false) => $choose!($call, c $complex, $arguments),
            (true, true) => $choose!($call, z $complex, $arguments),
        }
    };
}

/// As `typed`, of the first routine or of its unblocked form.
macro_rules! by_blocking {
    ($choose:ident!($call:ident), $scalar:ty, $blocked:ident | $unblocked:ident, $arguments:tt) => {
        by_blocking!(
            $choose!($call),
            $scalar,
            $blocked / $blocked | $unblocked / $unblocked,
            $arguments
        )
    };
    ($choose:ident!($call:ident), $scalar:ty, $real:ident / $complex:ident | $real2:ident / $complex2:ident, $arguments:tt) => {
        match $call.blocking {
            $crate::Blocking::Automatic => {
                typed!($choose!($call), $scalar, $real / $complex, $arguments)
            }
            $crate::Blocking::Unblocked => {
                typed!($choose!($call), $scalar, $real2 / $complex2, $arguments)
            }
        }
    };
}

/// All 12 functions of a routine.
macro_rules! routine {
    ($call:ident, $scalar:ty, $name:ident, $arguments:tt) => {
        routine!($call, $scalar, $name / $name, $arguments)
    };
    ($call:ident, $scalar:ty, $real:ident / $complex:ident, $arguments:tt) => {
        typed!(forms!($call), $scalar, $real / $complex, $arguments)
    };
}

/// The four functions of a routine that has no batched form.
macro_rules! single_of {
    ($call:ident, $scalar:ty, $real:ident / $complex:ident => $arguments:tt) => {
        typed!(single!($call), $scalar, $real / $complex, $arguments)
    };
}

/// The two real functions of a routine that has no batched form.
macro_rules! real_single_of {
    ($call:ident, $scalar:ty, $name:ident => $arguments:tt) => {
        match const { $crate::call::is_double::<$scalar>() } {
            false => single!($call, s $name, $arguments),
            true => single!($call, d $name, $arguments),
        }
    };
}
