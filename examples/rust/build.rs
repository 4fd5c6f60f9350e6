//! Builds the crate in `kernels` for the GPU, which takes ROCm and the toolchain's `rust-src`.

fn main() -> Result<(), rocm_kernel_build::Error> {
    rocm_kernel_build::Build::new()
        .rust_package("rocm-rust-example-kernels")
        .compile("gpu")
}
