//! Batches of sparse matrices, and their products with dense ones.

use std::fmt;
use std::sync::Arc;

use hip::library::refuse_capture;
use hip::{Buffer, Pod, Slice, SliceMut};
use rocblas::{Factor, Field, Matrix, MatrixMut};

use crate::matrix::{Kind, Pattern, Stored};
use crate::{Error, Format, Result, Sparse, SparseMatrix, SparseView};

/// Sparse matrices with one format, one shape and one number of entries, for
/// [`spmm_batched`](Sparse::spmm_batched). Each has indices of its own, as in PyTorch's batches.
#[doc(alias("rocsparse_csr_set_strided_batch", "rocsparse_coo_set_strided_batch"))]
pub struct SparseBatch<T: Field> {
    pattern: Arc<Pattern>,
    values: Buffer<T>,
    len: usize,
}

impl<T: Field> SparseBatch<T> {
    /// The number of its members, which is not zero.
    pub fn count(&self) -> usize {
        self.len
    }

    /// The rows and columns of each member.
    pub fn shape(&self) -> [usize; 2] {
        self.pattern.shape
    }

    /// The values of one member after another.
    pub fn values(&self) -> Slice<'_, T> {
        self.values.as_slice()
    }

    /// Those values, to write.
    pub fn values_mut(&mut self) -> SliceMut<'_, T> {
        self.values.as_slice_mut()
    }
}

impl<T: Field> fmt::Debug for SparseBatch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([rows, columns], kind) = (self.shape(), self.pattern.kind);
        write!(f, "SparseBatch({} {kind:?} of {rows}x{columns})", self.len)
    }
}

impl Sparse {
    /// Copies matrices into a batch. They are [`Csr`](crate::Csr), [`Csc`](crate::Csc) or
    /// [`Coo`](crate::Coo), or their 64-bit forms, and one may be there many times.
    ///
    /// # Errors
    ///
    /// If there are none or more than 65,535, or if they differ in shape or in the number of entries.
    pub fn stack<T: Field, F: Format>(
        &self,
        members: &[&SparseMatrix<T, F>],
    ) -> Result<SparseBatch<T>> {
        const NAME: &str = "stack";
        refuse_capture(NAME)?;
        let (len @ 1..=0xffff, Some(first)) = (members.len(), members.first()) else {
            let reason = format_args!(
                "there are {} members, where 1 to 65,535 are needed",
                members.len()
            );
            return Err(Error::invalid(NAME, reason));
        };
        first
            .view()
            .ensure_among(NAME, &[Kind::Csr, Kind::Csc, Kind::Coo])?;
        if let Some(at) = members
            .iter()
            .position(|it| (it.shape(), it.nnz()) != (first.shape(), first.nnz()))
        {
            let reason = format_args!(
                "member {at} is a {:?}, but the first is a {first:?}",
                members[at]
            );
            return Err(Error::invalid(NAME, reason));
        }
        // Without entries they are all the same.
        let members = if first.nnz() == 0 {
            &members[..1]
        } else {
            members
        };
        let mut pattern = with_width!(F::IS_WIDE, S => {
            S::ensure_entries(NAME, "values", members.len() * first.nnz())?;
            S::ensure_entries(NAME, "offsets", members.len() * first.pattern.major.len())?;
            let indices = [
                self.joined(members, |it| it.pattern.major.of_format::<S>())?,
                self.joined(members, |it| it.pattern.minor.of_format::<S>())?,
            ];
            // SAFETY: they are copies of each member's checked indices, and it is told of the members next.
            unsafe { Pattern::new(F::KIND, first.shape(), 1, indices)? }
        });
        pattern.members = members.len();
        let values = self.joined(members, |it| it.values())?;
        Ok(SparseBatch {
            pattern: Arc::new(pattern),
            values,
            len,
        })
    }

    /// The parts have one length, and there is at least one.
    fn joined<M, E: Pod>(
        &self,
        members: &[M],
        part: impl Fn(&M) -> Slice<'_, E>,
    ) -> Result<Buffer<E>> {
        let len = part(&members[0]).len();
        let mut all = self.stream().alloc(members.len() * len)?;
        for (index, member) in members.iter().enumerate() {
            self.stream()
                .copy(part(member), all.slice_mut(index * len..(index + 1) * len)?)?;
        }
        Ok(all)
    }

    /// As [`spmm`](Self::spmm), where each member of the batch `C` has its own member of `A`. `B` is a
    /// batch of that length too, or one matrix for all.
    ///
    /// # Errors
    ///
    /// If the members of a dense batch are interleaved.
    pub fn spmm_batched<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: &SparseBatch<T>,
        b: Matrix<'a, T>,
        beta: impl Into<Factor<'a, T>>,
        c: MatrixMut<'a, T>,
    ) -> Result<()> {
        let count = c.as_matrix().batch().count();
        if count != a.len {
            let reason = format_args!("C has {count} members, where {} are needed", a.len);
            return Err(Error::invalid("spmm_batched", reason));
        }
        self.multiply_dense(
            [alpha.into(), beta.into()],
            SparseView::new(&a.pattern, a.values()),
            b,
            c,
        )
    }
}
