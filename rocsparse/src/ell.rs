//! What is done with the ELL format, whose padding no other routine expects.

use hip::Op;
use rocblas::Field;
use rocsparse_sys::{rocsparse_handle, rocsparse_operation};

use crate::convert::Parts;
use crate::descriptor::Properties;
use crate::error::narrow;
use crate::matrix::Raw;
use crate::{Ell, Format, Result, Sparse, SparseMatrix, SparseView};

impl Sparse {
    /// A copy of `a` as [`Ell`], in which each row takes the room of the longest.
    #[doc(alias("csr2ell", "csr2ell_width"))]
    pub fn to_ell<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Ell<T>> {
        self.via_csr("to_ell", a.view(), |a| {
            let (stream, general) = (self.stream(), Properties::shared()?.as_raw());
            let (columns, values) = self.run(|handle, op| {
                let Raw { m, nnz, major, minor, .. } = a.pattern.read_in(op)?;
                if nnz == 0 {
                    return Ok((stream.zeros(0)?, stream.zeros(0)?));
                }
                let (from, mut width) = (op.read(a.values)?, 0);
                // SAFETY: the offsets are checked, and `width` outlives the wait.
                unsafe {
                    call!(rocsparse_csr2ell_width(handle, m, general, major, general, &raw mut width))?
                };
                stream.synchronize()?;
                let len = (m as usize).saturating_mul(width as usize);
                narrow("to_ell", "values and padding", len)?;
                let (columns, values) = (stream.zeros::<i32>(len)?, stream.zeros::<T>(len)?);
                // SAFETY: the indices are checked, and each row has room for the longest.
                unsafe {
                    cast_typed!(T, csr2ell => (
                        handle, m, general, from, major, minor, general, width, values.as_raw(), columns.as_raw()
                    ))?
                };
                Ok((columns, values))
            })?;
            let offsets = stream.duplicate(a.pattern.major.narrow()?)?;
            // SAFETY: rocSPARSE made the columns from checked indices, which have these offsets.
            unsafe { Ell::from_trusted(a.shape(), 1, [offsets, columns], values) }
        })
    }

    /// The parts of CSR, for an ELL matrix that has entries.
    pub(crate) fn unpadded<T: Field>(&self, a: SparseView<'_, T>) -> Result<Parts<T>> {
        let (stream, [rows, _]) = (self.stream(), a.shape());
        let offsets = stream.duplicate(a.pattern.major.narrow()?)?;
        let count = offsets.slice(rows..)?.to_vec()?[0] as usize;
        let (columns, values) = (stream.zeros::<i32>(count)?, stream.alloc::<T>(count)?);
        self.run(|handle, op| {
            let Raw { m, n, nnz, major, minor } = a.pattern.read_in(op)?;
            let (from, general) = (op.read(a.values)?, Properties::shared()?.as_raw());
            // SAFETY: the offsets count the columns that are no padding, and each has its room.
            unsafe {
                cast_typed!(T, ell2csr => (
                    handle, m, n, general, nnz / m, from, minor, general, values.as_raw(), major, columns.as_raw()
                ))
            }
        })?;
        Ok(([offsets, columns], values))
    }
}

/// Queues `y = alpha A x + beta y`.
///
/// # Safety
///
/// `a` is ELL and has entries. `op` has given the addresses, and the lengths agree.
pub(crate) unsafe fn multiply<'env, T: Field>(
    (handle, op): (rocsparse_handle, &mut Op<'env>),
    [alpha, beta]: [*const T; 2],
    (a, operation): (SparseView<'env, T>, rocsparse_operation),
    x: *const T,
    y: *mut T,
) -> Result<()> {
    let Raw {
        m, n, nnz, minor, ..
    } = a.pattern.read_in(op)?;
    let (values, general) = (op.read(a.values)?, Properties::shared()?.as_raw());
    // SAFETY: the caller's promise, and each column is in range or ends its row.
    unsafe {
        cast_typed!(T, ellmv => (handle, operation, m, n, alpha, general, values, minor, nnz / m, x, beta, y))
    }
}
