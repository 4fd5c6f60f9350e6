//! What candle's work costs the host on the drop-in for cudarc. `cargo xtask bench candle` runs it.

#[allow(dead_code)]
#[path = "../../src/report.rs"]
mod report;
#[allow(dead_code)]
#[path = "../../src/stepping.rs"]
mod stepping;

use std::collections::BTreeMap;

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Config, Llama};

use crate::report::{note, row, unmeasured};

/// None of these allocates, frees, waits or records an event.
const QUEUEING: [&str; 6] = [
    "hipGetDevice",
    "hipMemcpyDtoDAsync",
    "hipMemcpyHtoDAsync",
    "hipMemsetAsync",
    "hipModuleLaunchKernel",
    "rocblas_",
];

/// Shows the calls of ROCm in `work` once it is warm. Gives all its instructions, and theirs.
fn measure(
    name: &str,
    gpu: &Device,
    mut work: impl FnMut() -> Result<Tensor>,
) -> Result<[usize; 2]> {
    for _ in 0..3 {
        work()?;
    }
    gpu.synchronize()?;
    let (all, mut calls) = stepping::instructions_and_calls_in(&mut || drop(work().unwrap()));
    calls.retain(|(name, _)| name.starts_with("hip") || name.starts_with("roc"));
    let mut counts = BTreeMap::<_, usize>::new();
    calls
        .iter()
        .for_each(|(name, _)| *counts.entry(name).or_default() += 1);
    let figure = Vec::from_iter(counts.iter().map(|(name, count)| format!("{count} {name}")));
    let only_queues = counts
        .keys()
        .all(|name| QUEUEING.iter().any(|it| name.starts_with(it)));
    row(
        name,
        &figure.join(", "),
        "no malloc, free or wait",
        only_queues && !counts.is_empty(),
    );
    Ok([
        all,
        calls.iter().map(|(_, instructions)| instructions).sum(),
    ])
}

fn main() -> Result<()> {
    if !stepping::IS_POSSIBLE {
        unmeasured("candle", "instructions cannot be counted here");
        return Ok(());
    }
    let gpu = Device::new_cuda(0)?;
    let x = Tensor::zeros((64, 64), DType::F32, &gpu)?;
    measure("candle: a warm sum with a transposed tensor", &gpu, || {
        x.t()? + &x
    })?;

    // Two of the 30 layers of SmolLM2-135M.
    let config = Config {
        hidden_size: 576,
        intermediate_size: 1536,
        vocab_size: 49152,
        num_hidden_layers: 2,
        num_attention_heads: 9,
        num_key_value_heads: 3,
        ..Config::config_7b_v2(false)
    };
    let model = Llama::load(VarBuilder::zeros(DType::F32, &gpu), &config)?;
    let mut cache = Cache::new(true, DType::F32, &config, &gpu)?;
    model.forward(&Tensor::zeros((1, 16), DType::U32, &gpu)?, 0, &mut cache)?;
    let step = || model.forward(&Tensor::new(&[[1u32]], &gpu)?, 16, &mut cache.clone());
    let [all, in_rocm] = measure("candle: a decode step of a Llama of 2 layers", &gpu, step)?;
    let figure = format!("{:.2}x ({all} to {in_rocm})", all as f64 / in_rocm as f64);
    note("  its instructions, to its calls of ROCm alone", &figure);
    Ok(())
}
