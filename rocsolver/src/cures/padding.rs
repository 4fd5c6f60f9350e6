//! Problems that are set into larger block-diagonal ones, of a size that rocSOLVER gets right.

use hip::{Pitched, SliceMut};
use rocblas::{Field, MatrixMut};

use super::scaling::singular_value_bound;
use crate::call::{Part, Routine, Scratch};
use crate::svd::{Vectors, iterate};
use crate::{Algorithm, Outcome, Pivots, Result, lu};

/// The least size that `getri` inverts in blocks.
pub(crate) const BLOCKED_INVERSE: usize = 65;

/// Inverts column-major factors, with the identity below them.
pub(crate) fn invert<T: Field>(
    routine: Routine<'_>,
    factors: MatrixMut<'_, T>,
    pivots: Option<&Pivots>,
) -> Result<Outcome> {
    let [n, _] = factors.shape();
    let mut padded = Scratch::new(routine, [BLOCKED_INVERSE; 2])?;
    routine.embed(
        Some(factors.as_matrix()),
        Part::All,
        0,
        1.0,
        padded.view_mut()?,
    )?;
    let pivots = pivots.map(|pivots| pivots.padded(routine, BLOCKED_INVERSE));
    let outcome = lu::invert_as_it_is(routine, padded.view_mut()?, pivots.transpose()?.as_ref())?;
    routine.copy(padded.view()?.block(0..n, 0..n)?, factors)?;
    Ok(outcome)
}

/// Decomposes the scaled `a` with one more singular value before it. That is the largest, so its
/// vectors stay in the first row and column.
pub(crate) fn decompose<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    values: SliceMut<'_, T::Real>,
    vectors: Vectors<'_, T>,
    algorithm: Algorithm,
) -> Result<Outcome> {
    let larger = |matrix: &MatrixMut<'_, T>| Scratch::new(routine, matrix.shape().map(|n| n + 1));
    let ([m, n], mut padded) = (a.shape(), larger(&a)?);
    let bound = singular_value_bound::<T>(algorithm);
    routine.embed(Some(a.as_matrix()), Part::All, 1, bound, padded.view_mut()?)?;
    let [u, vh] = vectors.each_ref().map(|v| v.as_ref().map(larger));
    let mut factors = [u.transpose()?, vh.transpose()?];
    let mut more_values = routine.scratch::<T::Real>(m.min(n) + 1)?;

    let [u, vh] = factors
        .each_mut()
        .map(|v| v.as_mut().map(Scratch::view_mut));
    let lent = [u.transpose()?, vh.transpose()?];
    let outcome = iterate(
        routine,
        padded.view_mut()?,
        (&mut more_values).into(),
        lent,
        algorithm,
    )?;

    for (from, to) in factors.iter().flatten().zip(vectors.into_iter().flatten()) {
        let [rows, columns] = to.shape();
        routine.copy(from.view()?.block(1..rows + 1, 1..columns + 1)?, to)?;
    }
    let k = m.min(n);
    let (from, to) = (
        Pitched::new(more_values.slice(1..)?, k + 1),
        Pitched::new(values, k),
    );
    routine
        .solver
        .stream()
        .copy_2d(from, to, [routine.count, k])?;
    Ok(outcome)
}
