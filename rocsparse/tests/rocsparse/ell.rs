//! The ELL format.

use rocsparse::ErrorKind::NotSupported;
use rocsparse::*;
use testing::assert_refused;

use crate::support::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn ell_pads_its_rows_and_never_uses_the_padding() -> Result<()> {
    let sparse = sparse();
    let (stream, nan) = (sparse.stream(), f32::NAN);
    let csr = Csr::from_triplets(stream, [3, 4], [(0, 1, 1f32), (0, 3, 2.0), (2, 0, 3.0)])?;
    let a = sparse.to_ell(&sparse.to_coo64(&csr)?)?;
    assert_eq!(
        (a.width(), format!("{a:?}").as_str()),
        (2, "Ell(3x4, 6 values)")
    );
    assert_eq!(a.columns().to_vec()?, [1, -1, 0, 3, -1, -1]);
    assert_eq!(a.values().to_vec()?, [1.0, 0.0, 3.0, 2.0, 0.0, 0.0]);

    let a = a.with_values(&stream.upload(&[1.0, nan, 3.0, 2.0, nan, nan])?)?;
    let (x, mut y) = (
        stream.upload(&[1.0, 10.0, nan, 100.0])?,
        stream.filled(3, nan)?,
    );
    let (graph, ()) = stream.capture(|| sparse.spmv(1.0, &a, &x, 0.0, &mut y))?;
    graph.launch()?;
    assert_eq!(y.to_vec()?, [210.0, 0.0, 3.0]);
    let mut dense = Dense::random::<f32>(1, [3, 4], 1.0).upload::<f32>(&sparse, Order::RowMajor);
    sparse.to_dense(&a, dense.view_mut())?;
    let again = sparse.to_csr(&sparse.to_csc64(&sparse.to_ell(&a)?)?)?;
    for got in [dense.download(), Dense::of(&again)] {
        got.assert_near::<f32>(&Dense::of(&csr), "converted");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn ell_may_be_empty_and_other_routines_refuse_it() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    for shape @ [m, n] in [[0, 0], [0, 2], [2, 0], [2, 3]] {
        let a = sparse.to_ell(&Csr::<f32>::from_triplets(stream, shape, [])?)?;
        let mut y = stream.filled(m, 1f32)?;
        sparse.spmv(1.0, &a, &stream.zeros(n)?, 2.0, &mut y)?;
        assert_eq!((y.to_vec()?, a.width()), (vec![2.0; m], 0));
        assert_well_formed(&sparse, &sparse.to_csr(&a)?);
    }
    let mut a = sparse.to_ell(&Dense::random::<f32>(1, [2, 2], 1.0).csr::<f32>(&sparse))?;
    let (b, mut c) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
    let b = b.row_major(2, 2)?;
    assert_refused(
        sparse.spmm(1.0, &a, b, 0.0, c.row_major_mut(2, 2)?),
        NotSupported,
        "no Ell",
    );
    assert_refused(sparse.sddmm(1.0, b, b, 0.0, &mut a), NotSupported, "no Ell");
    assert_refused(sparse.geam(1.0, &a, 1.0, &a), NotSupported, "no Ell");
    assert_refused(sparse.spgemm(1.0, &a, &a), NotSupported, "Ell");
    assert_refused(
        sparse.triangular_solver(&a, Triangle::Lower, Diagonal::Unit),
        NotSupported,
        "Ell",
    );
    let one_full_row = (0..1 << 15).map(|j| (0, j, 1f32));
    let uneven = Csr::from_triplets(stream, [1 << 16, 1 << 15], one_full_row)?;
    assert_refused(
        sparse.to_ell(&uneven),
        NotSupported,
        "2147483648 values and padding",
    );
    Ok(())
}
