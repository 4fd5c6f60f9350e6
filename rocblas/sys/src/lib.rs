//! Raw bindings for rocBLAS, loaded at run time.
