//! Products of scaled blocks.

use fastrand::Rng;
use hipblaslt::{E8M0, ErrorKind, F4E2M1x2, MxMatrix, Order, ViewMut};
use testing::assert_refused;

use crate::case::{Operand, handle};

#[test]
#[ignore = "needs gfx950: run `cargo xtask test`"]
fn four_bit_blocks_multiply_as_on_the_cpu() {
    let (lt, rng, [m, n, k]) = (handle(), &mut Rng::with_seed(4), [32, 64, 256]);
    let [(a, a_on_gpu), (b, b_on_gpu)] = [m, n].map(|rows| {
        let values = Vec::from_iter((0..rows * k / 2).map(|_| F4E2M1x2::from_bits(rng.u8(..))));
        let scales =
            Vec::from_iter((0..rows * k / 32).map(|_| E8M0::from_exponent(rng.i32(-3..1))));
        let number =
            |at: usize| f64::from(values[at / 2].to_f32()[at % 2] * scales[at / 32].to_f32());
        let on_gpu = (
            lt.stream().upload(&values).unwrap(),
            lt.stream().upload(&scales).unwrap(),
        );
        (Vec::from_iter((0..rows * k).map(number)), on_gpu)
    });
    let of_a = MxMatrix::new(&a_on_gpu.0, &a_on_gpu.1, m, k).unwrap();
    let of_b = MxMatrix::new(&b_on_gpu.0, &b_on_gpu.1, n, k).unwrap();
    for order in [Order::RowMajor, Order::ColumnMajor] {
        let mut d = Operand::<f32>::new(lt.stream(), rng, [m, n], order, 1);
        lt.mx_matmul(of_a, of_b, d.view_mut()).unwrap();
        d.assert_is("MXFP4", |_, i, j| {
            (0..k).map(|l| a[i * k + l] * b[j * k + l]).sum()
        });
    }
}

#[test]
#[ignore = "needs gfx90a or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test`"]
fn blocks_are_checked_and_refused_on_a_gpu_without_them() -> hipblaslt::Result<()> {
    let lt = handle();
    let (values, scales) = (lt.stream().zeros::<F4E2M1x2>(1024)?, lt.stream().zeros(64)?);
    let matrix = |rows, columns| MxMatrix::new(&values, &scales, rows, columns);
    let (invalid, unsupported) = (ErrorKind::InvalidArgument, ErrorKind::NotSupported);
    assert_refused(matrix(128, 16), invalid, "16 columns are not whole blocks");
    assert_refused(
        matrix(16, 256),
        invalid,
        "values has 1024 elements, where 2048",
    );
    assert_refused(
        MxMatrix::new(&values, scales.slice(1..)?, 16, 128),
        invalid,
        "scales has 63",
    );

    let mut d = lt.stream().zeros::<f32>(1024)?;
    let (fit, short) = (matrix(16, 128)?, matrix(32, 64)?);
    assert_refused(
        lt.mx_matmul(fit, short, d.row_major_mut(16, 32)?),
        invalid,
        "those of B 64",
    );
    assert_refused(
        lt.mx_matmul(fit, fit, d.row_major_mut(16, 32)?),
        invalid,
        "D is 16x32",
    );
    assert_refused(
        lt.mx_matmul(short, short, d.row_major_mut(32, 32)?),
        unsupported,
        "tiles",
    );
    assert_refused(
        lt.mx_matmul(fit, fit, d.row_major_mut(16, 16)?),
        unsupported,
        "scaled blocks",
    );
    Ok(())
}
