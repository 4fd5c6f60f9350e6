//! The symbolic stage of a sparse product groups rows by length, for any type. In rocSPARSE 3.4 the
//! numeric stage has no kernel for one group in double complex, and leaves those rows as they were.

use std::ops::RangeInclusive;

use hip::{Buffer, Grid};
use rocblas::{Factor, Field};

use super::KERNELS;
use crate::scalar::{Letter, kernel_type};
use crate::{Csr, Error, Result, Sparse, SparseView};

const LENGTHS: RangeInclusive<i32> = 2049..=4096;

/// Such rows of a product with these offsets, on their stream.
pub(crate) fn find<T: Field>(sparse: &Sparse, offsets: &Buffer<i32>) -> Result<Buffer<i32>> {
    let ends = match Letter::of::<T>() {
        Letter::Z if !sparse.version()?.is_at_least(4, 2) => offsets.to_vec()?,
        _ => Vec::new(),
    };
    let rows = (0..).zip(ends.array_windows());
    let rows = rows.filter(|(_, [start, end])| LENGTHS.contains(&(end - start)));
    Ok((offsets.stream()).upload(&Vec::from_iter(rows.map(|(row, _)| row)))?)
}

/// Queues these rows of `C = alpha A B`, on their stream.
///
/// # Safety
///
/// `c` has such rows, and `a` and `b` are CSR with 32-bit indices and shapes that agree with it. An
/// `alpha` on the device is one element.
pub(crate) unsafe fn multiply<T: Field>(
    rows: &Buffer<i32>,
    alpha: Factor<'_, T>,
    [a, b]: [SparseView<'_, T>; 2],
    c: &mut Csr<T>,
) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let stream = rows.stream();
    let kernel = KERNELS.get(stream.device(), "multiply_rows", &[kernel_type::<T>()])?;
    stream.submit(|op| {
        let mut launch = kernel.on(stream);
        launch.raw_arg(op.read(rows)?).arg(rows.len());
        match alpha.on_device() {
            Some(alpha) => launch.raw_arg(op.read(alpha)?),
            None => launch.null_arg(),
        };
        launch.arg(alpha.on_host().unwrap_or_else(T::zeroed));
        for (pattern, values) in [
            (a.pattern, op.read(a.values)?),
            (b.pattern, op.read(b.values)?),
            (&c.pattern, op.write(&mut c.values)?.cast_const()),
        ] {
            let indices = pattern.read_in(op)?;
            launch.raw_arg(indices.major).raw_arg(indices.minor);
            launch.raw_arg(values);
        }
        // SAFETY: the caller's promise, and the indices are checked.
        Ok::<_, Error>(unsafe { launch.launch(Grid::new(rows.len().min(1 << 20), 256)) }?)
    })
}
