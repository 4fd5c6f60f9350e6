//! Trains a linear model on all GPUs at once.
//!
//! Each rank has a share of the samples, and the ranks add up their gradients at every step. Under
//! torchrun, Slurm or Open MPI each process is one rank, and they meet through a new file that
//! all can see.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use hip::{Buffer, Device};
use ops::Destination;
use rccl::{Collectives, Communicator, Config, Reduction, UniqueId};
use rocblas::{Blas, View};
use rocm_examples::{check, first_device, product, random};
use tempfile::NamedTempFile;

const FEATURES: usize = 8;
const LEARNING_RATE: f64 = 1.0;
const TIMEOUT: Duration = Duration::from_secs(300);

/// Each launcher's variables for the rank, the number of ranks, and the rank on its machine.
#[rustfmt::skip]
const LAUNCHERS: [[&str; 3]; 3] = [
    ["RANK", "WORLD_SIZE", "LOCAL_RANK"],
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"],
];

/// Rows of features, and what the model should make of each.
struct Samples {
    inputs: Vec<f64>,
    labels: Vec<f64>,
}

/// Trains a linear model on all GPUs at once.
#[derive(Parser)]
#[command(name = "allreduce")]
struct Options {
    /// A new file through which the processes of one launch meet
    #[arg(long, value_name = "PATH")]
    id_file: Option<PathBuf>,
    /// The number of samples, over all ranks
    #[arg(value_name = "SAMPLES", default_value_t = 200)]
    count: usize,
    /// The steps of gradient descent
    #[arg(default_value_t = 20)]
    steps: usize,
}

fn main() -> Result<()> {
    let Options {
        id_file,
        count,
        steps,
    } = Options::parse();
    let place = place_in_launch()?.filter(|&[_, rank_count, _]| rank_count != 1);
    let inputs = random::<f64>(1, count, FEATURES)?;
    let labels = product(&inputs, &random(2, FEATURES, 1)?, [count, 1, FEATURES]);
    let labels = labels.iter().map(|label| label.re).collect();
    let samples = Samples { inputs, labels };

    first_device()?;
    let config = Config::new().timeout(TIMEOUT);
    let ranks = match (place, id_file) {
        (Some(place), Some(path)) => vec![join(&config, place, &path)?],
        (Some(_), None) => bail!("several processes need an id file: give --id-file PATH"),
        (None, _) => {
            let streams = Device::all()?.into_iter().map(Device::create_stream);
            config.connect_all(&streams.collect::<Result<Vec<_>, _>>()?)?
        }
    };
    let rank_count = ranks[0].rank_count();
    println!("problem: {count} samples, {steps} steps, {rank_count} ranks");

    let samples = &samples;
    let results: Vec<Vec<f64>> = thread::scope(|scope| {
        let start = |rank| scope.spawn(move || train_as(rank, samples, steps));
        let threads: Vec<_> = ranks.into_iter().map(start).collect();
        (threads.into_iter())
            .map(|thread| thread.join().ok().context("a rank panicked")?)
            .collect::<Result<_>>()
    })?;
    let agree = results.iter().all(|weights| *weights == results[0]);
    ensure!(agree, "the ranks ended with different weights");
    check(&results[0], &train_on_cpu(samples, steps), 1e-12)
}

fn place_in_launch() -> Result<Option<[usize; 3]>> {
    let is_set = |names: &&[&str; 3]| env::var_os(names[0]).is_some();
    let Some(names) = LAUNCHERS.iter().find(is_set) else {
        return Ok(None);
    };
    let [rank, rank_count, local_rank] = names.map(|name| {
        let number = env::var(name).ok().and_then(|text| text.parse().ok());
        number.with_context(|| format!("{name} must be set to a number"))
    });
    Ok(Some([rank?, rank_count?, local_rank?]))
}

fn join(config: &Config, [rank, count, local]: [usize; 3], path: &Path) -> Result<Communicator> {
    ensure!(rank < count, "there can be no rank {rank} of {count}");
    // Some launchers show each process only its own GPU.
    let stream = Device::new(local % Device::count()?)?.create_stream()?;
    if rank != 0 {
        return Ok(config.join(&stream, await_id(path)?, rank, count)?);
    }
    let id = UniqueId::new()?;
    publish(id, path).with_context(|| format!("cannot create {path:?}"))?;
    let joined = config.join(&stream, id, rank, count);
    fs::remove_file(path)?;
    Ok(joined?)
}

/// The file appears whole or not at all, and never replaces another.
fn publish(id: UniqueId, path: &Path) -> Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(id.as_bytes())?;
    file.persist_noclobber(path)?;
    Ok(())
}

fn await_id(path: &Path) -> Result<UniqueId> {
    let start = Instant::now();
    loop {
        match fs::read(path) {
            Ok(bytes) => return Ok(UniqueId::try_from(&*bytes)?),
            Err(error) if error.kind() == ErrorKind::NotFound && start.elapsed() < TIMEOUT => {
                thread::sleep(Duration::from_millis(50));
            }
            Err(error) => return Err(error).with_context(|| format!("cannot read {path:?}")),
        }
    }
}

fn train_as(rank: Communicator, samples: &Samples, steps: usize) -> Result<Vec<f64>> {
    let (stream, count) = (rank.stream(), samples.labels.len());
    let [first, end] = [rank.rank(), rank.rank() + 1].map(|at| at * count / rank.rank_count());
    let inputs = stream.upload(&samples.inputs[first * FEATURES..end * FEATURES])?;
    let inputs = inputs.row_major(end - first, FEATURES)?;
    let labels = stream.upload(&samples.labels[first..end])?;

    let blas = Blas::new(stream)?;
    let mut weights: Buffer<f64> = stream.zeros(FEATURES)?;
    for _ in 0..steps {
        let (mut errors, mut gradient) = (stream.duplicate(&labels)?, stream.zeros(FEATURES)?);
        blas.gemv(1.0, inputs, &weights, -1.0, &mut errors)?;
        blas.gemv(1.0, inputs.t(), &errors, 1.0, &mut gradient)?;
        rank.all_reduce_in_place(&mut gradient, Reduction::Sum)?;
        weights.update(|weights| weights - step_size(count) * &gradient)?;
    }
    rank.synchronize()?;
    Ok(weights.to_vec()?)
}

fn step_size(count: usize) -> f64 {
    LEARNING_RATE / count.max(1) as f64
}

/// The same training, on all samples in one place.
fn train_on_cpu(Samples { inputs, labels }: &Samples, steps: usize) -> [f64; FEATURES] {
    let mut weights = [0.0; FEATURES];
    for _ in 0..steps {
        let before = weights;
        for (row, label) in inputs.chunks(FEATURES).zip(labels) {
            let guess: f64 = row.iter().zip(before).map(|(x, weight)| x * weight).sum();
            for (weight, x) in weights.iter_mut().zip(row) {
                *weight -= step_size(labels.len()) * (guess - label) * x;
            }
        }
    }
    weights
}
