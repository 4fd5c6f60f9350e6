//! What only `hipcc` builds.

use std::ffi::c_void;

use hip::{ErrorKind, Grid};
use testing::{assert_refused, in_own_process_with};

use crate::bundles::without_source;
use crate::support::{Project, assert_fails, bundle_of, device, run};

const LAUNCHER: &str = r#"
    #include <cuda_fp16.h>
    template <class T> static __global__ void lanes(T* x) { x[threadIdx.x] = __shfl_xor_sync(~0u, half(threadIdx.x), 1); }
    extern "C" __global__ void beside(int* x) { *x = 5; }
    extern "C" int launch(float* x, int threads, cudaStream_t stream) {
        cudaDeviceProp gpu;
        if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) return -1;
        lanes<<<1, threads, 0, stream>>>(x);
        return gpu.warpSize;
    }"#;

#[test]
#[ignore = "needs a GPU, hipcc: run `cargo xtask test --full`"]
fn a_launcher_runs_on_our_stream() {
    let project = Project::new(&[
        ("a.cu", LAUNCHER),
        ("bad.cu", "void f() {\nabsent<<<1, 1>>>(); }"),
    ]);
    let bundle = bundle_of(&project.build(&["a.cu"], &["native"]).strict());
    let address = bundle
        .host_function(device(), &project.name("a.cu"), "launch")
        .unwrap();
    // SAFETY: that is its type.
    let launch: unsafe extern "C" fn(*mut f32, i32, *mut c_void) -> i32 =
        unsafe { std::mem::transmute(address) };
    let stream = device().create_stream().unwrap();
    let mut x = stream.zeros::<f32>(64).unwrap();
    let mut call = |threads| -> hip::Result<i32> {
        stream.submit(|op| {
            let (x, raw) = (op.write(&mut x)?, op.raw_stream().cast());
            // SAFETY: it writes an element for each thread, and more than 64 do not start.
            hip::checking_launches(|| Ok(unsafe { launch(x, threads, raw) }))
        })
    };
    assert_eq!(call(64).unwrap(), 32);
    assert_refused(call(5000), ErrorKind::InvalidArgument, "kernel launch");
    assert_eq!(
        x.to_vec().unwrap(),
        Vec::from_iter((0..64).map(|lane| (lane ^ 1) as f32))
    );
    assert_fails(
        project.build(&["bad.cu"], &["native"]).bundle(),
        "bad.cu:2:1: error",
    );
}

#[test]
#[ignore = "needs a GPU, HIP's headers, g++: run `cargo xtask test --full`"]
fn without_hipcc_only_the_launchers_are_missing() {
    in_own_process_with(&[("HIPCC", "/nowhere/hipcc")], || {
        let project = Project::new(&[("a.cu", LAUNCHER)]);
        let bundle = bundle_of(&project.build(&["a.cu"], &["native", "amdgcnspirv"]));
        assert_eq!(run(&bundle.kernel(device(), "beside").unwrap()), 5);
        let outcome = bundle.host_function(device(), &project.name("a.cu"), "launch");
        assert_refused(
            outcome,
            ErrorKind::NotSupported,
            "when it was built, there was no hipcc",
        );
    });
}

#[test]
#[ignore = "needs a GPU, hipcc for SPIR-V: run `cargo xtask test --full`"]
fn spirv_runs_where_hip_can_compile_it_and_the_source_elsewhere() {
    let source = "template <class T> __global__ void seven(T* x) { *x = 7; }";
    let project = Project::new(&[("a.hip", source)]);
    let bundle = bundle_of(
        &project
            .build(&["a.hip"], &["amdgcnspirv"])
            .name_expression("seven<int>")
            .strict(),
    );
    assert_eq!(
        bundle.targets(&project.name("a.hip")).unwrap(),
        ["amdgcnspirv"]
    );
    assert_eq!(run(&bundle.kernel(device(), "seven<int>").unwrap()), 7);
    match without_source(&bundle).kernel(device(), "seven<int>") {
        Ok(kernel) => {
            assert_eq!(run(&kernel), 7);
            let stream = device().create_stream().unwrap();
            // SAFETY: nothing is launched.
            let outcome = unsafe { kernel.on(&stream).arg(1.0f32).launch(Grid::new(1, 1)) };
            assert_refused(outcome, ErrorKind::InvalidArgument, "takes a pointer");
        }
        refused => assert_refused(
            refused,
            ErrorKind::NotSupported,
            "cannot compile its SPIR-V",
        ),
    }
}
