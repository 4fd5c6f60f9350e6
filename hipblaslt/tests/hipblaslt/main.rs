//! hipBLASLt's own kernels against sums made on the CPU.

mod amax;
mod bias_gradients;
mod case;
mod eight_bits;
mod epilogues;
mod groups;
mod handle;
mod hard;
mod mx;
mod refusals;
mod tf32;
mod transform;
mod tuning;
