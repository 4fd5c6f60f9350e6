//! The words that we put into a kernel's source.

use std::fmt;

/// Always one of our own, and never a user's text. Its hash is made ahead, so that looking a kernel
/// up reads no letters.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    text: &'static str,
    pub(crate) hash: u64,
}

impl Name {
    /// FNV-1a, which is short enough to run at compile time.
    pub(crate) const fn new(text: &'static str) -> Self {
        let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, text.as_bytes());
        while let [byte, later @ ..] = rest {
            (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), later);
        }
        Self { text, hash }
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text)
    }
}

/// A `&'static Name`.
macro_rules! name {
    ($text:expr) => {
        const { &$crate::name::Name::new($text) }
    };
}
pub(crate) use name;
