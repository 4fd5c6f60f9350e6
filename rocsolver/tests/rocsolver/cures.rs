//! Inputs on which rocSOLVER alone goes wrong, with their right results.

use hip::Buffer;
use rocsolver::{Algorithm, Eigenvectors, FailureCause, Jacobi, Result, Solver, Triangle, ViewMut};

use crate::spectra::algorithms;
use crate::support::{Dense, assert_close, assert_orthonormal, solver};
use crate::sweep::Dirty;

/// A column-major matrix.
fn upload<T: hip::Pod>(
    solver: &Solver,
    [m, n]: [usize; 2],
    element: impl Fn(usize, usize) -> T,
) -> Result<Buffer<T>> {
    let elements = Vec::from_iter((0..m * n).map(|index| element(index % m, index / m)));
    Ok(solver.stream().upload(&elements)?)
}

fn download<T: hip::Pod + Into<f64>>(buffer: &Buffer<T>, rows: usize) -> Result<Dense> {
    let elements = buffer.to_vec()?.into_iter().map(|x| x.into().into());
    Ok(Dense::from_iterator(rows, buffer.len() / rows, elements))
}

fn diagonal<T: hip::Pod + Into<f64>>(values: &Buffer<T>) -> Result<Dense> {
    Ok(Dense::from_diagonal(
        &download(values, values.len())?.column(0),
    ))
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_large_cholesky_factor_is_right_in_a_graph_too() -> Result<()> {
    let (solver, n) = (solver(), 100);
    let element = |i: usize, j: usize| {
        if i == j {
            9.0
        } else {
            1.0 / (1 + i.abs_diff(j)) as f64
        }
    };
    let (mut given, mut a) = (
        upload(&solver, [n, n], element)?,
        solver.stream().zeros(n * n)?,
    );
    let (graph, outcome) = solver.stream().capture(|| {
        solver.stream().copy(&given, &mut a)?;
        solver.potrf(a.column_major_mut(n, n)?.hermitian(Triangle::Lower)?)
    })?;
    graph.launch()?;
    assert_eq!(outcome.failures()?, []);
    let lower = download(&a, n)?.lower_triangle();
    assert_close::<f64>(&(&lower * lower.transpose()), &download(&given, n)?);

    for index in [70, 40] {
        solver
            .stream()
            .fill(given.slice_mut(index * (n + 1)..=index * (n + 1))?, -1.0)?;
        graph.launch()?;
        assert_eq!(
            outcome.failures()?[0].cause,
            FailureCause::NotPositiveDefinite { index }
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_permutation_is_not_singular() -> Result<()> {
    let (solver, mut random) = (solver(), fastrand::Rng::with_seed(1));
    for n in [21, 24, 32, 40].repeat(4) {
        let mut places = Vec::from_iter(0..n);
        random.shuffle(&mut places);
        let mut a = upload(&solver, [n, n], |i, j| f32::from(places[j] == i))?;
        solver.getrf(a.column_major_mut(n, n)?)?.check()?;
        assert_eq!(download(&a, n)?, Dense::identity(n, n));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_wide_matrix_has_no_pivots_past_its_rows() -> Result<()> {
    let solver = solver();
    let mut a = upload(&solver, [3, 6], |i, j| f32::from(i == j))?;
    solver.getrf(a.column_major_mut(3, 6)?)?.check().map(drop)
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn a_system_with_wide_panels_is_solved() -> Result<()> {
    let (solver, n) = (solver(), 521);
    let element = |i: usize, j: usize| fastrand::Rng::with_seed((i * n + j) as u64).f64() - 0.5;
    let side = |i, _| (0..n).map(|j| element(i, j) * j as f64).sum::<f64>();
    let (mut a, mut b) = (
        upload(&solver, [n, n], element)?,
        upload(&solver, [n, 1], side)?,
    );
    (solver.gesv(a.column_major_mut(n, n)?, b.column_major_mut(n, 1)?)?).check()?;
    for (j, x) in b.to_vec()?.into_iter().enumerate() {
        assert!((x - j as f64).abs() < 1e-6, "{j}: {x}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_batch_is_pivoted_on_both_sides_of_8192_rows() -> Result<()> {
    let (solver, n) = (solver(), 12);
    for m in [100, 8192, 8198] {
        let element = |i: usize, j: usize| if i == m - 1 - 3 * j { 4.0f32 } else { 0.0 };
        let mut a = upload(&solver, [m, 2 * n], element)?;
        let pivots = solver
            .getrf(a.column_major_mut(m, n)?.batched(2, m * n)?)?
            .check()?;
        assert_eq!(
            pivots.to_vec()?,
            Vec::from_iter((0..2 * n).map(|j| m - 1 - 3 * j))
        );
        let wanted = Dense::from_fn(m, 2 * n, |i, j| (4.0 * f64::from(i == j % n)).into());
        assert!(download(&a, m)? == wanted);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_lu_by_halves_solves_its_system() -> Result<()> {
    let (solver, n, mut random) = (solver(), 530, fastrand::Rng::with_seed(1));
    let host = Vec::from_iter((0..n * n).map(|_| random.f64() - 0.5));
    let sums = Vec::from_iter(host.chunks(n).map(|row| row.iter().sum::<f64>()));
    let (mut a, mut x) = (
        solver.stream().upload(&host)?,
        solver.stream().upload(&sums)?,
    );
    (solver.gesv(a.row_major_mut(n, n)?, x.row_major_mut(n, 1)?)?).check()?;
    assert!(x.to_vec()?.iter().all(|x| (x - 1.0).abs() < 1e-9));
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_spectrum_scales_with_its_matrix() -> Result<()> {
    let solver = solver();
    let scales = [1e-37f32, 1e-25, 1e-9, 1e-6, 1e-5, 1e9, 1e25, 5e37];
    for (index, scale) in scales.into_iter().enumerate() {
        // The second-difference matrix, whose spectrum is known.
        let n = [3, 4, 20][index % 3];
        let element = |i: usize, j: usize| [2.0, -1.0, 0.0][i.abs_diff(j).min(2)] * scale;
        let value = |k: usize| 2.0 - 2.0 * (k as f64 * std::f64::consts::PI / (n + 1) as f64).cos();
        let wanted = |place: &dyn Fn(usize) -> usize| {
            Dense::from_fn(n, 1, |k, _| (value(place(k)) * f64::from(scale)).into())
        };
        for algorithm in algorithms() {
            let (mut a, mut values) = (
                upload(&solver, [n, n], element)?,
                solver.stream().zeros::<f32>(n)?,
            );
            let a = a.column_major_mut(n, n)?.symmetric(Triangle::Lower)?;
            solver
                .syev(a, &mut values, Eigenvectors::Overwrite, algorithm)?
                .check()?;
            assert_close::<f32>(&download(&values, n)?, &wanted(&|k| k + 1));
            let mut a = upload(&solver, [n, n], element)?;
            solver
                .gesvd(
                    a.column_major_mut(n, n)?,
                    &mut values,
                    None,
                    None,
                    algorithm,
                )?
                .check()?;
            assert_close::<f32>(&download(&values, n)?, &wanted(&|k| n - k));
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn close_singular_values_lead_no_kernel_astray() -> Result<()> {
    // What rocSOLVER reads past its table of blocks comes from the workspace.
    let (mut handle, mut random) = (Dirty::new(), fastrand::Rng::with_seed(7));
    for case in 0..72 {
        let (n, noise) = (
            3 + case / 54 * 2,
            [3e-16, 1e-15, 4e-15, 2e-14, 1e-13, 1e-9][case % 6],
        );
        let solver = handle.soiled(n);
        let draws = Vec::from_iter((0..n * n).map(|_| 2.0 * random.f64() - 1.0));
        let mut a = upload(solver, [n, n], |i, j| {
            let draw = draws[i + j * n];
            noise * draw * f64::from(i <= j) + draw.signum() * f64::from(i == j)
        })?;
        let given = download(&a, n)?;
        let [mut s, mut u, mut vh] =
            [n, n * n, n * n].map(|len| solver.stream().zeros::<f64>(len).unwrap());
        let (left, right) = (
            Some(u.column_major_mut(n, n)?),
            Some(vh.column_major_mut(n, n)?),
        );
        solver
            .gesvd(
                a.column_major_mut(n, n)?,
                &mut s,
                left,
                right,
                Algorithm::Qr,
            )?
            .check()?;
        assert_close::<f64>(
            &(download(&u, n)? * diagonal(&s)? * download(&vh, n)?),
            &given,
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn small_singular_values_keep_their_digits() -> Result<()> {
    let (solver, n) = (solver(), 10);
    let hilbert = |i: usize, j: usize| 1.0 / (1 + i + j) as f64;
    let wanted = Dense::from_fn(n, n, |i, j| hilbert(i, j).into()).singular_values();
    // As in LAPACK, a few roundings of the largest value.
    let tolerance = 2.0 * n as f64 * f64::EPSILON * wanted[0];
    for algorithm in algorithms() {
        let (mut a, mut values) = (
            upload(&solver, [n, n], hilbert)?,
            solver.stream().zeros::<f64>(n)?,
        );
        solver
            .gesvd(
                a.column_major_mut(n, n)?,
                &mut values,
                None,
                None,
                algorithm,
            )?
            .check()?;
        for (got, wanted) in values.to_vec()?.iter().zip(&wanted) {
            assert!(
                (got - wanted).abs() < tolerance,
                "{algorithm:?}: {got:e} for {wanted:e}"
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_vectors_of_a_matrix_of_ones_are_orthonormal() -> Result<()> {
    let solver = solver();
    for n in [10, 13, 15, 19, 24] {
        let ones = || solver.stream().filled(n * n, 1f32);
        let (mut a, mut values) = (ones()?, solver.stream().zeros::<f32>(n)?);
        let symmetric = a.column_major_mut(n, n)?.symmetric(Triangle::Lower)?;
        solver
            .syev(
                symmetric,
                &mut values,
                Eigenvectors::Overwrite,
                Algorithm::Qr,
            )?
            .check()?;
        assert_orthonormal::<f32>(&download(&a, n)?);
        let mut a = ones()?;
        let mut reflectors = solver.geqrf(a.column_major_mut(n, n)?)?;
        solver.orgqr(a.column_major_mut(n, n)?, &mut reflectors)?;
        assert_orthonormal::<f32>(&download(&a, n)?);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn columns_of_very_different_scales_are_fitted() -> Result<()> {
    let (solver, scales) = (solver(), [1e30, 1.0, 1e-30f32]);
    let power = |i: usize, j: usize| (i as f32).powi(j as i32);
    let mut a = upload(&solver, [5, 3], |i, j| power(i, j) * scales[j])?;
    let mut b = upload(&solver, [5, 1], |i, _| {
        (0..3).map(|j| power(i, j)).sum::<f32>()
    })?;
    solver
        .gels(a.column_major_mut(5, 3)?, b.column_major_mut(5, 1)?)?
        .check()?;
    for (x, scale) in b.to_vec()?.into_iter().zip(scales) {
        assert!((x * scale - 1.0).abs() < 1e-4, "{x:e}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_solution_near_the_smallest_number_keeps_its_digits() -> Result<()> {
    // With few columns, rocSOLVER uses no matrix product up to about 500 rows.
    let (solver, n, lower) = (solver(), 520, Triangle::Lower);
    let wanted = |i: usize, j: usize| [2.5e-38f32, 1.0][j] * (1 + i % 2) as f32;
    let mut errors = Vec::new();
    for scale in [1.0, 1e37f32] {
        // A multiple of the identity, and a quarter of the mean.
        let element = |i, j| (0.25 / n as f32 + 0.75 * f32::from(i == j)) * scale;
        let side = |i, j| (0.75 * wanted(i, j) + 0.375 * wanted(0, j)) * scale;
        let system = || {
            Ok::<_, rocsolver::Error>((
                upload(&solver, [n, n], element)?,
                upload(&solver, [n, 2], side)?,
            ))
        };
        let ((mut lu, mut x), (mut cholesky, mut y)) = (system()?, system()?);
        solver
            .gesv(lu.column_major_mut(n, n)?, x.column_major_mut(n, 2)?)?
            .check()?;
        let a = cholesky.column_major_mut(n, n)?.hermitian(lower)?;
        solver.posv(a, y.column_major_mut(n, 2)?)?.check()?;
        for solution in [x.to_vec()?, y.to_vec()?] {
            let error = |index: usize| (solution[index] / wanted(index % n, index / n) - 1.0).abs();
            errors.push((0..2 * n).map(error).max_by(f32::total_cmp).unwrap());
        }
    }
    assert!(errors.iter().all(|&error| error < 1e-4), "{errors:?}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn jacobi_stops_when_it_should_at_each_size() -> Result<()> {
    let solver = solver();
    // One wave, a kernel of ours, and blocks.
    for n in [6, 20, 60] {
        let run = |element: &dyn Fn(usize, usize) -> f32, jacobi| -> Result<_> {
            let (mut a, mut values) = (
                upload(&solver, [n, n], element)?,
                solver.stream().filled(n, 1f32)?,
            );
            let a = a.column_major_mut(n, n)?.symmetric(Triangle::Lower)?;
            let outcome = solver.syev(
                a,
                &mut values,
                Eigenvectors::Skip,
                Algorithm::Jacobi(jacobi),
            )?;
            Ok((outcome.info().to_vec()?[0], values.to_vec()?))
        };
        let (hilbert, hasty) = (
            |i, j| 1.0 / (1 + i + j) as f32,
            Jacobi::default().max_sweeps(1),
        );
        assert_eq!(run(&hilbert, hasty)?.0, 1);
        assert_eq!(run(&hilbert, hasty.tolerance(0.5))?.0, 0);
        assert_eq!(run(&|_, _| 0.0, hasty)?, (0, vec![0.0; n]));
    }
    Ok(())
}
