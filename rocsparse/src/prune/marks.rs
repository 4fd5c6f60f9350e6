//! A matrix of the marked entries of another.
//!
//! Whatever the threshold, rocSPARSE's pruning drops each NaN, and each value up to the least normal
//! `f32`, in double precision too. So it gets marks in the place of values.

use hip::{Buffer, Grid};
use rocblas::Field;

use super::KERNELS;
use crate::descriptor::Properties;
use crate::matrix::Raw;
use crate::scalar::kernel_type;
use crate::{Format, Result, Sparse, SparseMatrix};

impl Sparse {
    /// # Safety
    ///
    /// `a` is CSR. Each of its entries has a mark, which is zero or its place plus one.
    pub(super) unsafe fn marked<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        marks: &Buffer<f64>,
    ) -> Result<SparseMatrix<T, F>> {
        let (stream, [rows, _]) = (self.stream(), a.shape());
        let (indices, kept) = self.run(|handle, op| {
            let Raw {
                m,
                n,
                nnz,
                major,
                minor,
            } = a.pattern.read_in(op)?;
            if nnz == 0 {
                return self.no_entries::<f64>(rows);
            }
            let (marks, general) = (op.read(marks)?, Properties::shared()?.as_raw());
            let (lengths, mut count) = (stream.zeros::<i32>(rows)?, 0);
            // SAFETY: the indices are checked, and each row has room for its length.
            self.allocating(|| unsafe {
                cast_call!(rocsparse_dnnz_compress => (
                    handle, m, general, marks, major, lengths.as_raw(), &raw mut count, 0.0
                ))
            })?;
            stream.synchronize()?;
            if count == 0 {
                return self.no_entries(rows);
            }
            let offsets = stream.zeros::<i32>(rows + 1)?;
            let (columns, kept) = (
                stream.zeros::<i32>(count as usize)?,
                stream.zeros::<f64>(count as usize)?,
            );
            // SAFETY: there is room for the entries that were just counted by the same rule.
            self.allocating(|| unsafe {
                cast_call!(rocsparse_dcsr2csr_compress => (
                    handle, m, n, general, marks, major, minor, nnz, lengths.as_raw(),
                    kept.as_raw(), offsets.as_raw(), columns.as_raw(), 0.0
                ))
            })?;
            Ok(([offsets, columns], kept))
        })?;
        let mut values = stream.alloc::<T>(kept.len())?;
        let kernel = KERNELS.get(stream.device(), "take_marked", &[kernel_type::<T>()])?;
        let mut launch = kernel.on(stream);
        launch
            .arg(a.values())
            .arg(&kept)
            .arg(kept.len())
            .arg(&mut values);
        // SAFETY: each mark names a value of `a`, and has its room.
        unsafe { launch.launch(Grid::strided(kept.len().max(1)))? };
        // SAFETY: rocSPARSE made them from checked indices, in their order.
        unsafe { SparseMatrix::from_trusted(a.shape(), 1, indices, values) }
    }
}
