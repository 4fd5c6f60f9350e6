//! Raw bindings for HIP, loaded at run time.
