//! Gives the benchmark's kernel a type.

fn main() -> Result<(), rocm_kernel_build::Error> {
    rocm_kernel_build::Build::new()
        .file("src/scale.hip")
        .targets(["none"])
        .compile("typed")
}
