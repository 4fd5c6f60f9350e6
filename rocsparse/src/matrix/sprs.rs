//! From and to the matrices of `sprs`.

use std::ops::Deref;

use hip::Stream;
use rocblas::Field;
use sprs::{CompressedStorage, CsMat, CsMatBase, SpIndex};

use super::{Csc, Csr, Index};
use crate::{Error, Result};

macro_rules! conversions {
    ($($matrix:ident: $storage:ident, $try_new:ident;)*) => {$(
        impl<T: Field> $matrix<T> {
            /// Uploads a matrix or a view of `sprs`. One in the other storage order is converted on
            /// the host first.
            pub fn from_sprs<I: Index + SpIndex, Offset: Index + SpIndex>(
                stream: &Stream,
                matrix: &CsMatBase<
                    T,
                    I,
                    impl Deref<Target = [Offset]>,
                    impl Deref<Target = [I]>,
                    impl Deref<Target = [T]>,
                    Offset,
                >,
            ) -> Result<Self>
            where
                T: Default,
            {
                let is_other = matrix.storage() != CompressedStorage::$storage;
                let converted = is_other.then(|| matrix.to_other_storage());
                let matrix = converted.as_ref().map_or(matrix.view(), |it| it.view());
                let (size, offsets) = ((matrix.shape().into(), 1), matrix.proper_indptr());
                let values = matrix.data();
                Self::checked("from_sprs", stream, size, (&offsets, matrix.indices()), values)
            }

            /// Downloads it as a matrix of `sprs`, in the same storage order.
            pub fn to_sprs(&self) -> Result<CsMat<T>> {
                let offsets = self.pattern.major.download(self.values.stream())?;
                let indices = self.pattern.minor.download(self.values.stream())?;
                CsMat::$try_new(self.shape().into(), offsets, indices, self.values.to_vec()?)
                    .map_err(|(.., error)| Error::invalid("to_sprs", error))
            }
        }
    )*};
}

conversions! {
    Csr: CSR, try_new;
    Csc: CSC, try_new_csc;
}
