//! The choice of kernels, the workspace, and sharing a handle.

use fastrand::Rng;
use hipblaslt::{Activation, BlasLt, ErrorKind, Order, View, ViewMut, sys};
use testing::in_own_process;

use crate::case::{Operand, dot, handle};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_algorithm_computes_its_own_problem_and_no_other() {
    let lt = handle();
    let (stream, rng) = (lt.stream(), &mut Rng::with_seed(2));
    let [a, b, mut d] = [[24, 300], [300, 9], [24, 9]]
        .map(|shape| Operand::<f32>::new(stream, rng, shape, Order::RowMajor, 1));
    let algorithms = lt
        .matmul(a.view(), b.view(), d.view_mut())
        .algorithms(4)
        .unwrap();
    assert!(algorithms.len() > 1 && algorithms[0].index() != algorithms[1].index());
    for algorithm in &algorithms {
        assert!(algorithm.workspace_bytes() <= lt.workspace_bytes().unwrap());
        lt.matmul(a.view(), b.view(), d.view_mut())
            .alpha(0.0)
            .run_with(algorithm)
            .unwrap();
        d.assert_is("cleared", |_, _, _| 0.0);
        lt.matmul(a.view(), b.view(), d.view_mut())
            .run_with(algorithm)
            .unwrap();
        d.assert_is("the product", |member, i, j| dot(&a, &b, member, i, j));
    }
    assert_eq!(lt.cached_problems().unwrap(), 1);
    let mut other = lt
        .matmul(a.view(), b.view(), d.view_mut())
        .activation(Activation::Swish);
    assert_eq!(
        other.run_with(&algorithms[0]).unwrap_err().kind(),
        ErrorKind::InvalidArgument
    );

    lt.resize_workspace(0).unwrap();
    assert_eq!(lt.cached_problems().unwrap(), 0);
    lt.matmul(a.view(), b.view(), d.view_mut())
        .alpha(-1.0)
        .run()
        .unwrap();
    d.assert_is("with no workspace", |member, i, j| {
        -dot(&a, &b, member, i, j)
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_product_replays_after_its_handle_is_dropped() {
    // Alone, since no handle can be made while any thread captures.
    in_own_process(|| {
        let lt = handle();
        let stream = lt.stream().clone();
        let (a, mut bias) = (
            stream.filled(4, 1.0f32).unwrap(),
            stream.zeros::<f32>(2).unwrap(),
        );
        let mut d = stream.zeros::<f32>(4).unwrap();
        let record = || {
            assert_eq!(
                BlasLt::new(&stream).unwrap_err().kind(),
                ErrorKind::InvalidState
            );
            let a = a.row_major(2, 2)?;
            lt.matmul(a, a, d.row_major_mut(2, 2)?)
                .bias_per_column(&bias)
                .run()
        };
        let (graph, ()) = stream.capture(record).unwrap();
        drop((lt, a));
        stream.copy_from_host(&[1.0, 5.0], &mut bias).unwrap();
        graph.launch().unwrap();
        assert_eq!(d.to_vec().unwrap(), [3.0, 7.0, 3.0, 7.0]);
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn threads_share_a_handle_and_a_plan_with_biases_of_their_own() {
    let lt = &handle();
    std::thread::scope(|scope| {
        for value in [1.0f32, 2.0, 3.0] {
            scope.spawn(move || {
                let own = lt.stream().device().create_stream().unwrap();
                let (a, bias) = (own.filled(9, value).unwrap(), own.filled(3, value).unwrap());
                let (a, mut d) = (a.row_major(3, 3).unwrap(), own.zeros::<f32>(9).unwrap());
                for _ in 0..4 {
                    lt.matmul(a, a, d.row_major_mut(3, 3).unwrap())
                        .bias_per_column(&bias)
                        .run()
                        .unwrap();
                    assert_eq!(d.to_vec().unwrap(), [3.0 * value * value + value; 9]);
                }
            });
        }
    });
    assert_eq!(lt.cached_problems().unwrap(), 1);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_raw_handle_tells_the_same_version() {
    let (lt, mut code) = (handle(), 0);
    // SAFETY: the handle is live, and hipBLASLt writes one integer.
    let status =
        lt.with_raw(|handle, _| Ok(unsafe { sys::hipblasLtGetVersion(handle, &mut code) }?));
    assert_eq!(
        status.unwrap(),
        sys::hipblasStatus_t::HIPBLAS_STATUS_SUCCESS
    );
    assert!(lt.version().unwrap().to_string().starts_with(&format!(
        "{}.{}.",
        code / 100_000,
        code / 100 % 1000
    )));
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn a_full_simulated_gpu_is_an_error_where_hipblaslt_would_exit() {
    testing::in_own_process_with(&[("ROCM_SIM_VRAM", "1G")], || {
        let stream = hip::Device::new(0).unwrap().create_stream().unwrap();
        stream.zeros::<u8>(1).unwrap().to_vec().unwrap();
        let free = stream.device().memory_info().unwrap().free;
        // Room for our workspace, but not for hipBLASLt's own memory.
        let _most = stream.alloc::<u8>(free - (80 << 20)).unwrap();
        assert_eq!(
            BlasLt::new(&stream).unwrap_err().kind(),
            ErrorKind::OutOfMemory
        );
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_build_without_kernels_for_the_gpu_is_an_error() {
    let empty = tempfile::tempdir().unwrap();
    testing::in_own_process_with(
        &[("HIPBLASLT_TENSILE_LIBPATH", empty.path().to_str().unwrap())],
        || {
            let lt = handle();
            let (a, mut d) = (
                lt.stream().zeros::<f32>(1).unwrap(),
                lt.stream().zeros::<f32>(1).unwrap(),
            );
            let a = a.row_major(1, 1).unwrap();
            let error = lt
                .matmul(a, a, d.row_major_mut(1, 1).unwrap())
                .run()
                .unwrap_err();
            assert_eq!(error.kind(), ErrorKind::NotSupported, "{error}");
        },
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn one_token_is_the_problem_of_one_column() -> hipblaslt::Result<()> {
    let (lt, [n, k]) = (handle(), [48, 32]);
    let (x, weights) = (
        lt.stream().filled(k, 0.5f32)?,
        lt.stream().filled(n * k, 3.0f32)?,
    );
    let (weights, mut y) = (weights.row_major(n, k)?, lt.stream().zeros::<f32>(n)?);
    (lt.matmul(x.row_major(1, k)?, weights.t(), y.row_major_mut(1, n)?)).run()?;
    assert_eq!(y.to_vec()?, [48.0; 48]);
    (lt.matmul(weights, x.column_major(k, 1)?, y.column_major_mut(n, 1)?)).run()?;
    assert_eq!(lt.cached_problems()?, 1);
    Ok(())
}
