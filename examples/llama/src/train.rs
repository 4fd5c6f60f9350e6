//! A few steps of AdamW on a network of two layers.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor, Var};
use candle_nn::{AdamW, Linear, Module, Optimizer, loss};

const POINTS: usize = 64;
const HIDDEN: usize = 16;

/// Numbers between -1 and 1 that are the same on every device.
fn scattered(count: usize, seed: usize) -> Vec<f32> {
    (0..count)
        .map(|index| ((index * index + seed) as f32 * 0.7).sin())
        .collect()
}

/// The loss before each step, and all the weights after the last.
fn train(device: &Device, steps: usize) -> Result<(Vec<f32>, Vec<f32>)> {
    let points = scattered(POINTS * 2, 1);
    let labels = points
        .chunks(2)
        .map(|point| u32::from(point[0].hypot(point[1]) < 1.0));
    let labels = Tensor::from_iter(labels, device)?;
    let points = Tensor::from_vec(points, (POINTS, 2), device)?;

    let variable = |shape: &[usize], seed| {
        Var::from_vec(scattered(shape.iter().product(), seed), shape, device)
    };
    let weights = [
        variable(&[HIDDEN, 2], 2)?,
        variable(&[HIDDEN], 3)?,
        variable(&[2, HIDDEN], 4)?,
        variable(&[2], 5)?,
    ];
    let layer = |first: usize| {
        Linear::new(
            weights[first].as_tensor().clone(),
            Some(weights[first + 1].as_tensor().clone()),
        )
    };
    let (mut optimizer, mut losses) = (AdamW::new_lr(weights.to_vec(), 0.05)?, Vec::new());
    for _ in 0..steps {
        let logits = layer(2).forward(&layer(0).forward(&points)?.gelu()?)?;
        let loss = loss::cross_entropy(&logits, &labels)?;
        optimizer.backward_step(&loss)?;
        losses.push(loss.to_scalar()?);
    }
    let mut learnt = Vec::new();
    for weight in weights {
        learnt.extend(weight.flatten_all()?.to_vec1::<f32>()?);
    }
    Ok((losses, learnt))
}

pub fn run(gpu: &Device, steps: usize, check: bool) -> Result<()> {
    let (losses, weights) = train(gpu, steps)?;
    for (step, loss) in losses.iter().enumerate() {
        println!("step {step}: loss {loss:.5}");
    }
    if check {
        let (cpu_losses, cpu_weights) = train(&Device::Cpu, steps)?;
        let pairs = losses
            .iter()
            .zip(&cpu_losses)
            .chain(weights.iter().zip(&cpu_weights));
        let worst = pairs
            .map(|(a, b)| (a - b).abs())
            .max_by(f32::total_cmp)
            .unwrap_or(0.0);
        ensure!(
            worst < 1e-4,
            "a loss or a weight is {worst:.1e} from the CPU's"
        );
        println!(
            "checked {steps} steps: the losses and the weights are within {worst:.1e} of the CPU's"
        );
    }
    Ok(())
}
