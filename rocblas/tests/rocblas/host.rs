//! Other crates' matrices, with any strides, there and back.

use rocblas::{HostMatrix, HostMatrixMut, MatrixBuffer, Order};

use crate::support::blas;

/// Multiplies on the GPU into a padded block, and downloads that into `c`.
fn multiply(
    a: &impl HostMatrix<f64>,
    b: &impl HostMatrix<f64>,
    c: &mut impl HostMatrixMut<f64>,
) -> rocblas::Result<[Order; 2]> {
    let (blas, [m, n]) = (blas(), c.shape());
    let stream = blas.stream();
    let (a, b) = (
        MatrixBuffer::upload(stream, a)?,
        MatrixBuffer::upload(stream, b)?,
    );
    let mut padded = MatrixBuffer::zeros(stream, [m + 1, n + 2], a.order())?;
    blas.gemm(
        1.0,
        a.view(),
        b.view(),
        0.0,
        padded.view_mut().block_mut(1..m + 1, 1..n + 1)?,
    )?;
    assert!(padded.view().download_into(stream, c).is_err());
    padded
        .view()
        .block(1..m + 1, 1..n + 1)?
        .download_into(stream, c)?;
    Ok([a.order(), b.order()])
}

fn entry(i: usize, j: usize) -> f64 {
    (3 * i + j * j) as f64
}

#[cfg(feature = "ndarray")]
#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn ndarray_views_go_there_and_back() -> rocblas::Result<()> {
    use ndarray::{Array2, s};
    let x = Array2::from_shape_fn((6, 4), |(i, j)| entry(i, j));
    let mut c = Array2::zeros((6, 6));
    assert_eq!(
        multiply(&x, &x.t(), &mut c)?,
        [Order::RowMajor, Order::ColumnMajor]
    );
    assert_eq!(c, x.dot(&x.t()));

    let (a, b) = (x.slice(s![..;-2, ..]), x.row(1));
    let b = b.broadcast((2, 4)).unwrap().reversed_axes();
    multiply(&a, &b, &mut c.slice_mut(s![..;2, ..;-3]))?;
    assert_eq!(c.slice(s![..;2, ..;-3]), a.dot(&b));
    assert_eq!(c.row(1), x.dot(&x.t()).row(1));
    multiply(&x.slice(s![..0, ..]), &x.t(), &mut c.slice_mut(s![..0, ..])).map(drop)
}

#[cfg(feature = "nalgebra")]
#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn nalgebra_views_go_there_and_back() -> rocblas::Result<()> {
    let (x, mut c) = (
        nalgebra::DMatrix::from_fn(6, 4, entry),
        nalgebra::Matrix4::zeros(),
    );
    let (a, b) = (
        x.view_with_steps((0, 0), (2, 2), (2, 1)),
        nalgebra::Matrix2x3::from_fn(entry),
    );
    multiply(&a, &b, &mut c.view_mut((1, 1), (2, 3)))?;
    let product = a.into_owned() * b;
    assert_eq!(c.view((1, 1), (2, 3)), product);
    assert_eq!(c.sum(), product.sum());
    Ok(())
}

#[cfg(feature = "faer")]
#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn faer_views_go_there_and_back() -> rocblas::Result<()> {
    let (x, mut c) = (
        faer::Mat::from_fn(5, 3, entry),
        faer::Mat::from_fn(3, 3, |_, _| 0.0),
    );
    multiply(
        &x.transpose().reverse_rows(),
        &x,
        &mut c.as_mut().transpose_mut(),
    )?;
    for (i, j) in (0..9).map(|index| (index / 3, index % 3)) {
        assert_eq!(
            c[(j, i)],
            (0..5).map(|k| entry(k, 2 - i) * entry(k, j)).sum::<f64>()
        );
    }
    Ok(())
}
