//! Runnable examples of the ROCm bindings.
