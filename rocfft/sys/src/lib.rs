//! Raw bindings for rocFFT, loaded at run time.
