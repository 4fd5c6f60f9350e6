//! rocSOLVER's log, which is one for the process.

use rocsolver::{ErrorKind, Log, Logging, Result, Solver, ViewMut};
use testing::{assert_refused, in_own_process, in_own_process_with};

use crate::support::solver;

/// Factors a column of `n` ones.
fn factor(solver: &Solver, n: usize) -> Result<()> {
    let mut a = solver.stream().filled(n, 1.0f64)?;
    solver.geqrf(a.column_major_mut(n, 1)?).map(drop)
}

fn record_in_turn() -> Result<()> {
    let (solver, nothing) = (solver(), Logging::default());
    let mut log = Log::start(nothing.bench(true))?;
    assert_refused(Log::start(nothing), ErrorKind::InvalidState, "open already");
    assert_refused(
        log.record(nothing.depth(0)),
        ErrorKind::InvalidArgument,
        "a depth of 0",
    );
    factor(&solver, 11)?;
    log.pause()?;
    factor(&solver, 12)?;

    eprintln!("@trace");
    log.record(nothing.trace(true).kernels(true).depth(9))?;
    std::thread::scope(|scope| {
        for (solver, n) in [(solver.clone(), 13), (self::solver(), 14)] {
            scope.spawn(move || (0..3).for_each(|_| factor(&solver, n).unwrap()));
        }
    });

    log.record(nothing.profile(true))?;
    let captured = solver.stream().capture(|| factor(&solver, 15));
    assert_refused(captured, ErrorKind::InvalidState, "geqrf");
    for (mark, is_flushed) in [("@written", false), ("@flushed", true)] {
        factor(&solver, 15)?;
        eprintln!("{mark}");
        match is_flushed {
            true => log.flush_profile()?,
            false => log.write_profile()?,
        }
    }
    factor(&solver, 15)?;
    eprintln!("@dropped");
    drop(log);

    eprintln!("@after");
    factor(&solver, 16)?;
    Log::start(nothing).map(drop)
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_log_records_what_it_is_asked_for() {
    let printed = in_own_process(|| record_in_turn().unwrap());
    if testing::is_rerun() {
        return;
    }
    let parts = Vec::from_iter(printed.split('@'));
    let [bench, trace, written, flushed, dropped, after] = parts[..] else {
        panic!("{printed}");
    };
    assert!(
        bench.contains("-f geqrf -r d -m 11 -n 1") && !bench.contains("12"),
        "{bench}"
    );
    for n in [13, 14] {
        let call = format!("rocsolver_geqrf_template (m: {n}, n: 1");
        assert_eq!(trace.matches(&call).count(), 3, "{trace}");
    }
    assert!(
        trace.contains("larfg") && trace.contains("restore_diag"),
        "{trace}"
    );
    for (profile, calls) in [(written, 1), (flushed, 2), (dropped, 1)] {
        assert!(
            profile.contains(&format!("geqrf_template: Calls: {calls},")),
            "{profile}"
        );
    }
    assert!(!after.contains("geqrf"), "{after}");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_file_that_cannot_be_made_is_an_error_each_time() {
    let beneath_a_file = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml/log");
    in_own_process_with(&[("ROCSOLVER_LOG_PATH", beneath_a_file)], || {
        for _ in 0..2 {
            let log = Log::start(Logging::default().trace(true));
            assert_refused(log, ErrorKind::InvalidState, "cannot be made");
        }
    });
}
