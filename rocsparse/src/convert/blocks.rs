//! Blocks that are not square, and blocks that reach past a matrix.

use std::mem::transmute_copy;

use hip::library::refuse_capture;
use hip::{Buffer, Grid, Slice};
use rocblas::Field;
use rocsparse_sys::rocsparse_action;

use super::{KERNELS, Parts};
use crate::descriptor::{BASE, BY_ROWS, Properties};
use crate::error::narrow;
use crate::matrix::{Kind, Raw, blocks_in};
use crate::scalar::{Letter, is_zero, kernel_type};
use crate::{Bsr, Error, Format, Gebsr, Result, Sparse, SparseMatrix, SparseView};

impl Sparse {
    /// A copy of `a` in blocks of so many rows and columns, which must tile its shape.
    #[doc(alias("csr2gebsr", "gebsr2gebsr"))]
    pub fn to_gebsr<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        block_shape: [usize; 2],
    ) -> Result<Gebsr<T>> {
        const NAME: &str = "to_gebsr";
        refuse_capture(NAME)?;
        let [lines, _] = blocks_in::<i32>(NAME, a.shape(), block_shape)?;
        let (indices, values) = match a.pattern.kind {
            _ if a.nnz() == 0 => self.no_entries(lines)?,
            Kind::Bsr | Kind::Gebsr => self.in_blocks(a.view(), lines, block_shape)?,
            _ => self.via_csr(NAME, a.view(), |a| self.in_blocks(a, lines, block_shape))?,
        };
        // SAFETY: rocSPARSE made them from checked indices.
        unsafe { Gebsr::from_trusted(a.shape(), block_shape, indices, values) }
    }

    /// As [`to_bsr`](Self::to_bsr), for any shape: it gains rows and columns until the blocks tile it.
    ///
    /// Those hold zeros, but for `diagonal` on the diagonal. With a one there, a square matrix keeps
    /// its inverse, and can be factored.
    ///
    /// # Errors
    ///
    /// If it gains rows and `diagonal` is not zero, but `a` is not square or has no entry in its last
    /// diagonal block.
    #[doc(alias = "bsrpad_value")]
    pub fn to_bsr_padded<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
        block_size: usize,
        diagonal: T,
    ) -> Result<Bsr<T>> {
        const NAME: &str = "to_bsr_padded";
        let own @ [rows, _] = a.shape();
        let shape = own.map(|size| size.checked_next_multiple_of(block_size).unwrap_or(size));
        let [lines, _] = blocks_in::<i32>(NAME, shape, block_size)?;
        let is_set = shape[0] > rows && !is_zero(diagonal);
        if is_set {
            Error::ensure_shape(NAME, "A", own, [rows; 2])?;
        }
        let ([offsets, columns], values) = self.covering_blocks(a.view(), block_size)?;
        if is_set {
            let start = offsets.slice(lines - 1..lines)?.to_vec()?[0] as usize;
            if columns.slice(start..)?.to_vec()?.last() != Some(&(lines as i32 - 1)) {
                return Err(Error::invalid(
                    NAME,
                    "A has no entry in its last diagonal block",
                ));
            }
            let (general, count) = (Properties::shared()?.as_raw(), columns.len());
            let (to, major, minor) = (values.as_raw(), offsets.as_raw(), columns.as_raw());
            self.run(|handle, _| {
                macro_rules! pad {
                    ($name:ident) => {
                        call!($name(
                            handle,
                            rows as i32,
                            lines as i32,
                            count as i32,
                            block_size as i32,
                            transmute_copy(&diagonal),
                            general,
                            to.cast(),
                            major,
                            minor
                        ))
                    };
                }
                // SAFETY: rocSPARSE has just made these on this stream, and `T` has the layout of its C type.
                unsafe {
                    match Letter::of::<T>() {
                        Letter::S => pad!(rocsparse_sbsrpad_value),
                        Letter::D => pad!(rocsparse_dbsrpad_value),
                        Letter::C => pad!(rocsparse_cbsrpad_value),
                        Letter::Z => pad!(rocsparse_zbsrpad_value),
                    }
                }
            })?;
        }
        // SAFETY: rocSPARSE made them from checked indices.
        unsafe { Bsr::from_trusted(shape, block_size, [offsets, columns], values) }
    }

    /// A copy of the transpose of a [`Bsr`] or [`Gebsr`] matrix, in its format.
    #[doc(alias = "gebsr2gebsc")]
    pub fn transpose_blocks<T: Field, F: Format>(
        &self,
        a: &SparseMatrix<T, F>,
    ) -> Result<SparseMatrix<T, F>> {
        const NAME: &str = "transpose_blocks";
        refuse_capture(NAME)?;
        if !matches!(a.pattern.kind, Kind::Bsr | Kind::Gebsr) {
            return Err(Error::unsupported(
                NAME,
                format_args!("it takes no {a:?}; see `transpose`"),
            ));
        }
        let (stream, [down, across]) = (self.stream(), [a.pattern.block, a.pattern.block_columns]);
        let offsets = stream.zeros::<i32>(a.pattern.blocks()[1] + 1)?;
        let (rows, moved) = (
            stream.zeros::<i32>(a.pattern.minor.len())?,
            stream.alloc::<T>(a.nnz())?,
        );
        self.run(|handle, op| {
            let (Raw { m, n, nnz, major, minor }, from) = (a.pattern.read_in(op)?, op.read(a.values())?);
            let (numeric, mut bytes) = (rocsparse_action::rocsparse_action_numeric, 0usize);
            if nnz == 0 {
                return Ok(());
            }
            // SAFETY: the indices are checked, and the result and the workspace have their sizes.
            unsafe {
                cast_typed!(T, gebsr2gebsc_buffer_size => (handle, m, n, nnz, from, major, minor, down, across, &raw mut bytes))?;
                let workspace = self.workspace(bytes)?;
                cast_typed!(T, gebsr2gebsc => (
                    handle, m, n, nnz, from, major, minor, down, across,
                    moved.as_raw(), rows.as_raw(), offsets.as_raw(), numeric, BASE, workspace.as_raw()
                ))
            }
        })?;
        let values = self.each_transposed(moved.as_slice(), [down, across])?;
        // SAFETY: rocSPARSE made them from checked indices, and its columns are the transpose's rows.
        unsafe {
            SparseMatrix::from_trusted(a.t().shape(), [across, down], [offsets, rows], values)
        }
    }

    /// The transposes of row-major blocks of this shape. A block that is cut short is left out.
    pub(crate) fn each_transposed<T: Field>(
        &self,
        blocks: Slice<'_, T>,
        [down, across]: [usize; 2],
    ) -> Result<Buffer<T>> {
        let (stream, len) = (self.stream(), blocks.len() - blocks.len() % (down * across));
        let mut to = stream.alloc(len)?;
        let kernel = KERNELS.get(stream.device(), "transpose_blocks", &[kernel_type::<T>()])?;
        let mut launch = kernel.on(stream);
        launch
            .arg(blocks)
            .arg(len)
            .arg(down)
            .arg(across)
            .arg(&mut to);
        // SAFETY: both hold this length of whole blocks.
        unsafe { launch.launch(Grid::strided(len.max(1)))? };
        Ok(to)
    }

    /// For CSR, BSR or GEBSR with entries, which so many rows of such blocks tile.
    fn in_blocks<T: Field>(
        &self,
        a: SparseView<'_, T>,
        lines: usize,
        [down, across]: [usize; 2],
    ) -> Result<Parts<T>> {
        let (stream, general) = (self.stream(), Properties::shared()?.as_raw());
        let (is_csr, p, q) = (
            a.pattern.kind == Kind::Csr,
            a.pattern.block,
            a.pattern.block_columns,
        );
        self.run(|handle, op| {
            let (Raw { m, n, nnz, major, minor }, from) = (a.pattern.read_in(op)?, op.read(a.values)?);
            let (offsets, mut bytes, mut count) = (stream.zeros::<i32>(lines + 1)?, 0usize, 0i32);
            // SAFETY: the indices are checked.
            unsafe {
                match is_csr {
                    true => cast_typed!(T, csr2gebsr_buffer_size => (
                        handle, BY_ROWS, m, n, general, from, major, minor, down, across, &raw mut bytes
                    )),
                    false => cast_typed!(T, gebsr2gebsr_buffer_size => (
                        handle, BY_ROWS, m, n, nnz, general, from, major, minor, p, q, down, across, &raw mut bytes
                    )),
                }
            }?;
            let workspace = self.workspace(bytes)?;
            let (starts, scratch) = (offsets.as_raw(), workspace.as_raw());
            // SAFETY: as before, and the offsets and the workspace have their sizes.
            self.allocating(|| unsafe {
                match is_csr {
                    true => cast_call!(rocsparse_csr2gebsr_nnz => (
                        handle, BY_ROWS, m, n, general, major, minor, general, starts, down, across, &raw mut count, scratch
                    )),
                    false => cast_call!(rocsparse_gebsr2gebsr_nnz => (
                        handle, BY_ROWS, m, n, nnz, general, major, minor, p, q, general, starts, down, across, &raw mut count, scratch
                    )),
                }
            })?;
            stream.synchronize()?;
            let len = (count as usize).saturating_mul(down * across);
            narrow("to_gebsr", "values", len)?;
            let (columns, values) = (stream.zeros::<i32>(count as usize)?, stream.zeros::<T>(len)?);
            let (to, at) = (values.as_raw(), columns.as_raw());
            // SAFETY: there is room for the blocks that were just counted.
            self.allocating(|| unsafe {
                match is_csr {
                    true => cast_typed!(T, csr2gebsr => (
                        handle, BY_ROWS, m, n, general, from, major, minor, general, to, starts, at, down, across, scratch
                    )),
                    false => cast_typed!(T, gebsr2gebsr => (
                        handle, BY_ROWS, m, n, nnz, general, from, major, minor, p, q, general, to, starts, at, down, across, scratch
                    )),
                }
            })?;
            Ok(([offsets, columns], values))
        })
    }

    /// The parts of CSR, for a GEBSR matrix that has entries.
    pub(super) fn elements_of_gebsr<T: Field>(&self, a: SparseView<'_, T>) -> Result<Parts<T>> {
        let ([offsets, columns], values) = self.room::<T>(a.shape()[0], a.values.len())?;
        self.run(|handle, op| {
            let (Raw { m, n, major, minor, .. }, from) = (a.pattern.read_in(op)?, op.read(a.values)?);
            let general = Properties::shared()?.as_raw();
            // SAFETY: the indices are checked, and there is room for each value of each block.
            unsafe {
                cast_typed!(T, gebsr2csr => (
                    handle, BY_ROWS, m, n, general, from, major, minor, a.pattern.block, a.pattern.block_columns,
                    general, values.as_raw(), offsets.as_raw(), columns.as_raw()
                ))
            }
        })?;
        Ok(([offsets, columns], values))
    }
}
