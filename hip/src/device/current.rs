//! HIP's current device, which is per thread and shared with other code in the process.

use std::marker::PhantomData;

use hip_sys::hipDevice_t;

use crate::{Device, Error, Result, runtime};

/// Puts the thread's earlier device back when dropped.
#[derive(Debug)]
pub(crate) struct Entered {
    earlier: Option<hipDevice_t>,
    on_this_thread: PhantomData<*const ()>,
}

impl Device {
    /// Runs `work` with this GPU as the thread's current device, and then restores the earlier one.
    ///
    /// This crate does so by itself wherever it matters. Use it around raw calls.
    #[doc(alias("hipSetDevice", "hipGetDevice"))]
    pub fn with_current<R, E: From<Error>>(
        self,
        work: impl FnOnce() -> Result<R, E>,
    ) -> Result<R, E> {
        let _current = self.enter()?;
        work()
    }

    #[inline]
    pub(crate) fn enter(self) -> Result<Entered> {
        runtime::ensure_callable()?;
        let mut earlier = None;
        if !self.0.is_only {
            // SAFETY: HIP writes one integer.
            let current = unsafe { fetch!(hipGetDevice(out))? };
            if current != self.as_raw() {
                // SAFETY: it takes a number, which HIP checks.
                unsafe { call!(hipSetDevice(self.as_raw()))? };
                earlier = Some(current);
            }
        }
        Ok(Entered {
            earlier,
            on_this_thread: PhantomData,
        })
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if let Some(earlier) = self.earlier {
            // SAFETY: it takes a number, which HIP checks.
            let _ = unsafe { call!(hipSetDevice(earlier)) };
        }
    }
}
