//! Continues a text with GPT-2: `gpt2 --prompt TEXT --tokens N`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use hip::Device;
use rocblas::f16;
use rocm_gpt2::{Checkpoint, Config, Model, Source, TextStream, Tokenizer, Weight};

/// Continues a text with GPT-2, always by the likeliest token.
#[derive(Debug, Parser)]
#[command(name = "gpt2")]
struct Options {
    /// The text to continue
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: String,
    /// How many tokens to add, unless the model ends the text first
    #[arg(long, value_name = "N", default_value_t = 20)]
    tokens: usize,
    /// Keep the matrices and the cache in 16-bit floats
    #[arg(long)]
    f16: bool,
    /// The model's name on Hugging Face
    #[arg(long, value_name = "NAME", default_value = "distilbert/distilgpt2")]
    model: String,
    /// Read config.json, tokenizer.json and model.safetensors from this folder instead
    #[arg(long, value_name = "PATH", conflicts_with = "model")]
    folder: Option<PathBuf>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = match options.f16 {
        true => run::<f16>(&options),
        false => run::<f32>(&options),
    };
    outcome.map_or_else(
        |error| {
            let _ = writeln!(io::stderr(), "gpt2: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run<T: Weight>(options: &Options) -> Result<()> {
    let source = match &options.folder {
        Some(folder) => Source::folder(folder)?,
        None => Source::hub(&options.model)?,
    };
    // All that can be refused comes before the weights, which may be a long download.
    let config = Config::read(&source.file("config.json")?)?;
    let tokenizer = Tokenizer::read(&source.file("tokenizer.json")?)?;
    let prompt = tokenizer.encode(&options.prompt);
    config.check_request(&prompt, options.tokens)?;
    let device = Device::new(0)?;
    describe(device)?;

    let checkpoint = Checkpoint::read(&source.file("model.safetensors")?)?;
    let model = Model::<T>::load(device, config, checkpoint)?;

    print(&options.prompt)?;
    let mut text = TextStream::default();
    for token in model.generate(&prompt, options.tokens)? {
        print(&text.push(tokenizer.bytes(token?)?))?;
    }
    print(&(text.finish() + "\n"))
}

fn describe(device: Device) -> Result<()> {
    let kind = match device.is_simulated()? {
        true => "simulated on the CPU",
        false => "real hardware",
    };
    let (name, target, version) = (device.name()?, device.target()?, hip::runtime_version()?);
    let _ = writeln!(
        io::stderr(),
        "device:  {name} ({target}), {kind}\nROCm:    HIP {version}"
    );
    Ok(())
}

fn print(text: &str) -> Result<()> {
    let mut output = io::stdout();
    let written = output.write_all(text.as_bytes());
    written
        .and_then(|()| output.flush())
        .context("cannot write to standard output")
}
