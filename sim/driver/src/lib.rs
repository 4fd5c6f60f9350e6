//! The simulated amdgpu kernel driver, as a preloaded library.
