//! Turns a model's weights into a GGUF file, with candle.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::llama::Config;

/// Each part of a weight's name, and what GGUF has for it.
const NAMES: [(&str, &str); 13] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("lm_head", "output"),
    ("model.layers", "blk"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
];

/// The file beside the weights, which is made if it is not there.
pub fn gguf(folder: &Path, config: &Config, dtype: GgmlDType) -> Result<PathBuf> {
    let path = folder.join(format!("model-{dtype:?}.gguf"));
    if path.exists() {
        return Ok(path);
    }
    eprintln!("quantizing to {}", path.display());
    // SAFETY: nothing changes the file while it is mapped.
    let weights = unsafe { MmapedSafetensors::new(folder.join("model.safetensors"))? };
    let head_size = config.hidden_size / config.num_attention_heads;
    let mut tensors = Vec::new();
    for (name, _) in weights.tensors() {
        let mut tensor = weights.load(&name, &Device::Cpu)?.to_dtype(DType::F32)?;
        if name.contains("q_proj") || name.contains("k_proj") {
            tensor = interleaved(&tensor, head_size)?;
        }
        let dtype = if tensor.rank() == 2 {
            dtype
        } else {
            GgmlDType::F32
        };
        let name = NAMES
            .iter()
            .fold(name, |name, (from, to)| name.replace(from, to));
        tensors.push((name, QTensor::quantize(&tensor, dtype)?));
    }

    let count = |number: usize| Value::U32(number as u32);
    let metadata = [
        ("general.architecture", &Value::String("llama".into())),
        (
            "llama.attention.head_count",
            &count(config.num_attention_heads),
        ),
        (
            "llama.attention.head_count_kv",
            &count(config.num_key_value_heads),
        ),
        (
            "llama.attention.layer_norm_rms_epsilon",
            &Value::F32(config.rms_norm_eps as f32),
        ),
        ("llama.block_count", &count(config.num_hidden_layers)),
        ("llama.embedding_length", &count(config.hidden_size)),
        ("llama.rope.dimension_count", &count(head_size)),
        ("llama.rope.freq_base", &Value::F32(config.rope_theta)),
    ];
    let tensors = Vec::from_iter(tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)));
    let part = path.with_extension(format!("part-{}", std::process::id()));
    let mut file = BufWriter::new(File::create(&part)?);
    gguf_file::write(&mut file, &metadata, &tensors)?;
    file.flush()?;
    fs::rename(part, &path)?;
    Ok(path)
}

/// GGUF rotates neighbouring rows of a head together, where Hugging Face pairs its two halves.
fn interleaved(weight: &Tensor, head_size: usize) -> Result<Tensor> {
    let (rows, columns) = weight.dims2()?;
    let halves = weight.reshape((rows / head_size, 2, head_size / 2, columns))?;
    Ok(halves.transpose(1, 2)?.reshape((rows, columns))?)
}
