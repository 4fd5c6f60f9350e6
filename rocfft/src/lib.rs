//! Safe bindings for rocFFT.
