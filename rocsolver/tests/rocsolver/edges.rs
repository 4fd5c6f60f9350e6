//! Empty problems, numbers that are not finite, and refusals, for `sytrf`, the reductions and parts
//! of spectra.

use rocsolver::sys::{rocsolver_alg_mode, rocsolver_function, rocsolver_get_alg_mode};
use rocsolver::{
    Algorithm, Apply, ErrorKind, FailureCause, Jacobi, Result, Side, Subset, Triangle, View,
    ViewMut,
};
use testing::assert_refused;

use crate::support::solver;

const LOWER: Triangle = Triangle::Lower;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_empty_problem_has_an_empty_result() -> Result<()> {
    let solver = solver();
    let room = |len| solver.stream().filled(len, 5f32);
    let (mut a, mut b, mut values, mut q) = (room(0)?, room(0)?, room(0)?, room(4)?);
    let square = a.row_major_mut(0, 0)?.symmetric(LOWER)?;
    let pivots = solver.sysv(square, b.row_major_mut(0, 2)?)?.check()?;
    assert!(pivots.to_vec()?.is_empty());
    let (square, vectors) = (a.row_major_mut(0, 0)?, b.row_major_mut(0, 0)?);
    let counts = solver.heevx(square.hermitian(LOWER)?, 0..0, &mut values, Some(vectors))?;
    assert_eq!(counts.check()?.to_vec()?, [0]);
    let counts = solver.gesvdx(
        a.row_major_mut(2, 0)?,
        0..0,
        &mut values,
        None,
        None,
        Algorithm::Qr,
    )?;
    assert_eq!(counts.check()?.to_vec()?, [0]);
    solver.stev(&mut a, &b, None, Algorithm::Qr)?.check()?;
    solver
        .bdsqr(&mut a, &b, LOWER, None, None, Algorithm::Qr)?
        .check()?;
    assert!(
        solver
            .hetrd(a.row_major_mut(0, 0)?.hermitian(LOWER)?)?
            .diagonal()
            .is_empty()
    );
    solver.geqlf(a.row_major_mut(2, 0)?)?;
    let mut reduced = solver.gebrd(a.row_major_mut(2, 0)?)?;
    solver.orgbr(
        Side::Left,
        a.row_major(2, 0)?,
        &mut reduced,
        q.row_major_mut(2, 2)?,
    )?;
    assert_eq!(q.to_vec()?, [1.0, 0.0, 0.0, 1.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn what_is_not_finite_spoils_only_its_member() -> Result<()> {
    let solver = solver();
    let stream = solver.stream();
    let spoilt = |values: Vec<f32>| {
        let members = values.chunks(values.len() / 2);
        Vec::from_iter(members.map(|member| member.iter().any(|x| !x.is_finite())))
    };
    for (special, place) in [(f32::NAN, 0), (f32::NAN, 3), (f32::INFINITY, 1)] {
        let mut both = [2.0, 1.0, 1.0, -3.0].repeat(2);
        (both[place], both[[0, 2, 1, 3][place]]) = (special, special);
        let mut a = stream.alloc(8)?;
        macro_rules! fresh {
            () => {{
                stream.copy_from_host(&both, &mut a)?;
                a.row_major_mut(2, 2)?.batched(2, 4)?
            }};
        }
        for triangle in [Triangle::Upper, LOWER] {
            let pivots = solver
                .sytrf(fresh!().symmetric(triangle)?)?
                .ignore_failures();
            assert!(pivots.to_vec()?.iter().all(|pivot| pivot.row < 2));
            assert_eq!(spoilt(a.to_vec()?), [true, false]);
        }
        solver.geqlf(fresh!())?;
        assert_eq!(spoilt(a.to_vec()?), [true, false]);
        let reduced = solver.hetrd(fresh!().hermitian(LOWER)?)?;
        assert_eq!(spoilt(reduced.diagonal().to_vec()?), [true, false]);
        assert_eq!(
            spoilt(solver.gebrd(fresh!())?.diagonal().to_vec()?),
            [true, false]
        );

        let [mut x, mut y] = [stream.alloc(2)?, stream.alloc(2)?];
        let outcomes = [
            solver.heevx(fresh!().hermitian(LOWER)?, 1..2, &mut x, None)?,
            solver.gesvdx(fresh!(), 0..1, &mut y, None, None, Algorithm::Qr)?,
        ];
        for (outcome, values) in outcomes.iter().zip([x, y]) {
            let failures =
                Vec::from_iter(outcome.failures()?.iter().map(|it| (it.member, it.cause)));
            assert_eq!(failures, [(0, FailureCause::NotConverged)]);
            assert_eq!(spoilt(values.to_vec()?), [true, false]);
        }
        let (mut d, e) = (
            stream.upload(&[1.0, 2.0, 3.0])?,
            stream.upload(&[1.0, special])?,
        );
        assert!(
            solver
                .stev(&mut d, &e, None, Algorithm::Qr)?
                .check()
                .is_err()
        );
        let mut d = stream.upload(&[1.0, 2.0, 3.0])?;
        assert!(
            solver
                .bdsqr(&mut d, &e, LOWER, None, None, Algorithm::Qr)?
                .check()
                .is_err()
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn equal_eigenvalues_keep_their_places() -> Result<()> {
    let solver = solver();
    let stream = solver.stream();
    let diagonal = |k: usize| {
        if k.is_multiple_of(5) {
            [2f32, 1.0, 2.0, 1.0][k / 5]
        } else {
            0.0
        }
    };
    let (mut a, mut values) = (
        stream.upload(&Vec::from_iter((0..16).map(diagonal)))?,
        stream.alloc(2)?,
    );
    let counts = solver.heevx(
        a.row_major_mut(4, 4)?.hermitian(LOWER)?,
        1..3,
        &mut values,
        None,
    )?;
    assert_eq!(
        (counts.check()?.to_vec()?, values.to_vec()?),
        (vec![2], vec![1.0, 2.0])
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU, ROCm 6.4: run `cargo xtask test`"]
fn a_hybrid_call_leaves_the_handle_in_its_mode() -> Result<()> {
    let solver = solver();
    let (mut d, e) = (
        solver.stream().upload(&[3f32, -4.0])?,
        solver.stream().zeros(1)?,
    );
    solver
        .bdsqr(&mut d, &e, LOWER, None, None, Algorithm::HybridQr)?
        .check()?;
    assert_eq!(d.to_vec()?, [4.0, 3.0]);
    let mut mode = rocsolver_alg_mode::rocsolver_alg_mode_mixed;
    solver.blas().with_raw(|handle, _| {
        let function = rocsolver_function::rocsolver_function_bdsqr;
        // SAFETY: the handle is locked, and rocSOLVER writes one mode.
        let status = unsafe { rocsolver_get_alg_mode(handle, function, &raw mut mode) };
        rocblas::Error::check("rocsolver_get_alg_mode", status)
    })?;
    assert_eq!(mode, rocsolver_alg_mode::rocsolver_alg_mode_gpu);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn operands_that_do_not_fit_are_refused() -> Result<()> {
    let (solver, invalid) = (solver(), ErrorKind::InvalidArgument);
    let room = |len| solver.stream().filled(len, 1f32);
    let (mut a, mut b, mut values) = (room(12)?, room(12)?, room(2)?);
    let pivots = solver
        .sytrf(a.row_major_mut(2, 2)?.symmetric(LOWER)?)?
        .ignore_failures();
    for (n, triangle) in [(3, LOWER), (2, Triangle::Upper)] {
        let solved = solver.sytrs(
            a.row_major(n, n)?.symmetric(triangle)?,
            &pivots,
            b.row_major_mut(n, 1)?,
        );
        assert_refused(solved, invalid, "the pivots are for 1 Lower of 2x2");
    }
    let (above, up_to) = (f64::NAN, 1.0);
    let subsets = [
        (Subset::from(2..4), "2..4 are not places among 3 values"),
        (Subset::from(0..1), "values has 2 elements, where 1"),
        (Subset::Interval { above, up_to }, "(NaN, 1] is no interval"),
        (Subset::from(0..2), "the vectors is 3x3, where 3x2"),
    ];
    for (subset, words) in subsets {
        let (a, vectors) = (
            a.row_major_mut(3, 3)?.hermitian(LOWER)?,
            b.row_major_mut(3, 3)?,
        );
        assert_refused(
            solver.heevx(a, subset, &mut values, Some(vectors)),
            invalid,
            words,
        );
    }
    let mut reduced = solver.gebrd(a.row_major_mut(4, 3)?)?;
    let formed = solver.orgbr(
        Side::Left,
        a.row_major(4, 3)?,
        &mut reduced,
        b.row_major_mut(4, 2)?,
    );
    assert_refused(formed, invalid, "the factor is 4x2, where 4x3");
    let (reflected, c) = (a.row_major_mut(4, 3)?, b.row_major_mut(4, 1)?);
    let product = solver.ormbr(
        Side::Right,
        Side::Left,
        Apply::Q,
        reflected,
        &mut reduced,
        c,
    );
    assert_refused(product, invalid, "C is 4x1, where 3x1");
    let found = solver.stev(&mut a, &values, None, Algorithm::Qr);
    assert_refused(found, invalid, "off_diagonal has 2 elements, where 11");
    let found = solver.stev(&mut a, &values, None, Algorithm::Jacobi(Jacobi::default()));
    assert_refused(found, ErrorKind::NotSupported, "no Jacobi");
    Ok(())
}
