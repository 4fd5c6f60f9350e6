//! The handle's settings, its workspace, and sharing it.

use rocblas::{ErrorKind, MathMode, Side, Triangle, View, ViewMut, sys};

use crate::support::blas;
use crate::support::stub::{stream_with_stub, with_hipblaslt_inside};

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn settings_read_back_and_only_an_mi300_takes_xf32() {
    let blas = blas();
    assert!(blas.is_deterministic().unwrap());
    blas.set_deterministic(false).unwrap();
    assert!(!blas.clone().is_deterministic().unwrap());
    blas.set_math_mode(MathMode::Xf32).unwrap();
    let is_mi300 = blas.stream().device().target().unwrap().architecture() == "gfx942";
    assert_eq!(blas.math_mode().unwrap() == MathMode::Xf32, is_mi300);
    assert!(rocblas::version().unwrap().is_at_least(4, 0));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_workspace_grows_on_demand_unless_it_is_fixed() {
    let blas = blas();
    let x = blas.stream().filled(100_000, 0.5f64).unwrap();
    blas.fix_workspace(0).unwrap();
    assert_eq!(blas.asum(&x).unwrap_err().kind(), ErrorKind::OutOfMemory);
    blas.resize_workspace(0).unwrap();
    assert_eq!(blas.asum(&x).unwrap(), 50_000.0);
    assert!((2..1 << 20).contains(&blas.workspace_bytes().unwrap()));
    assert_eq!(blas.asum(&x).unwrap(), 50_000.0);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn trsm_gets_the_workspace_of_its_fast_way() {
    let printed = testing::in_own_process(|| {
        let (blas, n, columns) = (blas(), 128, 300);
        let identity = Vec::from_iter((0..n * n).map(|at| f32::from(at % (n + 1) == 0)));
        let a = blas.stream().upload(&identity).unwrap();
        let a = a.column_major(n, n).unwrap();
        let a = a.triangular(Triangle::Lower).unwrap();
        let mut b = blas.stream().filled(n * columns, 1.0f32).unwrap();
        let mut grown_from = |bytes| {
            blas.resize_workspace(bytes).unwrap();
            let b = b.column_major_mut(n, columns).unwrap();
            blas.trsm(Side::Left, 2.0, a, b).unwrap();
            blas.workspace_bytes().unwrap()
        };
        let best = grown_from(0);
        assert_eq!(grown_from(best - 1024), best);
        assert_eq!(b.to_vec().unwrap(), vec![4.0; n * columns]);
    });
    assert!(!printed.contains("degraded"), "{printed}");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn gemv_of_long_rows_gets_the_workspace_of_its_fast_way() -> rocblas::Result<()> {
    let (blas, len) = (blas(), 1 << 14);
    let (a, mut y) = (
        blas.stream().filled(2 * len, 0.5f32)?,
        blas.stream().alloc::<f32>(2)?,
    );
    blas.resize_workspace(0)?;
    blas.gemv(1.0, a.row_major(2, len)?, a.slice(..len)?, 0.0, &mut y)?;
    assert_eq!(y.to_vec()?, [4096.0; 2]);
    assert!(blas.workspace_bytes()? > 1);
    Ok(())
}

#[test]
#[ignore = "needs ROCm 7: run `cargo xtask test`"]
fn the_revision_is_a_hash_or_empty() {
    let revision = rocblas::revision().unwrap();
    assert!(
        revision.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "{revision:?}"
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_raw_call_finds_the_handle_in_host_mode_after_a_call_that_was_not() {
    let blas = blas();
    let mut x = blas.stream().upload(&[1.0f32, 2.0]).unwrap();
    assert_eq!(blas.asum(&x).unwrap(), 3.0);
    let status = blas.with_raw(|handle, op| {
        let x = op.write(&mut x)?;
        // SAFETY: `x` has two elements, and the factor is on the host.
        Ok(unsafe { sys::rocblas_sscal(handle, 2, &4.0, x, 1) })
    });
    assert_eq!(
        status.unwrap().unwrap(),
        sys::rocblas_status::rocblas_status_success
    );
    assert_eq!(x.to_vec().unwrap(), [4.0, 8.0]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn threads_share_a_handle_with_buffers_of_their_own_streams() {
    let blas = &blas();
    std::thread::scope(|scope| {
        for value in [1.0f32, 2.0, 3.0] {
            scope.spawn(move || {
                let own = blas.stream().device().create_stream().unwrap();
                let (a, mut c) = (
                    own.filled(400, value).unwrap(),
                    own.zeros::<f32>(400).unwrap(),
                );
                let a = a.column_major(20, 20).unwrap();
                for _ in 0..5 {
                    blas.gemm(1.0, a, a, 0.0, c.column_major_mut(20, 20).unwrap())
                        .unwrap();
                    assert_eq!(blas.asum(&c).unwrap(), 8000.0 * value * value);
                }
            });
        }
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn failures_of_hip_do_not_reach_the_next_routine() {
    let blas = blas();
    let stream = blas.stream();
    let x = stream.upload(&[1.0f32, -2.0]).unwrap();
    let module = stream
        .device()
        .compile("__global__ void present() {}")
        .unwrap();
    assert_eq!(
        stream.alloc::<u8>(1 << 46).unwrap_err().kind(),
        ErrorKind::OutOfMemory
    );
    assert_eq!(blas.asum(&x).unwrap(), 3.0);
    module.kernel("absent").unwrap_err();
    assert_eq!(blas.asum(&x).unwrap(), 3.0);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_gpu_without_kernels_is_an_error_and_no_abort() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("TensileLibrary_lazy_gfx803.dat"), "").unwrap();
    let variables = [("ROCBLAS_TENSILE_LIBPATH", folder.path().to_str().unwrap())];
    testing::in_own_process_with(&variables, || {
        let stream = hip::Device::new(0).unwrap().create_stream().unwrap();
        let error = rocblas::Blas::new(&stream).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotSupported);
        assert!(error.to_string().contains("only for gfx803"), "{error}");
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_install_without_any_catalogue_is_an_error_and_no_abort() {
    testing::in_own_process(|| {
        // rocBLAS's catalogues are not beside the stub.
        let stream = stream_with_stub("");
        let error = rocblas::Blas::new(&stream).unwrap_err();
        assert!(error.to_string().contains("or any other GPU"), "{error}");
    });
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn a_simulated_rocblas_that_builds_on_hipblaslt_gets_its_guards() {
    with_hipblaslt_inside(&[("ROCM_SIM_VRAM", "1G")], "", |stream| {
        let refusal = || rocblas::Blas::new(stream).unwrap_err().kind();
        let (_, in_capture) = stream.capture(|| Ok::<_, hip::Error>(refusal())).unwrap();
        assert_eq!(in_capture, ErrorKind::InvalidState);
        rocblas::Blas::new(stream).unwrap();
        stream.device().trim_cache().unwrap();
        let free = stream.device().memory_info().unwrap().free;
        let _most = stream.alloc::<u8>(free - (100 << 20)).unwrap();
        assert_eq!(refusal(), ErrorKind::OutOfMemory);
    });
}
