//! Greedy generation, and its comparison with the CPU's.

use std::io::{self, Write};

use anyhow::{Error, Result, ensure};
use candle_core::Device;
use clap::Args;
use tokenizers::Tokenizer;

use crate::hub;
use crate::model::{Model, Precision};

#[derive(Args)]
pub struct Options {
    /// The text to continue
    prompt: String,
    /// A name on Hugging Face, or a folder with config.json, tokenizer.json and model.safetensors
    #[arg(long, default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    model: String,
    /// The type of the weights. A quantized copy is kept beside them
    #[arg(long, default_value = "f32")]
    precision: Precision,
    /// How many tokens to add
    #[arg(long, default_value_t = 32)]
    tokens: usize,
}

fn likeliest(logits: &[f32]) -> u32 {
    let best = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
    best.unwrap_or(0) as u32
}

/// The size of the difference as a share of the reference's, both taken about their means, since
/// adding a constant to logits changes nothing.
fn relative_error(logits: &[f32], reference: &[f32]) -> f64 {
    let spread = |values: Vec<f64>| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            .sqrt()
    };
    let differences = logits.iter().zip(reference).map(|(a, b)| f64::from(a - b));
    spread(differences.collect()) / spread(reference.iter().copied().map(f64::from).collect())
}

impl Options {
    pub fn run(&self, gpu: &Device, check: bool) -> Result<()> {
        let folder = hub::folder_of(&self.model)?;
        let tokenizer = Tokenizer::from_file(folder.join("tokenizer.json")).map_err(Error::msg)?;
        let mut tokens = tokenizer
            .encode(&*self.prompt, true)
            .map_err(Error::msg)?
            .get_ids()
            .to_vec();
        ensure!(!tokens.is_empty(), "the prompt is empty");

        // The CPU has no products of `bf16`.
        let (cpu_precision, tolerance) = match self.precision {
            Precision::F32 => (Precision::F32, 1e-4),
            Precision::Bf16 => (Precision::F32, 0.1),
            quantized => (quantized, 0.1),
        };
        let mut model = Model::load(&folder, self.precision, gpu)?;
        let reference = check.then(|| Model::load(&folder, cpu_precision, &Device::Cpu));
        let (mut reference, mut same, mut worst) = (reference.transpose()?, 0, 0.0f64);

        let (mut position, mut text) = (0, String::new());
        for _ in 0..self.tokens {
            let logits = model.logits(&tokens[position..], position, gpu)?;
            if let Some(reference) = &mut reference {
                let wanted = reference.logits(&tokens[position..], position, &Device::Cpu)?;
                let error = relative_error(&logits, &wanted);
                ensure!(
                    error <= tolerance,
                    "the logits are off by {error:.1e} of the CPU's"
                );
                worst = worst.max(error);
                same += usize::from(likeliest(&logits) == likeliest(&wanted));
            }
            position = tokens.len();
            tokens.push(likeliest(&logits));
            // A character may take several tokens.
            let longer = tokenizer.decode(&tokens, true).map_err(Error::msg)?;
            if let Some(new) = longer
                .strip_prefix(&text)
                .filter(|new| !new.ends_with('\u{fffd}'))
            {
                print!("{new}");
                io::stdout().flush()?;
                text = longer;
            }
        }
        println!();
        if check {
            let (precision, count) = (self.precision, self.tokens);
            println!(
                "checked {text:?} in {precision:?}: {same} of {count} tokens are the CPU's, and the logits are within {worst:.1e}"
            );
            ensure!(
                same == count || precision != Precision::F32,
                "the tokens differ"
            );
        }
        Ok(())
    }
}
