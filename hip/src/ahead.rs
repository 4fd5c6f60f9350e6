//! The inside of this crate that `rocm-kernel-build` and its output use. It is no part of the API.

pub use crate::bundle::format::{Entry, decode, encode, is_intact, pack, pack_code, unpack};
pub use crate::code::{SPIRV, Scalar};
pub use crate::rtc::source::{Declaration, Signature, Source, Struct, Type};

/// The names that generated code needs, however a crate reaches this one.
pub mod hip {
    pub use bytemuck::Zeroable;

    pub use crate::{__with_f16 as with_f16, *};
}
