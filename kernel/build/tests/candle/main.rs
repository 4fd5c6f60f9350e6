//! All 11 files of candle's CUDA kernels, unchanged, against the CPU.

mod elementwise;
mod number;
mod quantized;
mod rows;

use std::sync::LazyLock;

use hip::{Bundle, Device, Kernel, Stream};
use rocm_kernel_build::Build;

const FILES: &str = "quantized unary reduce binary conv indexing cast affine fill sort ternary";

static BUNDLE: LazyLock<Bundle> = LazyLock::new(|| {
    let sources = testing::package_folder("candle-kernels", "0.11").join("src");
    let files = FILES
        .split(' ')
        .map(|name| sources.join(format!("{name}.cu")));
    let folder = tempfile::tempdir().unwrap();
    let build = Build::new().files(files).targets(["native"]).strict();
    // SAFETY: we have just built it.
    unsafe { Bundle::from_bytes(build.out_dir(folder.path()).bundle().unwrap()) }.unwrap()
});

static STREAM: LazyLock<Stream> =
    LazyLock::new(|| Device::new(0).unwrap().create_stream().unwrap());

fn kernel(name: &str) -> Kernel {
    BUNDLE.kernel(STREAM.device(), name).unwrap()
}

/// Launches a kernel by its name.
#[macro_export]
macro_rules! launch {
    ($name:expr, $grid:expr, $($argument:expr),*) => {{
        let (kernel, grid) = ($crate::kernel(&$name), $grid);
        let mut launch = kernel.on(&$crate::STREAM);
        $(launch.arg($argument);)*
        // SAFETY: the tests give each kernel what candle does.
        unsafe { launch.launch(grid) }.unwrap();
    }};
}

#[test]
#[ignore = "needs a GPU, gfx90a or gfx1100: run `cargo xtask test --full`"]
fn every_kernel_has_been_found_in_the_source() {
    let mut count = 0;
    for program in BUNDLE.programs().unwrap() {
        let module = BUNDLE.module(STREAM.device(), program).unwrap();
        let entries = hip::ahead::decode(BUNDLE.as_bytes()).unwrap();
        let declared = &entries
            .iter()
            .find(|entry| entry.name == program)
            .unwrap()
            .kernels;
        assert_eq!(
            &Vec::from_iter(module.kernel_names()),
            declared,
            "{program}"
        );
        count += declared.len();
    }
    assert!(count > 700, "{count}");
}
