//! The storage formats, as the second parameter of [`SparseMatrix`](crate::SparseMatrix).

use super::pattern::Kind;

/// A storage format. No other crate can add one.
pub trait Format: Sealed + Send + Sync + 'static {}

pub(super) use private::Sealed;

mod private {
    pub trait Sealed {
        const KIND: super::Kind;
        /// Whether its indices have 64 bits.
        const IS_WIDE: bool;
    }
}

macro_rules! formats {
    ($($name:ident: $kind:ident, $is_wide:literal;)*) => {$(
        #[doc = concat!("The format of a [`", stringify!($name), "`](crate::", stringify!($name), ") matrix.")]
        #[derive(Debug)]
        pub enum $name {}

        impl Format for $name {}

        impl Sealed for $name {
            const KIND: Kind = Kind::$kind;
            const IS_WIDE: bool = $is_wide;
        }
    )*};
}

formats! {
    Csr: Csr, false;
    Csc: Csc, false;
    Coo: Coo, false;
    Bsr: Bsr, false;
    Ell: Ell, false;
    CooPairs: CooPairs, false;
    Gebsr: Gebsr, false;
    BlockedEll: BlockedEll, false;
    SlicedEll: SlicedEll, false;
    Csr64: Csr, true;
    Csc64: Csc, true;
    Coo64: Coo, true;
}
