//! Operators, conversions, and the layouts of their operands.

use fastrand::Rng;
use ops::prelude::*;
use ops::{Complex32, Complex64, bf16, f16};
use testing::{exact_stream, hard};

use crate::support::{Twin, assert_same, on_host, random_shape, small, stacked};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn every_length_and_alignment_rounds_as_the_cpu_does() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(1));
    for len in hard::SIZES.into_iter().skip(1) {
        let [x, b] = [(); 2].map(|()| Vec::from_iter((0..=len).map(|_| random.f32() + 0.1)));
        let [on_x, on_b] = [&x, &b].map(|host| stream.upload(host).unwrap());
        let (a, mut y) = (random.f32(), stream.zeros::<f32>(len + 1).unwrap());
        let value = a * on_x.slice(1..).unwrap() + on_b.slice(..len).unwrap().sqrt() / 3.0;
        y.slice_mut(1..).unwrap().assign(value).unwrap();
        let wanted = (0..len).map(|i| a * x[i + 1] + b[i].sqrt() / 3.0);
        assert_same(
            &y.to_vec().unwrap(),
            &Vec::from_iter([0.0].into_iter().chain(wanted)),
        );
    }
}

fn layouts(seeds: std::ops::Range<u64>) {
    let stream = exact_stream();
    for seed in seeds {
        let random = &mut Rng::with_seed(seed);
        let shape = random_shape(random, 8, 3000);
        let narrower = shape[random.usize(..=shape.len())..].iter();
        let narrower = Vec::from_iter(narrower.map(|&size| if random.bool() { size } else { 1 }));
        let (a, b) = (
            Twin::new(&stream, random, &shape, small),
            Twin::new(&stream, random, &narrower, small),
        );
        let mut y = Twin::new(&stream, random, &shape, small);
        y.view_mut()
            .update(|y| y * 3 - a.view() * b.view())
            .unwrap();
        let wanted = &y.on_host() * 3 - &a.on_host() * &b.on_host();
        y.on_host_mut().assign(&wanted);
        y.assert_agrees();
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn views_of_any_layout_broadcast_as_in_ndarray() {
    layouts(0..8);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn many_more_layouts() {
    layouts(8..100);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_stencil_is_a_sum_of_shifted_views() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(2));
    let host = ndarray::Array2::from_shape_simple_fn([19, 23], || random.f64());
    let u = Array::upload(&stream, host.as_slice().unwrap(), [19, 23]).unwrap();
    let at = |cuts: [ops::Cut; 2]| u.slice(cuts).unwrap();
    let sum = at(s![..-2, 1..-1]) + at(s![2.., 1..-1]) + at(s![1..-1, ..-2]) + at(s![1..-1, 2..]);
    let wanted = ndarray::Array2::from_shape_fn([17, 21], |(i, j)| {
        (host[[i, j + 1]] + host[[i + 2, j + 1]] + host[[i + 1, j]] + host[[i + 1, j + 2]]) / 4.0
    });
    assert_eq!(on_host(sum / 4.0), wanted.into_dyn());
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn indices_masks_and_scalars_on_the_device() {
    let stream = exact_stream();
    let ([row, column], limit) = (indices([3, 4]), stream.upload(&[6i64]).unwrap());
    let mask = ((row * 4 + column).less(&limit) ^ !column.not_equal(3))
        .eval()
        .unwrap();
    let wanted = Vec::from_iter((0..12).map(|i| (i < 6) != (i % 4 == 3)));
    assert_eq!(
        (mask.shape(), mask.to_vec().unwrap()),
        (&[3, 4][..], wanted.clone())
    );

    let chosen = mask.select(Complex32::new(1.0, 2.0), arange(4).convert::<Complex32>());
    let pick = |i: usize| {
        if wanted[i] {
            Complex32::new(1.0, 2.0)
        } else {
            Complex32::from((i % 4) as f32)
        }
    };
    assert_eq!(chosen.to_host().unwrap(), Vec::from_iter((0..12).map(pick)));
}

macro_rules! integers {
    ($($type:ty),*) => {$({
        let stream = exact_stream();
        let edges = [0, 1, 2, 7, 100, <$type>::BITS as $type, <$type>::MAX, <$type>::MIN, !0, !1];
        let (a, b) = (stream.upload(&edges.map(|a| [a; 10]).concat()).unwrap(), stream.upload(&[edges; 10].concat()).unwrap());
        let (a, b) = (&a, &b);
        let got = stacked![
            a + b, a - b, a * b, a / b, a % b, a << b, a >> b, (a & b) ^ (a | !b),
            a.abs(), a.sign(), a.square(), a.clamp(b, 100), a.greater_equal(b).convert::<$type>(),
        ];
        let shift = |count: $type| u32::try_from(count).ok().filter(|&count| count < <$type>::BITS);
        let rows: [&dyn Fn($type, $type) -> $type; _] = [
            &<$type>::wrapping_add,
            &<$type>::wrapping_sub,
            &<$type>::wrapping_mul,
            &|a, b| if b == 0 { 0 } else { a.wrapping_div(b) },
            &|a, b| if b == 0 { 0 } else { a.wrapping_rem(b) },
            &|a, b| shift(b).map_or(0, |count| a << count),
            &|a, b| shift(b).map_or(a >> (<$type>::BITS - 1) >> 1, |count| a >> count),
            &|a, b| (a & b) ^ (a | !b),
            &|a, _| i128::from(a).unsigned_abs() as $type,
            &|a, _| i128::from(a).signum() as $type,
            &|a, _| a.wrapping_mul(a),
            &|a, b| Ord::min(Ord::max(a, b), 100),
            &|a, b| (a >= b).into(),
        ];
        let wanted = rows.map(|row| edges.map(|a| edges.map(|b| row(a, b))).concat()).concat();
        assert_same(&got.to_host().unwrap(), &wanted);
    })*};
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
#[allow(
    clippy::useless_conversion,
    clippy::unnecessary_fallible_conversions,
    reason = "for some of the types"
)]
fn integers_wrap_and_divide_by_zero() {
    integers!(i8, u32, i64);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
#[allow(
    clippy::unnecessary_fallible_conversions,
    reason = "for some of the types"
)]
fn so_do_the_other_integers() {
    integers!(u8, i16, u16, i32, u64);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn conversions_saturate_as_rusts_do_and_round_once() {
    let stream = exact_stream();
    let mut host = vec![
        -1.5, 0.7, 127.9, 255.5, -129.0, 65519.9, 65520.0, 3e9, -3e9, 9.3e18, 2e19, 1e300, 1e-7,
        1e-300,
    ];
    host.extend(hard::SPECIALS);
    let x = stream.upload(&host).unwrap();
    macro_rules! through {
        ($($type:ty),*) => {
            let got = stacked![$(x.convert::<$type>().convert::<f64>()),*].to_host().unwrap();
            let wanted = [$(Vec::from_iter(host.iter().map(|&x| x as $type as f64))),*];
            assert_same(&got, &wanted.concat());
        };
    }
    through!(i8, u8, i16, u16, i32, u32, i64, u64, f32);

    // Each is just past a tie, which it would be rounded onto on the way through an f32.
    let x = stream
        .upload(&[
            1.0 + 0.5f64.powi(11) + 1e-12,
            1.0 + 0.5f64.powi(8) + 1e-12,
            65520.0,
            f64::NAN,
        ])
        .unwrap();
    let got = stacked![
        x.convert::<f16>().convert::<f64>(),
        x.convert::<bf16>().convert::<f64>(),
        x.convert::<bool>().convert::<f64>()
    ];
    let wanted = [
        [
            1.0 + 0.5f64.powi(10),
            1.0 + 0.5f64.powi(8),
            f64::INFINITY,
            f64::NAN,
        ],
        [1.0, 1.0 + 0.5f64.powi(7), 65536.0, f64::NAN],
        [1.0; 4],
    ];
    assert_same(&got.to_host().unwrap(), &wanted.concat());
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn sixteen_bit_floats_are_computed_in_f32() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(3));
    macro_rules! check {
        ($($half:ident),*) => {$(
            let host = Vec::from_iter((0..77).map(|_| $half::from_f32(random.f32() * 1000.0)));
            let (x, third) = (stream.upload(&host).unwrap(), $half::from_f32(0.333));
            let wanted = host.iter().map(|x| x.to_f32()).map(|x| $half::from_f32(third.to_f32() * x * x / (x + x)));
            assert_same(&(third * &x * &x / (&x + &x)).to_host().unwrap(), &Vec::from_iter(wanted));
        )*};
    }
    check!(f16, bf16);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn nothing_is_done_for_no_elements() {
    let stream = exact_stream();
    let (empty, row) = (
        Array::<f32>::zeros(&stream, [0, 3]).unwrap(),
        stream.zeros::<f32>(3).unwrap(),
    );
    assert_eq!((&empty + &row).eval().unwrap().shape(), [0, 3]);
    assert_eq!(empty.cumsum().eval().unwrap().shape(), [0, 3]);
    assert_eq!(empty.t().argsort().eval().unwrap().shape(), [3, 0]);
    assert_eq!(empty.max().along(1).eval().unwrap().shape(), [0]);
    assert_eq!(empty.unique().eval().unwrap().shape(), [0]);
    assert_eq!(empty.filter(empty.less(0.0)).eval().unwrap().shape(), [0]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn complex_quotients_are_right_at_both_ends_of_the_range() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(7));
    let sizes = [1e-43, 1e-39, 1e-31, 1e-10, 1.0, 1e31, f32::MAX];
    let mut number = |size: f32| {
        let [re, im] = [(); 2].map(|()| size * (0.6 + 0.4 * random.f32()));
        Complex32::new(re, if random.bool() { im } else { -im })
    };
    let pairs = sizes.map(|a| sizes.map(|b| (number(a), number(b))));
    let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().flatten().unzip();
    let [on_a, on_b] = [&a, &b].map(|host| stream.upload(host).unwrap());
    let mut quotients = stream.zeros::<Complex32>(a.len()).unwrap();
    quotients.assign(&on_a / &on_b).unwrap();

    let widen = |z: Complex32| Complex64::new(z.re.into(), z.im.into());
    for ((a, b), got) in a.into_iter().zip(b).zip(quotients.to_vec().unwrap()) {
        let wanted = widen(a) / widen(b);
        let is_right = match wanted.norm() > 2.0 * f64::from(f32::MAX) {
            true => got.is_infinite(),
            false => (widen(got) - wanted).norm() <= 4e-7 * wanted.norm() + 3e-45,
        };
        assert!(is_right, "{a:e} / {b:e} is {wanted:e}, not {got:e}");
    }
}
