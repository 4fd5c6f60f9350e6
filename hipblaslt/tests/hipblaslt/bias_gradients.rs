//! The sums of rows and columns that go with a product.

use fastrand::Rng;
use hipblaslt::BiasGradient::{ColumnsOfB, ColumnsOfD, RowsOfA, RowsOfD};
use hipblaslt::{BiasElement, BiasGradient, BlasLt, ErrorKind, MatmulInput, Order, bf16, f16};
use testing::assert_refused;

use crate::case::{Number, Operand, dot, gelu, handle};

const KINDS: [BiasGradient; 4] = [RowsOfA, ColumnsOfB, RowsOfD, ColumnsOfD];

/// The bits of `orders` are those of A, B and D. `special` goes into one element of A and of B.
fn check<T, S>(
    lt: &BlasLt,
    of: BiasGradient,
    [m, n, k]: [usize; 3],
    orders: usize,
    special: Option<f64>,
) where
    T: Number + BiasElement + MatmulInput<Compute = f32>,
    S: Number + BiasElement,
{
    let (stream, rng) = (lt.stream(), &mut Rng::with_seed(5));
    let order = |bit: usize| [Order::RowMajor, Order::ColumnMajor][orders >> bit & 1];
    let mut a = Operand::<T>::new(stream, rng, [m, k], order(0), 1);
    let mut b = Operand::<T>::new(stream, rng, [k, n], order(1), 1);
    for operand in [&mut a, &mut b] {
        operand.change(|i, j, x| special.filter(|_| [i, j] == [0, 0]).unwrap_or(x));
    }
    let [mut d, input] = [(); 2].map(|()| Operand::<T>::new(stream, rng, [m, n], order(2), 1));
    let len = if matches!(of, RowsOfA | RowsOfD) {
        m
    } else {
        n
    };
    let mut sums = Operand::<S>::line(stream, rng, len);
    sums.change(|_, _, _| f64::NAN);

    let has_slope = matches!(of, RowsOfD | ColumnsOfD);
    let mut product = lt.matmul(a.view(), b.view(), d.view_mut()).alpha(0.5);
    if has_slope {
        product = product.gelu_gradient(input.view());
    }
    product
        .save_bias_gradient(of, &mut sums.buffer)
        .run()
        .unwrap();

    let slope = |x| {
        if has_slope {
            (gelu(x + 1e-6) - gelu(x - 1e-6)) / 2e-6
        } else {
            1.0
        }
    };
    let result = |i, j| 0.5 * dot(&a, &b, 0, i, j) * slope(input.at(0, i, j));
    let what = format!("{of:?} of {m}x{n}x{k} in orders {orders}");
    d.assert_is(&what, |_, i, j| result(i, j));
    // The result's elements may have been rounded before they are summed.
    let unit = if has_slope {
        8.0 * T::EPSILON / S::EPSILON
    } else {
        1.0
    };
    sums.assert_near(&what, unit, |_, _, at| match of {
        RowsOfA => (0..k).map(|l| a.at(0, at, l)).sum(),
        ColumnsOfB => (0..k).map(|l| b.at(0, l, at)).sum(),
        RowsOfD => (0..n).map(|j| result(at, j)).sum(),
        _ => (0..m).map(|i| result(i, at)).sum(),
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_gradient_of_a_bias_matches() {
    let lt = handle();
    for (of, orders) in KINDS.into_iter().flat_map(|of| [(of, 1), (of, 5)]) {
        check::<f16, f16>(&lt, of, [37, 21, 83], orders, None);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn gradients_of_a_bias_in_every_order_and_on_hard_inputs() {
    let lt = handle();
    for (of, orders) in KINDS
        .into_iter()
        .flat_map(|of| (0..8).map(move |orders| (of, orders)))
    {
        for shape in [
            [1, 1, 1],
            [65, 33, 257],
            [8, 8, 4099],
            [3, 0, 2],
            [0, 3, 2],
            [3, 2, 0],
        ] {
            check::<f16, f16>(&lt, of, shape, orders, None);
        }
        check::<f16, f32>(&lt, of, [33, 65, 31], orders, None);
        check::<bf16, f32>(&lt, of, [33, 65, 31], orders, None);
        check::<f32, f32>(&lt, of, [33, 65, 31], orders, None);
        for special in testing::hard::SPECIALS {
            check::<f16, f16>(&lt, of, [5, 3, 9], orders, Some(special));
        }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_gradient_of_a_bias_must_fit() {
    let (lt, rng) = (handle(), &mut Rng::with_seed(1));
    let mut sums = lt.stream().zeros::<f32>(3).unwrap();
    for (count, kind, words) in [
        (
            1,
            ErrorKind::InvalidArgument,
            "has 3 elements, where 2 are needed",
        ),
        (2, ErrorKind::NotSupported, "a batch of 2 has no gradient"),
    ] {
        let [a, mut d] =
            [(); 2].map(|()| Operand::<f32>::new(lt.stream(), rng, [2, 2], Order::RowMajor, count));
        let product = lt.matmul(a.view(), a.view(), d.view_mut());
        assert_refused(
            product.save_bias_gradient(RowsOfA, &mut sums).run(),
            kind,
            words,
        );
    }
}
