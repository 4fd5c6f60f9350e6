//! Safe bindings for HIP.
