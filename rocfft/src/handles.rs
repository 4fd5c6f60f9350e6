//! Owners of rocFFT's objects.

use std::ptr;

use crate::Result;

macro_rules! owners {
    ($($name:ident($raw:ident), $destroy:ident;)*) => {$(
        #[derive(Debug)]
        pub(crate) struct $name(rocfft_sys::$raw);

        impl $name {
            /// `create` may write a handle and then fail; it is destroyed all the same.
            ///
            /// # Safety
            ///
            /// What `create` writes is a new handle.
            pub(crate) unsafe fn new(
                create: impl FnOnce(*mut rocfft_sys::$raw) -> Result<()>,
            ) -> Result<Self> {
                let mut owner = Self(ptr::null_mut());
                create(&raw mut owner.0)?;
                Ok(owner)
            }

            pub(crate) fn raw(&self) -> rocfft_sys::$raw {
                self.0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                if !self.0.is_null() {
                    // SAFETY: we own the handle, and no queued work needs it any more.
                    let _ = unsafe { call!($destroy(self.0)) };
                }
            }
        }
    )*};
}

owners! {
    BrickHandle(rocfft_brick), rocfft_brick_destroy;
    Description(rocfft_plan_description), rocfft_plan_description_destroy;
    ExecutionInfo(rocfft_execution_info), rocfft_execution_info_destroy;
    FieldHandle(rocfft_field), rocfft_field_destroy;
    PlanHandle(rocfft_plan), rocfft_plan_destroy;
}

// SAFETY: a plan is tied to its device and not to a thread.
unsafe impl Send for PlanHandle {}
// SAFETY: it is plain data on the heap.
unsafe impl Send for ExecutionInfo {}

/// rocFFT lists the contiguous dimension first, and we list it last.
pub(crate) fn reversed(numbers: &[usize]) -> Vec<usize> {
    numbers.iter().rev().copied().collect()
}
