//! C's enums, and errors that are a bare status and yet tell their cause.
//!
//! cudarc's errors are `Copy`, and programs make and match them by their one field. So the text of a
//! cause is kept aside, and an error shows the latest that went with its status.

#![cfg_attr(not(feature = "driver"), allow(dead_code, unused_macros))]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Causes = BTreeMap<(&'static str, u32), String>;

/// For an error that is shown on another thread than it arose on.
static OF_PROCESS: Mutex<Causes> = Mutex::new(BTreeMap::new());

thread_local! {
    static OF_THREAD: RefCell<Causes> = const { RefCell::new(BTreeMap::new()) };
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn note_cause(error: &'static str, status: u32, cause: String) {
    let _ = OF_THREAD.try_with(|causes| causes.borrow_mut().insert((error, status), cause.clone()));
    lock(&OF_PROCESS).insert((error, status), cause);
}

pub(crate) fn cause(error: &'static str, status: u32) -> Option<String> {
    let own = OF_THREAD.try_with(|causes| causes.borrow().get(&(error, status)).cloned());
    (own.ok().flatten()).or_else(|| lock(&OF_PROCESS).get(&(error, status)).cloned())
}

/// Enums with C's names and numbers. No value of them ever comes from C.
macro_rules! c_enums {
    ($($name:ident { $($variant:ident = $value:expr),* $(,)? })*) => {$(
        #[repr(i32)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($variant = $value),*
        }
    )*};
}

/// Handles, each a pointer to a type that tells nothing.
macro_rules! c_handles {
    ($($handle:ident: $target:ident),* $(,)?) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Debug)]
        pub struct $target([u8; 0]);
        pub type $handle = *mut $target;
    )*};
}

macro_rules! status_error {
    ($(#[$doc:meta])* $name:ident($status:ty)) => {
        $(#[$doc])*
        ///
        /// It is printed with the cause of the latest failure that had this status.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub struct $name(pub $status);

        impl $name {
            #[cold]
            pub(crate) fn because(status: $status, cause: impl ::std::fmt::Display) -> Self {
                $crate::status::note_cause(module_path!(), status as u32, cause.to_string());
                Self(status)
            }

            pub(crate) fn cause(self) -> Option<String> {
                $crate::status::cause(module_path!(), self.0 as u32)
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                let cause = self.cause().map(|cause| format!(", {cause}"));
                write!(f, "{}({:?}{})", stringify!($name), self.0, cause.unwrap_or_default())
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Debug::fmt(self, f)
            }
        }

        impl ::std::error::Error for $name {}
    };
    ($(#[$doc:meta])* $name:ident($status:ty), $success:ident) => {
        status_error!($(#[$doc])* $name($status));

        impl $status {
            /// The status as a `Result`.
            #[inline]
            pub fn result(self) -> Result<(), $name> {
                match self {
                    Self::$success => Ok(()),
                    status => Err($name(status)),
                }
            }

            #[allow(dead_code, reason = "not every library has functions that return a status")]
            pub(crate) fn of(outcome: Result<(), $name>) -> Self {
                outcome.map_or_else(|error| error.0, |()| Self::$success)
            }
        }
    };
}

/// In place of `From`, since programs leave an error's type to inference that a second `From` would spoil.
pub(crate) trait FromCause<Cause> {
    fn from_cause(cause: Cause) -> Self;
}

pub(crate) trait Told<T, Cause> {
    /// With the error as cudarc's.
    fn told<E: FromCause<Cause>>(self) -> Result<T, E>;
}

impl<T, Cause> Told<T, Cause> for Result<T, Cause> {
    #[inline]
    fn told<E: FromCause<Cause>>(self) -> Result<T, E> {
        self.map_err(E::from_cause)
    }
}

/// Frees what a handle points to. CUDA answers a null one with an error, and programs count on that.
///
/// # Safety
///
/// `handle` is null, or from a `Box<T>` that nothing uses any more.
pub(crate) unsafe fn destroy<T>(handle: *mut T) -> Result<(), &'static str> {
    if handle.is_null() {
        return Err("the handle is null");
    }
    // SAFETY: the caller's promise.
    drop(unsafe { Box::from_raw(handle) });
    Ok(())
}
