//! Sparse factors: their failures, refusals and lifetimes. The sweep has their values.

use rocsolver::{ErrorKind, FailureCause, Outcome, Result, SparseMethod, ViewMut};
use testing::{assert_refused, assert_refused_exactly};

use crate::support::solver;

const ORDER: [i32; 3] = [2, 0, 1];
const LU: SparseMethod<'_> = SparseMethod::Lu {
    rows: &ORDER,
    columns: &ORDER,
};
const CHOLESKY: SparseMethod<'_> = SparseMethod::Cholesky { order: &ORDER };

/// Of a tridiagonal matrix.
const OFFSETS: [i32; 4] = [0, 2, 5, 7];
const COLUMNS: [i32; 7] = [0, 1, 0, 1, 2, 1, 2];

/// The middle pivot comes last, and is 2 less than this element.
fn with_middle(middle: f64) -> [f64; 7] {
    [1.0, 1.0, 1.0, middle, 1.0, 1.0, 1.0]
}

fn causes<V>(outcome: &Outcome<V>) -> Result<Vec<FailureCause>> {
    Ok(outcome.failures()?.iter().map(|it| it.cause).collect())
}

#[test]
#[ignore = "needs a GPU, rocsparse: run `cargo xtask test`"]
fn a_bad_pivot_is_an_outcome_and_the_next_values_are_factored() -> Result<()> {
    let solver = solver();
    let stream = solver.stream().clone();
    let (singular, indefinite) = (
        FailureCause::Singular { index: 2 },
        FailureCause::NotPositiveDefinite { index: 2 },
    );
    let bad = [2.0, 1.0, f64::NAN, f64::INFINITY];
    let mut kept = Vec::new();
    for (method, cause, bad) in [(LU, singular, &bad[..1]), (CHOLESKY, indefinite, &bad)] {
        let outcome = solver.csrrf(
            method,
            &OFFSETS,
            &COLUMNS,
            &stream.upload(&with_middle(2.0))?,
        )?;
        assert_eq!(causes(&outcome)?, [cause]);
        let mut factors = outcome.ignore_failures();
        for &middle in bad {
            let outcome = factors.refactor(&stream.upload(&with_middle(middle))?)?;
            assert_eq!(causes(&outcome)?, [cause], "{middle}");
            factors.solve(stream.filled(3, 1.0)?.column_major_mut(3, 1)?)?;
        }
        factors
            .refactor(&stream.upload(&with_middle(6.0))?)?
            .check()?;
        kept.push(factors);
    }

    // They outlive the solver, and their work outlives them.
    drop(solver);
    for factors in kept {
        let mut b = stream.upload(&[3.0, 16.0, 5.0])?;
        factors.solve(b.column_major_mut(3, 1)?)?;
        drop(factors);
        assert_eq!(b.to_vec()?, [1.0, 2.0, 3.0]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU, rocsparse: run `cargo xtask test`"]
fn a_matrix_may_have_no_entries_or_no_rows() -> Result<()> {
    let solver = solver();
    let mut none = solver.stream().zeros::<f32>(0)?;
    for (method, cause) in [
        (LU, FailureCause::Singular { index: 0 }),
        (CHOLESKY, FailureCause::NotPositiveDefinite { index: 0 }),
    ] {
        assert_eq!(
            causes(&solver.csrrf(method, &[0; 4], &[], &none)?)?,
            [cause]
        );
    }
    for method in [
        SparseMethod::Lu {
            rows: &[],
            columns: &[],
        },
        SparseMethod::Cholesky { order: &[] },
    ] {
        let factors = solver.csrrf(method, &[0], &[], &none)?.check()?;
        factors.solve(none.column_major_mut(0, 2)?)?;
        assert_eq!(factors.triangles()?.0.offsets.to_vec()?, [0]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU, rocsparse: run `cargo xtask test`"]
fn patterns_orders_and_shapes_are_checked() -> Result<()> {
    let (solver, invalid) = (solver(), ErrorKind::InvalidArgument);
    let stream = solver.stream();
    let (values, mut b) = (stream.upload(&with_middle(6.0))?, stream.zeros(6)?);
    let ascent = "the offsets do not ascend from 0 to the 7 entries";
    let ordered = |order| SparseMethod::Cholesky { order };
    let bad: [(_, &[i32], &[i32], &str); 11] = [
        (LU, &[], &COLUMNS, ascent),
        (LU, &[1, 2, 5, 7], &COLUMNS, ascent),
        (LU, &[0, 9, 5, 7], &COLUMNS, ascent),
        (LU, &[0, 2, 5, 8], &COLUMNS, ascent),
        (
            LU,
            &OFFSETS,
            &[0, 1, 0, 1, 3, 1, 2],
            "row 1 names column 3 of a 3x3 matrix",
        ),
        (
            LU,
            &OFFSETS,
            &[-1, 1, 0, 1, 2, 1, 2],
            "row 0 names column -1 of a 3x3 matrix",
        ),
        (
            LU,
            &OFFSETS,
            &[0, 1, 0, 1, 2, 2, 2],
            "the columns of row 2 do not ascend, or one is repeated",
        ),
        (
            LU,
            &[0, 1, 2, 3],
            &[0, 1, 2],
            "values has 7 elements, where 3 are needed",
        ),
        (
            ordered(&[0, 1]),
            &OFFSETS,
            &COLUMNS,
            "the order has 2 elements, where 3 are needed",
        ),
        (
            ordered(&[0, 1, 1]),
            &OFFSETS,
            &COLUMNS,
            "the order has 1 twice",
        ),
        (
            ordered(&[0, -1, 1]),
            &OFFSETS,
            &COLUMNS,
            "the order has -1, in a 3x3 matrix",
        ),
    ];
    for (method, offsets, columns, reason) in bad {
        let outcome = solver.csrrf(method, offsets, columns, &values);
        assert_refused_exactly(outcome, invalid, &format!("csrrf: {reason}"));
    }

    let mut lu = solver.csrrf(LU, &OFFSETS, &COLUMNS, &values)?.check()?;
    assert_refused(
        lu.refactor(&b),
        invalid,
        "values has 6 elements, where 7 are needed",
    );
    assert_refused(
        lu.solve(b.column_major_mut(2, 3)?),
        invalid,
        "B is 2x3, where 3x3 is needed",
    );
    let batch = b.column_major_mut(3, 1)?.batched(2, 3)?;
    assert_refused(
        lu.solve(batch),
        invalid,
        "B has 2 members, where 1 are needed",
    );
    let captured = stream.capture(|| lu.solve(b.column_major_mut(3, 2)?));
    assert_refused(captured, ErrorKind::InvalidState, "SparseFactors::solve");
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the simulator, rocsparse: run `cargo xtask test --full`"]
fn simulated_factors_refactor_without_waiting_and_leak_nothing() {
    use testing::simulator::{hold_queues, live_bytes, release_queues};

    testing::in_own_process(|| {
        // With a cache, since to free memory waits for the GPU.
        let stream = hip::Device::new(0).unwrap().create_stream().unwrap();
        let solver = rocsolver::Solver::new(&stream).unwrap();
        let values = stream.upload(&with_middle(6.0)).unwrap();
        let round = |method, is_held: bool| -> Result<u64> {
            let mut factors = solver.csrrf(method, &OFFSETS, &COLUMNS, &values)?.check()?;
            let mut b = stream.upload(&[3.0, 16.0, 5.0].repeat(3))?;
            let (sender, receiver) = std::sync::mpsc::channel();
            let waited = std::thread::scope(|scope| {
                if is_held {
                    hold_queues();
                }
                scope.spawn(|| -> Result<()> {
                    factors.refactor(&values)?.ignore_failures();
                    factors.solve(b.slice_mut(..3)?.column_major_mut(3, 1)?)?;
                    factors.solve(b.slice_mut(3..)?.column_major_mut(3, 2)?)?;
                    sender.send(()).unwrap();
                    Ok(())
                });
                let waited = receiver.recv_timeout(std::time::Duration::from_secs(120));
                release_queues();
                waited
            });
            waited.expect("a routine waits");
            assert_eq!(b.to_vec()?, [1.0, 2.0, 3.0].repeat(3));
            drop(factors);
            Ok(live_bytes())
        };
        for method in [LU, CHOLESKY] {
            let live = [false, true, true].map(|is_held| round(method, is_held).unwrap());
            assert_eq!(live[1], live[2]);
        }
    });
}

/// Loaded later, it could deadlock with another thread's compilation.
#[test]
#[ignore = "needs a GPU, rocsparse: run `cargo xtask test`"]
fn rocsparse_is_open_when_hip_starts() {
    testing::in_own_process(|| {
        hip::Device::new(0).unwrap();
        assert!(hip::sys::Library::Rocsparse.loaded().is_some());
    });
}
