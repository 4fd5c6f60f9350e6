//! The figures and the log for those who tune.

use hipblaslt::ErrorKind::InvalidState;
use hipblaslt::{BlasLt, LoggedBenchmark, Result, Tiling, View, ViewMut};
use testing::{assert_refused, in_own_process_with};

use crate::case::handle;

/// Into a row-major `D`, with sums of 8 terms.
fn multiply(lt: &BlasLt, [m, n]: [usize; 2]) -> Result<()> {
    let stream = lt.stream();
    let (a, b, mut d) = (
        stream.zeros::<f32>(m * 8)?,
        stream.zeros(8 * n)?,
        stream.zeros::<f32>(m * n)?,
    );
    lt.matmul(
        a.row_major(m, 8)?,
        b.row_major(8, n)?,
        d.row_major_mut(m, n)?,
    )
    .run()
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_tiling_is_that_of_the_last_product() {
    if !testing::is_rerun() {
        assert_refused(
            Tiling::of_last_product(),
            InvalidState,
            "HIPBLASLT_BENCH_PERF",
        );
    }
    in_own_process_with(&[("HIPBLASLT_BENCH_PERF", "1")], || {
        let lt = handle();
        assert_refused(
            Tiling::of_last_product(),
            InvalidState,
            "no product has run",
        );
        // The third is in the handle's cache.
        for [m, n] in [[3, 67], [131, 5], [3, 67]] {
            multiply(&lt, [m, n]).unwrap();
            let it = Tiling::of_last_product().unwrap();
            let is_near = |x: f64, y: f64| (x / y - 1.0).abs() < 1e-5;
            // With these primes, only the right size gives a whole number of elements.
            for (size, share) in [n, m].into_iter().zip(it.tile_shares) {
                let covered = size as f64 / share;
                assert!(share < 1.0 && is_near(covered, covered.round()), "{it:?}");
            }
            let tiles = it.tiles_per_compute_unit;
            assert!(
                is_near(it.compute_unit_share, tiles / tiles.ceil()),
                "{it:?}"
            );
            let shares =
                it.tile_shares[0] * it.tile_shares[1] * it.compute_unit_share * it.wave_share;
            assert!(is_near(it.total_share, shares), "{it:?}");
            assert!(it.bytes_written >= 4 * m * n && it.bytes_read > 0, "{it:?}");
        }
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn logged_commands_have_the_settings() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let variables = [
        ("HIPBLASLT_LOG_MASK", "32"),
        ("HIPBLASLT_LOG_FILE", log.path().to_str().unwrap()),
    ];
    in_own_process_with(&variables, || {
        let lt = handle();
        assert!(
            lt.revision()
                .unwrap()
                .bytes()
                .all(|byte| byte.is_ascii_graphic())
        );
        multiply(&lt, [2, 2]).unwrap();
        let settings = LoggedBenchmark::new(100)
            .warm_up_runs(7)
            .rotating_mebibytes(512);
        settings.flush_instructions(true).apply().unwrap();
        multiply(&lt, [2, 2]).unwrap();
    });
    if !testing::is_rerun() {
        let log = std::fs::read_to_string(log.path()).unwrap();
        let commands = Vec::from_iter(
            log.lines()
                .map(|it| Vec::from_iter(it.split_whitespace()).join(" ")),
        );
        assert!(
            commands[0].contains("--iters 0") && !commands[0].contains("--flush"),
            "{log}"
        );
        for option in ["--iters 100", "--cold_iters 7", "--rotating 512", "--flush"] {
            assert!(commands[1].contains(option), "{log}");
        }
    }
}
