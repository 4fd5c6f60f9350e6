//! Safe bindings for rocBLAS.
