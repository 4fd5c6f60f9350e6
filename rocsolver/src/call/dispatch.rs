//! Chooses among the 12 C functions of one routine.
//!
//! Arguments are written once, in C's order and without the handle. `a.ld => a.stride` passes the
//! stride in the strided form only, and `values; n` passes `n` in both batched forms. Each is
//! cast to its C type, which holds it: [`Routine`](super::Routine) has checked the sizes.

/// Calls a rocSOLVER function. The error is rocBLAS's, so that its handle can grow the workspace.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        rocblas::Error::check(stringify!($function), rocsolver_sys::$function($($argument),*))
    };
}

/// The function that takes one matrix.
macro_rules! single {
    ($call:ident, $($name:ident)+, ($($argument:expr),*)) => {
        pastey::paste! { call!([<rocsolver_ $($name)+>]($call.handle $(, $argument as _)*)) }
    };
}

/// The three forms of a function.
macro_rules! forms {
    ($call:ident, $($name:ident)+, ($($argument:expr $(=> $stride:expr)? $(; $step:expr)?),*)) => {
        match $call.form {
            $crate::call::Form::Single => single!($call, $($name)+, ($($argument),*)),
            $crate::call::Form::Strided => single!(
                $call, $($name)+ _strided_batched, ($($argument $(, $stride)? $(, $step)?),*, $call.count)
            ),
            $crate::call::Form::Pointers => single!(
                $call, $($name)+ _batched, ($($argument $(, $step)?),*, $call.count)
            ),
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

/// All 12 functions of a routine.
macro_rules! routine {
    ($call:ident, $scalar:ty, $name:ident, $arguments:tt) => {
        routine!($call, $scalar, $name / $name, $arguments)
    };
    ($call:ident, $scalar:ty, $real:ident / $complex:ident, $arguments:tt) => {
        typed!(forms!($call), $scalar, $real / $complex, $arguments)
    };
}
