//! ILU(0) divides by a complex pivot through the square of its size, which overflows or vanishes
//! long before the pivot does.

use std::fmt;

use rocblas::{Complex64, Field};

use crate::scalar::{is_complex, nearest, widen};
use crate::solve::{Factoriser, Rows, factorise};
use crate::{Error, Format, Result, Sparse, SparseMatrix};

/// Overwrites `a` with its ILU(0).
///
/// If complex values are far from one, its rows and columns are scaled by powers of two meanwhile.
///
/// # Safety
///
/// As for [`factorise`].
pub(crate) unsafe fn factor<T: Field, F: Format>(
    routine: &'static str,
    sparse: &Sparse,
    factoriser: &mut Factoriser<T>,
    a: &mut SparseMatrix<T, F>,
) -> Result<()> {
    if is_complex::<T>() && factoriser.boost.is_some() {
        // SAFETY: the caller's promise.
        return unsafe { factor_unscaled(routine, sparse, factoriser, a) };
    }
    let stream = sparse.stream();
    let values = match is_complex::<T>() {
        true => stream.download(a.values())?,
        false => Vec::new(),
    };
    let harmless = if size_of::<T::Real>() == 4 { 24 } else { 240 };
    let exponents = Vec::from_iter(values.iter().map(|&value| exponent_of(widen(value))));
    if exponents.iter().flatten().all(|it| it.abs() <= harmless) {
        // SAFETY: the caller's promise.
        return unsafe { factorise(sparse, factoriser, a) };
    }

    let (block, [size, _]) = (a.pattern.block, a.shape());
    let rows = Rows::of(sparse, a.view())?;
    let places = || rows.places(block);
    let mut of_rows = vec![None; size];
    for ((i, _), &exponent) in places().zip(&exponents) {
        of_rows[i] = of_rows[i].max(exponent);
    }
    let of_rows = Vec::from_iter(of_rows.into_iter().map(Option::unwrap_or_default));
    let mut of_columns = vec![None; of_rows.len()];
    for ((i, j), exponent) in places().zip(&exponents) {
        of_columns[j] = of_columns[j].max(exponent.map(|it| it - of_rows[i]));
    }
    let of_both = |i: usize, j: usize| of_rows[i] + of_columns[j].unwrap_or(0);
    let shift = |values: Vec<T>, by: &dyn Fn(usize, usize) -> i32| {
        let one = |((i, j), value)| nearest::<T>(shifted(widen::<T>(value), by(i, j)));
        Vec::from_iter(places().zip(values).map(one))
    };

    stream.copy_from_host(&shift(values, &|i, j| -of_both(i, j)), a.values_mut())?;
    // SAFETY: the caller's promise.
    unsafe { factorise(sparse, factoriser, a)? };
    let back = |i, j| match j < i {
        true => of_rows[i] - of_rows[j],
        false => of_both(i, j),
    };
    let factors = shift(stream.download(a.values())?, &back);
    Ok(stream.copy_from_host(&factors, a.values_mut())?)
}

/// Scaling would change which pivots a boost replaces, so complex numbers that are too far from one
/// are refused.
///
/// # Safety
///
/// As for [`factorise`].
unsafe fn factor_unscaled<T: Field, F: Format>(
    routine: &'static str,
    sparse: &Sparse,
    factoriser: &mut Factoriser<T>,
    a: &mut SparseMatrix<T, F>,
) -> Result<()> {
    let limit = if size_of::<T::Real>() == 4 { 48 } else { 480 };
    let refuse = |what: &dyn fmt::Display, value: T| {
        let reason = format_args!(
            "{what} is {:e}, but with a boost complex pivots must be from 2^-{limit} to 2^{limit}, \
             and all values finite and no larger; scale the matrix",
            widen(value)
        );
        Err(Error::unsupported(routine, reason))
    };
    let exponent = |value: T| exponent_of(widen(value)).unwrap_or(0);
    let values = sparse.stream().download(a.values())?;
    // In rocSPARSE 3.4 a NaN can have a magnitude of zero, and would be replaced.
    let is_unfit = |&it: &T| exponent(it) > limit || !widen(it).is_finite();
    if let Some(unfit) = values.into_iter().find(is_unfit) {
        return refuse(&"a value", unfit);
    }
    // SAFETY: the caller's promise.
    unsafe { factorise(sparse, factoriser, a)? };
    let factors = sparse.stream().download(a.values())?;
    let diagonal = Rows::of(sparse, a.view())?.diagonal(a.pattern.block)?;
    let pivots = diagonal.iter().map(|&at| &factors[at as usize]);
    match (pivots.enumerate()).find(|&(_, &it)| exponent(it).abs() > limit) {
        Some((row, &pivot)) => refuse(&format_args!("the pivot of row {row}"), pivot),
        None => Ok(()),
    }
}

/// That of its larger part, unless it is zero or not finite.
fn exponent_of(value: Complex64) -> Option<i32> {
    let size = value.re.abs().max(value.im.abs());
    (size > 0.0 && value.is_finite()).then(|| size.log2() as i32)
}

/// In steps, since the power of two itself may not fit.
fn shifted(value: Complex64, by: i32) -> Complex64 {
    let step = 2f64.powi(by / 3);
    value * step * step * 2f64.powi(by - by / 3 * 2)
}
