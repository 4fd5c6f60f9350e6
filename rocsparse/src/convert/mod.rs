//! From one format to another, on the GPU. CSR is the hub.
//!
//! New indices start as zeros, which are in range: on ROCm 6 a kernel can fail to launch unnoticed.

mod blocks;
mod generic;
mod padded;
mod sort;
mod width;

use std::ptr;

pub(crate) use generic::Target;
use hip::library::{Kernels, refuse_capture};
use hip::{Buffer, Grid, Slice};
use rocblas::{Field, Matrix, MatrixMut};
use rocsparse_sys::{
    rocsparse_action, rocsparse_dense_to_sparse_alg, rocsparse_sparse_to_dense_alg,
};

use crate::dense::Layout;
use crate::descriptor::{BASE, BY_ROWS, Properties};
use crate::error::narrow;
use crate::matrix::{Kind, Raw, blocks_in};
use crate::{
    Bsr, Coo, CooPairs, Csc, Csr, Error, Format, Result, Sparse, SparseMatrix, SparseView, format,
};

static KERNELS: Kernels = Kernels::new(include_str!("kernels.hip"));

/// The offsets, the other indices and the values of a new matrix.
pub(crate) type Parts<T> = ([Buffer<i32>; 2], Buffer<T>);

impl Sparse {
    /// A copy of `a` as CSR. The zeros inside the blocks of a [`Bsr`] stay entries. A matrix with
    /// 64-bit indices must fit 32 bits, here and in each conversion to a 32-bit format.
    #[doc(alias("csc2csr", "coo2csr", "bsr2csr", "gebsr2csr", "ell2csr"))]
    pub fn to_csr<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Csr<T>> {
        refuse_capture("to_csr")?;
        self.csr_of(a.view())
    }

    /// A copy of `a` as CSC.
    #[doc(alias = "csr2csc")]
    pub fn to_csc<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Csc<T>> {
        let (indices, values) = self.via_csr("to_csc", a.view(), |a| self.flip(a))?;
        // SAFETY: rocSPARSE made them from checked indices.
        unsafe { Csc::from_trusted(a.shape(), 1, indices, values) }
    }

    /// A copy of the transpose of `a`. Products with it are faster than with
    /// [`a.t()`](SparseMatrix::t), and give equal bits each time.
    pub fn transpose<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Csr<T>> {
        let (indices, values) = self.via_csr("transpose", a.view(), |a| self.flip(a))?;
        // SAFETY: rocSPARSE made them from checked indices, and its CSC is the transpose's CSR.
        unsafe { Csr::from_trusted(a.t().shape(), 1, indices, values) }
    }

    /// A copy of `a` as COO.
    #[doc(alias = "csr2coo")]
    pub fn to_coo<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<Coo<T>> {
        self.via_csr("to_coo", a.view(), |a| {
            let stream = self.stream();
            // SAFETY: the offsets are checked.
            let rows =
                unsafe { self.expanded(a.pattern.major.narrow()?.as_slice(), a.values.len())? };
            let indices = [rows, stream.duplicate(a.pattern.minor.narrow()?)?];
            // SAFETY: rocSPARSE made them from checked indices.
            unsafe { Coo::from_trusted(a.shape(), 1, indices, stream.duplicate(a.values)?) }
        })
    }

    /// A copy of `a` as [`CooPairs`].
    pub fn to_coo_pairs<T: Field, F: Format>(&self, a: &SparseMatrix<T, F>) -> Result<CooPairs<T>> {
        self.via_csr("to_coo_pairs", a.view(), |a| {
            narrow("to_coo_pairs", "indices", 2 * a.values.len())?;
            self.rearranged(a)
        })
    }

    /// A copy of `a` in blocks of `block_size` by `block_size`, which must tile its shape.
    #[doc(alias("csr2bsr", "csr2bsr_nnz"))]
    pub fn to_bsr<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        block_size: usize,
    ) -> Result<Bsr<T>> {
        let (indices, values) = self.blocks_of(a.view(), block_size)?;
        // SAFETY: rocSPARSE made them from checked indices.
        unsafe { Bsr::from_trusted(a.shape(), block_size, indices, values) }
    }

    /// The parts of [`to_bsr`](Self::to_bsr).
    pub(crate) fn blocks_of<T: Field>(
        &self,
        a: SparseView<'_, T>,
        block_size: usize,
    ) -> Result<Parts<T>> {
        blocks_in::<i32>("to_bsr", a.shape(), block_size)?;
        self.covering_blocks(a, block_size)
    }

    /// The same, where the last blocks may reach past the shape. The shape that they cover fits.
    fn covering_blocks<T: Field>(
        &self,
        a: SparseView<'_, T>,
        block_size: usize,
    ) -> Result<Parts<T>> {
        let lines = a.shape()[0].div_ceil(block_size);
        self.via_csr("to_bsr", a, |a| {
            if a.values.is_empty() {
                return self.no_entries(lines);
            }
            self.run(|handle, op| {
                let Raw {
                    m, n, major, minor, ..
                } = a.pattern.read_in(op)?;
                let (from, properties) = (op.read(a.values)?, Properties::general()?);
                let (general, side) = (properties.as_raw(), block_size as i32);
                let (offsets, mut count) = (self.stream().zeros(lines + 1)?, 0);
                // SAFETY: the indices are checked, and there is room for the offsets.
                self.allocating(|| unsafe {
                    call!(rocsparse_csr2bsr_nnz(
                        handle,
                        BY_ROWS,
                        m,
                        n,
                        general,
                        major,
                        minor,
                        side,
                        general,
                        offsets.as_raw(),
                        &raw mut count
                    ))
                })?;
                self.stream().synchronize()?;
                let len = (count as usize).saturating_mul(block_size * block_size);
                narrow("to_bsr", "values", len)?;
                let columns = self.stream().zeros(count as usize)?;
                let values = self.stream().zeros::<T>(len)?;
                // SAFETY: there is room for the blocks that were just counted.
                self.allocating(|| unsafe {
                    typed!(
                        T,
                        csr2bsr(
                            handle,
                            BY_ROWS,
                            m,
                            n,
                            general,
                            from.cast(),
                            major,
                            minor,
                            side,
                            general,
                            values.as_raw().cast(),
                            offsets.as_raw(),
                            columns.as_raw()
                        )
                    )
                })?;
                Ok(([offsets, columns], values))
            })
        })
    }

    /// Writes `a` to `dense`, with zeros where it has no entry.
    #[doc(alias = "rocsparse_sparse_to_dense")]
    pub fn to_dense<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        dense: MatrixMut<'_, T>,
    ) -> Result<()> {
        refuse_capture("to_dense")?;
        let layout = Layout::of("to_dense", "the output", dense.as_matrix(), a.shape())?;
        if dense.as_matrix().is_empty() {
            return Ok(());
        }
        let needs_csr = !matches!(a.pattern.kind, Kind::Csr | Kind::Csc | Kind::Coo);
        let csr = needs_csr.then(|| self.to_csr(a)).transpose()?;
        let a = csr.as_ref().map_or(a.view(), Csr::view);
        self.run(|handle, op| {
            let (values, dense) = (op.read(a.values)?, layout.describe(dense.write_in(op)?)?);
            a.pattern.describe(op, values, |a| {
                let how = rocsparse_sparse_to_dense_alg::rocsparse_sparse_to_dense_alg_default;
                // SAFETY: the shapes agree. The first call gives the size of the second's workspace.
                let run = |bytes, workspace: *mut u8| unsafe {
                    call!(rocsparse_sparse_to_dense(
                        handle,
                        a,
                        dense.as_raw(),
                        how,
                        bytes,
                        workspace.cast()
                    ))
                };
                let mut bytes = 0;
                run(&raw mut bytes, ptr::null_mut())?;
                run(&raw mut bytes, self.workspace(bytes)?.as_raw())
            })
        })
    }

    /// The elements of `dense` that are not zero.
    #[doc(alias("rocsparse_dense_to_sparse", "dense2csr"))]
    pub fn sparsify<T: Field>(&self, dense: Matrix<'_, T>) -> Result<Csr<T>> {
        self.sparsify_as(dense)
    }

    /// As [`sparsify`](Self::sparsify), straight into [`Csr`], [`Csc`] or [`Coo`], or their 64-bit forms.
    #[doc(alias("dense2csc", "dense2coo"))]
    pub fn sparsify_as<T: Field, F: Format>(
        &self,
        dense: Matrix<'_, T>,
    ) -> Result<SparseMatrix<T, F>> {
        const NAME: &str = "sparsify";
        refuse_capture(NAME)?;
        if !matches!(F::KIND, Kind::Csr | Kind::Csc | Kind::Coo) {
            let reason = format_args!("it makes no {:?} matrix; convert a Csr one", F::KIND);
            return Err(Error::unsupported(NAME, reason));
        }
        let layout = Layout::of(NAME, "the input", dense, dense.shape())?;
        with_width!(F::IS_WIDE, S => {
            let mut target = Target::<T, F, S>::new(self.stream(), dense.shape())?;
            // One operation, so that nothing can write the input between the count and the copy.
            self.run(|handle, op| {
                if dense.is_empty() {
                    return Ok(());
                }
                let (dense, sparse) = (layout.describe(dense.read_in(op)?)?, target.as_raw());
                let how = rocsparse_dense_to_sparse_alg::rocsparse_dense_to_sparse_alg_default;
                let run = |bytes: *mut usize, workspace: *mut u8| {
                    // SAFETY: with no workspace it gives the size of one, and with no size it counts
                    // the entries. With both it writes them, and by then they have room.
                    self.allocating(|| unsafe {
                        cast_call!(rocsparse_dense_to_sparse => (handle, dense.as_raw(), sparse, how, bytes, workspace))
                    })
                };
                let mut bytes = 0;
                run(&raw mut bytes, ptr::null_mut())?;
                let workspace = self.workspace(bytes)?;
                run(ptr::null_mut(), workspace.as_raw())?;
                match target.make_room(NAME, None)? {
                    0 => Ok(()),
                    _ => run(&raw mut bytes, workspace.as_raw()),
                }
            })?;
            // SAFETY: rocSPARSE made them, from fewer elements than an `i32` can count.
            unsafe { target.finish() }
        })
    }

    pub(crate) fn via_csr<T: Field, R>(
        &self,
        operation: &'static str,
        a: SparseView<'_, T>,
        convert: impl FnOnce(SparseView<'_, T>) -> Result<R>,
    ) -> Result<R> {
        refuse_capture(operation)?;
        match a.pattern.kind {
            Kind::Csr if !a.pattern.major.is_wide() => convert(a),
            _ => convert(self.csr_of(a)?.view()),
        }
    }

    /// `a` is not transposed.
    fn csr_of<T: Field>(&self, a: SparseView<'_, T>) -> Result<Csr<T>> {
        let (stream, pattern, rows) = (self.stream(), a.pattern, a.shape()[0]);
        if pattern.major.is_wide() {
            const NAME: &str = "a conversion";
            return match pattern.kind {
                Kind::Csc => self.to_csr::<T, format::Csc>(&self.narrowed(NAME, a)?),
                Kind::Coo => self.to_csr::<T, format::Coo>(&self.narrowed(NAME, a)?),
                _ => self.narrowed(NAME, a),
            };
        }
        let with_offsets = |offsets| -> Result<Parts<T>> {
            Ok((
                [offsets, stream.duplicate(pattern.minor.narrow()?)?],
                stream.duplicate(a.values)?,
            ))
        };
        let (indices, values) = match pattern.kind {
            _ if a.values.is_empty() => self.no_entries(rows)?,
            Kind::Csr => with_offsets(stream.duplicate(pattern.major.narrow()?)?)?,
            Kind::Csc => self.flip(a)?,
            Kind::Ell => self.unpadded(a)?,
            Kind::SlicedEll => self.without_padding(a)?,
            Kind::Gebsr => self.elements_of_gebsr(a)?,
            Kind::CooPairs => return self.rearranged(a),
            Kind::BlockedEll => {
                let (indices, values) = self.without_padding(a)?;
                // SAFETY: they are its checked indices and its blocks, in their order.
                return self.to_csr(&unsafe {
                    Bsr::from_trusted(a.shape(), pattern.block, indices, values)?
                });
            }
            Kind::Coo => {
                // SAFETY: the rows are checked and sorted.
                with_offsets(unsafe { self.compressed(pattern.major.narrow()?.as_slice(), rows)? })?
            }
            Kind::Bsr => self.run(|handle, op| {
                let Raw {
                    m, n, major, minor, ..
                } = pattern.read_in(op)?;
                let (from, properties) = (op.read(a.values)?, Properties::general()?);
                let (general, side) = (properties.as_raw(), pattern.block as i32);
                let ([offsets, columns], values) = self.room::<T>(rows, a.values.len())?;
                // SAFETY: the indices are checked, and there is room for each value of each block.
                unsafe {
                    typed!(
                        T,
                        bsr2csr(
                            handle,
                            BY_ROWS,
                            m,
                            n,
                            general,
                            from.cast(),
                            major,
                            minor,
                            side,
                            general,
                            values.as_raw().cast(),
                            offsets.as_raw(),
                            columns.as_raw()
                        )
                    )?;
                }
                Ok(([offsets, columns], values))
            })?,
        };
        // SAFETY: rocSPARSE made them from checked indices.
        unsafe { Csr::from_trusted(a.shape(), 1, indices, values) }
    }

    /// Compresses a CSR matrix by columns, or a CSC one by rows.
    fn flip<T: Field>(&self, a: SparseView<'_, T>) -> Result<Parts<T>> {
        let lines = if a.pattern.kind == Kind::Csc {
            a.t()
        } else {
            a
        };
        let indices = [
            a.pattern.major.narrow()?.as_slice(),
            a.pattern.minor.narrow()?.as_slice(),
        ];
        // SAFETY: they are checked.
        unsafe { self.flip_parts(lines.shape(), indices, a.values) }
    }

    /// The transpose of a CSR matrix, with sorted rows.
    ///
    /// # Safety
    ///
    /// The parts are those of a matrix of this shape, but for the order within each row.
    pub(crate) unsafe fn flip_parts<T: Field>(
        &self,
        shape: [usize; 2],
        [major, minor]: [Slice<'_, i32>; 2],
        values: Slice<'_, T>,
    ) -> Result<Parts<T>> {
        let ([m, n], nnz) = (shape.map(|size| size as i32), values.len() as i32);
        self.run(|handle, op| {
            let (major, minor) = (op.read(major)?, op.read(minor)?);
            if nnz == 0 {
                return self.no_entries(n as usize);
            }
            let (from, numeric) = (op.read(values)?, rocsparse_action::rocsparse_action_numeric);
            let ([offsets, indices], values) = self.room::<T>(n as usize, nnz as usize)?;
            let mut bytes = 0;
            // SAFETY: the indices are checked, and the result and the workspace have their sizes.
            unsafe {
                call!(rocsparse_csr2csc_buffer_size(
                    handle,
                    m,
                    n,
                    nnz,
                    major,
                    minor,
                    numeric,
                    &raw mut bytes
                ))?;
                let workspace = self.workspace(bytes)?;
                typed!(
                    T,
                    csr2csc(
                        handle,
                        m,
                        n,
                        nnz,
                        from.cast(),
                        major,
                        minor,
                        values.as_raw().cast(),
                        indices.as_raw(),
                        offsets.as_raw(),
                        numeric,
                        BASE,
                        workspace.as_raw().cast()
                    )
                )?;
            }
            Ok(([offsets, indices], values))
        })
    }

    /// The offsets of so many lines, from the line of each entry.
    ///
    /// # Safety
    ///
    /// Those are in range, and never fall.
    unsafe fn compressed(&self, of_entries: Slice<'_, i32>, lines: usize) -> Result<Buffer<i32>> {
        let offsets = self.stream().zeros::<i32>(lines + 1)?;
        self.run(|handle, op| {
            let from = op.read(of_entries)?;
            // SAFETY: the caller's promise, and there is room for the offsets.
            unsafe { cast_call!(rocsparse_coo2csr => (handle, from, of_entries.len(), lines, offsets.as_raw(), BASE)) }
        })?;
        Ok(offsets)
    }

    /// The line of each entry.
    ///
    /// # Safety
    ///
    /// The offsets run from 0 to `count`, and never fall.
    unsafe fn expanded(&self, offsets: Slice<'_, i32>, count: usize) -> Result<Buffer<i32>> {
        let lines = self.stream().zeros::<i32>(count)?;
        self.run(|handle, op| {
            let from = op.read(offsets)?;
            // SAFETY: the caller's promise, and each entry has room.
            unsafe { cast_call!(rocsparse_csr2coo => (handle, from, count, offsets.len() - 1, lines.as_raw(), BASE)) }
        })?;
        Ok(lines)
    }

    /// Replaces each count by the sum of those before it. All sums fit.
    fn accumulate(&self, counts: &mut Buffer<i32>) -> Result<()> {
        let (stream, len) = (self.stream(), counts.len());
        let tiles = len.div_ceil(256).max(1);
        let mut totals = stream.alloc::<i32>(tiles)?;
        let mut launch = KERNELS
            .get(stream.device(), "sum_in_tiles", &[])?
            .on(stream);
        launch.arg(&mut *counts).arg(len).arg(&mut totals);
        // SAFETY: this is the length, and each tile has a block of threads and a total.
        unsafe { launch.launch(Grid::new(tiles, 256))? };
        if tiles > 1 {
            self.accumulate(&mut totals)?;
            let mut launch = KERNELS.get(stream.device(), "add_totals", &[])?.on(stream);
            // SAFETY: as before.
            unsafe {
                launch
                    .arg(counts)
                    .arg(len)
                    .arg(&totals)
                    .launch(Grid::strided(len))?
            };
        }
        Ok(())
    }

    pub(crate) fn room<T: Field>(&self, lines: usize, count: usize) -> Result<Parts<T>> {
        let stream = self.stream();
        Ok((
            [stream.zeros(lines + 1)?, stream.zeros(count)?],
            stream.alloc(count)?,
        ))
    }

    pub(crate) fn no_entries<T: Field>(&self, lines: usize) -> Result<Parts<T>> {
        self.room(lines, 0)
    }
}
