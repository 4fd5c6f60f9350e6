//! rocFFT's own kernels against rustfft.

mod support;
mod transforms;
