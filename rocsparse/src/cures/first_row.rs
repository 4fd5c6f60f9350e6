//! `spmm` fills up a row's entries with zeros in column 0, and multiplies those too. So a NaN or an
//! infinity at the top of `B` would reach every row of the result.

use std::ptr;

use hip::{Buffer, Grid, Stream};
use rocblas::{Batch, Factor, Field, Matrix, MatrixMut};

use super::KERNELS;
use crate::dense::is_conjugated;
use crate::matrix::Kind;
use crate::scalar::kernel_type;
use crate::{Error, Result, SparseView};

/// Each block of threads looks at the whole top of `B`, or of its first member.
const MOST_THREADS: usize = 256 * 256;

/// Whether rocSPARSE goes along the rows of `a`.
pub(crate) fn affects<T: Field>(a: SparseView<'_, T>) -> bool {
    let by_rows = match a.pattern.kind {
        Kind::Csr | Kind::Bsr => !a.is_transposed,
        Kind::Csc => a.is_transposed,
        _ => false,
    };
    by_rows && !a.values.is_empty()
}

/// Queues the product in a kernel of ours, which makes it only if the top of `b`, or of one of its
/// members, is not finite. Gives the factors for rocSPARSE: these, or else 0 and 1, with which it does
/// nothing.
///
/// # Safety
///
/// `a` is [affected](affects), and the shapes agree. `c` is one matrix or a strided batch, and `b` is
/// one matrix or a batch like it, as is `a`.
pub(crate) unsafe fn multiply_if_spoiled<T: Field>(
    stream: &Stream,
    factors: [Factor<'_, T>; 2],
    a: SparseView<'_, T>,
    b: Matrix<'_, T>,
    c: MatrixMut<'_, T>,
) -> Result<Buffer<T>> {
    let types = [kernel_type::<T>(), a.pattern.major.kernel_type()];
    let kernel = KERNELS.get(stream.device(), "multiply_if_spoiled", &types)?;
    let (mut rest, [m, n]) = (stream.alloc::<T>(2)?, c.shape());
    let count = c.as_matrix().batch().count();
    let [b_stride, c_stride] = [b.batch(), c.as_matrix().batch()].map(|batch| match batch {
        Batch::Strided { stride, .. } => stride,
        _ => 0,
    });
    let mut in_batch = (b_stride > 0).then(|| stream.zeros::<i32>(1)).transpose()?;
    stream.submit(|op| {
        let in_batch = (in_batch.as_mut()).map_or(Ok(ptr::null_mut()), |it| op.write(it))?;
        if !in_batch.is_null() {
            let (block, [down, across]) = (a.pattern.block, b.strides());
            let mut launch = KERNELS
                .get(stream.device(), "find_spoiled", &types[..1])?
                .on(stream);
            launch.arg(count).arg(block).arg(n).raw_arg(b.read_in(op)?);
            launch.arg(b_stride).arg(down).arg(across).raw_arg(in_batch);
            // SAFETY: `a` has an entry, so each member of `b` has the rows of a block.
            unsafe { launch.launch(Grid::strided(count * block * n))? };
        }
        let (indices, mut launch) = (a.pattern.described(op)?, kernel.on(stream));
        launch
            .raw_arg(in_batch)
            .arg(count)
            .arg(b_stride)
            .arg(c_stride);
        let a_stride = if a.pattern.members > 1 {
            indices.nnz as usize
        } else {
            0
        };
        launch.arg(a_stride).arg(m).arg(n).arg(a.pattern.block);
        launch.raw_arg(indices.major).raw_arg(indices.minor);
        launch.raw_arg(op.read(a.values)?).arg(a.is_conjugated);
        let ([down, across], [c_down, c_across]) = (b.strides(), c.as_matrix().strides());
        launch
            .raw_arg(b.read_in(op)?)
            .arg(down)
            .arg(across)
            .arg(is_conjugated(b));
        launch.raw_arg(c.write_in(op)?).arg(c_down).arg(c_across);
        for factor in factors {
            match factor.on_device() {
                Some(factor) => {
                    Error::ensure_len("spmm", "a factor", factor.len(), 1)?;
                    launch.raw_arg(op.read(factor)?)
                }
                None => launch.null_arg(),
            };
            launch.arg(factor.on_host().unwrap_or_else(T::zeroed));
        }
        launch.raw_arg(op.write(&mut rest)?);
        // SAFETY: the caller's promise, and the indices are checked.
        Ok::<_, Error>(unsafe { launch.launch(Grid::strided(MOST_THREADS.min(count * m * n))) }?)
    })?;
    Ok(rest)
}
