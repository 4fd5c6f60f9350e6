//! Faults in the kernels of well-known crates that give wrong results on AMD's GPUs.

use super::items::Function;
use super::tokens::Text;

/// A kernel, and the last tokens before the body of a loop that must start with a barrier.
const MISSING_BARRIERS: [(&str, &str); 1] = [
    // candle-kernels 0.11 loads the next tile while other warps still multiply the last one.
    ("moe_gemm_gguf_prefill_kernel", "k_base + = qk ) {"),
];

pub(super) fn add_missing_barriers(text: &mut Text<'_>, kernel: &Function) {
    let name = text.at(kernel.name(text));
    for (_, opening) in MISSING_BARRIERS.iter().filter(|cure| cure.0 == name) {
        let opening = Vec::from_iter(opening.split(' '));
        let is_there = |&at: &usize| (at..).zip(&opening).all(|(at, it)| text.at(at) == *it);
        if let Some(start) = kernel.body.clone().find(is_there) {
            text.insert_after(start + opening.len() - 1, "__syncthreads();".into());
        }
    }
}
