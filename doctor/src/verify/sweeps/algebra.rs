//! rocBLAS and rocSOLVER.

use hip::{bf16, f16};
use rocblas::{Blas, GemmInput, Matrix, Scalar, Side, Triangle, View, ViewMut};
use rocsolver::Solver;

use super::{EPSILON, Trial, widened};
use crate::checks::numbers;
use crate::problem::Outcome;

/// `a` times `b`, all row-major.
fn product(a: &[f64], b: &[f64], depth: usize) -> Vec<f64> {
    let columns = b.len() / depth;
    let row = |factors: &[f64]| {
        let mut sums = vec![0.0; columns];
        for (factor, row) in factors.iter().zip(b.chunks(columns)) {
            (sums.iter_mut().zip(row)).for_each(|(sum, b)| *sum += factor * b);
        }
        sums
    };
    a.chunks(depth).flat_map(row).collect()
}

fn transposed<T: Copy>(values: &[T], columns: usize) -> Vec<T> {
    let column = |start| values.iter().copied().skip(start).step_by(columns);
    (0..columns).flat_map(column).collect()
}

pub(super) fn products(trial: &mut Trial) -> Outcome<()> {
    products_of(trial, 1e-13, f64::from)?;
    products_of(trial, 64.0 * EPSILON, |x| x)?;
    products_of(trial, 2e-3, f16::from_f32)?;
    products_of(trial, 1e-2, bf16::from_f32)
}

fn products_of<T>(trial: &mut Trial, tolerance: f64, narrow: fn(f32) -> T) -> Outcome<()>
where
    T: GemmInput<Compute: From<f32>> + Into<f64>,
{
    let Trial {
        stream,
        sizes,
        tally,
    } = trial;
    let (blas, name) = (Blas::new(stream)?, std::any::type_name::<T>());
    let name = name.rsplit("::").next().unwrap_or(name);
    for turn in 0..4 * sizes.len() {
        let size = |step: usize| sizes[(turn * step + turn / sizes.len()) % sizes.len()];
        let ([m, n, k], is_by_columns) = ([1, 2, 7].map(size), [1, 2].map(|bit| turn & bit != 0));
        let case = format_args!("{m} x {n} x {k} in {name}, by columns {is_by_columns:?}");
        tally.check(case, tolerance, || {
            // Mostly positive, so that no sum cancels.
            let host =
                |seed, len| Vec::from_iter(numbers(seed, len).iter().map(|x| narrow(x + 0.75)));
            let (a, b) = (host(1, m * k), host(m * k, k * n));
            let upload = |host: &[T], columns, is_by_columns| match is_by_columns {
                true => stream.upload(&transposed(host, columns)),
                false => stream.upload(host),
            };
            let on_gpu = [
                upload(&a, k, is_by_columns[0])?,
                upload(&b, n, is_by_columns[1])?,
            ];
            let left = view(&on_gpu[0], [m, k], is_by_columns[0])?;
            let right = view(&on_gpu[1], [k, n], is_by_columns[1])?;
            // With a beta of zero, what C held must not matter.
            let mut c = stream.filled(m * n, narrow(f32::NAN))?;
            let [one, zero] = [1.0, 0.0].map(T::Compute::from);
            blas.gemm(one, left, right, zero, c.row_major_mut(m, n)?)?;
            Ok((
                widened(&c.to_vec()?),
                product(&widened(&a), &widened(&b), k),
            ))
        });
    }
    Ok(())
}

fn view<T: Scalar>(
    data: &hip::Buffer<T>,
    [m, n]: [usize; 2],
    is_by_columns: bool,
) -> Outcome<Matrix<'_, T>> {
    Ok(match is_by_columns {
        true => data.column_major(m, n)?,
        false => data.row_major(m, n)?,
    })
}

/// Symmetric, and with a diagonal that outweighs the rest.
fn well_conditioned(n: usize) -> Vec<f32> {
    let values = numbers(n, n * n);
    let entry = |(i, j): (usize, usize)| match i == j {
        true => n as f32 + 1.0,
        false => values[i.min(j) * n + i.max(j)],
    };
    (0..n * n).map(|at| entry((at / n, at % n))).collect()
}

pub(super) fn vectors(
    Trial {
        stream,
        sizes,
        tally,
    }: &mut Trial,
) -> Outcome<()> {
    let blas = Blas::new(stream)?;
    for &n in sizes.iter() {
        // The squares of these overflow or vanish.
        for exponent in [-120, -70, 0, 70, 110] {
            tally.check(
                format_args!("nrm2 of {n} near 2^{exponent}"),
                16.0 * EPSILON,
                || {
                    let x = Vec::from_iter(
                        numbers(n, n)
                            .iter()
                            .map(|x| (x + 2.0) * 2f32.powi(exponent)),
                    );
                    let wanted = widened(&x).iter().map(|x| x * x).sum::<f64>().sqrt();
                    Ok((vec![blas.nrm2(&stream.upload(&x)?)?.into()], vec![wanted]))
                },
            );
        }
        let (host, x) = (well_conditioned(n), numbers(1, 3 * n));
        let a = stream.upload(&host)?;
        tally.check(format_args!("gemv of {n}"), 64.0 * EPSILON, || {
            let (x, mut y) = (&x[..n], stream.filled(n, f32::NAN)?);
            blas.gemv(1.0, a.row_major(n, n)?, &stream.upload(x)?, 0.0, &mut y)?;
            Ok((
                widened(&y.to_vec()?),
                product(&widened(&host), &widened(x), n),
            ))
        });
        tally.check(format_args!("trsm of {n}"), 64.0 * EPSILON, || {
            let (mut b, mut lower) = (stream.upload(&x)?, widened(&host));
            let triangle = a.row_major(n, n)?.triangular(Triangle::Lower)?;
            blas.trsm(Side::Left, 1.0, triangle, b.row_major_mut(n, 3)?)?;
            (lower.chunks_mut(n).zip(1..)).for_each(|(row, kept)| row[kept..].fill(0.0));
            Ok((product(&lower, &widened(&b.to_vec()?), n), widened(&x)))
        });
    }
    Ok(())
}

pub(super) fn solvers(
    Trial {
        stream,
        sizes,
        tally,
    }: &mut Trial,
) -> Outcome<()> {
    let solver = Solver::new(stream)?;
    for (&n, exponent) in sizes.iter().zip([0, -40, 40].into_iter().cycle()) {
        let mut host = well_conditioned(n);
        host.iter_mut().for_each(|x| *x *= 2f32.powi(exponent));
        let right = numbers(1, 2 * n);
        for method in ["Cholesky", "LU"] {
            if method == "LU" {
                // So that every step has rows to exchange.
                host.rotate_left(n);
            }
            let case = format_args!("{method} of {n} near 2^{exponent}");
            tally.check(case, 128.0 * EPSILON, || {
                let (mut a, mut b) = (stream.upload(&host)?, stream.upload(&right)?);
                let (a, x) = (a.row_major_mut(n, n)?, b.row_major_mut(n, 2)?);
                match method {
                    "LU" => drop(solver.gesv(a, x)?.check()?),
                    _ => solver.posv(a.hermitian(Triangle::Lower)?, x)?.check()?,
                }
                Ok((
                    product(&widened(&host), &widened(&b.to_vec()?), n),
                    widened(&right),
                ))
            });
        }
    }
    Ok(())
}
