//! Operands as rocSPARSE's descriptors, and the other way round.
//!
//! The functions here describe our operands to C, inside [`Sparse::with_raw`](crate::Sparse::with_raw).
//! Each orders its operand as [`Op::read`](hip::Op::read) or [`Op::write`](hip::Op::write) does.
//!
//! ```no_run
//! use rocsparse::{Error, Sparse, SparseVector, interop, sys};
//!
//! fn scatter(sparse: &Sparse, x: &SparseVector<f32>, y: &mut hip::Buffer<f32>) -> rocsparse::Result<()> {
//!     sparse.with_raw(|handle, op| {
//!         let (x, y) = (interop::read_sparse_vector(op, x)?, interop::write_vector(op, y)?);
//!         // SAFETY: the caller has compared the lengths.
//!         Error::check("rocsparse_scatter", unsafe { sys::rocsparse_scatter(handle, x.as_raw(), y.as_raw()) })
//!     })
//! }
//! ```
//!
//! For descriptors that other code made, [`SparseMatrix::copy_raw`](crate::SparseMatrix::copy_raw) and
//! [`SparseVector::copy_raw`](crate::SparseVector::copy_raw) check and copy the sparse ones. [`Borrowed`]
//! gives the elements of dense ones, and a sparse matrix's values, where they lie.

mod borrowed;
mod copy;
mod lend;
mod parts;

pub use borrowed::Borrowed;
use hip::{Buffer, Pod, Stream};
pub use lend::{
    Descriptor, read_matrix, read_sparse_matrix, read_sparse_vector, read_vector, write_matrix,
    write_sparse_matrix, write_sparse_vector, write_vector,
};
use rocblas::Field;
use rocsparse_sys::rocsparse_datatype;

use crate::scalar::datatype;
use crate::{Error, Result};

fn ensure_of<T: Field>(routine: &'static str, found: rocsparse_datatype) -> Result<()> {
    if found != datatype::<T>() {
        let reason = format_args!("its values are {found:?}, not {:?}", datatype::<T>());
        return Err(Error::invalid(routine, reason));
    }
    Ok(())
}

/// rocSPARSE lets no descriptor have a negative size, and a product that is too large is refused later.
fn size(size: i64) -> usize {
    usize::try_from(size).unwrap_or(usize::MAX)
}

/// # Safety
///
/// As for [`Buffer::borrow_raw`], for as long as the result lives.
unsafe fn borrow<T: Pod>(stream: &Stream, address: *const T, len: usize) -> Result<Buffer<T>> {
    if len == 0 {
        return Ok(stream.alloc(0)?);
    }
    // SAFETY: the caller's promise.
    let borrowed = unsafe { Buffer::borrow_raw(stream, address.cast_mut(), len, ()) };
    Ok(borrowed.map_err(hip::Error::from)?)
}
