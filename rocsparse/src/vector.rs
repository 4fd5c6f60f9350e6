//! Sparse vectors on the GPU.

use std::fmt;
use std::sync::Arc;

use hip::library::refuse_capture;
use hip::{Buffer, Op, Slice, SliceMut, Stream};
use rocblas::Field;

use crate::descriptor::{BASE, VectorDescriptor};
use crate::matrix::device::{self, Given};
use crate::matrix::{Indices, check};
use crate::scalar::datatype;
use crate::{Error, Index, Result};

/// A vector that stores only some of its elements.
///
/// Its indices start at zero, and are in range, sorted and distinct. They were checked when it was
/// made and cannot change. They take 64 bits each only if its length needs that.
#[doc(alias = "rocsparse_spvec_descr")]
pub struct SparseVector<T: Field> {
    len: usize,
    pub(crate) indices: Arc<Indices>,
    /// One for each index.
    pub(crate) values: Buffer<T>,
}

impl<T: Field> SparseVector<T> {
    /// Checks and uploads a vector of `len` elements, which has `values` at `indices`.
    ///
    /// # Errors
    ///
    /// If the lengths disagree, or an index is out of range, out of order or repeated. The error
    /// names it.
    #[doc(alias = "rocsparse_create_spvec_descr")]
    pub fn from_host(
        stream: &Stream,
        len: usize,
        indices: &[impl Index],
        values: &[T],
    ) -> Result<Self> {
        refuse_capture("from_host")?;
        Error::ensure_len("from_host", "values", values.len(), indices.len())?;
        let indices = with_width!(is_wide(len), S => {
            Indices::freeze(stream.upload(&check::rising::<S>("from_host", indices, len)?)?)?
        });
        Ok(Self {
            len,
            indices: Arc::new(indices),
            values: stream.upload(values)?,
        })
    }

    /// As [`from_host`](Self::from_host), from device memory, which is copied. The indices are
    /// checked on the GPU, and this waits for the outcome.
    pub fn from_device<'a, I: Index>(
        stream: &Stream,
        len: usize,
        indices: impl Into<Slice<'a, I>>,
        values: impl Into<Slice<'a, T>>,
    ) -> Result<Self> {
        refuse_capture("from_device")?;
        Self::checked(
            "from_device",
            len,
            Given::of(indices.into()),
            stream.duplicate(values)?,
        )
    }

    pub(crate) fn checked(
        operation: &'static str,
        len: usize,
        indices: Given<'_>,
        values: Buffer<T>,
    ) -> Result<Self> {
        Error::ensure_len(operation, "values", values.len(), indices.len())?;
        let indices = with_width!(is_wide(len), S => {
            Indices::freeze(device::rising::<S>((operation, values.stream()), indices, len)?)?
        });
        Ok(Self {
            len,
            indices: Arc::new(indices),
            values,
        })
    }

    /// The number of its elements, whether they are stored or not.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether its length is zero.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of values that it stores, the zeros among them too.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// Waits, and gives its indices.
    pub fn indices_to_vec(&self) -> Result<Vec<usize>> {
        self.indices.download(self.values.stream())
    }

    /// Its values, in the order of its indices.
    pub fn values(&self) -> Slice<'_, T> {
        self.values.as_slice()
    }

    /// Its values, to write.
    pub fn values_mut(&mut self) -> SliceMut<'_, T> {
        self.values.as_slice_mut()
    }

    /// A vector that shares these indices, and has a copy of `values`.
    pub fn with_values<'a>(&self, values: impl Into<Slice<'a, T>>) -> Result<Self> {
        let values = values.into();
        Error::ensure_len("with_values", "values", values.len(), self.nnz())?;
        Ok(Self {
            len: self.len,
            indices: self.indices.clone(),
            values: self.values.stream().duplicate(values)?,
        })
    }

    /// Its descriptor, for an operation that reads it. `rocsparse_spvv` finds no arrays in a `const` one.
    pub(crate) fn read_in<'env>(&'env self, op: &mut Op<'env>) -> Result<VectorDescriptor> {
        let values = op.read(&self.values)?.cast_mut();
        describe(op, self.len, &self.indices, values)
    }

    /// Its descriptor, for an operation that writes its values.
    pub(crate) fn write_in<'env>(&'env mut self, op: &mut Op<'env>) -> Result<VectorDescriptor> {
        let values = op.write(&mut self.values)?;
        describe(op, self.len, &self.indices, values)
    }
}

fn is_wide(len: usize) -> bool {
    len >= i32::MAX as usize
}

/// That of a vector of `len` elements, with a value for each index.
pub(crate) fn describe<'env, T: Field>(
    op: &mut Op<'env>,
    len: usize,
    indices: &'env Indices,
    values: *mut T,
) -> Result<VectorDescriptor> {
    let (at, count, width) = (
        indices.read_in(op)?.cast_mut(),
        indices.len() as i64,
        indices.raw_type(),
    );
    let (values, of) = (values.cast(), datatype::<T>());
    // SAFETY: rocSPARSE writes one descriptor, and only notes the addresses.
    unsafe {
        VectorDescriptor::new(|raw| {
            call!(rocsparse_create_spvec_descr(
                raw, len as i64, count, at, values, width, BASE, of
            ))
        })
    }
}

impl<T: Field> fmt::Debug for SparseVector<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SparseVector({}, {} values)", self.len, self.nnz())
    }
}
