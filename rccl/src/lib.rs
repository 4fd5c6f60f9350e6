//! Safe bindings for RCCL.
