//! A Llama model and a training loop in unmodified candle. Only `Cargo.toml` knows of AMD.

mod generate;
mod hub;
mod model;
mod quantize;
mod train;

use anyhow::Result;
use candle_core::Device;
use clap::{Parser, Subcommand};

#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    task: Task,
    /// Do the same on candle's CPU backend, and fail if the two disagree
    #[arg(long, global = true)]
    check: bool,
}

#[derive(Subcommand)]
enum Task {
    /// Continues a text with the likeliest token at each step
    Generate(generate::Options),
    /// Teaches a small network to tell the inside of a circle from the outside
    Train {
        /// How many steps to take
        #[arg(long, default_value_t = 8)]
        steps: usize,
    },
}

fn main() -> Result<()> {
    let (options, gpu) = (Options::parse(), Device::new_cuda(0)?);
    eprintln!(
        "on {}",
        gpu.as_cuda_device()?.cuda_stream().context().name()?
    );
    match options.task {
        Task::Generate(task) => task.run(&gpu, options.check),
        Task::Train { steps } => train::run(&gpu, steps, options.check),
    }
}
