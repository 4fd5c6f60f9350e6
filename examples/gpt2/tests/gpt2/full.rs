//! The real distilgpt2, which is a download of 353 MB.

use rocblas::f16;
use rocm_gpt2::{Source, Tokenizer};

use crate::reference::Reference;
use crate::support::{generate_and_check, load};

const PROMPT: [u32; 5] = [464, 3139, 286, 4881, 318];

/// The tokens that `FlaxGPT2LMHeadModel` of `transformers` adds to it, and their logits.
const TOKENS: [u32; 6] = [262, 3139, 286, 262, 4141, 2066];
const SCORES: [f64; 6] = [-57.3821, -52.6859, -11.9514, -44.0182, -52.7830, -63.4866];

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn distilgpt2_gives_the_cpus_tokens_in_f32_and_stays_near_in_f16() -> anyhow::Result<()> {
    let source = Source::hub("distilbert/distilgpt2")?;
    let tokenizer = Tokenizer::read(&source.file("tokenizer.json")?)?;
    assert_eq!(tokenizer.encode("The capital of France is"), PROMPT);
    source.file("config.json")?;
    let weights = source.file("model.safetensors")?;
    let folder = weights.parent().unwrap();

    let reference = Reference::read(folder);
    let scores = reference.scores(&[&PROMPT, &TOKENS[..5]].concat(), PROMPT.len() - 1);
    for ((scores, token), wanted) in scores.iter().zip(TOKENS).zip(SCORES) {
        let score = scores[token as usize];
        assert!((score - wanted).abs() < 1e-3, "{score} is not {wanted}");
    }
    let both = generate_and_check(&load::<f32>(folder)?, &reference, &PROMPT, 6, 1e-5);
    assert_eq!(both, [TOKENS; 2]);
    generate_and_check(&load::<f16>(folder)?, &reference, &PROMPT, 6, 1e-2);
    Ok(())
}
