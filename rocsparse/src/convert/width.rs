//! Between 32-bit and 64-bit indices.

use hip::library::{Kernels, refuse_capture};
use hip::{Buffer, Grid, Slice};
use rocblas::Field;

use crate::matrix::{Indices, Kind, Stored, blocks_in};
use crate::{Coo64, Csc64, Csr64, Format, Result, Sparse, SparseMatrix, SparseView};

static KERNELS: Kernels = Kernels::new(
    "template <class From, class To> __global__ void convert(const From* from, To* to, size_t len) {
        for (size_t i = first_index(); i < len; i += index_step()) to[i] = from[i];
    }",
);

impl Sparse {
    /// A copy of `a` as CSR with 64-bit indices.
    pub fn to_csr64<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Csr64<T>> {
        self.widened("to_csr64", a, Self::to_csr)
    }

    /// As [`to_csr64`](Self::to_csr64), for CSC.
    pub fn to_csc64<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Csc64<T>> {
        self.widened("to_csc64", a, Self::to_csc)
    }

    /// As [`to_csr64`](Self::to_csr64), for COO.
    pub fn to_coo64<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Coo64<T>> {
        self.widened("to_coo64", a, Self::to_coo)
    }

    fn widened<T: Field, F: Format, Narrow: Format, Wide: Format>(
        &self,
        operation: &'static str,
        a: &SparseMatrix<T, F>,
        convert: impl FnOnce(&Self, &SparseMatrix<T, F>) -> Result<SparseMatrix<T, Narrow>>,
    ) -> Result<SparseMatrix<T, Wide>> {
        refuse_capture(operation)?;
        if F::IS_WIDE && F::KIND != Wide::KIND {
            return match F::KIND == Kind::Csr || Wide::KIND == Kind::Csr {
                true => self.rearranged(a.view()),
                false => self.rearranged(self.to_csr64(a)?.view()),
            };
        }
        let converted = (F::KIND != Wide::KIND)
            .then(|| convert(self, a))
            .transpose()?;
        let a = converted.as_ref().map_or(a.view(), SparseMatrix::view);
        // SAFETY: it has this layout, and any index fits 64 bits.
        unsafe { self.in_width::<T, Wide, i64>(a) }
    }

    /// A copy with 32-bit indices of `a`, which is not transposed and has the layout of `F`.
    pub(crate) fn narrowed<T: Field, F: Format>(
        &self,
        operation: &'static str,
        a: SparseView<'_, T>,
    ) -> Result<SparseMatrix<T, F>> {
        blocks_in::<i32>(operation, a.shape(), 1)?;
        i32::ensure_entries(operation, "values", a.values.len())?;
        debug_assert_eq!(a.pattern.kind, F::KIND);
        // SAFETY: its indices are at most these counts.
        unsafe { self.in_width::<T, F, i32>(a) }
    }

    /// # Safety
    ///
    /// `a` has the layout of `F`, whose indices are `S`, and its own fit that.
    unsafe fn in_width<T: Field, F: Format, S: Stored>(
        &self,
        a: SparseView<'_, T>,
    ) -> Result<SparseMatrix<T, F>> {
        let convert = |indices: &Indices| match indices {
            Indices::Narrow(indices) => self.converted::<_, S>(indices.as_slice()),
            Indices::Wide(indices) => self.converted(indices.as_slice()),
        };
        let indices = [convert(&a.pattern.major)?, convert(&a.pattern.minor)?];
        // SAFETY: they are the same numbers.
        unsafe {
            SparseMatrix::from_trusted(a.shape(), 1, indices, self.stream().duplicate(a.values)?)
        }
    }

    fn converted<From: Stored, To: Stored>(&self, from: Slice<'_, From>) -> Result<Buffer<To>> {
        let (stream, len) = (self.stream(), from.len());
        let mut to = stream.zeros(len)?;
        let kernel = KERNELS.get(stream.device(), "convert", &[From::NAME, To::NAME])?;
        let mut launch = kernel.on(stream);
        launch.arg(from).arg(&mut to).arg(len);
        // SAFETY: both have this length.
        unsafe { launch.launch(Grid::strided(len.max(1)))? };
        Ok(to)
    }
}
