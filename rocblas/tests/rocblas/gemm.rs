//! The general matrix product.

use fastrand::Rng;
use rocblas::{Complex32, Complex64, ErrorKind, GemmInput, View, ViewMut, bf16, f16};

use crate::support::{Number, TestMatrix, blas, random};

/// Every mix of orders, on odd, padded and empty shapes.
fn matches_the_reference<T: Number + GemmInput<O>, O: Number>()
where
    T::Compute: Number,
{
    let (blas, mut rng) = (blas(), Rng::with_seed(1));
    let shapes = [
        [1, 1, 1],
        [33, 17, 65],
        [5, 70, 1],
        [1, 9, 40],
        [7, 3, 0],
        [0, 4, 4],
    ];
    for ([m, n, k], orders) in shapes
        .into_iter()
        .flat_map(|shape| (0..8).map(move |orders| (shape, orders)))
    {
        let a = TestMatrix::<T>::new(blas.stream(), &mut rng, [m, k], orders & 1 != 0);
        let b = TestMatrix::<T>::new(blas.stream(), &mut rng, [k, n], orders & 2 != 0);
        let mut c = TestMatrix::<O>::new(blas.stream(), &mut rng, [m, n], orders & 4 != 0);
        let (alpha, beta): (T::Compute, T::Compute) = (random(&mut rng), random(&mut rng));
        blas.gemm(alpha, a.view(), b.view(), beta, c.view_mut())
            .unwrap();

        // Padding keeps a tolerance of zero.
        let mut expected: Vec<_> = c.host.iter().map(|value| (value.widen(), 0.0)).collect();
        for (i, j) in (0..m).flat_map(|i| (0..n).map(move |j| (i, j))) {
            let products = (0..k).map(|l| alpha.widen() * a.at(i, l) * b.at(l, j));
            let terms: Vec<_> = products.chain([beta.widen() * c.at(i, j)]).collect();
            let (sum, size): (Complex64, f64) =
                (terms.iter().sum(), terms.iter().map(|z| z.norm()).sum());
            // Some bf16 kernels round `beta * C` by itself, before they round the sum.
            let rounded = sum.norm() + terms[k].norm();
            expected[c.index(i, j)] = (
                sum,
                32.0 * T::Compute::EPSILON * size + O::EPSILON * rounded,
            );
        }
        for (index, (got, (wanted, tolerance))) in
            c.buffer.to_vec().unwrap().iter().zip(expected).enumerate()
        {
            let error = (got.widen() - wanted).norm();
            assert!(
                error <= tolerance,
                "{m}x{n}x{k}, orders {orders}: [{index}] is {got:?}, not {wanted}"
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn real_products_match_the_reference() {
    matches_the_reference::<f32, f32>();
    matches_the_reference::<f64, f64>();
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn complex_products_match_the_reference() {
    matches_the_reference::<Complex32, Complex32>();
    matches_the_reference::<Complex64, Complex64>();
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn half_precision_products_are_summed_in_f32() {
    matches_the_reference::<f16, f16>();
    matches_the_reference::<f16, f32>();
    matches_the_reference::<bf16, bf16>();
    matches_the_reference::<bf16, f32>();
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_adjoint_conjugates_or_is_refused() {
    let (blas, z) = (blas(), Complex32::new);
    let a = blas
        .stream()
        .upload(&[z(1., 1.), z(0., 2.), z(3., 0.), z(0., -1.)])
        .unwrap();
    let mut c = blas.stream().zeros::<Complex32>(4).unwrap();
    let a = a.row_major(2, 2).unwrap();
    let mut gram = |c_is_transposed| {
        let view = c.row_major_mut(2, 2).unwrap();
        blas.gemm(
            z(1., 0.),
            a.adjoint(),
            a,
            z(0., 0.),
            if c_is_transposed { view.t() } else { view },
        )
    };
    gram(false).unwrap();
    assert_eq!(gram(true).unwrap_err().kind(), ErrorKind::NotSupported);
    assert_eq!(
        c.to_vec().unwrap(),
        [z(11., 0.), z(2., -1.), z(2., 1.), z(5., 0.)]
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn blocks_are_multiplied_where_they_lie_and_a_zero_beta_ignores_c() {
    let blas = blas();
    let a = blas
        .stream()
        .upload(&[1f32, 2., 3., 4., 5., 6., 7., 8., 9.])
        .unwrap();
    let mut c = blas.stream().filled(6, f32::NAN).unwrap();
    let a = a.row_major(3, 3).unwrap();
    let (left, right) = (a.block(1..3, 1..3).unwrap(), a.block(0..2, 2..3).unwrap());
    let column = c
        .row_major_mut(2, 3)
        .unwrap()
        .block_mut(0..2, 1..2)
        .unwrap();
    blas.gemm(1.0, left, right, 0.0, column).unwrap();
    assert_eq!(
        format!("{:?}", c.to_vec().unwrap()),
        "[NaN, 51.0, NaN, NaN, 78.0, NaN]"
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_leading_dimension_past_32_bits_works_on_the_simulated_gpu() {
    let (blas, leading) = (blas(), (1 << 31) + 8);
    let stream = blas.stream();
    let mut a = stream.alloc::<f32>(leading + 2).unwrap();
    stream
        .copy_from_host(&[1., 2.], a.slice_mut(..2).unwrap())
        .unwrap();
    stream
        .copy_from_host(&[3., 4.], a.slice_mut(leading..).unwrap())
        .unwrap();
    let mut c = stream.zeros::<f32>(4).unwrap();
    let a = a.strided([2, 2], [leading, 1]).unwrap();
    blas.gemm(1.0, a, a, 0.0, c.row_major_mut(2, 2).unwrap())
        .unwrap();
    assert_eq!(c.to_vec().unwrap(), [7., 10., 15., 22.]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn shapes_that_disagree_are_refused_with_their_values() {
    let blas = blas();
    let x = blas.stream().zeros::<f32>(2048).unwrap();
    let mut y = blas.stream().zeros::<f32>(2048).unwrap();
    let mut message = |b_rows, c_rows| {
        let (a, b) = (
            x.row_major(64, 32).unwrap(),
            x.row_major(b_rows, 16).unwrap(),
        );
        blas.gemm(1.0, a, b, 0.0, y.row_major_mut(c_rows, 16).unwrap())
            .unwrap_err()
            .to_string()
    };
    assert_eq!(message(48, 64), "gemm: A is 64x32 but B is 48x16");
    assert_eq!(message(32, 63), "gemm: A times B is 64x16 but C is 63x16");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn threads_share_a_handle_with_buffers_of_their_own_streams() {
    let blas = &blas();
    std::thread::scope(|scope| {
        for value in [1.0f32, 2.0, 3.0] {
            scope.spawn(move || {
                let own = blas.stream().device().create_stream().unwrap();
                let (a, mut c) = (
                    own.filled(400, value).unwrap(),
                    own.zeros::<f32>(400).unwrap(),
                );
                let a = a.column_major(20, 20).unwrap();
                blas.gemm(1.0, a, a, 0.0, c.column_major_mut(20, 20).unwrap())
                    .unwrap();
                assert_eq!(c.to_vec().unwrap(), [20.0 * value * value; 400]);
            });
        }
    });
}
