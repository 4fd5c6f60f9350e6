//! The sum of two sparse matrices.

mod repeated;

use hip::Buffer;
use hip::library::refuse_capture;
pub use repeated::GeamPlan;
use rocblas::Field;

use crate::convert::Parts;
use crate::descriptor::{BY_ROWS, Properties};
use crate::error::narrow;
use crate::matrix::{Kind, LARGEST_BLOCK, Stored};
use crate::scalar::{is_zero, one};
use crate::solve::ensure_launchable;
use crate::{Error, Format, Result, Sparse, SparseMatrix, SparseView};

const NAME: &str = "geam";

impl Sparse {
    /// `alpha A + beta B`, in the format of both: [`Csr`](crate::Csr), [`Csc`](crate::Csc),
    /// [`Csr64`](crate::Csr64), or [`Bsr`](crate::Bsr) with one size of block.
    ///
    /// A sum that cancels stays an entry. A term whose factor is zero gives its entries but not its
    /// values.
    #[doc(alias("csrgeam", "bsrgeam", "rocsparse_spgeam", "add", "sum"))]
    pub fn geam<T: Field, F: Format>(
        &self,
        alpha: T,
        a: &SparseMatrix<T, F>,
        beta: T,
        b: &SparseMatrix<T, F>,
    ) -> Result<SparseMatrix<T, F>> {
        refuse_capture(NAME)?;
        Error::ensure_shape(NAME, "B", b.shape(), a.shape())?;
        b.view().ensure_blocks_of(NAME, a.pattern.block)?;
        let (cleared_a, cleared_b) = (
            self.cleared_if_unused(alpha, a)?,
            self.cleared_if_unused(beta, b)?,
        );
        let (a, b) = (
            cleared_a.as_ref().unwrap_or(a),
            cleared_b.as_ref().unwrap_or(b),
        );
        match (F::KIND, F::IS_WIDE) {
            // The only sum with 64-bit indices that every version has is that of a product.
            (Kind::Csr, true) => {
                let identity = self.identity(a.shape()[0])?;
                self.generic_product::<T, F, i64>(
                    NAME,
                    alpha,
                    [&identity, a],
                    Some((beta, b.view())),
                )
            }
            (kind, is_wide) if is_wide || !matches!(kind, Kind::Csr | Kind::Csc | Kind::Bsr) => {
                let reason = format_args!("it takes no {a:?}; see `to_csr` and `to_csr64`");
                Err(Error::unsupported(NAME, reason))
            }
            _ if a.pattern.block > LARGEST_BLOCK => {
                let sum = self.geam(alpha, &self.to_csr(a)?, beta, &self.to_csr(b)?)?;
                let (indices, values) = self.blocks_of(sum.view(), a.pattern.block)?;
                // SAFETY: rocSPARSE made them from checked indices, and only BSR has blocks.
                unsafe { SparseMatrix::from_trusted(a.shape(), a.pattern.block, indices, values) }
            }
            _ => {
                let (indices, values) = self.add([alpha, beta], [a.view(), b.view()])?;
                // SAFETY: rocSPARSE made them from checked indices, in their order.
                unsafe { SparseMatrix::from_trusted(a.shape(), a.pattern.block, indices, values) }
            }
        }
    }

    /// rocSPARSE would keep a NaN.
    fn cleared_if_unused<T: Field, F: Format>(
        &self,
        factor: T,
        a: &SparseMatrix<T, F>,
    ) -> Result<Option<SparseMatrix<T, F>>> {
        let cleared = || a.with_values_on(self.stream(), self.stream().zeros(a.nnz())?.as_slice());
        is_zero(factor).then(cleared).transpose()
    }

    fn identity<T: Field, F: Format>(&self, size: usize) -> Result<SparseMatrix<T, F>> {
        let (stream, offsets) = (self.stream(), self.stream().zeros::<i64>(size + 1)?);
        // SAFETY: this is their number and their type.
        self.run(|handle, _| unsafe {
            cast_call!(rocsparse_set_identity_permutation => (handle, size + 1, offsets.as_raw(), i64::RAW))
        })?;
        let columns = stream.duplicate(offsets.slice(..size)?)?;
        let indices = [offsets, columns];
        // SAFETY: each row has its diagonal entry, and the format is that with these indices.
        unsafe { SparseMatrix::from_trusted([size; 2], 1, indices, stream.filled(size, one())?) }
    }

    /// For compressed matrices of one shape and format, with 32-bit indices.
    fn add<T: Field>(
        &self,
        [alpha, beta]: [T; 2],
        [a, b]: [SparseView<'_, T>; 2],
    ) -> Result<Parts<T>> {
        let (stream, kind, block) = (self.stream(), a.pattern.kind, a.pattern.block);
        let lines = a.pattern.major.len() - 1;
        ensure_launchable(NAME, lines * block, 1)?;
        narrow(NAME, "values in both", a.values.len() + b.values.len())?;
        if a.values.is_empty() && b.values.is_empty() {
            return self.no_entries(lines);
        }
        let (properties, alpha, beta) = (Properties::general()?, &raw const alpha, &raw const beta);
        self.run(|handle, op| {
            let (x, y, general) = (op.read(a.values)?, op.read(b.values)?, properties.as_raw());
            let (a, b) = (a.pattern.read_in(op)?, b.pattern.read_in(op)?);
            // A sum by columns is that of the transposes by rows.
            let (m, n) = if kind == Kind::Csc {
                (a.n, a.m)
            } else {
                (a.m, a.n)
            };
            let (offsets, mut count): (Buffer<i32>, i32) = (stream.zeros(lines + 1)?, 0);
            // SAFETY: the indices are checked, the shapes agree, and there is room for the offsets.
            self.allocating(|| unsafe {
                match kind {
                    Kind::Bsr => cast_call!(rocsparse_bsrgeam_nnzb => (
                        handle, BY_ROWS, m, n, block, general, a.nnz, a.major, a.minor,
                        general, b.nnz, b.major, b.minor, general, offsets.as_raw(), &raw mut count
                    )),
                    _ => cast_call!(rocsparse_csrgeam_nnz => (
                        handle, m, n, general, a.nnz, a.major, a.minor,
                        general, b.nnz, b.major, b.minor, general, offsets.as_raw(), &raw mut count
                    )),
                }
            })?;
            stream.synchronize()?;
            let indices = stream.zeros::<i32>(count as usize)?;
            let values = stream.zeros::<T>(indices.len() * block * block)?;
            let (z, major, minor) = (values.as_raw(), offsets.as_raw(), indices.as_raw());
            // SAFETY: as before, and there is room for the entries that were just counted.
            unsafe {
                match kind {
                    Kind::Bsr => cast_typed!(T, bsrgeam => (
                        handle, BY_ROWS, m, n, block, alpha, general, a.nnz, x, a.major, a.minor,
                        beta, general, b.nnz, y, b.major, b.minor, general, z, major, minor
                    ))?,
                    _ => cast_typed!(T, csrgeam => (
                        handle, m, n, alpha, general, a.nnz, x, a.major, a.minor,
                        beta, general, b.nnz, y, b.major, b.minor, general, z, major, minor
                    ))?,
                }
            }
            Ok(([offsets, indices], values))
        })
    }
}
