//! Sparse matrices on the GPU.

pub(crate) mod check;
mod described;
pub(crate) mod device;
pub mod format;
mod indices;
mod make;
mod pattern;
#[cfg(feature = "sprs")]
mod sprs;
mod view;

use crate::Error;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub use check::Index;
pub(crate) use described::Described;
pub use format::Format;
use hip::{Buffer, Slice, SliceMut, Stream};
pub(crate) use indices::{Indices, Stored};
pub(crate) use make::blocks_in;
pub(crate) use pattern::{BlockShape, Kind, Pattern, Raw, Slices};
use rocblas::Field;
pub use view::SparseView;

use crate::Result;

/// rocSPARSE has no product of larger blocks, and on some GPUs no sum. They go through CSR.
pub(crate) const LARGEST_BLOCK: usize = 32;

/// Compressed sparse rows: row `i` has the columns and values at `offsets[i]..offsets[i + 1]`.
pub type Csr<T> = SparseMatrix<T, format::Csr>;

/// Compressed sparse columns: column `j` has the rows and values at `offsets[j]..offsets[j + 1]`.
pub type Csc<T> = SparseMatrix<T, format::Csc>;

/// Coordinates: a row, a column and a value for each entry, sorted by row and then by column.
pub type Coo<T> = SparseMatrix<T, format::Coo>;

/// Block sparse rows: a [`Csr`] matrix whose entries are dense square blocks, each row-major.
pub type Bsr<T> = SparseMatrix<T, format::Bsr>;

/// ELLPACK: each row is padded to one [width](Ell::width), and entry `k` of row `i` is at
/// `k * rows + i`. Neighbouring threads then read neighbouring values, which suits rows of even length.
///
/// [`to_ell`](crate::Sparse::to_ell) makes one, and [`spmv`](crate::Sparse::spmv) and the conversions
/// take it. The padding counts among its values, and is never used.
#[doc(alias("ellpack", "ellmv"))]
pub type Ell<T> = SparseMatrix<T, format::Ell>;

/// Coordinates as pairs: a [`Coo`] matrix with each row beside its column, as TensorFlow has them.
#[doc(alias("coo_aos", "rocsparse_create_coo_aos_descr"))]
pub type CooPairs<T> = SparseMatrix<T, format::CooPairs>;

/// General block sparse rows: a [`Bsr`] matrix whose blocks need not be square.
#[doc(alias("gebsrmv", "gebsrmm"))]
pub type Gebsr<T> = SparseMatrix<T, format::Gebsr>;

/// An [`Ell`] matrix whose entries are dense square blocks, each row-major, for
/// [`spmm`](crate::Sparse::spmm). [`to_blocked_ell`](crate::Sparse::to_blocked_ell) makes one.
#[doc(alias("bell", "rocsparse_create_bell_descr"))]
pub type BlockedEll<T> = SparseMatrix<T, format::BlockedEll>;

/// Sliced ELL: each [slice](SlicedEll::slice_size) of rows is an [`Ell`] matrix with a width of its
/// own, so a long row pads only its neighbours. The last slice is filled up with empty rows.
///
/// [`to_sliced_ell`](crate::Sparse::to_sliced_ell) makes one. [`spmv`](crate::Sparse::spmv) takes it
/// from ROCm 7.2 on.
#[doc(alias("sell", "rocsparse_create_sell_descr"))]
pub type SlicedEll<T> = SparseMatrix<T, format::SlicedEll>;

/// A [`Csr`] matrix with 64-bit indices, as PyTorch has them. It may have any number of entries, and
/// nearly 2³² rows and columns.
pub type Csr64<T> = SparseMatrix<T, format::Csr64>;

/// A [`Csc`] matrix with the indices of a [`Csr64`].
pub type Csc64<T> = SparseMatrix<T, format::Csc64>;

/// A [`Coo`] matrix with 64-bit indices. It may have nearly 2³² rows, columns and entries.
pub type Coo64<T> = SparseMatrix<T, format::Coo64>;

/// A sparse matrix on the GPU: a [`Csr`], [`Csc`], [`Coo`] or [`Bsr`], or one of another [`format`](mod@format).
///
/// Its indices start at zero, and are in range, sorted and distinct. They were checked when it was
/// made and cannot change; any stream of the GPU reads them without a fence. Its values are an
/// ordinary buffer.
#[doc(alias = "rocsparse_spmat_descr")]
pub struct SparseMatrix<T: Field, F: Format> {
    pub(crate) pattern: Arc<Pattern>,
    /// As many as the pattern calls for.
    pub(crate) values: Buffer<T>,
    format: PhantomData<F>,
}

impl<T: Field, F: Format> SparseMatrix<T, F> {
    /// # Safety
    ///
    /// As for [`Pattern::new`], there is a value for each place, and `S` has the format's width.
    pub(crate) unsafe fn from_trusted<S: Stored>(
        shape: [usize; 2],
        block: impl BlockShape,
        indices: [Buffer<S>; 2],
        values: Buffer<T>,
    ) -> Result<Self> {
        Ok(Self {
            // SAFETY: the caller's promise.
            pattern: Arc::new(unsafe { Pattern::new(F::KIND, shape, block, indices)? }),
            values,
            format: PhantomData,
        })
    }

    /// # Safety
    ///
    /// The pattern has this format, serves only matrices of `T`, and calls for this many values.
    pub(crate) unsafe fn from_shared(pattern: Arc<Pattern>, values: Buffer<T>) -> Self {
        let format = PhantomData;
        Self {
            pattern,
            values,
            format,
        }
    }

    /// Its rows and columns, in elements.
    pub fn shape(&self) -> [usize; 2] {
        self.pattern.shape
    }

    /// The number of values that it stores, the zeros among them too.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// Its values, in the order of its indices.
    pub fn values(&self) -> Slice<'_, T> {
        self.values.as_slice()
    }

    /// Its values, to write.
    pub fn values_mut(&mut self) -> SliceMut<'_, T> {
        self.values.as_slice_mut()
    }

    /// Gives up the indices.
    pub fn into_values(self) -> Buffer<T> {
        self.values
    }

    /// A matrix that shares these indices, and has a copy of `values`. Plans and solvers for this
    /// one serve it too.
    pub fn with_values<'a>(&self, values: impl Into<Slice<'a, T>>) -> Result<Self> {
        self.with_values_on(self.values.stream(), values.into())
    }

    pub(crate) fn with_values_on(&self, stream: &Stream, values: Slice<'_, T>) -> Result<Self> {
        Error::ensure_len("with_values", "values", values.len(), self.nnz())?;
        Ok(Self {
            pattern: self.pattern.clone(),
            values: stream.duplicate(values)?,
            format: PhantomData,
        })
    }

    /// It as an operand. A plain reference serves as well.
    pub fn view(&self) -> SparseView<'_, T> {
        SparseView::new(&self.pattern, self.values())
    }

    /// An operand with these indices, and with values that lie elsewhere. Nothing is copied.
    pub fn view_with<'a>(&'a self, values: impl Into<Slice<'a, T>>) -> Result<SparseView<'a, T>> {
        let values = values.into();
        Error::ensure_len(
            "view_with",
            "values",
            values.len(),
            self.pattern.value_count(),
        )?;
        Ok(SparseView::new(&self.pattern, values))
    }

    /// The transpose. Nothing is copied.
    pub fn t(&self) -> SparseView<'_, T> {
        self.view().t()
    }

    /// The conjugate transpose, which for real numbers is the transpose. Nothing is copied.
    pub fn adjoint(&self) -> SparseView<'_, T> {
        self.view().adjoint()
    }
}

macro_rules! indices {
    ($($matrix:ident($index:ty): $($(#[$about:meta])* $name:ident = $field:ident),*;)*) => {$(
        impl<T: Field> $matrix<T> {$(
            $(#[$about])*
            pub fn $name(&self) -> Slice<'_, $index> {
                self.pattern.$field.of_format()
            }
        )*}
    )*};
}

indices! {
    Csr(i32):
        /// Where each row starts, and the last one ends.
        offsets = major,
        /// The column of each value.
        columns = minor;
    Csc(i32):
        /// Where each column starts, and the last one ends.
        offsets = major,
        /// The row of each value.
        rows = minor;
    Coo(i32):
        /// The row of each value.
        rows = major,
        /// The column of each value.
        columns = minor;
    Csr64(i64):
        /// Where each row starts, and the last one ends.
        offsets = major,
        /// The column of each value.
        columns = minor;
    Csc64(i64):
        /// Where each column starts, and the last one ends.
        offsets = major,
        /// The row of each value.
        rows = minor;
    Coo64(i64):
        /// The row of each value.
        rows = major,
        /// The column of each value.
        columns = minor;
    Bsr(i32):
        /// Where each row of blocks starts, and the last one ends.
        offsets = major,
        /// The column of each block, counted in blocks.
        columns = minor;
    Ell(i32):
        /// The column of each value, which is -1 for padding.
        columns = minor;
    CooPairs(i32):
        /// The row and the column of each value, in turn.
        pairs = minor;
    Gebsr(i32):
        /// Where each row of blocks starts, and the last one ends.
        offsets = major,
        /// The column of each block, counted in blocks.
        columns = minor;
    BlockedEll(i32):
        /// The column of each block, counted in blocks, which is -1 for padding.
        columns = minor;
    SlicedEll(i32):
        /// The column of each value, which is -1 for padding.
        columns = minor;
}

impl<T: Field> Gebsr<T> {
    /// The rows and columns of a block.
    pub fn block_shape(&self) -> [usize; 2] {
        [self.pattern.block, self.pattern.block_columns]
    }
}

impl<T: Field> BlockedEll<T> {
    /// The number of rows, and of columns, in a block.
    pub fn block_size(&self) -> usize {
        self.pattern.block
    }

    /// The number of blocks in each row of blocks, with the padding.
    pub fn width(&self) -> usize {
        (self
            .pattern
            .minor
            .len()
            .checked_div(self.pattern.blocks()[0]))
        .unwrap_or(0)
    }
}

impl<T: Field> SlicedEll<T> {
    /// The number of rows in a slice.
    pub fn slice_size(&self) -> usize {
        self.slices().size
    }

    /// Where each slice starts among the values, and the last one ends.
    pub fn offsets(&self) -> Slice<'_, i32> {
        self.slices().starts.as_slice()
    }

    fn slices(&self) -> &Slices {
        (self.pattern.slices.as_ref()).unwrap_or_else(|| unreachable!("this format has slices"))
    }
}

impl<T: Field> Ell<T> {
    /// The number of entries in its longest row.
    pub fn width(&self) -> usize {
        self.nnz().checked_div(self.shape()[0]).unwrap_or(0)
    }
}

impl<T: Field> Bsr<T> {
    /// The number of rows, and of columns, in a block.
    pub fn block_size(&self) -> usize {
        self.pattern.block
    }
}

impl<T: Field, F: Format> fmt::Debug for SparseMatrix<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([rows, columns], width) = (self.shape(), if F::IS_WIDE { "64" } else { "" });
        write!(
            f,
            "{:?}{width}({rows}x{columns}, {} values)",
            F::KIND,
            self.nnz()
        )
    }
}
