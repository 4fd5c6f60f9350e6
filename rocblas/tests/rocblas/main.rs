//! rocBLAS's own kernels against a CPU reference.

mod gemm;
mod graphs;
mod support;
