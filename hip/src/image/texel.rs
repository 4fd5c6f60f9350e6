//! What an image can hold.

use hip_sys::{hipChannelFormatDesc, hipChannelFormatKind};

use crate::Pod;

/// An element of an [`Image`](crate::Image): an integer of up to 32 bits, `f32` or `f16`, or an array
/// of two or four of those.
pub trait Texel: Pod + sealed::Texel {}

impl<T: Pod + sealed::Texel> Texel for T {}

pub(super) mod sealed {
    pub trait Texel {
        const FORMAT: super::hipChannelFormatDesc;
    }
}

const fn format<Channel>(channels: usize, kind: hipChannelFormatKind) -> hipChannelFormatDesc {
    let bits = 8 * size_of::<Channel>() as i32;
    let rest = if channels == 4 { bits } else { 0 };
    hipChannelFormatDesc {
        x: bits,
        y: if channels >= 2 { bits } else { 0 },
        z: rest,
        w: rest,
        f: kind,
    }
}

macro_rules! texels {
    ($kind:ident: $($channel:ty),*) => {$(
        texels!($kind, $channel, 1, $channel);
        texels!($kind, $channel, 2, [$channel; 2]);
        texels!($kind, $channel, 4, [$channel; 4]);
    )*};
    ($kind:ident, $channel:ty, $channels:literal, $texel:ty) => {
        impl sealed::Texel for $texel {
            const FORMAT: hipChannelFormatDesc =
                format::<$channel>($channels, hipChannelFormatKind::$kind);
        }
    };
}
texels!(hipChannelFormatKindUnsigned: u8, u16, u32);
texels!(hipChannelFormatKindSigned: i8, i16, i32);
texels!(hipChannelFormatKindFloat: f32);
#[cfg(feature = "f16")]
texels!(hipChannelFormatKindFloat: half::f16);
