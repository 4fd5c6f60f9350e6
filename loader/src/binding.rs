//! What the generated crates are made of: lazily resolved functions and open enums.

use std::ffi::c_void;
use std::fmt;
use std::panic::Location;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::ahead::{self, Entry};
use crate::history::History;
use crate::{Error, Library, trace};

/// Where a file's functions come from. The entry is here so that the linker keeps it with them.
pub type Source = (Library, &'static History, &'static Entry);

/// The address of one C function, null until its first call.
#[derive(Debug, Default)]
pub struct Slot(AtomicPtr<c_void>);

impl Slot {
    /// A slot that is not resolved yet. It is all zeros, so it takes no room in the binary.
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// The address of `name` in a library. Every call on one slot must pass the same.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn get(&self, from: &Source, name: &'static str) -> Result<NonNull<c_void>, Error> {
        match NonNull::new(self.0.load(Ordering::Acquire)) {
            Some(address) => Ok(address),
            None => self.resolve(from, name),
        }
    }

    #[cold]
    #[inline(never)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn resolve(&self, from: &Source, name: &'static str) -> Result<NonNull<c_void>, Error> {
        let (library, history, _) = *from;
        ahead::before_call_of(library);
        let find = || history.find(library.load()?, name);
        if trace::is_on() {
            // The slot stays empty, so that calls from other places come here too.
            return trace::resolve(name, Location::caller(), find);
        }
        let address = find()?;
        self.0.store(address.as_ptr(), Ordering::Release);
        Ok(address)
    }
}

/// Writes the name of a value, or else `type_name(value)`.
pub fn format_enum(
    f: &mut fmt::Formatter<'_>,
    type_name: &str,
    name: Option<&str>,
    value: &dyn fmt::Display,
) -> fmt::Result {
    match name {
        Some(name) => f.pad(name),
        None => write!(f, "{type_name}({value})"),
    }
}

/// Defines, for each C declaration, an `unsafe fn` that finds its symbol on first use.
#[doc(hidden)]
#[macro_export]
macro_rules! functions {
    (
        library = $library:ident, $history:ident;
        $($(#[$attribute:meta])* pub fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty;)*
        $(variadic fn $variadic:ident $parameters:tt -> $variadic_output:ty;)*
    ) => {
        $crate::entry!(AHEAD = $library);
        static FROM: $crate::__private::Source = ($crate::Library::$library, &$history, &AHEAD);

        $(
            $(#[$attribute])*
            #[inline]
            #[cfg_attr(debug_assertions, track_caller)]
            pub unsafe fn $name($($arg: $type),*) -> Result<$output, $crate::Error> {
                static SLOT: $crate::__private::Slot = $crate::__private::Slot::new();
                match SLOT.get(&FROM, stringify!($name)) {
                    // SAFETY: the address is that of the C function of this name, whose header
                    // gave this signature, and it is never unmapped. The caller answers for the
                    // arguments.
                    Ok(address) => Ok(unsafe {
                        ::core::mem::transmute::<
                            ::core::ptr::NonNull<::core::ffi::c_void>,
                            unsafe extern "C" fn($($type),*) -> $output,
                        >(address)($($arg),*)
                    }),
                    Err(error) => Err(error),
                }
            }
        )*

        $(
            /// Returns the C function itself, since Rust cannot forward variable arguments.
            #[inline]
            #[cfg_attr(debug_assertions, track_caller)]
            pub fn $variadic()
            -> Result<unsafe extern "C" fn $parameters -> $variadic_output, $crate::Error> {
                static SLOT: $crate::__private::Slot = $crate::__private::Slot::new();
                let address = SLOT.get(&FROM, stringify!($variadic))?;
                // SAFETY: as above; calling the pointer is still `unsafe`.
                Ok(unsafe { ::core::mem::transmute(address) })
            }
        )*

        #[cfg(test)]
        pub(super) const DECLARED: ($crate::Library, &[&str]) =
            ($crate::Library::$library, &[$(stringify!($name),)* $(stringify!($variadic),)*]);
    };
}

/// Defines each C enum as an integer newtype, which can hold values that the header does not list.
#[doc(hidden)]
#[macro_export]
macro_rules! enums {
    ($($(#[$attribute:meta])* pub enum $name:ident: $int:ty { $($item:ident = $value:literal,)* })*) => {$(
        $(#[$attribute])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub $int);

        impl $name {
            $(pub const $item: Self = Self($value);)*

            /// The C name of this value (the first, if it has several), or `None` if it has none.
            #[inline]
            pub fn name(self) -> Option<&'static str> {
                #[allow(unreachable_patterns)]
                match self.0 {
                    $($value => Some(stringify!($item)),)*
                    _ => None,
                }
            }
        }

        impl ::core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::format_enum(f, stringify!($name), self.name(), &self.0)
            }
        }
    )*};
}

/// Defines the test that the real library exports every function in `generated::DECLARED`, but for
/// those that are named and those that `generated::HISTORY` gives to a later release.
#[doc(hidden)]
#[allow(clippy::crate_in_macro_def, reason = "the calling crate is meant")]
#[macro_export]
macro_rules! test_exports {
    ($($never_exported:literal),* $(,)?) => {
        #[test]
        #[ignore = "needs a GPU: run `cargo xtask test --quick`"]
        fn the_library_exports_the_declared_functions() {
            let never_exported: &[&str] = &[$($never_exported),*];
            let mut missing = Vec::<&str>::new();
            for (library, names) in crate::generated::DECLARED {
                let loaded = library.load().unwrap();
                let hip = $crate::Library::Hip.load().ok();
                let is_rocm_6 = hip.and_then($crate::Loaded::abi_version) == Some(6);
                missing.extend(names.iter().filter(|name| {
                    let since = crate::generated::HISTORY.since(name);
                    let is_later = is_rocm_6 && since.is_some_and(|since| !since.starts_with("6."))
                        || crate::generated::HISTORY.is_later_than_the_headers(name);
                    let symbol = ::std::ffi::CString::new(**name).unwrap();
                    loaded.symbol(&symbol).is_err() && !is_later && !never_exported.contains(name)
                }));
            }
            assert_eq!(missing, [""; 0], "declared, but not exported");
        }
    };
}
