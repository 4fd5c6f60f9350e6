//! The choice of the type that a product is summed in.

use rocblas::{Blas, Result, View, ViewMut, f16};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn sums_in_f16_match_where_they_are_exact() -> Result<()> {
    let (stream, mut random) = (testing::exact_stream(), fastrand::Rng::with_seed(16));
    let blas = Blas::new(&stream)?;
    let (two, minus_zero) = (f16::from_f32(2.0), stream.upload(&[f16::NEG_ZERO])?);
    for [m, n, k] in [[1, 1, 1], [33, 31, 65], [3, 2, 0]] {
        let mut draw = |len| Vec::from_iter((0..len).map(|_| f16::from(random.i8(-3..=3))));
        let (a, b) = (draw(m * k), draw(k * n));
        let term = |at: usize, l: usize| a[at / n * k + l].to_f32() * b[at % n * k + l].to_f32();
        let wanted = (0..m * n).map(|at| (0..k).map(|l| 2.0 * term(at, l)).sum());
        let wanted = Vec::from_iter(wanted.map(f16::from_f32));

        let (a, b) = (stream.upload(&a)?, stream.upload(&b)?);
        let (a, b) = (a.row_major(m, k)?, b.column_major(k, n)?);
        for beta in [rocblas::Factor::from(f16::NEG_ZERO), (&minus_zero).into()] {
            let mut c = stream.filled(m * n, f16::NAN)?;
            blas.gemm_summing_in::<f16, _, _>(two, a, b, beta, c.row_major_mut(m, n)?)?;
            assert_eq!(c.to_vec()?, wanted, "{m}x{n}x{k}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_sums_have_the_range_of_their_type() -> Result<()> {
    let stream = testing::exact_stream();
    let (blas, ones) = (
        Blas::new(&stream)?,
        stream.filled(64, f16::from_f32(128.0))?,
    );
    let (a, mut c) = (ones.row_major(8, 8)?, stream.zeros::<f16>(64)?);
    blas.gemm_summing_in::<f32, _, _>(0.125, a, a, 0.0, c.row_major_mut(8, 8)?)?;
    assert_eq!(c.to_vec()?, [f16::from_f32(16384.0); 64]);
    let eighth = f16::from_f32(0.125);
    blas.gemm_summing_in::<f16, _, _>(eighth, a, a, f16::ZERO, c.row_major_mut(8, 8)?)?;
    assert_eq!(c.to_vec()?, [f16::INFINITY; 64]);
    Ok(())
}
