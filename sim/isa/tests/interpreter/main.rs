//! Small programs on a test machine, against results computed on the CPU. None needs ROCm.
//!
//! A line of a program is its machine words, as `llvm-mc -triple=amdgcn -mcpu=gfx90a` encodes
//! them, and then the assembly.

mod alu;
mod decoding;
mod faults;
mod lanes;
mod matrix;
mod memory;
mod rig;
mod scheduling;
mod shortcuts;
