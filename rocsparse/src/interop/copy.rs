//! Checked copies of other code's sparse matrices and vectors.

use std::mem::zeroed;

use hip::library::refuse_capture;
use hip::{Buffer, Slice, Stream};
use rocblas::Field;
use rocsparse_sys::*;

use super::parts::{Array, Parts};
use super::{borrow, ensure_of, size};
use crate::error::narrow;
use crate::matrix::device::{Given, InRange};
use crate::matrix::{Kind, Slices, blocks_in};
use crate::{
    BlockedEll, Csr, Error, Format, Result, SlicedEll, Sparse, SparseMatrix, SparseVector, format,
};

const NAME: &str = "copy_raw";

impl<T: Field, F: Format> SparseMatrix<T, F> {
    /// Checks and copies the matrix of other code's descriptor, whose indices may have any type and
    /// either base. It waits for the stream.
    ///
    /// A [`Csr`] matrix takes every format. The others without padding take their own. In CSR, CSC and
    /// COO with 32-bit indices, entries that are out of order are sorted, and those at one place are
    /// summed. Blocks become row-major. Otherwise its own format keeps the order of the values.
    ///
    /// # Safety
    ///
    /// `raw` is live. Its arrays stay valid during the call, and other code's work on them is ordered
    /// against the stream.
    ///
    /// # Errors
    ///
    /// If it is a batch, is not general, has other values than `T` or lies outside the stream's GPU,
    /// and as for [`Csr::from_host`].
    #[doc(alias(
        "rocsparse_const_csr_get",
        "rocsparse_const_coo_get",
        "rocsparse_spmat_get_format",
        "from_raw"
    ))]
    pub unsafe fn copy_raw(sparse: &Sparse, raw: rocsparse_const_spmat_descr) -> Result<Self> {
        refuse_capture(NAME)?;
        let stream = sparse.stream();
        // SAFETY: the caller's promise.
        let (parts, major, minor, values) = unsafe {
            let parts = Parts::of::<T>(NAME, raw)?;
            ensure_general(raw)?;
            let [major, minor] = parts.indices.map(|it| it.borrow(NAME, stream));
            let values = borrow::<T>(stream, parts.values.cast(), parts.value_count())?;
            (parts, major?, minor?, values)
        };
        let given = Foreign {
            sparse,
            parts: &parts,
            indices: [&major, &minor].map(|it| it.counting_from(parts.base)),
            values: values.as_slice(),
        };
        match parts.kind {
            kind if kind == F::KIND && !is_padded(kind) => given.in_own_format(),
            _ if F::KIND == Kind::Csr && !F::IS_WIDE => {
                let csr = given.as_csr()?;
                // SAFETY: `F` is its format.
                Ok(unsafe { Self::from_shared(csr.pattern, csr.values) })
            }
            kind => {
                let reason =
                    format_args!("it is a {kind:?} matrix; copy it as a Csr one, and convert that");
                Err(Error::unsupported(NAME, reason))
            }
        }
    }
}

impl<T: Field> SparseVector<T> {
    /// Checks and copies the vector of other code's descriptor, whose indices may have any type and
    /// either base. It waits for the stream.
    ///
    /// # Safety
    ///
    /// As for [`SparseMatrix::copy_raw`].
    ///
    /// # Errors
    ///
    /// If it has other values than `T` or lies outside the stream's GPU, and as for
    /// [`from_host`](Self::from_host).
    #[doc(alias("rocsparse_const_spvec_get", "from_raw"))]
    pub unsafe fn copy_raw(stream: &Stream, raw: rocsparse_const_spvec_descr) -> Result<Self> {
        refuse_capture(NAME)?;
        // SAFETY: the caller's promise, and the getter writes one value through each pointer.
        unsafe {
            let (mut len, mut count, mut address, mut values, mut width, mut base, mut of) =
                zeroed();
            call!(rocsparse_const_spvec_get(
                raw,
                &raw mut len,
                &raw mut count,
                &raw mut address,
                &raw mut values,
                &raw mut width,
                &raw mut base,
                &raw mut of
            ))?;
            ensure_of::<T>(NAME, of)?;
            let indices = Array {
                address,
                len: size(count),
                width,
            }
            .borrow(NAME, stream)?;
            let values = stream.duplicate(&borrow::<T>(stream, values.cast(), size(count))?)?;
            Self::checked(NAME, size(len), indices.counting_from(base), values)
        }
    }
}

fn is_padded(kind: Kind) -> bool {
    matches!(kind, Kind::Ell | Kind::BlockedEll | Kind::SlicedEll)
}

/// Any other type means more, or less, than the entries.
///
/// # Safety
///
/// `raw` is live.
unsafe fn ensure_general(raw: rocsparse_const_spmat_descr) -> Result<()> {
    let general = rocsparse_matrix_type::rocsparse_matrix_type_general;
    let (attribute, mut found) = (
        rocsparse_spmat_attribute::rocsparse_spmat_matrix_type,
        general,
    );
    // SAFETY: the caller's promise, and the attribute has this type.
    unsafe {
        cast_call!(rocsparse_spmat_get_attribute => (raw, attribute, &raw mut found, size_of_val(&found)))?
    };
    if found != general {
        return Err(Error::unsupported(NAME, format_args!("it is a {found:?}")));
    }
    Ok(())
}

/// A matrix whose arrays are operands, and have not been checked.
struct Foreign<'a, T> {
    sparse: &'a Sparse,
    parts: &'a Parts,
    indices: [Given<'a>; 2],
    values: Slice<'a, T>,
}

impl<T: Field> Foreign<'_, T> {
    fn as_csr(&self) -> Result<Csr<T>> {
        let sparse = self.sparse;
        match self.parts.kind {
            Kind::Csc => sparse.to_csr(&self.in_own_format::<format::Csc>()?),
            Kind::Coo => sparse.to_csr(&self.in_own_format::<format::Coo>()?),
            Kind::CooPairs => sparse.to_csr(&self.in_own_format::<format::CooPairs>()?),
            Kind::Bsr => sparse.to_csr(&self.in_own_format::<format::Bsr>()?),
            _ => self.without_padding(),
        }
    }

    /// `F` has its format, which has no padding.
    fn in_own_format<F: Format>(&self) -> Result<SparseMatrix<T, F>> {
        let (at, Parts { shape, block, .. }) = ((NAME, self.sparse.stream()), *self.parts);
        let size = (shape, block);
        if F::IS_WIDE {
            let blocks = blocks_in::<i64>(NAME, shape, block)?;
            let indices = InRange::<i64>::new(at, F::KIND, blocks, self.indices)?.rising(NAME)?;
            // SAFETY: they have just been checked.
            return unsafe {
                SparseMatrix::with_count(NAME, size, indices, self.row_major_values()?)
            };
        }
        let blocks = blocks_in::<i32>(NAME, shape, block)?;
        let given = InRange::<i32>::new(at, F::KIND, blocks, self.indices)?;
        if !given.is_rising && matches!(F::KIND, Kind::Csr | Kind::Csc | Kind::Coo) {
            return self.sparse.sorted(NAME, given, self.values);
        }
        // SAFETY: they have just been checked.
        unsafe {
            SparseMatrix::with_count(NAME, size, given.rising(NAME)?, self.row_major_values()?)
        }
    }

    fn without_padding(&self) -> Result<Csr<T>> {
        let (
            sparse,
            Parts {
                kind,
                shape,
                block,
                slice_size,
                ..
            },
        ) = (self.sparse, *self.parts);
        let (at @ (_, stream), [starts, columns]) = ((NAME, sparse.stream()), self.indices);
        if kind == Kind::BlockedEll {
            sparse.ensure_blocked_ell(NAME)?;
        }
        let [m, n] = blocks_in::<i32>(NAME, shape, block)?;
        narrow(NAME, "values and padding", self.values.len())?;
        let len = columns.len();
        if len == 0 {
            let (indices, values) = sparse.no_entries(shape[0])?;
            // SAFETY: no row has an entry.
            return unsafe { Csr::from_trusted(shape, 1, indices, values) };
        }
        let (size, starts) = match kind {
            Kind::SlicedEll => (
                slice_size,
                starts.below(at, "offsets", [len + 1; 2], false)?,
            ),
            _ => (m, stream.upload(&[0, len as i32])?),
        };
        let columns = columns.below::<i32>(at, "columns", [n; 2], true)?;
        let offsets = sparse.checked_padding(NAME, [m, size], &starts, &columns)?;
        let (entries, values) = (
            offsets.slice(m..)?.to_vec()?[0] as usize,
            self.row_major_values()?,
        );
        // SAFETY: they have just been checked, and each place has its values. ELL is one slice.
        unsafe {
            if kind == Kind::BlockedEll {
                return sparse.to_csr(&BlockedEll::from_trusted(
                    shape,
                    block,
                    [offsets, columns],
                    values,
                )?);
            }
            let slices = Slices {
                size,
                starts: starts.freeze()?,
                entries,
            };
            let sliced: SlicedEll<T> =
                Sparse::sliced(NAME, shape, slices, [offsets, columns], values)?;
            sparse.to_csr(&sliced)
        }
    }

    fn row_major_values(&self) -> Result<Buffer<T>> {
        match self.parts.has_column_major_blocks {
            true => (self.sparse).each_transposed(self.values, [self.parts.block; 2]),
            false => Ok(self.sparse.stream().duplicate(self.values)?),
        }
    }
}
