//! The product of two sparse matrices.

use std::ptr;

use hip::Buffer;
use hip::library::refuse_capture;
use rocblas::Field;
use rocsparse_sys::{rocsparse_handle, rocsparse_mat_info};

use crate::descriptor::{Info, PLAIN, Properties};
use crate::matrix::Raw;
use crate::scalar::is_zero;
use crate::{Csr, Error, Result, Sparse, SparseView};

impl Sparse {
    /// `alpha A B`, of [`Csr`] matrices. A sum that cancels stays an entry.
    #[doc(alias("rocsparse_spgemm", "csrgemm", "csrgemm_nnz"))]
    pub fn spgemm<'a, T: Field>(
        &self,
        alpha: T,
        a: impl Into<SparseView<'a, T>>,
        b: impl Into<SparseView<'a, T>>,
    ) -> Result<Csr<T>> {
        self.multiply(alpha, a.into(), b.into(), None)
    }

    /// `alpha A B + beta D`, of [`Csr`] matrices. Where `beta` is zero, `D` gives its entries but
    /// not its values.
    pub fn spgemm_add<'a, T: Field>(
        &self,
        alpha: T,
        a: impl Into<SparseView<'a, T>>,
        b: impl Into<SparseView<'a, T>>,
        beta: T,
        d: impl Into<SparseView<'a, T>>,
    ) -> Result<Csr<T>> {
        let mut d = d.into();
        // rocSPARSE would keep a NaN.
        let zeros = is_zero(beta).then(|| self.stream().zeros(d.values.len()));
        let zeros = zeros.transpose()?;
        d.values = zeros.as_ref().map_or(d.values, Buffer::as_slice);
        self.multiply(alpha, a.into(), b.into(), Some((beta, d)))
    }

    fn multiply<T: Field>(
        &self,
        alpha: T,
        a: SparseView<'_, T>,
        b: SparseView<'_, T>,
        addend: Option<(T, SparseView<'_, T>)>,
    ) -> Result<Csr<T>> {
        const NAME: &str = "spgemm";
        let stream = self.stream();
        refuse_capture(NAME)?;
        a.ensure_plain_csr(NAME)?;
        b.ensure_plain_csr(NAME)?;
        let shape @ [rows, columns] = [a.shape()[0], b.shape()[1]];
        Error::ensure_shape(NAME, "B", b.shape(), [a.shape()[1], columns])?;
        if let Some((_, d)) = addend {
            d.ensure_plain_csr(NAME)?;
            Error::ensure_shape(NAME, "D", d.shape(), shape)?;
        }
        // A term without entries is left out, by a null factor.
        let alpha = Some(alpha).filter(|_| !a.values.is_empty() && !b.values.is_empty());
        let addend = addend.filter(|(_, d)| !d.values.is_empty());
        let (info, properties) = (Info::empty(self)?, Properties::general()?);

        let (indices, values) = self.run(|handle, op| {
            if alpha.is_none() && addend.is_none() {
                return self.no_entries(rows);
            }
            let (info, general) = (op.keep(&info)?.as_raw(), properties.as_raw());
            let (a_values, b_values) = (op.read(a.values)?, op.read(b.values)?);
            let (a, b) = (a.pattern.read_in(op)?, b.pattern.read_in(op)?);
            let (m, n, k) = (a.m, b.n, a.n);
            let alpha = alpha.as_ref().map_or(ptr::null(), ptr::from_ref);
            let (beta, d, d_values) = match &addend {
                Some((beta, d)) => (
                    ptr::from_ref(beta),
                    d.pattern.read_in(op)?,
                    op.read(d.values)?,
                ),
                None => (ptr::null(), Raw::absent(m, n), ptr::null()),
            };
            // SAFETY: the shapes agree, and a term that has a factor has entries.
            let (offsets, count, workspace) =
                unsafe { self.count_product(NAME, handle, info, [alpha, beta], [a, b, d])? };
            let workspace = workspace.as_raw().cast();
            if count == 0 {
                return self.no_entries(rows);
            }
            let (indices, values) = (stream.zeros(count)?, stream.alloc::<T>(count)?);
            // SAFETY: as before, and there is room for the entries that were just counted.
            self.allocating(|| unsafe {
                typed!(
                    T,
                    csrgemm(
                        handle,
                        PLAIN,
                        PLAIN,
                        m,
                        n,
                        k,
                        alpha.cast(),
                        general,
                        a.nnz,
                        a_values.cast(),
                        a.major,
                        a.minor,
                        general,
                        b.nnz,
                        b_values.cast(),
                        b.major,
                        b.minor,
                        beta.cast(),
                        general,
                        d.nnz,
                        d_values.cast(),
                        d.major,
                        d.minor,
                        general,
                        values.as_raw().cast(),
                        offsets.as_raw(),
                        indices.as_raw(),
                        info,
                        workspace
                    )
                )
            })?;
            Ok(([offsets, indices], values))
        })?;
        // SAFETY: rocSPARSE made them from checked indices, and sorts each row.
        unsafe { Csr::from_trusted(shape, 1, indices, values) }
    }

    /// The offsets of `A B + D`, the number of its entries, and the workspace of the later stages.
    ///
    /// # Safety
    ///
    /// An open operation has given the handle and the addresses, and the shapes agree. A term is
    /// left out by a null factor, and otherwise has entries.
    pub(super) unsafe fn count_product<T: Field>(
        &self,
        routine: &'static str,
        handle: rocsparse_handle,
        info: rocsparse_mat_info,
        [alpha, beta]: [*const T; 2],
        [a, b, d]: [Raw; 3],
    ) -> Result<(Buffer<i32>, usize, Buffer<u8>)> {
        let (stream, general) = (self.stream(), Properties::shared()?.as_raw());
        let (offsets, mut bytes, mut count) = (stream.zeros(a.m as usize + 1)?, 0usize, 0i32);
        // SAFETY: the indices are checked, and the shapes agree.
        unsafe {
            cast_typed!(T, csrgemm_buffer_size => (
                handle, PLAIN, PLAIN, a.m, b.n, a.n, alpha, general, a.nnz, a.major, a.minor,
                general, b.nnz, b.major, b.minor, beta, general, d.nnz, d.major, d.minor, info, &raw mut bytes
            ))?;
        }
        let workspace = self.workspace(bytes)?;
        // SAFETY: as before, and the offsets and the workspace have their sizes.
        self.allocating(|| unsafe {
            cast_call!(rocsparse_csrgemm_nnz => (
                handle, PLAIN, PLAIN, a.m, b.n, a.n, general, a.nnz, a.major, a.minor,
                general, b.nnz, b.major, b.minor, general, d.nnz, d.major, d.minor,
                general, offsets.as_raw(), &raw mut count, info, workspace.as_raw()
            ))
        })?;
        stream.synchronize()?;
        // No row adds 2^31, so a sum that has wrapped leaves a negative offset.
        let may_wrap = a.m.saturating_mul(b.n) == i32::MAX;
        if may_wrap && !(offsets.to_vec()?.iter()).all(|at| (0..i32::MAX).contains(at)) {
            let reason = "the result has too many entries for 32-bit indices";
            return Err(Error::unsupported(routine, reason));
        }
        Ok((offsets, count as usize, workspace))
    }
}
