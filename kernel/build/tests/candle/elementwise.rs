//! `unary`, `binary`, `affine`, `cast`, `fill` and `ternary`.

use std::ops::{Add, Div, Mul, Sub};

use hip::{F8E4M3, Grid, bf16, f16};

use crate::number::{CONTIGUOUS, Number, assert_near, sample, zeros};
use crate::{STREAM, launch};

const N: usize = 301;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

fn check<T: Number>() {
    let (grid, ending) = (Grid::for_elements(N), T::NAME);
    let ((x, xs), (y, ys), mut out) = (sample::<T>(N, 0.5), sample::<T>(N, 2.0), zeros::<T>(N));
    let pairs = || xs.iter().copied().zip(ys.iter().copied());
    // Some files spell it so.
    let other_ending = ending.replace("f8", "fp8");
    for (name, function) in [
        ("neg", (|x| -x) as Unary),
        ("recip", f64::recip),
        ("exp", f64::exp),
        ("log", f64::ln),
        ("sin", f64::sin),
        ("cos", f64::cos),
        ("tanh", f64::tanh),
        ("ceil", f64::ceil),
        ("floor", f64::floor),
        ("round", f64::round),
        ("abs", f64::abs),
        ("sqr", |x| x * x),
        ("sqrt", f64::sqrt),
        ("relu", |x| x.max(0.0)),
        ("silu", |x| x / (1.0 + (-x).exp())),
        ("sigmoid", |x| 1.0 / (1.0 + (-x).exp())),
    ] {
        launch!(
            format!("u{name}_{other_ending}"),
            grid,
            N,
            1usize,
            CONTIGUOUS,
            &x,
            &mut out
        );
        assert_near(name, &out, xs.iter().copied().map(function), 2.0);
    }
    for (name, function) in [
        ("add", f64::add as Binary),
        ("sub", f64::sub),
        ("mul", f64::mul),
        ("div", f64::div),
        ("minimum", f64::min),
        ("maximum", f64::max),
    ] {
        launch!(
            format!("b{name}_{ending}"),
            grid,
            N,
            1usize,
            CONTIGUOUS,
            &x,
            &y,
            &mut out
        );
        assert_near(name, &out, pairs().map(|(x, y)| function(x, y)), 0.0);
    }

    let (mut less, layouts) = (zeros::<u8>(N), STREAM.upload(&[N, 1, 1, 1]).unwrap());
    launch!(
        format!("lt_{ending}"),
        grid,
        N,
        1usize,
        CONTIGUOUS,
        &x,
        &y,
        &mut less
    );
    launch!(
        format!("where_u8_{other_ending}"),
        grid,
        N,
        1usize,
        &layouts,
        &less,
        &y,
        &x,
        &mut out
    );
    assert_near("where", &out, pairs().map(|(x, y)| x.max(y)), 0.0);

    launch!(
        format!("affine_{ending}"),
        grid,
        N,
        1usize,
        CONTIGUOUS,
        &x,
        &mut out,
        T::of(2.0),
        T::of(-0.5)
    );
    assert_near("affine", &out, xs.iter().map(|x| 2.0 * x - 0.5), 0.0);
    launch!(format!("fill_{ending}"), grid, &mut out, T::of(1.25), N);
    assert_near("fill", &out, [1.25; N].into_iter(), 0.0);

    let ((mut single, singles), transposed) = (
        sample::<f32>(N, 1.0),
        STREAM.upload(&[7usize, 43, 1, 7]).unwrap(),
    );
    launch!(
        format!("cast_f32_{ending}"),
        grid,
        N,
        2usize,
        &transposed,
        &single,
        &mut out
    );
    assert_near(
        "cast to",
        &out,
        (0..N).map(|i| singles[i / 43 + i % 43 * 7]),
        0.0,
    );
    launch!(
        format!("cast_{ending}_f32"),
        grid,
        N,
        1usize,
        CONTIGUOUS,
        &x,
        &mut single
    );
    assert_near("cast from", &single, xs.iter().copied(), 0.0);
}

#[test]
#[ignore = "needs a GPU, gfx90a or gfx1100: run `cargo xtask test --full`"]
fn each_float_gives_the_cpus_results() {
    check::<f64>();
    check::<f32>();
    check::<f16>();
    check::<bf16>();
    check::<F8E4M3>();
}
