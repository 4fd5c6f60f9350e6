//! Declares functions that only a GPU has.

#[cfg(not(target_arch = "amdgpu"))]
#[track_caller]
pub(crate) fn on_host() -> ! {
    panic!("this is only possible in a kernel that runs on a GPU")
}

/// A function of `device.hip` in `rocm-kernel-build`, which is linked to every crate of kernels. Its
/// name there may have an ending.
macro_rules! linked {
    ($safety:ident fn $name:ident $([$ending:ident])? ($($argument:ident: $type:ty),*) -> $result:ty) => {
        #[cfg(target_arch = "amdgpu")]
        unsafe extern "C" {
            #[link_name = concat!("rocm_kernel_", stringify!($name) $(, "_", stringify!($ending))?)]
            $safety fn $name($($argument: $type),*) -> $result;
        }
        #[cfg(not(target_arch = "amdgpu"))]
        linked!(@$safety fn $name($(_: $type),*) -> $result { $crate::linked::on_host() });
    };
    (@safe $($function:tt)*) => { $($function)* };
    (@unsafe $($function:tt)*) => { unsafe $($function)* };
}

/// An instruction that a wave's lanes run together. The optimiser must see that it is one, so it
/// cannot be [`linked!`].
macro_rules! together {
    ($name:ident($($argument:expr),*)) => {{
        #[cfg(target_arch = "amdgpu")]
        let result = core::arch::amdgpu::$name($($argument),*);
        #[cfg(not(target_arch = "amdgpu"))]
        let result = $crate::linked::on_host_with(($($argument,)*));
        result
    }};
}

#[cfg(not(target_arch = "amdgpu"))]
#[track_caller]
pub(crate) fn on_host_with<R>(_arguments: impl Sized) -> R {
    on_host()
}
