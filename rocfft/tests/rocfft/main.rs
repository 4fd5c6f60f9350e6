//! rocFFT's own kernels against rustfft.

mod graphs;
mod support;
mod transforms;
