//! `reduce`, `sort`, `indexing` and `conv`.

use hip::{Grid, bf16, f16};

use crate::number::{Number, assert_near, sample, zeros};
use crate::{STREAM, launch};

const ROWS: usize = 3;
const COLUMNS: usize = 200;
const N: usize = ROWS * COLUMNS;

fn check<T: Number>() {
    let named = |name| format!("{name}_{}", T::NAME);
    let ((x, xs), mut out, mut of_rows) = (sample::<T>(N, 0.5), zeros::<T>(N), zeros::<T>(ROWS));
    let (rows, columns) = (|| xs.chunks(COLUMNS), COLUMNS as i32);
    let layout = STREAM.upload(&[ROWS, COLUMNS, COLUMNS, 1]).unwrap();

    launch!(
        named("softmax"),
        Grid::new(ROWS, [1, 32]),
        &x,
        &mut out,
        columns
    );
    let softmax = rows().flat_map(|row| {
        row.iter()
            .map(|x| x.exp() / row.iter().map(|x| x.exp()).sum::<f64>())
    });
    assert_near("softmax", &out, softmax, 0.1);

    // With one warp, and with several, which meet in shared memory. It sums in `f32`.
    let (gain, gains) = sample::<T>(COLUMNS, 3.0);
    for threads in [32, 1024] {
        launch!(
            named("rmsnorm"),
            Grid::new(ROWS, threads),
            &x,
            &mut out,
            &gain,
            columns,
            threads as i32,
            0f32
        );
        let size = |row: &[f64]| (row.iter().map(|x| x * x).sum::<f64>() / COLUMNS as f64).sqrt();
        let normalized = rows().flat_map(|row| {
            row.iter()
                .zip(&gains)
                .map(move |(x, gain)| x * gain / size(row))
        });
        assert_near(
            "rmsnorm",
            &out,
            normalized,
            (4.0 * f32::EPSILON as f64 / T::EPSILON).max(1.0),
        );
    }

    launch!(
        named("fast_max"),
        Grid::new(ROWS, 256),
        N,
        COLUMNS,
        2usize,
        &layout,
        &x,
        &mut of_rows
    );
    assert_near(
        "max",
        &of_rows,
        rows().map(|row| row.iter().copied().fold(f64::MIN, f64::max)),
        0.0,
    );
    launch!(
        named("fast_sum"),
        Grid::new(ROWS, 256),
        N,
        COLUMNS,
        2usize,
        &layout,
        &x,
        &mut of_rows
    );
    assert_near("sum", &of_rows, rows().map(|row| row.iter().sum()), 32.0);

    let mut order = zeros::<u32>(N);
    launch!(
        named("asort_asc"),
        Grid::new(ROWS, 256).with_shared_bytes(1024),
        &x,
        &mut order,
        columns,
        256
    );
    for (row, order) in rows().zip(order.to_vec().unwrap().chunks(COLUMNS)) {
        let mut sorted = row.to_vec();
        sorted.sort_by(f64::total_cmp);
        assert_eq!(
            Vec::from_iter(order.iter().map(|&at| row[at as usize])),
            sorted
        );
    }

    let (grid, picks) = (Grid::for_elements(N), [2u32, 0, 2]);
    let ids = STREAM.upload(&picks).unwrap();
    launch!(
        named("is_u32"),
        grid,
        N,
        2usize,
        &layout,
        &ids,
        &x,
        &mut out,
        1usize,
        ROWS,
        ROWS,
        COLUMNS
    );
    assert_near(
        "select",
        &out,
        (0..N).map(|i| xs[picks[i / COLUMNS] as usize * COLUMNS + i % COLUMNS]),
        0.0,
    );

    // The rows are the channels of one signal, and the filter has two taps.
    let ((filter, taps), mut signal) = (sample::<T>(2 * ROWS, 4.0), zeros::<T>(COLUMNS - 1));
    let layouts = STREAM
        .upload(&[1, ROWS, COLUMNS, N, COLUMNS, 1, 1, ROWS, 2, 2 * ROWS, 2, 1])
        .unwrap();
    launch!(
        named("conv1d"),
        grid,
        N,
        COLUMNS - 1,
        1usize,
        0usize,
        1usize,
        &layouts,
        &x,
        &filter,
        &mut signal
    );
    let at = |i: usize| {
        (0..2 * ROWS)
            .map(|tap| taps[tap] * xs[tap / 2 * COLUMNS + i + tap % 2])
            .sum()
    };
    assert_near("conv1d", &signal, (0..COLUMNS - 1).map(at), 8.0);
}

#[test]
#[ignore = "needs a GPU, gfx90a or gfx1100: run `cargo xtask test --full`"]
fn each_float_gives_the_cpus_results() {
    check::<f64>();
    check::<f32>();
    check::<f16>();
    check::<bf16>();
}
