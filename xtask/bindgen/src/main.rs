//! Generates the raw binding crates from ROCm's headers.

fn main() {}
