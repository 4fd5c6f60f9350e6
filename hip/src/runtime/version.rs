//! HIP's version number.

use std::fmt;

use crate::Result;

/// A version of HIP.
///
/// Up to ROCm 7 its first two numbers are those of the ROCm release. ROCm 10.0 has HIP 7.15.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Version {
    /// The first number, which changes with the binary interface.
    pub major: u32,
    /// The second number.
    pub minor: u32,
    /// The build number.
    pub build: u32,
}

impl Version {
    /// Whether this is `major.minor` or later.
    pub fn is_at_least(self, major: u32, minor: u32) -> bool {
        (self.major, self.minor) >= (major, minor)
    }

    fn decode(packed: i32) -> Self {
        let packed = packed.unsigned_abs();
        Self {
            major: packed / 10_000_000,
            minor: packed / 100_000 % 100,
            build: packed % 100_000,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.build)
    }
}

/// The version of the HIP library that was loaded. It needs no GPU.
#[doc(alias = "hipRuntimeGetVersion")]
pub fn runtime_version() -> Result<Version> {
    // SAFETY: HIP writes one integer.
    unsafe { fetch!(hipRuntimeGetVersion(out)) }.map(Version::decode)
}

/// The version of HIP's driver interface. On Linux it is that of the library. It needs no GPU.
#[doc(alias = "hipDriverGetVersion")]
pub fn driver_version() -> Result<Version> {
    // SAFETY: HIP writes one integer.
    unsafe { fetch!(hipDriverGetVersion(out)) }.map(Version::decode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_packed_number_is_taken_apart() {
        assert_eq!(Version::decode(60_443_484).to_string(), "6.4.43484");
        assert_eq!(Version::decode(71_526_333).to_string(), "7.15.26333");
        assert!(Version::decode(71_526_333).is_at_least(7, 2));
        assert!(!Version::decode(60_443_484).is_at_least(7, 0));
    }
}
