//! Runs ROCm programs on a simulated AMD GPU.
