//! What one token of the example `gpt2` costs, with distilgpt2's layers at a third of its width.

use std::fs;

use anyhow::{Context, Result};
use hip::Device;
use rocm_gpt2::{Checkpoint, Config, Generation, Model};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use testing::simulator::profile_of;

use crate::report::{row, unmeasured};
use crate::stepping;

const WIDTH: usize = 256;
const LAYERS: usize = 6;
const VOCABULARY: usize = 4096;

/// A model of zeros, and the bytes of its weights.
fn model() -> Result<(Model<f32>, usize)> {
    let mut shapes = vec![
        ("wte.weight".to_owned(), vec![VOCABULARY, WIDTH]),
        ("wpe.weight".to_owned(), vec![8, WIDTH]),
    ];
    let mut add = |name: String, widths: &[usize]| {
        let shape = Vec::from_iter(widths.iter().map(|it| it * WIDTH));
        shapes.push((format!("{name}.bias"), shape[shape.len() - 1..].into()));
        shapes.push((format!("{name}.weight"), shape));
    };
    add("ln_f".into(), &[1]);
    for layer in 0..LAYERS {
        for (name, widths) in [
            ("ln_1", &[1][..]),
            ("ln_2", &[1]),
            ("attn.c_attn", &[1, 3]),
            ("attn.c_proj", &[1, 1]),
            ("mlp.c_fc", &[1, 4]),
            ("mlp.c_proj", &[4, 1]),
        ] {
            add(format!("h.{layer}.{name}"), widths);
        }
    }
    let bytes_of = |shape: &[usize]| size_of::<f32>() * shape.iter().product::<usize>();
    let bytes = shapes.iter().map(|(_, shape)| bytes_of(shape)).sum();
    let zeros = vec![0; bytes];
    let tensor = |(name, shape): (String, Vec<usize>)| {
        let data = &zeros[..bytes_of(&shape)];
        Ok((name, TensorView::new(Dtype::F32, shape, data)?))
    };
    let tensors = shapes.into_iter().map(tensor).collect::<Result<Vec<_>>>()?;

    let folder = tempfile::tempdir()?;
    let [config, weights] = ["config", "weights"].map(|name| folder.path().join(name));
    let sizes = format!(
        r#"{{"model_type": "gpt2", "vocab_size": {VOCABULARY}, "n_positions": 8, "n_embd": {WIDTH},
            "n_head": 4, "n_layer": {LAYERS}, "layer_norm_epsilon": 1e-5}}"#
    );
    fs::write(&config, sizes)?;
    fs::write(&weights, safetensors::serialize(tensors, None)?)?;
    let (config, weights) = (Config::read(&config)?, Checkpoint::read(&weights)?);
    Ok((Model::load(Device::new(0)?, config, weights)?, bytes))
}

/// One that has captured its step, and run it.
fn under_way(model: &Model<f32>) -> Result<Generation<'_, f32>> {
    let mut generation = model.generate(&[0], 7)?;
    generation
        .by_ref()
        .take(3)
        .try_for_each(|it| it.map(drop))?;
    Ok(generation)
}

pub(crate) fn host_cost() -> Result<()> {
    const NAME: &str = "a gpt2 decode step";
    if !stepping::IS_POSSIBLE {
        unmeasured(NAME, "instructions cannot be counted here");
        return Ok(());
    }
    let (model, _) = model()?;
    // All instructions, and those inside the functions whose names have one of these parts.
    let step = |generation: &mut Generation<'_, f32>, parts: &[&str]| {
        let (all, mut calls) =
            stepping::instructions_and_calls_in(&mut || _ = generation.next().unwrap().unwrap());
        calls.retain(|(name, _)| parts.iter().any(|part| name.contains(part)));
        (all, calls.iter().map(|call| call.1).sum::<usize>())
    };
    let (all, waiting) = step(&mut under_way(&model)?, &["MemcpyDtoH", "Synchronize"]);
    // A prompt of one token makes the same launches, one by one.
    let (_, launches) = step(&mut model.generate(&[0], 1)?, &["LaunchKernel", "gem"]);
    let (ours, ratio) = (all - waiting, (all - waiting) as f64 / launches as f64);
    let figure = format!("{ratio:.3}x in instructions ({ours} to {launches})");
    row(NAME, &figure, "0.1x its launches from C", ratio <= 0.1);
    Ok(())
}

pub(crate) fn gpu_work() -> Result<()> {
    let (model, weights) = model()?;
    let (mut generation, mut token) = (under_way(&model)?, None);
    let kernels = profile_of(|| token = generation.next());
    token.context("it has ended")??;
    let read: u64 = kernels.values().map(|it| it.bytes_read).sum();
    let ratio = read as f64 / weights as f64;
    let figure = format!("{ratio:.2}x those of the weights ({read} to {weights})");
    row(
        "  the bytes that it reads",
        &figure,
        "once: 1.1x",
        ratio <= 1.1,
    );
    Ok(())
}
