//! cuBLAS, cuBLASLt, cuRAND and NCCL.

use std::ptr::null_mut;

use cudarc::cublas::sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig, StridedBatchedConfig};
use cudarc::cublaslt::{Activation, CudaBlasLT, Matmul, MatmulConfig};
use cudarc::curand::CudaRng;
use cudarc::driver::CudaContext;
use cudarc::nccl::{Comm, ReduceOp, group_end, group_start};
use half::f16;

use crate::{Outcome, assert_fails, stream};

fn numbers(count: usize) -> Vec<f32> {
    (0..count)
        .map(|index| (index * index % 11) as f32 - 4.0)
        .collect()
}

#[test]
#[ignore = "needs a GPU, rocblas: run `cargo xtask test`"]
fn a_batch_with_padding_a_transpose_and_a_shared_matrix_is_multiplied() -> Outcome {
    let (stream, other) = (stream(), stream());
    let (a, b, c) = (numbers(10), numbers(40), numbers(24));
    let (m, n, k) = (2, 3, 4);
    let gemm = GemmConfig {
        transa: CUBLAS_OP_T,
        transb: CUBLAS_OP_N,
        m,
        n,
        k,
        alpha: 2.0,
        lda: 5,
        ldb: 6,
        beta: -1.0,
        ldc: 3,
    };
    let config = StridedBatchedConfig {
        gemm,
        batch_size: 2,
        stride_a: 0,
        stride_b: 20,
        stride_c: 12,
    };
    let mut wanted = c.clone();
    for (batch, row, column) in (0..12).map(|index| (index / 6, index % 2, index / 2 % 3)) {
        let terms = (0..4).map(|l| a[row * 5 + l] * b[batch * 20 + column * 6 + l]);
        let element = &mut wanted[batch * 12 + column * 3 + row];
        *element = 2.0 * terms.sum::<f32>() - *element;
    }
    let (a, b, mut c) = (
        stream.clone_htod(&a)?,
        other.clone_htod(&b)?,
        other.clone_htod(&c)?,
    );
    let blas = CudaBlas::new(stream)?;
    // SAFETY: the sizes are checked.
    unsafe {
        blas.gemm_strided_batched(config, &a, &b, &mut c)?;
        assert_fails(
            blas.gemm_strided_batched(config, &a, &b.slice(5..), &mut c),
            "B needs 36 elements but has 35",
        );
        assert_fails(
            blas.gemm(GemmConfig { k: -1, ..gemm }, &a, &b, &mut c),
            "k is -1",
        );
    }
    assert_eq!(other.clone_dtoh(&c)?, wanted);
    Ok(())
}

#[test]
#[ignore = "needs a GPU, hipblaslt: run `cargo xtask test --full`"]
fn a_fused_product_has_its_bias_for_each_row_and_its_activation() -> Outcome {
    let stream = stream();
    let (a, b, bias, old) = (numbers(8), numbers(12), [20.0, -3.0], numbers(6));
    let wanted = (0..6).map(|index| {
        let (row, column) = (index % 2, index / 2);
        let sum: f32 = (0..4).map(|l| a[row * 4 + l] * b[column * 4 + l]).sum();
        f16::from_f32((sum + 2.0 * old[index] + bias[row]).max(0.0))
    });
    let upload = |values: &[f32]| {
        stream.clone_htod(&Vec::from_iter(values.iter().map(|&x| f16::from_f32(x))))
    };
    let config = MatmulConfig {
        transa: true,
        transb: false,
        transc: false,
        m: 2,
        n: 3,
        k: 4,
        alpha: 1.0,
        lda: 4,
        ldb: 4,
        beta: 2.0,
        ldc: 2,
        stride_a: None,
        stride_b: None,
        stride_c: None,
        stride_bias: None,
        batch_size: None,
    };
    let (handle, mut c, relu) = (
        CudaBlasLT::new(stream.clone())?,
        upload(&old)?,
        Some(&Activation::Relu),
    );
    // SAFETY: the sizes are checked.
    unsafe {
        handle.matmul(
            config,
            &upload(&a)?,
            &upload(&b)?,
            &mut c,
            Some(&upload(&bias)?),
            relu,
        )?
    };
    assert_eq!(stream.clone_dtoh(&c)?, Vec::from_iter(wanted));
    Ok(())
}

#[test]
#[ignore = "needs a GPU, rocrand: run `cargo xtask test --full`"]
fn a_generator_draws_an_odd_count_and_goes_on_from_another_stream() -> Outcome {
    let (first, second) = (stream(), stream());
    let (mut moved, fixed) = (
        CudaRng::new(3, first.clone())?,
        CudaRng::new(3, first.clone())?,
    );
    let draw = |generator: &CudaRng| {
        let mut numbers = first.alloc_zeros::<f32>(1001)?;
        generator.fill_with_normal(&mut numbers, 5.0, 2.0).unwrap();
        first.clone_dtoh(&numbers)
    };
    let numbers = draw(&moved)?;
    assert!((numbers.iter().sum::<f32>() / 1001.0 - 5.0).abs() < 0.3);
    assert_eq!(numbers, draw(&fixed)?);
    // SAFETY: it asks nothing.
    unsafe { moved.set_stream(second)? };
    let later = draw(&moved)?;
    assert!(later != numbers && later == draw(&fixed)?);
    Ok(())
}

#[test]
#[ignore = "needs 2 GPUs, rccl: run `cargo xtask test --full`"]
fn one_thread_drives_two_ranks_in_a_group() -> Outcome {
    let streams = [
        CudaContext::new(0)?.new_stream()?,
        CudaContext::new(1)?.new_stream()?,
    ];
    let ranks = Comm::from_devices(streams.to_vec())?;
    let mut sums = [
        streams[0].clone_htod(&[1, 2])?,
        streams[1].clone_htod(&[10, 20])?,
    ];
    let own = sums.clone();
    let mut gathered = [
        streams[0].alloc_zeros::<i32>(4)?,
        streams[1].alloc_zeros(4)?,
    ];
    let mut scattered = [
        streams[0].alloc_zeros::<i32>(1)?,
        streams[1].alloc_zeros(1)?,
    ];
    let mut told = [
        streams[0].alloc_zeros::<i32>(2)?,
        streams[1].alloc_zeros(2)?,
    ];
    assert_fails(
        ranks[0].all_gather(&own[0], &mut told[0]),
        "has 2 elements, but the call needs 4",
    );
    assert_fails(group_end(), "no group is open");

    group_start()?;
    for (index, rank) in ranks.iter().enumerate() {
        rank.all_reduce_in_place(&mut sums[index], &ReduceOp::Sum)?;
        rank.reduce_scatter(&own[index], &mut scattered[index], &ReduceOp::Prod)?;
        rank.broadcast(Some(&own[index]), &mut told[index], 1)?;
        rank.group()
            .all_gather(own[index].as_view(), gathered[index].as_view_mut())?;
    }
    group_end()?;
    for (index, stream) in streams.iter().enumerate() {
        assert_eq!(stream.clone_dtoh(&sums[index])?, [11, 22]);
        assert_eq!(stream.clone_dtoh(&scattered[index])?, [[10], [40]][index]);
        assert_eq!(stream.clone_dtoh(&told[index])?, [10, 20]);
        assert_eq!(stream.clone_dtoh(&gathered[index])?, [1, 2, 10, 20]);
    }
    Ok(())
}

/// xn's `Drop` passes one.
#[test]
fn destroying_a_null_handle_is_an_error() {
    // SAFETY: null is checked.
    unsafe {
        assert_fails(
            cudarc::cublaslt::result::destroy_handle(null_mut()),
            "is null",
        );
        assert_fails(
            cudarc::cublas::result::destroy_handle(null_mut()),
            "is null",
        );
        assert_fails(
            cudarc::curand::result::destroy_generator(null_mut()),
            "is null",
        );
        assert_fails(
            cudarc::driver::result::event::destroy(null_mut()),
            "is null",
        );
    }
}
