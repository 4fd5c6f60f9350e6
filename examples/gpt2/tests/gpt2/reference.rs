//! GPT-2 on the CPU in `f64`, with no cache and no code from the library.

use std::collections::HashMap;
use std::f64::consts::FRAC_2_PI;
use std::fs;
use std::path::Path;

use safetensors::SafeTensors;
use serde_json::Value;

pub(crate) struct Reference {
    config: Value,
    tensors: HashMap<String, Vec<f32>>,
}

impl Reference {
    /// The weights must be in `f32`.
    pub(crate) fn read(folder: &Path) -> Self {
        let read = |name| fs::read(folder.join(name)).unwrap();
        let bytes = read("model.safetensors");
        let file = SafeTensors::deserialize(&bytes).unwrap();
        let tensors = file.iter().map(|(name, tensor)| {
            let name = name.trim_start_matches("transformer.").to_owned();
            (name, bytemuck::pod_collect_to_vec(tensor.data()))
        });
        Self {
            config: serde_json::from_slice(&read("config.json")).unwrap(),
            tensors: tensors.collect(),
        }
    }

    /// The logits after each of `tokens`, from the one at `first` on.
    pub(crate) fn scores(&self, tokens: &[u32], first: usize) -> Vec<Vec<f64>> {
        let width = self.size("n_embd");
        let (words, positions) = (&self.tensors["wte.weight"], &self.tensors["wpe.weight"]);
        let embed = |(at, &token): (usize, &u32)| {
            let (word, position) = (&words[token as usize * width..], &positions[at * width..]);
            Vec::from_iter((0..width).map(|i| f64::from(word[i]) + f64::from(position[i])))
        };
        let mut rows = Vec::from_iter(tokens.iter().enumerate().map(embed));
        for layer in 0..self.size("n_layer") {
            let norm = |name, x: &[f64]| self.norm(&format!("h.{layer}.{name}"), x);
            let linear = |name, x: &[f64]| self.linear(&format!("h.{layer}.{name}"), x);
            let triples =
                Vec::from_iter(rows.iter().map(|x| linear("attn.c_attn", &norm("ln_1", x))));
            for (at, x) in rows.iter_mut().enumerate() {
                add(x, &linear("attn.c_proj", &self.attend(&triples[..=at])));
                let inner = linear("mlp.c_fc", &norm("ln_2", x));
                add(
                    x,
                    &linear("mlp.c_proj", &Vec::from_iter(inner.into_iter().map(gelu))),
                );
            }
        }
        let score = |x: &Vec<f64>| {
            let x = self.norm("ln_f", x);
            words.chunks(width).map(|word| dot(word, &x)).collect()
        };
        rows[first..].iter().map(score).collect()
    }

    /// What the last token makes of all. Each has a query, a key and a value.
    fn attend(&self, triples: &[Vec<f64>]) -> Vec<f64> {
        let width = self.size("n_embd");
        let size = width / self.size("n_head");
        let mut mixed = Vec::new();
        for head in (0..width).step_by(size) {
            let query = &triples.last().unwrap()[head..][..size];
            let weigh = |triple: &Vec<f64>| {
                (dot(&triple[width + head..], query) / (size as f64).sqrt()).exp()
            };
            let weights = Vec::from_iter(triples.iter().map(weigh));
            let total: f64 = weights.iter().sum();
            for i in head..head + size {
                let values = Vec::from_iter(triples.iter().map(|triple| triple[2 * width + i]));
                mixed.push(dot(&values, &weights) / total);
            }
        }
        mixed
    }

    fn norm(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let (gain, bias) = self.weight_and_bias(name);
        let mean = x.iter().sum::<f64>() / x.len() as f64;
        let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / x.len() as f64;
        let deviation = (variance + self.config["layer_norm_epsilon"].as_f64().unwrap()).sqrt();
        let element =
            |i: usize| (x[i] - mean) / deviation * f64::from(gain[i]) + f64::from(bias[i]);
        (0..x.len()).map(element).collect()
    }

    fn linear(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let (weight, bias) = self.weight_and_bias(name);
        let mut y = Vec::from_iter(bias.iter().map(|&bias| f64::from(bias)));
        for (x, row) in x.iter().zip(weight.chunks(bias.len())) {
            for (y, &weight) in y.iter_mut().zip(row) {
                *y += x * f64::from(weight);
            }
        }
        y
    }

    fn weight_and_bias(&self, name: &str) -> (&[f32], &[f32]) {
        let part = |part| &self.tensors[&format!("{name}.{part}")];
        (part("weight"), part("bias"))
    }

    fn size(&self, key: &str) -> usize {
        self.config[key].as_u64().unwrap() as usize
    }
}

fn gelu(x: f64) -> f64 {
    x / 2.0 * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
}

fn dot(a: &[impl Copy + Into<f64>], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(&a, b)| a.into() * b).sum()
}

fn add(x: &mut [f64], y: &[f64]) {
    x.iter_mut().zip(y).for_each(|(x, y)| *x += y);
}

/// The token with the highest score.
pub(crate) fn best(scores: &[f64]) -> u32 {
    let tokens = 0..scores.len();
    tokens
        .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
        .unwrap() as u32
}
