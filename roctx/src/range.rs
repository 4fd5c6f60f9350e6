//! Stretches of time with a name.

use std::fmt::Display;
use std::marker::PhantomData;

use crate::name::with_c_string;
use crate::{is_available, sys};

/// A range on one thread, which ends when this is dropped. [`range`] starts one.
///
/// A thread's ranges are a stack, and a drop ends the innermost. For ranges that overlap, or that
/// last across an `.await`, take a [`ProcessRange`]. This one cannot leave its thread:
///
/// ```compile_fail,E0277
/// let range = roctx::range("load");
/// std::thread::spawn(move || drop(range));
/// ```
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct Range {
    is_open: bool,
    thread: PhantomData<*const ()>,
}

/// Starts a range on this thread, inside those that are open on it.
#[inline]
#[doc(alias("roctxRangePush", "roctxRangePushA", "roctxRangePop"))]
pub fn range(name: impl Display) -> Range {
    // SAFETY: the name is a C string that outlives the call.
    let push = |name| unsafe { sys::roctxRangePushA(name) };
    Range {
        is_open: is_available() && with_c_string(&name, push).is_ok_and(|depth| depth >= 0),
        thread: PhantomData,
    }
}

/// Runs `work` inside a [`range`].
#[inline]
pub fn scope<R>(name: impl Display, work: impl FnOnce() -> R) -> R {
    let _range = range(name);
    work()
}

impl Drop for Range {
    #[inline]
    fn drop(&mut self) {
        if self.is_open {
            // SAFETY: this thread has pushed a range for each pop.
            let _ = unsafe { sys::roctxRangePop() };
        }
    }
}

/// A range that may overlap others, and ends on whichever thread drops it. [`process_range`]
/// starts one.
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct ProcessRange(Option<sys::roctx_range_id_t>);

/// Starts a range that belongs to no thread.
#[inline]
#[doc(alias("roctxRangeStart", "roctxRangeStartA", "roctxRangeStop"))]
pub fn process_range(name: impl Display) -> ProcessRange {
    if !is_available() {
        return ProcessRange(None);
    }
    // SAFETY: the name is a C string that outlives the call.
    ProcessRange(with_c_string(&name, |name| unsafe { sys::roctxRangeStartA(name) }).ok())
}

impl Drop for ProcessRange {
    #[inline]
    fn drop(&mut self) {
        if let Some(id) = self.0 {
            // SAFETY: the range was started, and only this stops it.
            let _ = unsafe { sys::roctxRangeStop(id) };
        }
    }
}
