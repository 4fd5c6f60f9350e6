//! The hybrid format, whose arrays rocSPARSE keeps to itself.

use std::fmt;
use std::marker::PhantomData;

use hip::Resource;
use hip::library::{between_captures, refuse_capture};
use rocblas::{Factor, Field, Vector, VectorMut};
use rocsparse_sys::{rocsparse_hyb_mat, rocsparse_hyb_partition};

use crate::cures::adaptive;
use crate::dense::check_vector;
use crate::descriptor::{Hybrid, PLAIN, Properties};
use crate::matrix::{Raw, blocks_in};
use crate::{Csr, Error, Format, Result, Sparse, SparseMatrix};

/// An [`Ell`](crate::Ell) matrix as wide as the mean row, with the rest of each longer row as
/// [`Coo`](crate::Coo). It suits products with a vector where a few rows are long.
///
/// Neither its indices nor its values can change. Any stream of its GPU reads it.
#[doc(alias = "rocsparse_hyb_mat")]
pub struct Hyb<T> {
    shape: [usize; 2],
    nnz: usize,
    raw: Resource<Hybrid>,
    element: PhantomData<T>,
}

impl<T: Field> Hyb<T> {
    fn blank(sparse: &Sparse, shape: [usize; 2], nnz: usize) -> Result<Self> {
        hip::ensure_callable()?;
        // SAFETY: rocSPARSE writes one descriptor.
        let raw = unsafe { Hybrid::new(|raw| call!(rocsparse_create_hyb_mat(raw)))? };
        let raw = Resource::new(sparse.stream().device(), raw);
        Ok(Self {
            shape,
            nnz,
            raw,
            element: PhantomData,
        })
    }

    /// Copies a matrix that other code made. rocSPARSE does not tell its shape or its entries.
    ///
    /// # Safety
    ///
    /// `raw` is live, and on this handle's GPU. `csr2hyb` made it of a well-formed matrix of `T` that
    /// counts from zero and has this shape and so many entries, and that work is done.
    #[doc(alias = "rocsparse_copy_hyb_mat")]
    pub unsafe fn copy_raw(
        sparse: &Sparse,
        raw: rocsparse_hyb_mat,
        shape: [usize; 2],
        nnz: usize,
    ) -> Result<Self> {
        blocks_in::<i32>("copy_raw", shape, 1)?;
        let copy = Self::blank(sparse, shape, nnz)?;
        // It copies on the null stream.
        between_captures("copy_raw", || {
            // SAFETY: the caller's promise, and the copy is empty and ours.
            sparse.run(|_, _| unsafe { call!(rocsparse_copy_hyb_mat(copy.as_raw(), raw)) })?;
            Ok::<_, Error>(sparse.stream().device().null_stream()?.synchronize()?)
        })?;
        Ok(copy)
    }

    /// The C matrix, to read. It counts from zero.
    pub fn as_raw(&self) -> rocsparse_hyb_mat {
        self.raw.as_raw()
    }

    /// Its rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The number of its entries, without the padding.
    pub fn nnz(&self) -> usize {
        self.nnz
    }
}

impl<T> fmt::Debug for Hyb<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rows, columns] = self.shape;
        write!(f, "Hyb({rows}x{columns}, {} values)", self.nnz)
    }
}

impl Sparse {
    /// A copy of `a` as [`Hyb`]. It must have fewer than 2³⁰ rows, and as few entries.
    #[doc(alias = "csr2hyb")]
    pub fn to_hyb<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Hyb<T>> {
        self.via_csr("to_hyb", a.view(), |a| {
            let (rows, count) = (a.shape()[0], a.values.len());
            if rows.max(count) >= 1 << 30 {
                let reason = format_args!("{rows} rows with {count} entries are too many for HYB");
                return Err(Error::unsupported("to_hyb", reason));
            }
            let hyb = Hyb::blank(self, a.shape(), count)?;
            if count == 0 {
                return Ok(hyb);
            }
            self.run(|handle, op| {
                let (Raw { m, n, major, minor, .. }, from) = (a.pattern.read_in(op)?, op.read(a.values)?);
                let (general, to) = (Properties::shared()?.as_raw(), op.keep(&hyb.raw)?.as_raw());
                let split = rocsparse_hyb_partition::rocsparse_hyb_partition_auto;
                // SAFETY: the indices are checked. It is not tried again, as it would free its arrays twice.
                unsafe { cast_typed!(T, csr2hyb => (handle, m, n, general, from, major, minor, to, 0, split)) }
            })?;
            // Other streams read it without a fence.
            self.stream().synchronize()?;
            Ok(hyb)
        })
    }

    /// A copy of `a` as CSR.
    #[doc(alias = "hyb2csr")]
    pub fn hyb_to_csr<T: Field>(&self, a: &Hyb<T>) -> Result<Csr<T>> {
        refuse_capture("hyb_to_csr")?;
        let ([offsets, columns], values) = self.room::<T>(a.shape[0], a.nnz)?;
        self.run(|handle, op| {
            let (general, from) = (Properties::shared()?.as_raw(), op.keep(&a.raw)?.as_raw());
            let (major, mut bytes) = (offsets.as_raw(), 0);
            if a.nnz == 0 {
                return Ok(());
            }
            // SAFETY: there is room for its entries, and the workspace has its size.
            unsafe {
                call!(rocsparse_hyb2csr_buffer_size(handle, general, from, major, &raw mut bytes))?;
                let workspace = self.workspace(bytes)?;
                cast_typed!(T, hyb2csr => (handle, general, from, values.as_raw(), major, columns.as_raw(), workspace.as_raw()))
            }
        })?;
        // SAFETY: they are those of the checked matrix that it was made of.
        unsafe { Csr::from_trusted(a.shape, 1, [offsets, columns], values) }
    }

    /// As [`spmv`](Self::spmv), for a [`Hyb`] matrix.
    #[doc(alias = "hybmv")]
    pub fn spmv_hyb<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: &Hyb<T>,
        x: impl Into<Vector<'a, T>>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        const NAME: &str = "spmv_hyb";
        let (factors, x, y, [m, n]) = ([alpha.into(), beta.into()], x.into(), y.into(), a.shape);
        check_vector(NAME, "x", x, n)?;
        check_vector(NAME, "y", y.as_vector(), m)?;
        self.with_factors(NAME, factors, |handle, op, [alpha, beta]| {
            let (from, x, y) = (op.keep(&a.raw)?.as_raw(), x.read_in(op)?, y.write_in(op)?);
            let general = Properties::shared()?.as_raw();
            // SAFETY: it was made of checked indices, the lengths agree, and the elements of `y` are neighbours.
            unsafe {
                match a.nnz {
                    0 => adaptive::scale(NAME, self.stream(), op, factors[1], y, m),
                    _ => cast_typed!(T, hybmv => (handle, PLAIN, alpha, general, from, x, beta, y)),
                }
            }
        })
    }
}
