//! The two Llamas of `candle-transformers`, behind one method.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use candle_core::quantized::{GgmlDType, gguf_file};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Llama, LlamaConfig};
use candle_transformers::models::quantized_llama::ModelWeights;
use clap::ValueEnum;

use crate::quantize;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Precision {
    F32,
    Bf16,
    #[value(name = "q8_0")]
    Q8,
    #[value(name = "q4_0")]
    Q4,
}

pub enum Model {
    Plain(Llama, Cache),
    Quantized(ModelWeights),
}

impl Model {
    pub fn load(folder: &Path, precision: Precision, device: &Device) -> Result<Self> {
        let path = folder.join("config.json");
        let config = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let config: LlamaConfig = serde_json::from_slice(&config).context("this is no Llama")?;
        let config = config.into_config(false);
        let plain = |dtype| {
            let weights = [folder.join("model.safetensors")];
            // SAFETY: nothing changes the file while it is mapped.
            let weights = unsafe { VarBuilder::from_mmaped_safetensors(&weights, dtype, device)? };
            Ok(Self::Plain(
                Llama::load(weights, &config)?,
                Cache::new(true, dtype, &config, device)?,
            ))
        };
        let quantized = |dtype| {
            let mut file = File::open(quantize::gguf(folder, &config, dtype)?)?;
            let content = gguf_file::Content::read(&mut file)?;
            Ok(Self::Quantized(ModelWeights::from_gguf(
                content, &mut file, device,
            )?))
        };
        match precision {
            Precision::F32 => plain(DType::F32),
            Precision::Bf16 => plain(DType::BF16),
            Precision::Q8 => quantized(GgmlDType::Q8_0),
            Precision::Q4 => quantized(GgmlDType::Q4_0),
        }
    }

    /// The logits of the token after `tokens`, which follow `position` earlier ones.
    pub fn logits(&mut self, tokens: &[u32], position: usize, device: &Device) -> Result<Vec<f32>> {
        let input = Tensor::new(tokens, device)?.unsqueeze(0)?;
        let logits = match self {
            Self::Plain(model, cache) => model.forward(&input, position, cache)?,
            Self::Quantized(model) => model.forward(&input, position)?,
        };
        Ok(logits.flatten_all()?.to_vec1()?)
    }
}
