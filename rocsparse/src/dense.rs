//! Which of rocBLAS's views rocSPARSE can take, and their descriptors.

use rocblas::{Field, Matrix, Order, Vector};
use rocsparse_sys::rocsparse_order;

use crate::descriptor::{DenseMatrix, DenseVector};
use crate::error::narrow;
use crate::scalar::{datatype, is_complex};
use crate::{Error, Result};

#[inline]
fn ensure_single(routine: &'static str, name: &str, batch_len: Option<usize>) -> Result<()> {
    match batch_len {
        None => Ok(()),
        Some(_) => Err(Error::unsupported(
            routine,
            format_args!("{name} is a batch"),
        )),
    }
}

#[inline]
pub(crate) fn check_vector<T: Field>(
    routine: &'static str,
    name: &str,
    vector: Vector<'_, T>,
    len: usize,
) -> Result<()> {
    match (vector.len(), vector.increment(), vector.batch_len()) {
        (own, 1, None) if own == len => Ok(()),
        (own, increment, batch_len) => {
            check_unusual(routine, name, [own, len], increment, batch_len)
        }
    }
}

#[cold]
fn check_unusual(
    routine: &'static str,
    name: &str,
    [own, len]: [usize; 2],
    increment: isize,
    batch_len: Option<usize>,
) -> Result<()> {
    Error::ensure_len(routine, name, own, len)?;
    if increment != 1 && len > 1 {
        let reason = format_args!("{name} has an increment of {increment}, where 1 is needed");
        return Err(Error::unsupported(routine, reason));
    }
    ensure_single(routine, name, batch_len)
}

/// A dense matrix that has been checked, without its address.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) shape: [i32; 2],
    pub(crate) leading: i32,
    pub(crate) order: Order,
}

impl Layout {
    pub(crate) fn of<T: Field>(
        routine: &'static str,
        name: &str,
        matrix: Matrix<'_, T>,
        shape: [usize; 2],
    ) -> Result<Self> {
        let layout = Self::of_member(routine, name, matrix, shape)?;
        ensure_single(routine, name, matrix.batch_len()).map(|()| layout)
    }

    /// That of each member, if it is a batch.
    pub(crate) fn of_member<T: Field>(
        routine: &'static str,
        name: &str,
        matrix: Matrix<'_, T>,
        shape: [usize; 2],
    ) -> Result<Self> {
        Error::ensure_shape(routine, name, matrix.shape(), shape)?;
        if is_conjugated(matrix) {
            return Err(Error::unsupported(
                routine,
                format_args!("{name} is conjugated"),
            ));
        }
        let ([rows, columns], order) = (shape, matrix.order());
        let (lines, line_len) = match order {
            Order::RowMajor => (rows, columns),
            Order::ColumnMajor => (columns, rows),
        };
        let leading = match lines {
            _ if matrix.is_empty() => line_len.max(1),
            1 => line_len,
            _ => matrix.leading(),
        };
        // Some kernels form a position in the type of the sparse indices.
        narrow(routine, "dense elements", lines.saturating_mul(leading))?;
        Ok(Self {
            shape: [
                narrow(routine, "rows", rows)?,
                narrow(routine, "columns", columns)?,
            ],
            leading: narrow(routine, "dense elements", leading)?,
            order,
        })
    }

    /// Its elements, with the gap after each line.
    pub(crate) fn span(self) -> usize {
        self.leading as usize * self.shape[usize::from(self.order == Order::ColumnMajor)] as usize
    }

    fn raw_order(self) -> rocsparse_order {
        match self.order {
            Order::RowMajor => rocsparse_order::rocsparse_order_row,
            Order::ColumnMajor => rocsparse_order::rocsparse_order_column,
        }
    }

    pub(crate) fn describe<T: Field>(self, address: *const T) -> Result<DenseMatrix> {
        let ([m, n], of, order) = (self.shape, datatype::<T>(), self.raw_order());
        // SAFETY: rocSPARSE writes one descriptor, and only notes the address.
        unsafe {
            DenseMatrix::new(
                |raw| cast_call!(rocsparse_create_dnmat_descr => (raw, m, n, self.leading, address, of, order)),
            )
        }
    }

    /// One through which nothing can be written.
    pub(crate) fn describe_const<T: Field>(self, address: *const T) -> Result<DenseMatrix> {
        let ([m, n], of, order) = (self.shape, datatype::<T>(), self.raw_order());
        // SAFETY: rocSPARSE writes one descriptor, and only notes the address.
        unsafe {
            DenseMatrix::new(
                |raw| cast_call!(rocsparse_create_const_dnmat_descr => (raw, m, n, self.leading, address, of, order)),
            )
        }
    }
}

impl DenseMatrix {
    /// Makes it the first of `count` members, which fits an `i32`.
    pub(crate) fn batched(self, count: usize, stride: usize) -> Result<Self> {
        if count > 1 {
            // SAFETY: the descriptor is ours, and only notes the numbers.
            unsafe {
                cast_call!(rocsparse_dnmat_set_strided_batch => (self.as_raw(), count, stride))?
            };
        }
        Ok(self)
    }
}

pub(crate) fn is_conjugated<T: Field>(matrix: Matrix<'_, T>) -> bool {
    is_complex::<T>() && matrix.is_conjugated()
}

pub(crate) fn describe_vector<T: Field>(address: *const T, len: usize) -> Result<DenseVector> {
    let (address, datatype) = (address.cast_mut().cast(), datatype::<T>());
    // SAFETY: rocSPARSE writes one descriptor, and only notes the address.
    unsafe {
        DenseVector::new(|raw| {
            call!(rocsparse_create_dnvec_descr(
                raw, len as i64, address, datatype
            ))
        })
    }
}

/// One through which nothing can be written.
pub(crate) fn describe_const_vector<T: Field>(
    address: *const T,
    len: usize,
) -> Result<DenseVector> {
    // SAFETY: rocSPARSE writes one descriptor, and only notes the address.
    unsafe {
        DenseVector::new(
            |raw| cast_call!(rocsparse_create_const_dnvec_descr => (raw, len, address, datatype::<T>())),
        )
    }
}
