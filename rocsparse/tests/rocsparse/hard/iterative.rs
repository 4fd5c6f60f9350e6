//! Triangular solves by Jacobi's iteration.

use rocsparse::ErrorKind::{InvalidArgument, InvalidState, NotSupported};
use rocsparse::*;
use testing::assert_refused;

use super::{Case, Hardship, QUICK, all_hardships, sweep};
use crate::solves::{definite, triangle_of};
use crate::support::*;

sweeps! {
    iterative_solves: iterates,
    iterative_solves_in_other_formats: iterates_in_other_formats,
}

fn jacobi(a: &Dense, b: &Dense, sweeps: usize) -> Dense {
    let beside = a.keep(|i, j| i != j);
    (0..sweeps).fold(b.map(|_, _, _| C::ZERO), |x, _| {
        let sums = beside.times(&x);
        b.map(|i, _, it| (it - sums.at(i, 0)) / a.at(i, i))
    })
}

fn iterates<T: Number>(case: &mut Case<'_>) {
    iterates_in::<T>(case, 0);
}

fn iterates_in_other_formats<T: Number>(case: &mut Case<'_>) {
    // `Csr64` half of the time.
    let format = case.rng.choice([1, 1, 2, 3]).unwrap();
    iterates_in::<T>(case, format);
}

fn iterates_in<T: Number>(case: &mut Case<'_>, format: usize) {
    let (sparse, [n], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let whole = case.dominant::<T>(n, false);
    for (triangle, diagonal) in [
        (Triangle::Lower, Diagonal::Stored),
        (Triangle::Upper, Diagonal::Stored),
        (Triangle::Lower, Diagonal::Unit),
        (Triangle::Upper, Diagonal::Unit),
    ] {
        let (p, whole) = match diagonal {
            Diagonal::Unit => (0, whole.keep(|i, j| i != j || i % 2 == 1)),
            Diagonal::Stored => (p, whole.clone()),
        };
        let (stored, turn) = (
            Solvable::<T>::new(sparse, &whole.scaled(p), format),
            case.rng.u8(..4),
        );
        let (a, host) = match turn {
            0 => (stored.view().t(), whole.t()),
            1 => (stored.view().adjoint(), whole.adjoint()),
            _ => (stored.view(), whole.clone()),
        };
        let solver = sparse
            .triangular_solver(a, triangle, diagonal)
            .unwrap()
            .unwrap();
        let (b, sweeps) = (case.dense::<T>([n, 1]), case.rng.usize(1..5));
        let b = case.spoil(1, b);
        let mut x = b.map(|_, _, _| f64::NAN.into()).vector::<T>(sparse);
        solver
            .solve_iteratively(sweeps, a, &b.scaled(p + q).vector(sparse), &mut x)
            .unwrap()
            .unwrap();
        let wanted = jacobi(&triangle_of(&host, triangle, diagonal), &b, sweeps);
        let what = format!("{n} rows, {triangle:?}, {diagonal:?}, turn {turn}, {sweeps} sweeps");
        Dense::column(&x)
            .scaled(-q)
            .assert_near::<T>(&wanted, &what);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_preconditioner_is_exact_after_enough_sweeps() -> Result<()> {
    let (sparse, host) = (sparse(), definite::<Complex32>(5, 1.0));
    let (a, b) = (
        host.csr::<Complex32>(&sparse),
        Dense::random::<Complex32>(2, [5, 1], 1.0),
    );
    for solver in [sparse.ilu0(&a)??, sparse.ic0(&a)??] {
        let mut x = sparse.stream().zeros(5)?;
        solver.solve_iteratively(5, &b.vector(&sparse), &mut x)?;
        host.times(&Dense::column(&x))
            .assert_near::<Complex32>(&b, "exact");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_iterative_solve_names_a_zero_pivot_and_goes_on_afterwards() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let a = Csr::from_triplets(stream, [2, 2], [(0, 0, 2f32), (1, 0, 1.0), (1, 1, 0.0)])?;
    let solver = sparse.triangular_solver(&a, Triangle::Lower, Diagonal::Stored)??;
    let (b, mut x) = (stream.upload(&[2.0, 9.0])?, stream.zeros(2)?);
    assert_eq!(
        solver
            .solve_iteratively(2, &a, &b, &mut x)?
            .unwrap_err()
            .row,
        1
    );
    let a = a.with_values(&stream.upload(&[2.0, 1.0, 4.0])?)?;
    solver.solve_iteratively(2, &a, &b, &mut x)??;
    assert_eq!(x.to_vec()?, [1.0, 2.0]);

    assert_refused(
        solver.solve_iteratively(0, &a, &b, &mut x),
        InvalidArgument,
        "0 sweeps",
    );
    assert_refused(
        solver.solve_iteratively(1, &a, a.values(), &mut x),
        InvalidArgument,
        "b has 3",
    );
    assert_refused(
        solver.solve_iteratively(1, a.t(), &b, &mut x),
        InvalidArgument,
        "not transposed",
    );
    let blocks = sparse.to_bsr(&a, 2)?;
    let of_blocks = sparse.triangular_solver(&blocks, Triangle::Lower, Diagonal::Stored)??;
    assert_refused(
        of_blocks.solve_iteratively(1, &blocks, &b, &mut x),
        NotSupported,
        "not a Bsr",
    );
    stream.capture(|| {
        assert_refused(
            solver.solve_iteratively(1, &a, &b, &mut x),
            InvalidState,
            "solve_iteratively",
        );
        Ok::<_, Error>(())
    })?;
    for size in [0, 2] {
        let identity = Csr::from_triplets(stream, [size; 2], [])?;
        let solver = sparse.triangular_solver(&identity, Triangle::Upper, Diagonal::Unit)??;
        solver.solve_iteratively(1, &identity, b.slice(..size)?, x.slice_mut(..size)?)??;
    }
    assert_eq!(x.to_vec()?, [2.0, 9.0]);
    Ok(())
}
