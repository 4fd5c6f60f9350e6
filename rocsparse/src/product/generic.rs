//! Sparse products of blocks and with 64-bit indices, which only `rocsparse_spgemm` has.

use std::ptr;

use hip::library::refuse_capture;
use hip::{Buffer, Resource};
use rocblas::Field;
use rocsparse_sys::{rocsparse_spgemm_alg, rocsparse_spgemm_stage};

use crate::descriptor::PLAIN;
use crate::matrix::{Described, Kind, LARGEST_BLOCK, Stored};
use crate::scalar::datatype;
use crate::{Bsr, Csr64, Error, Format, Result, Sparse, SparseMatrix, SparseView};

impl Sparse {
    /// As [`spgemm`](Self::spgemm), for matrices with one size of block.
    #[doc(alias("bsrgemm", "bsrgemm_nnzb"))]
    pub fn spgemm_bsr<T: Field>(&self, alpha: T, a: &Bsr<T>, b: &Bsr<T>) -> Result<Bsr<T>> {
        let block = a.block_size();
        if block > LARGEST_BLOCK && b.block_size() == block {
            return self.to_bsr(
                &self.spgemm(alpha, &self.to_csr(a)?, &self.to_csr(b)?)?,
                block,
            );
        }
        self.generic_product::<T, _, i32>("spgemm_bsr", alpha, [a, b], None)
    }

    /// As [`spgemm`](Self::spgemm), with 64-bit indices, so that the result may have any number of
    /// entries.
    pub fn spgemm_64<T: Field>(&self, alpha: T, a: &Csr64<T>, b: &Csr64<T>) -> Result<Csr64<T>> {
        self.generic_product::<T, _, i64>("spgemm_64", alpha, [a, b], None)
    }

    /// `alpha A B + beta D`, for a format with compressed rows whose indices are `S`. `D` is like
    /// the result.
    pub(crate) fn generic_product<T: Field, F: Format, S: Stored>(
        &self,
        routine: &'static str,
        alpha: T,
        [a, b]: [&SparseMatrix<T, F>; 2],
        addend: Option<(T, SparseView<'_, T>)>,
    ) -> Result<SparseMatrix<T, F>> {
        refuse_capture(routine)?;
        let (stream, block) = (self.stream(), a.pattern.block);
        let shape @ [rows, columns] = [a.shape()[0], b.shape()[1]];
        Error::ensure_shape(routine, "B", b.shape(), [a.shape()[1], columns])?;
        b.view().ensure_blocks_of(routine, block)?;
        // A term without entries is left out, by a null factor.
        let alpha = Some(alpha).filter(|_| a.nnz() > 0 && b.nnz() > 0);
        let addend = addend.filter(|(_, d)| !d.values.is_empty());
        let (offsets, no_offsets) = (
            stream.zeros::<S>(rows / block + 1)?,
            stream.zeros::<S>(rows / block + 1)?,
        );

        let (indices, values) = self.run(|handle, op| {
            if alpha.is_none() && addend.is_none() {
                return Ok((stream.zeros(0)?, stream.zeros(0)?));
            }
            let keep = |descriptor| Resource::new(stream.device(), descriptor);
            let blank = |offsets: &Buffer<S>| {
                let empty =
                    Described::blank(F::KIND, [rows / block, columns / block], block, offsets);
                empty.describe::<T>(ptr::null()).map(keep)
            };
            let (a, b) = (keep(a.view().describe(op)?), keep(b.view().describe(op)?));
            let (c, d) = match addend {
                Some((_, d)) => (blank(&offsets)?, keep(d.describe(op)?)),
                None => (blank(&offsets)?, blank(&no_offsets)?),
            };
            let factors = [alpha, addend.map(|(beta, _)| beta)];
            let [alpha, beta] = factors
                .each_ref()
                .map(|it| it.as_ref().map_or(ptr::null(), ptr::from_ref));
            let [a, b, c, d] = [&a, &b, &c, &d].map(|it| it.as_raw());
            let (of, how) = (
                datatype::<T>(),
                rocsparse_spgemm_alg::rocsparse_spgemm_alg_default,
            );
            let run = |stage, bytes, workspace: *mut u8| {
                // SAFETY: the indices are checked, the shapes agree, and each stage gets the room that
                // the one before it has asked for.
                self.allocating(|| unsafe {
                cast_call!(rocsparse_spgemm => (
                    handle, PLAIN, PLAIN, alpha, a, b, beta, d, c, of, how, stage, bytes, workspace
                ))
            })
            };
            let mut bytes = 0;
            run(
                rocsparse_spgemm_stage::rocsparse_spgemm_stage_buffer_size,
                &raw mut bytes,
                ptr::null_mut(),
            )?;
            let workspace = self.workspace(bytes)?;
            run(
                rocsparse_spgemm_stage::rocsparse_spgemm_stage_nnz,
                &raw mut bytes,
                workspace.as_raw(),
            )?;

            // No row adds 2^31, so a sum that has wrapped leaves a negative offset.
            let ends = stream.download(&offsets)?.into_iter().map(Stored::place);
            let count = ends.max().unwrap_or(0);
            let len = count.saturating_mul(block * block);
            S::ensure_entries(routine, "values", len)?;
            let (indices, values) = (stream.zeros::<S>(count)?, stream.zeros::<T>(len)?);
            if count > 0 {
                let (major, minor, at) = (offsets.as_raw(), indices.as_raw(), values.as_raw());
                // SAFETY: the descriptor is ours, and only notes the addresses.
                unsafe {
                    match F::KIND {
                        Kind::Bsr => {
                            cast_call!(rocsparse_bsr_set_pointers => (c, major, minor, at))?
                        }
                        _ => cast_call!(rocsparse_csr_set_pointers => (c, major, minor, at))?,
                    }
                }
                run(
                    rocsparse_spgemm_stage::rocsparse_spgemm_stage_compute,
                    &raw mut bytes,
                    workspace.as_raw(),
                )?;
                // The descriptors go next, and nothing has noted this use of them.
                stream.synchronize()?;
            }
            Ok((indices, values))
        })?;
        // SAFETY: rocSPARSE made them from checked indices, and sorts each row.
        unsafe { SparseMatrix::from_trusted(shape, block, [offsets, indices], values) }
    }
}
