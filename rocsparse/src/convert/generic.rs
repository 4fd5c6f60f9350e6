//! The conversions that take descriptors, and so indices of either width.

use std::marker::PhantomData;
use std::ptr;

use hip::{Buffer, Resource, Stream};
use rocblas::{Field, Triangle};
use rocsparse_sys::*;

use crate::descriptor::{Conversion, Extraction, SparseDescriptor};
use crate::matrix::{Described, Kind, Stored};
use crate::{Diagonal, Format, Result, Sparse, SparseMatrix, SparseView};

/// A matrix without blocks or padding that rocSPARSE makes: it counts the entries, and then writes them.
///
/// Its buffers are fresh from the stream, so they need no ordering there.
pub(crate) struct Target<T: Field, F, S: Stored> {
    shape: [usize; 2],
    indices: [Buffer<S>; 2],
    values: Buffer<T>,
    descriptor: Resource<SparseDescriptor>,
    format: PhantomData<F>,
}

impl<T: Field, F: Format, S: Stored> Target<T, F, S> {
    /// It has no entries so far.
    pub(crate) fn new(stream: &Stream, shape: [usize; 2]) -> Result<Self> {
        let offsets = stream.zeros(match F::KIND {
            Kind::Csr => shape[0] + 1,
            Kind::Csc => shape[1] + 1,
            _ => 0,
        })?;
        let blank = Described::blank(F::KIND, shape, 1, &offsets).describe::<T>(ptr::null())?;
        Ok(Self {
            shape,
            indices: [offsets, stream.zeros(0)?],
            values: stream.zeros(0)?,
            descriptor: Resource::new(stream.device(), blank),
            format: PhantomData,
        })
    }

    pub(crate) fn as_raw(&self) -> rocsparse_spmat_descr {
        self.descriptor.as_raw()
    }

    /// Makes room for so many entries, or for those that rocSPARSE has noted in the descriptor, and
    /// gives their number.
    pub(crate) fn make_room(&mut self, routine: &'static str, count: Option<i64>) -> Result<usize> {
        let (stream, raw) = (self.values.stream().clone(), self.as_raw());
        let [mut rows, mut columns, mut noted] = [0; 3];
        // SAFETY: the descriptor is ours, and the getter writes three integers.
        unsafe {
            match count {
                Some(count) => call!(rocsparse_spmat_set_nnz(raw, count))?,
                None => call!(rocsparse_spmat_get_size(
                    raw,
                    &raw mut rows,
                    &raw mut columns,
                    &raw mut noted
                ))?,
            }
        }
        let count = count.unwrap_or(noted) as usize;
        S::ensure_entries(routine, "values", count)?;
        if count == 0 {
            return Ok(0);
        }
        if F::KIND == Kind::Coo {
            self.indices[0] = stream.zeros(count)?;
        }
        self.indices[1] = stream.zeros(count << usize::from(F::KIND == Kind::CooPairs))?;
        self.values = stream.zeros(count)?;
        let ([major, minor], values) = (
            self.indices.each_ref().map(Buffer::as_raw),
            self.values.as_raw(),
        );
        // SAFETY: the descriptor is ours, and only notes the addresses.
        unsafe {
            match F::KIND {
                Kind::Csr => cast_call!(rocsparse_csr_set_pointers => (raw, major, minor, values)),
                Kind::Csc => cast_call!(rocsparse_csc_set_pointers => (raw, major, minor, values)),
                Kind::Coo => cast_call!(rocsparse_coo_set_pointers => (raw, major, minor, values)),
                _ => cast_call!(rocsparse_coo_aos_set_pointers => (raw, minor, values)),
            }
        }?;
        Ok(count)
    }

    /// # Safety
    ///
    /// `S` has the format's width. If there is room for entries, rocSPARSE has queued their writing.
    pub(crate) unsafe fn finish(self) -> Result<SparseMatrix<T, F>> {
        // SAFETY: the caller's promise.
        unsafe { SparseMatrix::from_trusted(self.shape, 1, self.indices, self.values) }
    }
}

impl Sparse {
    /// A copy of `a`, which is not transposed and has the width of `F`. One of the two formats is CSR,
    /// and the other is CSC, COO or pairs.
    pub(super) fn rearranged<T: Field, F: Format>(
        &self,
        a: SparseView<'_, T>,
    ) -> Result<SparseMatrix<T, F>> {
        with_width!(F::IS_WIDE, S => {
            let mut target = Target::<T, F, S>::new(self.stream(), a.shape())?;
            if !a.values.is_empty() {
                self.rearrange(a, &mut target)?;
            }
            // SAFETY: rocSPARSE made them from checked indices, in their order.
            unsafe { target.finish() }
        })
    }

    fn rearrange<T: Field, F: Format, S: Stored>(
        &self,
        a: SparseView<'_, T>,
        target: &mut Target<T, F, S>,
    ) -> Result<()> {
        use rocsparse_sparse_to_sparse_stage as Stage;
        // Its kernels have a thread for each entry.
        S::ensure_size("a conversion", "entries", a.values.len())?;
        self.run(|handle, op| {
            let source = Resource::new(self.stream().device(), a.describe(op)?);
            let (from, to) = (source.as_raw(), target.as_raw());
            let how = rocsparse_sparse_to_sparse_alg::rocsparse_sparse_to_sparse_alg_default;
            // SAFETY: rocSPARSE writes one descriptor.
            let conversion = unsafe {
                Conversion::new(|raw| call!(rocsparse_create_sparse_to_sparse_descr(raw, from, to, how)))?
            };
            // SAFETY: the indices are checked, and the workspace has its size. The target has room
            // for its entries before they are written.
            let run = |stage: Stage| unsafe {
                let (raw, mut bytes) = (conversion.as_raw(), 0);
                call!(rocsparse_sparse_to_sparse_buffer_size(handle, raw, from, to, stage, &raw mut bytes))?;
                let workspace = self.workspace(bytes)?;
                self.allocating(|| {
                    cast_call!(rocsparse_sparse_to_sparse => (handle, raw, from, to, stage, bytes, workspace.as_raw()))
                })
            };
            run(Stage::rocsparse_sparse_to_sparse_stage_analysis)?;
            target.make_room("a conversion", None)?;
            run(Stage::rocsparse_sparse_to_sparse_stage_compute)
        })
    }

    /// A triangle of a CSR or CSC matrix. With a unit diagonal, that is left out.
    pub(crate) fn extracted<T: Field, F: Format>(
        &self,
        routine: &'static str,
        a: &SparseMatrix<T, F>,
        part: (Triangle, Diagonal),
    ) -> Result<SparseMatrix<T, F>> {
        with_width!(F::IS_WIDE, S => {
            let mut target = Target::<T, F, S>::new(self.stream(), a.shape())?;
            if a.nnz() > 0 {
                self.extract(routine, a.view(), part, &mut target)?;
            }
            // SAFETY: rocSPARSE made them from checked indices, in their order.
            unsafe { target.finish() }
        })
    }

    fn extract<T: Field, F: Format, S: Stored>(
        &self,
        routine: &'static str,
        a: SparseView<'_, T>,
        (triangle, diagonal): (Triangle, Diagonal),
        target: &mut Target<T, F, S>,
    ) -> Result<()> {
        use rocsparse_extract_stage as Stage;
        let stream = self.stream();
        self.run(|handle, op| {
            let source = Resource::new(stream.device(), a.describe(op)?);
            let (from, to) = (source.as_raw(), target.as_raw());
            let how = rocsparse_extract_alg::rocsparse_extract_alg_default;
            // SAFETY: the target is ours, and rocSPARSE writes one descriptor.
            let extraction = self.allocating(|| unsafe {
                target.descriptor.set_part(triangle, diagonal)?;
                Extraction::new(|raw| call!(rocsparse_create_extract_descr(raw, from, to, how)))
            })?;
            let extraction = Resource::new(stream.device(), extraction);
            let (raw, mut count) = (extraction.as_raw(), 0);
            // SAFETY: the indices are checked, and the workspace has its size. The target has room
            // for its entries before they are written.
            let run = |stage: Stage| unsafe {
                let mut bytes = 0;
                call!(rocsparse_extract_buffer_size(handle, raw, from, to, stage, &raw mut bytes))?;
                let workspace = self.workspace(bytes)?;
                cast_call!(rocsparse_extract => (handle, raw, from, to, stage, bytes, workspace.as_raw()))
            };
            run(Stage::rocsparse_extract_stage_analysis)?;
            // SAFETY: it writes one integer, which outlives the wait.
            unsafe { call!(rocsparse_extract_nnz(handle, raw, &raw mut count))? };
            stream.synchronize()?;
            match target.make_room(routine, Some(count))? {
                0 => Ok(()),
                _ => run(Stage::rocsparse_extract_stage_compute),
            }
        })
    }
}
