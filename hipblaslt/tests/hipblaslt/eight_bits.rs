//! Products of 8-bit floats, with their scales and amax.

use std::any::type_name;

use fastrand::Rng;
use hip::{Fp8, Stream};
use hipblaslt::{
    Activation, Element, F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, Matmul, MatmulInput, Order, bf16,
    f16,
};

use crate::case::{Number, Operand, activate, dot, handle};

macro_rules! numbers {
    ($($type:ty: $epsilon:literal, $exponent:literal;)*) => {$(
        impl Number for $type {
            const EPSILON: f64 = $epsilon;
            const EXPONENT: i32 = $exponent;

            fn narrow(value: f64) -> Self {
                Self::from_f32(value as f32)
            }

            fn widen(self) -> f64 {
                self.to_f32().into()
            }
        }
    )*};
}

numbers! {
    F8E4M3: 0.0625, 8;
    F8E5M2: 0.125, 15;
    F8E4M3Fnuz: 0.0625, 7;
    F8E5M2Fnuz: 0.125, 15;
}

/// The first fits the kernels' tiles, and the second leaves an edge.
const SHAPES: [[usize; 3]; 2] = [[64, 128, 256], [37, 21, 83]];
const ORDERS: [Order; 2] = [Order::RowMajor, Order::ColumnMajor];

/// Checks `relu(0.5 A * 3 B + bias)` in each order of A and B. `finish` runs the product, and
/// returns the factor that it has put on D, and the amax if it has asked for that.
fn check<A, B, D>(finish: impl Fn(&Stream, Matmul<'_, A, B, D>) -> (f64, Option<f32>))
where
    A: Number + Fp8 + MatmulInput<B, D, Compute = f32>,
    B: Number + Fp8 + Element,
    D: Number + Element,
{
    let (lt, mut rng) = (handle(), Rng::with_seed(8));
    let stream = lt.stream();
    let [a_scale, b_scale] = [0.5f32, 3.0].map(|scale| stream.filled(1, scale).unwrap());
    for ([m, n, k], orders) in SHAPES
        .into_iter()
        .flat_map(|it| [0, 1, 2, 3].map(|n| (it, n)))
    {
        let a = Operand::<A>::new(stream, &mut rng, [m, k], ORDERS[orders / 2], 1);
        let b = Operand::<B>::new(stream, &mut rng, [k, n], ORDERS[orders % 2], 1);
        let mut d = Operand::<D>::new(stream, &mut rng, [m, n], Order::RowMajor, 1);
        let bias = Operand::<f32>::line(stream, &mut rng, n);
        let product = (lt.matmul(a.view(), b.view(), d.view_mut()))
            .input_scales(&a_scale, &b_scale)
            .bias_per_column(&bias.buffer)
            .activation(Activation::Relu);
        let (d_scale, amax) = finish(stream, product);

        let what = format!("{}: {m}x{n}x{k}, orders {orders}", type_name::<(A, B, D)>());
        let result = |i, j| (1.5 * dot(&a, &b, 0, i, j) + bias.at(0, 0, j)).max(0.0);
        d.assert_is(&what, |_, i, j| d_scale * result(i, j));
        let greatest = (0..m * n)
            .map(|at| result(at / n, at % n))
            .fold(0.0, f64::max);
        let is_right = |amax: f32| (f64::from(amax) / greatest - 1.0).abs() < 1e-5;
        assert!(
            amax.is_none_or(is_right),
            "{what}: {amax:?} is not {greatest}"
        );
    }
}

/// Checks a scale for each row and column, some of them special, in each order and with `C`.
fn check_scale_vectors<A, D>(activation: Activation)
where
    A: Number + Fp8 + MatmulInput<A, D, Compute = f32>,
    D: Number + Element,
{
    let (lt, rng) = (handle(), &mut Rng::with_seed(9));
    let stream = lt.stream();
    for (orders, [m, n, k]) in
        (0..8).flat_map(|orders| [SHAPES[1], [1, 1, 1], [2, 3, 0]].map(|it| (orders, it)))
    {
        let a = Operand::<A>::new(stream, rng, [m, k], ORDERS[orders % 2], 1);
        let b = Operand::<A>::new(stream, rng, [k, n], ORDERS[orders / 2 % 2], 1);
        let [c, mut d] =
            [(); 2].map(|()| Operand::<D>::new(stream, rng, [m, n], ORDERS[orders / 4], 1));
        let [mut of_a, of_b] = [m, n].map(|len| Operand::<f32>::line(stream, rng, len));
        of_a.change(|_, i, x| if i == 5 { f64::NAN } else { x });
        (lt.matmul(a.view(), b.view(), d.view_mut())
            .alpha(0.5)
            .plus(2.0, c.view()))
        .input_scale_vectors(&of_a.buffer, &of_b.buffer)
        .activation(activation)
        .run()
        .unwrap();
        let what = format!("{}: {m}x{n}x{k}, orders {orders}", type_name::<(A, D)>());
        d.assert_is(&what, |_, i, j| {
            let product = dot(&a, &b, 0, i, j) * of_a.at(0, 0, i) * of_b.at(0, 0, j);
            activate(activation, 0.5 * product + 2.0 * c.at(0, i, j))
        });
    }
    let a = Operand::<A>::new(stream, rng, [2, 2], ORDERS[0], 1);
    let (mut d, three) = (
        Operand::<D>::new(stream, rng, [2, 2], ORDERS[0], 1),
        stream.zeros(3).unwrap(),
    );
    let product = lt
        .matmul(a.view(), a.view(), d.view_mut())
        .input_scale_vectors(&three, &three);
    testing::assert_refused(
        product.run(),
        hipblaslt::ErrorKind::InvalidArgument,
        "the scale of A has 3",
    );
}

macro_rules! flavours {
    ($($(#[$needs:meta])* $test:ident: $e4:ty, $e5:ty;)*) => {$(
        #[test]
        $(#[$needs])*
        fn $test() {
            check_scale_vectors::<$e4, bf16>(Activation::Identity);
            check_scale_vectors::<$e4, bf16>(Activation::Relu);
            check_scale_vectors::<$e4, f32>(Activation::Identity);
            check_scale_vectors::<$e4, $e4>(Activation::Swish);
            check::<$e4, $e4, f32>(|_, product| product.run().map(|()| (1.0, None)).unwrap());
            check::<$e4, $e5, f16>(|_, product| product.run().map(|()| (1.0, None)).unwrap());
            check::<$e5, $e4, bf16>(|_, product| product.run().map(|()| (1.0, None)).unwrap());
            check::<$e4, $e4, $e4>(|stream, product| {
                let (scale, mut amax) = (stream.filled(1, 0.25f32).unwrap(), stream.zeros(1).unwrap());
                product.output_scale(&scale).save_amax(&mut amax).run().unwrap();
                (0.25, Some(amax.to_vec().unwrap()[0]))
            });
            check::<$e5, $e5, $e5>(|stream, product| {
                let scale = stream.filled(1, 4.0f32).unwrap();
                product.output_scale(&scale).run().map(|()| (4.0, None)).unwrap()
            });
        }
    )*};
}

flavours! {
    #[ignore = "needs gfx950 or gfx1201: run `cargo xtask test`"]
    ocp_floats_multiply_as_on_the_cpu: F8E4M3, F8E5M2;
    #[ignore = "needs gfx942: run `cargo xtask test`"]
    fnuz_floats_multiply_as_on_the_cpu: F8E4M3Fnuz, F8E5M2Fnuz;
}
