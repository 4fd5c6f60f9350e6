//! Scaled sums, and copies into another order.

use fastrand::Rng;
use hipblaslt::ErrorKind::InvalidArgument;
use hipblaslt::{BiasElement, BlasLt, F8E4M3, Order, Result, View, ViewMut, bf16, f16};
use testing::{assert_refused, hard};

use crate::case::{Number, Operand, handle, order};

fn check<T: Number + BiasElement>(lt: &BlasLt, rng: &mut Rng, shape: [usize; 2]) -> Result<()> {
    let count = rng.usize(1..4);
    let [a, b, mut d] = [count, if rng.bool() { 1 } else { count }, count].map(|count| {
        let order = order(rng);
        Operand::<T>::new(lt.stream(), rng, shape, order, count)
    });
    let what = format!("{count} of {shape:?}");
    lt.transform(a.view(), d.view_mut()).run()?;
    d.assert_near(&what, 0.0, |member, i, j| a.at(member, i, j));
    lt.transform(a.view(), d.view_mut())
        .alpha(3.0)
        .plus(-0.5, b.view())
        .run()?;
    d.assert_is(&what, |member, i, j| {
        3.0 * a.at(member, i, j) - 0.5 * b.at(member, i, j)
    });
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn sums_in_any_orders_and_batches_match_the_cpu() -> Result<()> {
    let (lt, rng) = (handle(), &mut Rng::with_seed(5));
    for rows in hard::sizes_up_to(65).chain([4, 5]) {
        for columns in [1, 3, 4, 17, 66] {
            check::<f32>(&lt, rng, [rows, columns])?;
            check::<f16>(&lt, rng, [rows, columns])?;
            check::<bf16>(&lt, rng, [columns, rows])?;
        }
    }
    check::<f32>(&lt, rng, [0, 3])
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_transpose_keeps_every_number_of_8_and_16_bits() -> Result<()> {
    let lt = handle();
    let stream = lt.stream();
    // Two members that are equally far apart in both, and so take one launch.
    let x = stream.upload(&Vec::from_iter((0..=255).map(F8E4M3::from_bits)))?;
    let mut y = stream.zeros::<F8E4M3>(256)?;
    let (from, to) = (x.row_major(8, 16)?.t(), y.row_major_mut(16, 8)?);
    lt.transform(from.batched(2, 128)?, to.batched(2, 128)?)
        .run()?;
    for (at, got) in y.to_vec()?.into_iter().enumerate() {
        assert_eq!(
            usize::from(got.to_bits()),
            at / 128 * 128 + at % 8 * 16 + at % 128 / 8
        );
    }
    check_every::<f16>(&lt, f16::from_bits)?;
    check_every::<bf16>(&lt, bf16::from_bits)?;
    check_every::<f32>(&lt, |bits| {
        f32::from_bits(u32::from(bits) << 16 | u32::from(bits & 0x7f))
    })
}

fn check_every<T: Number + BiasElement>(lt: &BlasLt, from_bits: fn(u16) -> T) -> Result<()> {
    let values = Vec::from_iter((0..=u16::MAX).map(from_bits));
    let (x, mut y) = (
        lt.stream().upload(&values)?,
        lt.stream().zeros::<T>(1 << 16)?,
    );
    lt.transform(x.row_major(256, 256)?, y.column_major_mut(256, 256)?)
        .run()?;
    for (at, got) in y.to_vec()?.into_iter().enumerate() {
        let (got, wanted) = (got.widen(), values[at % 256 * 256 + at / 256].widen());
        assert!(
            got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan(),
            "{got:e}, not {wanted:e}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn each_gpu_transforms_in_a_graph() {
    // Alone, since no handle can be made while any thread captures.
    testing::in_own_process(|| {
        for device in 0..2 {
            let stream = hip::Device::new(device).unwrap().create_stream().unwrap();
            let lt = BlasLt::new(&stream).unwrap();
            let (x, mut y) = (
                stream.upload(&[1i8, -128, 127, 4]).unwrap(),
                stream.zeros(4).unwrap(),
            );
            let record = || {
                lt.transform(x.row_major(2, 2)?.t(), y.row_major_mut(2, 2)?)
                    .run()
            };
            stream.capture(record).unwrap().0.launch().unwrap();
            assert_eq!(y.to_vec().unwrap(), [1, 127, -128, 4]);
        }
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn operands_of_a_transform_must_agree() {
    let (lt, rng) = (handle(), &mut Rng::with_seed(6));
    let [fits, narrow, batch, mut d] = [(3, 1), (2, 1), (3, 2), (3, 1)].map(|(columns, count)| {
        Operand::<f32>::new(lt.stream(), rng, [2, columns], Order::RowMajor, count)
    });
    for (a, b, words) in [
        (&narrow, &fits, "transform: A is 2x2"),
        (&fits, &narrow, "transform: B is 2x2"),
        (&batch, &fits, "transform: A is a batch of 2, but D of 1"),
    ] {
        let sum = lt.transform(a.view(), d.view_mut()).plus(1.0, b.view());
        assert_refused(sum.run(), InvalidArgument, words);
    }
}
