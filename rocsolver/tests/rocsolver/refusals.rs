//! Operands that do not fit together.

use rocsolver::{
    Algorithm, Apply, Eigenvectors, ErrorKind, Jacobi, Pencil, Pivots, Result, Side, Triangle,
    View, ViewMut,
};
use testing::assert_refused_exactly;

use crate::support::solver;

#[track_caller]
fn assert_invalid<V: std::fmt::Debug>(outcome: Result<V>, message: &str) {
    assert_refused_exactly(outcome, ErrorKind::InvalidArgument, message);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn pivots_fit_only_their_own_shape_and_batch() -> Result<()> {
    let solver = solver();
    let stream = solver.stream();
    let (mut a, mut b) = (stream.filled(9, 1.0f32)?, stream.filled(9, 1.0f32)?);
    // These have two steps too, but may name a third row.
    let tall = solver.getrf(a.column_major_mut(3, 2)?)?.ignore_failures();
    assert_invalid(
        solver.getrs(a.column_major(2, 2)?, &tall, b.column_major_mut(2, 1)?),
        "getrs: the pivots are for 1 of 3x2, not for 1 of 2x2",
    );
    assert_invalid(
        solver.getri(
            a.column_major_mut(2, 2)?.batched(2, 4)?,
            &Pivots::upload(stream, 2, 1, &[1, 1])?,
        ),
        "getri: the pivots are for 1 of 2x2, not for 2 of 2x2",
    );
    assert_invalid(
        Pivots::upload(stream, 2, 1, &[0, 2]),
        "Pivots::upload: a matrix of 2 rows has no row 2",
    );
    assert_invalid(
        Pivots::upload(stream, 2, 2, &[0, 1]),
        "Pivots::upload: 2 exchanges are not 2 for each of 2 members",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn shapes_are_checked_before_anything_is_overwritten() -> Result<()> {
    let (solver, lower, skip, qr) = (solver(), Triangle::Lower, Eigenvectors::Skip, Algorithm::Qr);
    let stream = solver.stream();
    let (mut a, mut b, mut values) = (
        stream.filled(9, 2.0f32)?,
        stream.zeros(9)?,
        stream.zeros(2)?,
    );
    assert_invalid(
        solver.gesv(a.row_major_mut(2, 3)?, b.row_major_mut(2, 1)?),
        "gesv: A is 2x3, where 2x2 is needed",
    );
    assert_invalid(
        solver.gesv(a.row_major_mut(2, 2)?, b.row_major_mut(3, 1)?),
        "gesv: B is 3x1, where 2x1 is needed",
    );
    assert_invalid(
        solver.posv(
            a.row_major_mut(2, 2)?.hermitian(lower)?,
            b.row_major_mut(2, 1)?.batched(2, 2)?,
        ),
        "posv: B has 2 members, where 1 are needed",
    );
    assert_invalid(
        solver.gels(a.row_major_mut(2, 3)?, b.row_major_mut(2, 1)?),
        "gels: B is 2x1, where 3x1 is needed",
    );
    assert_invalid(
        solver.syev(
            a.row_major_mut(3, 3)?.symmetric(lower)?,
            &mut values,
            skip,
            qr,
        ),
        "heev: values has 2 elements, where 3 are needed",
    );
    assert_invalid(
        solver.gesvd(
            a.row_major_mut(3, 2)?,
            &mut values,
            Some(b.row_major_mut(3, 1)?),
            None,
            qr,
        ),
        "gesvd: U is 3x1, where 3x2 is needed",
    );
    assert_invalid(
        solver.gesvd(
            a.row_major_mut(3, 2)?,
            &mut values,
            None,
            None,
            Algorithm::Jacobi(Jacobi::default().max_sweeps(0)),
        ),
        "gesvd: Jacobi's iteration cannot stop at a tolerance of 0 or after 0 sweeps",
    );
    let upper = b.row_major_mut(2, 2)?.symmetric(Triangle::Upper)?;
    assert_refused_exactly(
        solver.sygv(
            Pencil::Ax,
            a.row_major_mut(2, 2)?.symmetric(lower)?,
            upper,
            &mut values,
            skip,
            qr,
        ),
        ErrorKind::NotSupported,
        "hegv: A stores its Lower triangle, but B its Upper",
    );
    assert_refused_exactly(
        solver.getrf(a.row_major_mut(0, 1 << 31)?),
        ErrorKind::NotSupported,
        "getrf: a size, a batch or a matrix's span of 2147483648 is past rocSOLVER's 32 bits",
    );
    assert_refused_exactly(
        solver.stev(&mut values, b.slice(..1)?, None, Algorithm::DivideAndJacobi),
        ErrorKind::NotSupported,
        "stev: rocSOLVER has no Jacobi rotations for it",
    );
    assert_eq!(a.to_vec()?, [2.0; 9]);

    let mut reflectors = solver.geqrf(a.row_major_mut(3, 2)?)?;
    assert_invalid(
        solver.orgqr(a.row_major_mut(3, 1)?, &mut reflectors),
        "orgqr: Q is 3x1, where 3x2 is needed",
    );
    assert_invalid(
        solver.ormqr(
            Side::Right,
            Apply::Q,
            a.row_major_mut(3, 2)?,
            &mut reflectors,
            b.row_major_mut(3, 2)?,
        ),
        "ormqr: C is 3x2, where 3x3 is needed",
    );
    Ok(())
}
