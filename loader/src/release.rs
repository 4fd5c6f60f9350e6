//! ROCm's release numbers.

use std::fmt;

/// A release of ROCm, such as 7.2.4. It is not HIP's version: ROCm 10.0 carries HIP 7.15.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    /// The first number.
    pub major: u32,
    /// The second number.
    pub minor: u32,
    /// The third number, or 0 where the install records only two.
    pub patch: u32,
}

impl Release {
    /// Reads `7.2` or `7.2.4`, and ignores a suffix such as `-43` or `rc1`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let is_suffix = |c: char| !c.is_ascii_digit() && c != '.';
        let mut numbers = text.trim().split(is_suffix).next()?.split('.');
        let mut next = || numbers.next()?.parse().ok();
        Some(Self {
            major: next()?,
            minor: next()?,
            patch: next().unwrap_or(0),
        })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_read_as_installs_write_them() {
        let read = |text| Release::parse(text).map(|release| release.to_string());
        assert_eq!(read("6.4.1-83\n").as_deref(), Some("6.4.1"));
        assert_eq!(read("7.14").as_deref(), Some("7.14.0"));
        assert_eq!(read("7.10.0a20251015").as_deref(), Some("7.10.0"));
        for text in ["", "7", "asan-7.14", "99999999999.1"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
