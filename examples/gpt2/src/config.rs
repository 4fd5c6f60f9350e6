//! A model's `config.json`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::source::read_json;

/// The sizes of a GPT-2.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Config {
    #[serde(rename = "vocab_size")]
    pub(crate) vocabulary: usize,
    #[serde(rename = "n_positions")]
    pub(crate) context: usize,
    #[serde(rename = "n_embd")]
    pub(crate) width: usize,
    #[serde(rename = "n_head")]
    pub(crate) heads: usize,
    #[serde(rename = "n_layer")]
    pub(crate) layers: usize,
    #[serde(rename = "n_inner")]
    inner: Option<usize>,
    #[serde(rename = "layer_norm_epsilon")]
    pub(crate) epsilon: f32,
    #[serde(rename = "eos_token_id")]
    pub(crate) end_of_text: Option<u32>,
}

impl Config {
    /// Reads the file, and refuses a model that computes anything else than GPT-2 does.
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_json(&read_json(path)?).with_context(|| path.display().to_string())
    }

    fn from_json(json: &Value) -> Result<Self> {
        let kind = json.get("model_type").context("it has no model_type")?;
        ensure!(
            kind == "gpt2",
            "the model is a {kind}, and only \"gpt2\" is supported"
        );
        let fixed = [
            (
                "architectures",
                vec![json!(["GPT2LMHeadModel"]), json!(["GPT2Model"])],
            ),
            (
                "activation_function",
                vec![json!("gelu_new"), json!("gelu_pytorch_tanh")],
            ),
            ("scale_attn_weights", vec![json!(true)]),
            ("scale_attn_by_inverse_layer_idx", vec![json!(false)]),
            ("tie_word_embeddings", vec![json!(true)]),
        ];
        for (key, known) in fixed {
            let value = &json[key];
            ensure!(
                value.is_null() || known.contains(value),
                "{key} is {value}, and only {} is supported",
                known[0]
            );
        }
        for key in ["vocab_size", "n_positions", "n_embd", "n_head", "n_layer"] {
            let value = json.get(key).with_context(|| format!("it has no {key}"))?;
            let is_size = value
                .as_u64()
                .is_some_and(|size| (1..1 << 24).contains(&size));
            ensure!(
                is_size,
                "{key} is {value}, and not a size from 1 to 16777215"
            );
        }
        let config = Self::deserialize(json)?;
        let Self { width, heads, .. } = config;
        ensure!(
            width % heads == 0,
            "n_embd {width} is no multiple of n_head {heads}"
        );
        Ok(config)
    }

    /// The width inside a block's feed-forward layers.
    pub(crate) fn inner(&self) -> usize {
        self.inner.unwrap_or(4 * self.width)
    }

    /// Fails unless the model can add `count` tokens to `prompt`.
    pub fn check_request(&self, prompt: &[u32], count: usize) -> Result<()> {
        let (len, context, vocabulary) = (prompt.len(), self.context, self.vocabulary);
        ensure!(len > 0, "the prompt is empty");
        ensure!(
            len <= context,
            "the prompt has {len} tokens, but the model's context is {context}"
        );
        ensure!(
            count <= context - len,
            "the model's context of {context} tokens has room for {} after the prompt's {len}, not {count}",
            context - len
        );
        if let Some(token) = prompt.iter().find(|&&token| token as usize >= vocabulary) {
            bail!("the prompt has token {token}, but the model knows only {vocabulary}");
        }
        Ok(())
    }
}
