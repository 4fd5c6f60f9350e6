//! Builds the kernels for the usual GPUs, if this machine has ROCm.

fn main() -> Result<(), rocm_kernel_build::Error> {
    rocm_kernel_build::Build::new()
        .files([
            "kernels/affine.hip",
            "kernels/softmax.cu",
            "kernels/histogram.cu",
        ])
        .name_expression("softmax<float>")
        .name_expression("softmax<half>")
        .compile("kernels")
}
