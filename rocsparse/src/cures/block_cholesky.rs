//! IC(0) of blocks, whose kernels have the faults of [those for elements](super::cholesky): they
//! conjugate the wrong side of each product, and take the root of a pivot's magnitude.

use rocblas::Field;

use super::cholesky::Lower;
use crate::scalar::is_complex;
use crate::solve::{Factoriser, Method, Rows, factorise};
use crate::{Bsr, Result, Sparse, SparseView, ZeroPivot};

/// The blocks of the factor and their values, which are zero above the diagonal.
///
/// # Safety
///
/// `whole` has the indices of the square BSR matrix `a`, and each of its rows has its diagonal block.
pub(crate) unsafe fn factor<T: Field>(
    sparse: &Sparse,
    whole: &Rows,
    a: SparseView<'_, T>,
) -> Result<Result<(Rows, Vec<T>), ZeroPivot>> {
    let (stream, side) = (sparse.stream(), a.pattern.block);
    let (all, area) = (stream.download(a.values)?, side * side);
    let (mut blocks, mut elements) = (Rows::empty(), Rows::empty());
    // Where each element of the lower triangle is among the blocks, and among all of `a`.
    let (mut places, mut sources) = (Vec::new(), Vec::new());
    for (line, range) in whole.ranges().enumerate() {
        let columns = &whole.columns[range.clone()];
        let columns = &columns[..columns.partition_point(|&it| it as usize <= line)];
        for i in 0..side {
            for (k, &column) in columns.iter().enumerate() {
                let len = if column as usize == line { i + 1 } else { side };
                for j in 0..len {
                    elements.columns.push((column as usize * side + j) as i32);
                    places.push((blocks.columns.len() + k) * area + i * side + j);
                    sources.push((range.start + k) * area + i * side + j);
                }
            }
            elements.end_row();
        }
        blocks.columns.extend(columns);
        blocks.end_row();
    }
    let in_blocks = |values: &[T]| {
        let mut spread = vec![T::zeroed(); blocks.columns.len() * area];
        (places.iter().zip(values)).for_each(|(&at, &value)| spread[at] = value);
        spread
    };
    let lower = Lower {
        rows: elements,
        values: sources.iter().map(|&at| all[at]).collect(),
    };
    let factor = match is_complex::<T>() {
        true => lower.factor(sparse)?,
        false => {
            let (Rows { offsets, columns }, values) = (&blocks, in_blocks(&lower.values));
            let mut factor = Bsr::from_host(stream, a.shape(), side, offsets, columns, &values)?;
            let factoriser = &mut Factoriser::new(sparse, Method::Cholesky, None)?;
            // SAFETY: it is square, and has the diagonal blocks of `a`.
            unsafe { factorise(sparse, factoriser, &mut factor)? };
            let values = factor.values().to_vec()?;
            places.iter().map(|&at| values[at]).collect()
        }
    };
    let values = in_blocks(&factor);
    Ok(lower
        .first_not_positive(&factor)
        .map_or(Ok((blocks, values)), Err))
}
