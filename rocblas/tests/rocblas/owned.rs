//! Matrices that own their memory.

use rocblas::{MatrixBuffer, Order};

use crate::support::blas;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_frozen_matrix_keeps_its_shape_and_is_read_with_no_fence() -> rocblas::Result<()> {
    let blas = blas();
    let (stream, home) = (blas.stream(), blas.stream().device().create_stream()?);
    let elements = || home.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let error = MatrixBuffer::new(elements()?, [2, 2], Order::RowMajor).unwrap_err();
    assert!(error.to_string().contains("6 elements are not a 2x2"));

    for (order, product) in [
        (Order::RowMajor, [14.0, 32.0, 32.0, 77.0]),
        (Order::ColumnMajor, [35.0, 44.0, 44.0, 56.0]),
    ] {
        let a = MatrixBuffer::new(elements()?, [2, 3], order)?.freeze()?;
        let mut c = MatrixBuffer::alloc(stream, [2, 2], order)?;
        let fences = stream.fence_count();
        blas.gemm(1.0, a.view(), a.view().t(), 0.0, c.view_mut())?;
        assert_eq!(stream.fence_count(), fences);
        assert_eq!(stream.download::<f32>(&c)?, product);

        let (graph, _copy) = stream.capture(|| stream.duplicate(&a))?;
        let a = a.thaw().unwrap_err().value;
        drop(graph);
        let mut a = a.thaw()?;
        assert_eq!((a.shape(), a.order()), ([2, 3], order));
        home.fill(&mut a, 7.0)?;
        assert_eq!(a.into_buffer().to_vec()?, [7.0; 6]);
    }
    Ok(())
}
