//! The storage formats, as the second parameter of [`SparseMatrix`](crate::SparseMatrix).

use super::pattern::Kind;

/// A storage format. No other crate can add one.
pub trait Format: Sealed + Send + Sync + 'static {}

pub(super) use private::Sealed;

mod private {
    pub trait Sealed {
        const KIND: super::Kind;
    }
}

macro_rules! formats {
    ($($name:ident),*) => {$(
        #[doc = concat!("The format of a [`", stringify!($name), "`](crate::", stringify!($name), ") matrix.")]
        #[derive(Debug)]
        pub enum $name {}

        impl Format for $name {}

        impl Sealed for $name {
            const KIND: Kind = Kind::$name;
        }
    )*};
}

formats!(Csr, Csc, Coo, Bsr);
