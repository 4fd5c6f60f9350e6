//! Elements that other code's descriptors point to.

use std::ffi::c_void;
use std::mem::zeroed;

use hip::{Buffer, Slice, SliceMut, Stream};
use rocblas::{Field, Matrix, MatrixMut, View, ViewMut};
use rocsparse_sys::*;

use super::parts::Parts;
use super::{borrow, ensure_of, size};
use crate::{Error, Result};

const NAME: &str = "Borrowed";

/// The elements of other code's descriptor, as an operand. Nothing is copied, and dropping it waits
/// for its stream.
///
/// # Safety
///
/// For each constructor, the descriptor is live. Its elements stay valid until the result, and each
/// graph that uses it, is dropped. Other code's work on them is ordered against `stream`.
///
/// # Errors
///
/// Each refuses another type than `T`, and memory that is not all on the stream's GPU.
#[derive(Debug)]
pub struct Borrowed<T: Field> {
    memory: Buffer<T>,
    shape: [usize; 2],
    strides: [usize; 2],
    /// The number of members and their stride, if there are several.
    batch: Option<[usize; 2]>,
    is_writable: bool,
}

/// Makes a constructor for a `const` descriptor, and one for a descriptor through which we may write.
macro_rules! constructors {
    (
        $(#[$about:meta])* $read:ident($const:ty) = $get_const:ident, $write:ident($mut:ty) = $get_mut:ident,
        |$stream:ident, $raw:ident, $get:ident, $is_writable:ident| $body:expr
    ) => {
        constructors!(@one $(#[$about])* $read($const) = $get_const, false, |$stream, $raw, $get, $is_writable| $body);
        constructors!(@one
            #[doc = concat!("As [`", stringify!($read), "`](Self::", stringify!($read), "), to write.")]
            $write($mut) = $get_mut, true, |$stream, $raw, $get, $is_writable| $body
        );
    };
    (@one $(#[$about:meta])* $name:ident($type:ty) = $getter:ident, $writes:literal,
        |$stream:ident, $raw:ident, $get:ident, $is_writable:ident| $body:expr
    ) => {
        $(#[$about])*
        ///
        /// # Safety
        ///
        /// See [`Borrowed`].
        pub unsafe fn $name($stream: &Stream, $raw: $type) -> Result<Self> {
            let ($get, $is_writable) = ($getter, $writes);
            // SAFETY: the caller's promise, and a getter writes one value through each pointer.
            unsafe { $body }
        }
    };
}

impl<T: Field> Borrowed<T> {
    constructors! {
        /// A dense vector.
        #[doc(alias("rocsparse_const_dnvec_get", "rocsparse_dnvec_get"))]
        vector(rocsparse_const_dnvec_descr) = rocsparse_const_dnvec_get,
        vector_mut(rocsparse_dnvec_descr) = rocsparse_dnvec_get,
        |stream, raw, get, is_writable| {
            let (mut len, mut address, mut of) = zeroed();
            Error::check("rocsparse_dnvec_get", get(raw, &raw mut len, &raw mut address, &raw mut of))?;
            ensure_of::<T>(NAME, of)?;
            Self::column(stream, address as _, size(len), is_writable)
        }
    }

    constructors! {
        /// A dense matrix, or a strided batch of them.
        #[doc(alias("rocsparse_const_dnmat_get", "rocsparse_dnmat_get", "rocsparse_dnmat_get_strided_batch"))]
        matrix(rocsparse_const_dnmat_descr) = rocsparse_const_dnmat_get,
        matrix_mut(rocsparse_dnmat_descr) = rocsparse_dnmat_get,
        |stream, raw, get, is_writable| {
            let (mut m, mut n, mut leading, mut address, mut of, mut order, mut count, mut stride) = zeroed();
            let outcome = get(raw, &raw mut m, &raw mut n, &raw mut leading, &raw mut address, &raw mut of, &raw mut order);
            Error::check("rocsparse_dnmat_get", outcome)?;
            call!(rocsparse_dnmat_get_strided_batch(raw, &raw mut count, &raw mut stride))?;
            ensure_of::<T>(NAME, of)?;
            let strides = if order == rocsparse_order::rocsparse_order_row { [leading, 1] } else { [1, leading] };
            let batch = (count > 1).then_some([count.into(), stride].map(size));
            Self::new(stream, address as _, [m, n].map(size), strides.map(size), batch, is_writable)
        }
    }

    constructors! {
        /// The values of a sparse matrix, as they lie.
        ///
        /// If [`copy_raw`](crate::SparseMatrix::copy_raw) has kept that order, they are an operand with
        /// [`view_with`](crate::SparseMatrix::view_with), and the indices need no second check.
        #[doc(alias("rocsparse_const_spmat_get_values", "rocsparse_spmat_get_values"))]
        values(rocsparse_const_spmat_descr) = rocsparse_const_spmat_get_values,
        values_mut(rocsparse_spmat_descr) = rocsparse_spmat_get_values,
        |stream, raw, get, is_writable| {
            let (len, mut address) = (Parts::of::<T>(NAME, raw)?.value_count(), zeroed());
            Error::check("rocsparse_spmat_get_values", get(raw, &raw mut address))?;
            Self::column(stream, address as _, len, is_writable)
        }
    }

    /// # Safety
    ///
    /// As for the constructors.
    unsafe fn column(
        stream: &Stream,
        address: *const c_void,
        len: usize,
        is_writable: bool,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::new(stream, address, [len, 1], [1, len], None, is_writable) }
    }

    /// # Safety
    ///
    /// As for the constructors.
    unsafe fn new(
        stream: &Stream,
        address: *const c_void,
        shape: [usize; 2],
        strides: [usize; 2],
        batch: Option<[usize; 2]>,
        is_writable: bool,
    ) -> Result<Self> {
        let steps = [
            [shape[0], strides[0]],
            [shape[1], strides[1]],
            batch.unwrap_or([1, 0]),
        ];
        let span = match shape.contains(&0) {
            true => 0,
            false => (steps
                .iter()
                .map(|[len, stride]| (len - 1).saturating_mul(*stride)))
            .fold(1, usize::saturating_add),
        };
        // SAFETY: the caller's promise.
        let memory = unsafe { borrow(stream, address.cast(), span)? };
        Ok(Self {
            memory,
            shape,
            strides,
            batch,
            is_writable,
        })
    }

    /// From its first element to its last, which serves as a vector.
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.memory.as_slice()
    }

    /// The same, to write. It is refused if it was borrowed to read.
    pub fn as_slice_mut(&mut self) -> Result<SliceMut<'_, T>> {
        match self.is_writable {
            true => Ok(self.memory.as_slice_mut()),
            false => Err(Error::invalid(
                NAME,
                "it was borrowed to read, and cannot be written",
            )),
        }
    }

    /// It as a matrix or a batch. A vector is one column.
    pub fn view(&self) -> Result<Matrix<'_, T>> {
        let first = self.as_slice().strided(self.shape, self.strides)?;
        Ok(self
            .batch
            .map_or(Ok(first), |[count, stride]| first.batched(count, stride))?)
    }

    /// The same, to write. It is refused if it was borrowed to read.
    pub fn view_mut(&mut self) -> Result<MatrixMut<'_, T>> {
        let (shape, strides, batch) = (self.shape, self.strides, self.batch);
        let first = self.as_slice_mut()?.strided_mut(shape, strides)?;
        Ok(match batch {
            Some([count, stride]) => first.batched(count, stride)?,
            None => first,
        })
    }
}
