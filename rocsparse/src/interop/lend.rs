//! Descriptors of our operands, for C.

use std::any::Any;
use std::fmt;

use hip::{Op, Resource};
use rocblas::{Field, Matrix, MatrixMut, Vector, VectorMut};
use rocsparse_sys::*;

use crate::dense::{Layout, check_vector, describe_const_vector, describe_vector};
use crate::{Error, Format, Result, SparseMatrix, SparseVector, SparseView};

/// Owns a descriptor whose C type is `R`. Its addresses serve the operation that it was made in.
///
/// A routine may leave an analysis in that of a sparse matrix. Wait for the stream before you drop
/// such a one.
pub struct Descriptor<R> {
    raw: R,
    _owner: Box<dyn Any>,
}

impl<R: Copy> Descriptor<R> {
    fn new(raw: R, owner: impl Any) -> Self {
        let _owner = Box::new(owner);
        Self { raw, _owner }
    }

    /// The C descriptor, which is valid for as long as this value lives.
    pub fn as_raw(&self) -> R {
        self.raw
    }
}

impl<R: fmt::Debug> fmt::Debug for Descriptor<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Descriptor({:?})", self.raw)
    }
}

/// Describes a sparse matrix that the operation reads. `rocsparse_spitsv` needs the descriptor of
/// [`write_sparse_matrix`], though it writes nothing.
///
/// # Errors
///
/// If it is a transposed view, which a descriptor cannot say, or its blocks are not square.
#[doc(alias(
    "rocsparse_create_const_csr_descr",
    "rocsparse_create_const_csc_descr",
    "rocsparse_create_const_coo_descr"
))]
pub fn read_sparse_matrix<'env, T: Field>(
    op: &mut Op<'env>,
    a: impl Into<SparseView<'env, T>>,
) -> Result<Descriptor<rocsparse_const_spmat_descr>> {
    let a = a.into();
    if a.is_transposed || a.is_conjugated {
        let reason = "a descriptor has no transposition; give that to the routine";
        return Err(Error::unsupported("read_sparse_matrix", reason));
    }
    let values = op.read(a.values)?;
    let owner = Resource::new(
        a.pattern.device,
        a.pattern.described(op)?.describe_const(values)?,
    );
    Ok(Descriptor::new(owner.as_raw().cast_const(), owner))
}

/// Describes a sparse matrix whose values the operation writes. Nothing may write its indices.
///
/// # Errors
///
/// If its blocks are not square.
pub fn write_sparse_matrix<'env, T: Field, F: Format>(
    op: &mut Op<'env>,
    a: &'env mut SparseMatrix<T, F>,
) -> Result<Descriptor<rocsparse_spmat_descr>> {
    let values = op.write(&mut a.values)?;
    let owner = Resource::new(a.pattern.device, a.pattern.described(op)?.describe(values)?);
    Ok(Descriptor::new(owner.as_raw(), owner))
}

/// Describes a sparse vector that the operation reads.
pub fn read_sparse_vector<'env, T: Field>(
    op: &mut Op<'env>,
    x: &'env SparseVector<T>,
) -> Result<Descriptor<rocsparse_const_spvec_descr>> {
    let owner = x.read_in(op)?;
    Ok(Descriptor::new(owner.as_raw().cast_const(), owner))
}

/// Describes a sparse vector whose values the operation writes. Nothing may write its indices.
pub fn write_sparse_vector<'env, T: Field>(
    op: &mut Op<'env>,
    x: &'env mut SparseVector<T>,
) -> Result<Descriptor<rocsparse_spvec_descr>> {
    let owner = x.write_in(op)?;
    Ok(Descriptor::new(owner.as_raw(), owner))
}

/// Describes a dense matrix that the operation reads. It is not conjugated, and no batch.
#[doc(alias = "rocsparse_create_const_dnmat_descr")]
pub fn read_matrix<'env, T: Field>(
    op: &mut Op<'env>,
    a: Matrix<'env, T>,
) -> Result<Descriptor<rocsparse_const_dnmat_descr>> {
    let owner = Layout::of("read_matrix", "A", a, a.shape())?.describe_const(a.read_in(op)?)?;
    Ok(Descriptor::new(owner.as_raw().cast_const(), owner))
}

/// Describes a dense matrix that the operation writes. It is no batch.
#[doc(alias = "rocsparse_create_dnmat_descr")]
pub fn write_matrix<'env, T: Field>(
    op: &mut Op<'env>,
    a: MatrixMut<'env, T>,
) -> Result<Descriptor<rocsparse_dnmat_descr>> {
    let layout = Layout::of("write_matrix", "A", a.as_matrix(), a.shape())?;
    let owner = layout.describe(a.write_in(op)?)?;
    Ok(Descriptor::new(owner.as_raw(), owner))
}

/// Describes a dense vector that the operation reads. It has an increment of 1, and is no batch.
#[doc(alias = "rocsparse_create_const_dnvec_descr")]
pub fn read_vector<'env, T: Field>(
    op: &mut Op<'env>,
    x: impl Into<Vector<'env, T>>,
) -> Result<Descriptor<rocsparse_const_dnvec_descr>> {
    let x = x.into();
    check_vector("read_vector", "x", x, x.len())?;
    let owner = describe_const_vector(x.read_in(op)?, x.len())?;
    Ok(Descriptor::new(owner.as_raw().cast_const(), owner))
}

/// Describes such a vector that the operation writes.
#[doc(alias = "rocsparse_create_dnvec_descr")]
pub fn write_vector<'env, T: Field>(
    op: &mut Op<'env>,
    x: impl Into<VectorMut<'env, T>>,
) -> Result<Descriptor<rocsparse_dnvec_descr>> {
    let x = x.into();
    let len = x.as_vector().len();
    check_vector("write_vector", "x", x.as_vector(), len)?;
    let owner = describe_vector(x.write_in(op)?, len)?;
    Ok(Descriptor::new(owner.as_raw(), owner))
}
