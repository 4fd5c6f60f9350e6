//! Raw bindings for RCCL, loaded at run time.
