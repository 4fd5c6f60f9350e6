//! rocSPARSE's own pruning, which needs no marks and no copy of a dense matrix. It is right for real
//! numbers, unless a NaN or a value up to the least normal `f32` is to stay.

use std::ptr;

use hip::Grid;
use rocblas::{Field, Matrix, Order};

use super::{Elements, KERNELS};
use crate::convert::Parts;
use crate::dense::Layout;
use crate::descriptor::Properties;
use crate::matrix::Raw;
use crate::scalar::{is_complex, kernel_type, nearest, widen};
use crate::{Csr, Result, Sparse};

impl Sparse {
    /// The threshold with which rocSPARSE keeps just the keys from `least` on, if there is one.
    pub(super) fn plain_threshold<T: Field>(
        &self,
        all: Elements<'_, T>,
        least: u64,
    ) -> Result<Option<T>> {
        let exact = f64::from_bits(least.saturating_sub(1));
        let (stream, threshold) = (self.stream(), nearest::<T>(exact.into()));
        if is_complex::<T>() || all.len == 0 || least == 0 || widen(threshold).re != exact {
            return Ok(None);
        }
        let mut is_found = stream.zeros::<i32>(1)?;
        let mut launch = KERNELS
            .get(stream.device(), "find_lost", &[kernel_type::<T>()])?
            .on(stream);
        launch
            .arg(all.memory)
            .arg(all.len)
            .arg(all.line_len)
            .arg(all.leading);
        // SAFETY: the elements lie in this memory.
        unsafe {
            launch
                .arg(least)
                .arg(&mut is_found)
                .launch(Grid::strided(all.len))?
        };
        Ok((is_found.to_vec()? == [0]).then_some(threshold))
    }

    /// `a` is real, and has entries.
    pub(super) fn prune_plainly<T: Field>(&self, a: &Csr<T>, threshold: T) -> Result<Csr<T>> {
        let (general, threshold, none) = (
            Properties::shared()?.as_raw(),
            &raw const threshold,
            ptr::null::<u8>(),
        );
        // One operation, so that nothing can write the values between the count and the copy.
        let (indices, values) = self.run(|handle, op| {
            let (Raw { m, n, nnz, major, minor }, from) = (a.pattern.read_in(op)?, op.read(a.values())?);
            // SAFETY: the indices are checked, and each stage has the room that the one before asks for.
            self.in_stages::<T>(m, |stage| unsafe {
                match stage {
                    Stage::Measure(offsets, bytes) => cast_typed!(real T, prune_csr2csr_buffer_size => (
                        handle, m, n, nnz, general, from, major, minor, threshold, general, none, offsets, none, bytes
                    )),
                    Stage::Count(offsets, count, scratch) => cast_typed!(real T, prune_csr2csr_nnz => (
                        handle, m, n, nnz, general, from, major, minor, threshold, general, offsets, count, scratch
                    )),
                    Stage::Copy(offsets, columns, to, scratch) => cast_typed!(real T, prune_csr2csr => (
                        handle, m, n, nnz, general, from, major, minor, threshold, general, to, offsets, columns, scratch
                    )),
                }
            })
        })?;
        // SAFETY: rocSPARSE made them from checked indices, in their order.
        unsafe { Csr::from_trusted(a.shape(), 1, indices, values) }
    }

    /// `dense` is real, is not empty, and has this layout.
    pub(super) fn prune_dense_plainly<T: Field>(
        &self,
        dense: Matrix<'_, T>,
        layout: Layout,
        threshold: T,
    ) -> Result<Csr<T>> {
        let (general, threshold, none) = (
            Properties::shared()?.as_raw(),
            &raw const threshold,
            ptr::null::<u8>(),
        );
        // It reads only columns, so of rows it makes the transpose.
        let is_transposed = layout.order == Order::RowMajor;
        let (shape, leading) = (
            if is_transposed { dense.t() } else { dense }.shape(),
            layout.leading,
        );
        let [m, n] = shape.map(|size| size as i32);
        let (indices, values) = self.run(|handle, op| {
            let from = dense.read_in(op)?;
            // SAFETY: the view is checked, and each stage has the room that the one before asks for.
            self.in_stages::<T>(m, |stage| unsafe {
                match stage {
                    Stage::Measure(offsets, bytes) => cast_typed!(real T, prune_dense2csr_buffer_size => (
                        handle, m, n, from, leading, threshold, general, none, offsets, none, bytes
                    )),
                    Stage::Count(offsets, count, scratch) => cast_typed!(real T, prune_dense2csr_nnz => (
                        handle, m, n, from, leading, threshold, general, offsets, count, scratch
                    )),
                    Stage::Copy(offsets, columns, to, scratch) => cast_typed!(real T, prune_dense2csr => (
                        handle, m, n, from, leading, threshold, general, to, offsets, columns, scratch
                    )),
                }
            })
        })?;
        // SAFETY: rocSPARSE made them, from fewer elements than an `i32` can count.
        let pruned = unsafe { Csr::from_trusted(shape, 1, indices, values)? };
        if is_transposed {
            self.transpose(&pruned)
        } else {
            Ok(pruned)
        }
    }

    fn in_stages<T: Field>(
        &self,
        rows: i32,
        run: impl Fn(Stage<T>) -> Result<()>,
    ) -> Result<Parts<T>> {
        let stream = self.stream();
        let (offsets, mut bytes, mut count) = (stream.zeros::<i32>(rows as usize + 1)?, 0, 0);
        run(Stage::Measure(offsets.as_raw(), &raw mut bytes))?;
        let workspace = self.workspace(bytes)?;
        self.allocating(|| {
            run(Stage::Count(
                offsets.as_raw(),
                &raw mut count,
                workspace.as_raw(),
            ))
        })?;
        stream.synchronize()?;
        let (columns, values) = (stream.zeros(count as usize)?, stream.zeros(count as usize)?);
        if count > 0 {
            run(Stage::Copy(
                offsets.as_raw(),
                columns.as_raw(),
                values.as_raw(),
                workspace.as_raw(),
            ))?;
        }
        Ok(([offsets, columns], values))
    }
}

/// Each has the offsets first, and the workspace or its size last.
enum Stage<T> {
    Measure(*mut i32, *mut usize),
    Count(*mut i32, *mut i32, *mut u8),
    Copy(*mut i32, *mut i32, *mut T, *mut u8),
}
