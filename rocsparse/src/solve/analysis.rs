//! What holds the analysis of a triangle.

use hip::Resource;
use rocblas::{Field, Triangle};

use crate::descriptor::{Diagonal, Info, SparseDescriptor};
use crate::matrix::Indices;
use crate::{Result, Sparse, SparseView};

/// Where rocSPARSE keeps one analysis, by the width of the indices.
#[derive(Debug)]
pub(super) enum Analysis {
    Narrow(Resource<Info>),
    /// It is used only with the solver's handle locked.
    Wide(Resource<SparseDescriptor>),
}

impl Analysis {
    /// `offsets` are those of the rows of COO.
    pub(super) fn empty<T: Field>(
        sparse: &Sparse,
        a: SparseView<'_, T>,
        offsets: Option<&Indices>,
        (triangle, diagonal): (Triangle, Diagonal),
    ) -> Result<Self> {
        if !a.pattern.major.is_wide() {
            return Info::empty(sparse).map(Self::Narrow);
        }
        let descriptor = sparse.run(|_, op| {
            let offsets = offsets.unwrap_or(&a.pattern.major).read_in(op)?;
            let as_csr = a.pattern.described(op)?.with_offsets(offsets);
            as_csr.describe(op.read(a.values)?)
        })?;
        // SAFETY: it has just been made.
        unsafe { descriptor.set_part(triangle, diagonal)? };
        Ok(Self::Wide(Resource::new(
            sparse.stream().device(),
            descriptor,
        )))
    }
}
