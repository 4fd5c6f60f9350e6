//! The inside of this crate that the crates in `kernel/` use. It is no part of the API.

pub use crate::bundle::format::{Entry, decode, encode, is_intact, pack, pack_code, unpack};
pub use crate::code::{SPIRV, Scalar};
pub use crate::rtc::source::{Declaration, Signature, Source, Struct, Type};

/// The error of a launch that is refused.
#[cold]
pub fn invalid_launch(reason: std::fmt::Arguments<'_>) -> crate::Error {
    crate::Error::invalid("launch", reason)
}

/// The names that generated code needs, however a crate reaches this one.
pub mod hip {
    pub use bytemuck::Zeroable;

    pub use crate::{__with_f16 as with_f16, *};
}
