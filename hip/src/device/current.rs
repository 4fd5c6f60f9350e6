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
        let earlier = match self.0.is_only && runtime::is_ready() {
            true => None,
            false => self.make_current()?,
        };
        Ok(Entered {
            earlier,
            on_this_thread: PhantomData,
        })
    }

    /// Whether [`enter`](Self::enter) would succeed, and change nothing.
    #[inline]
    pub(crate) fn is_entered(self) -> bool {
        runtime::is_ready() && (self.0.is_only || self.is_current())
    }

    fn is_current(self) -> bool {
        // SAFETY: HIP writes one integer.
        unsafe { fetch!(hipGetDevice(out)) }.is_ok_and(|current| current == self.as_raw())
    }

    /// Returns the device that was current, if that was another.
    fn make_current(self) -> Result<Option<hipDevice_t>> {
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
        Ok(earlier)
    }
}

impl Entered {
    #[inline]
    pub(crate) fn has_switched(&self) -> bool {
        self.earlier.is_some()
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
