//! How the crate's plain data is declared.

/// Structs of readings: every field is public, and more may follow.
macro_rules! readings {
    ($(
        $(#[$meta:meta])*
        struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)+ }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize))]
        #[non_exhaustive]
        pub struct $name { $($(#[$doc])* pub $field: $type,)+ }
    )+};
}

/// Enums whose variants stand for constants of a C enum.
macro_rules! choices {
    ($(
        $(#[$meta:meta])*
        enum $name:ident: $raw:ident { $($(#[$doc:meta])* $variant:ident = $constant:ident,)+ }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
        #[non_exhaustive]
        pub enum $name { $($(#[$doc])* $variant,)+ }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The C value.
            pub fn as_raw(self) -> amdsmi_sys::$raw {
                match self { $(Self::$variant => amdsmi_sys::$raw::$constant,)+ }
            }

            /// The variant for a C value, if there is one.
            pub fn from_raw(raw: amdsmi_sys::$raw) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.as_raw() == raw)
            }
        }
    )+};
}

/// Enums whose variants stand for numbers that C has no names for.
macro_rules! numbered {
    ($(
        $(#[$meta:meta])*
        enum $name:ident { $($(#[$doc:meta])* $variant:ident = $number:literal,)+ }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
        #[non_exhaustive]
        pub enum $name { $($(#[$doc])* $variant = $number,)+ }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The variant for the firmware's number, if there is one.
            pub fn from_number(number: u32) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| *variant as u32 == number)
            }
        }
    )+};
}
