//! `cargo xtask conformance`: runs samples of other people's test suites on the simulator.

mod crates;
mod folder;
mod ggml;
mod gtest;
mod known;
mod program;
mod records;
mod report;
mod rocblas;
mod rocfft;
mod rocprim;
mod rocrand;
mod rocsolver;
mod rocsparse;
mod runner;
mod sample;
mod suite;
mod transcript;

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use rocm_sim::Model;

use crate::crates::Crates;
use crate::report::Report;
use crate::suite::Suite;

/// A case that takes longer is named as it ends.
const SLOW: Duration = Duration::from_secs(10);

/// Runs a seeded sample of small cases from AMD's and ggml's tests on the simulator, or the tests of
/// crates that were written for CUDA.
#[derive(Debug, Parser)]
#[command(name = "cargo xtask conformance", bin_name = "cargo xtask conformance")]
struct Options {
    /// Run the GPU tests of these crates, on the drop-in for cudarc
    #[arg(conflicts_with_all = ["suite", "size", "cases", "seed"])]
    crates: Option<Crates>,
    /// Run only those of them whose names contain one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Decides which cases are drawn
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// The model of GPU [default: mi210, and for crates rx7900xtx too]
    #[arg(long, value_name = "MODEL")]
    gpu: Option<Model>,
    /// Run only this library's suite
    #[arg(long, value_name = "LIBRARY")]
    suite: Option<Suite>,
    /// Run at most this many of each suite's sample
    #[arg(long = "cases", value_name = "N", conflicts_with = "cases")]
    size: Option<NonZeroUsize>,
    /// Run only this case, which the same seed has drawn
    #[arg(long = "case", value_name = "NAME", requires = "suite")]
    cases: Vec<String>,
    /// A case that takes longer counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
}

impl Options {
    fn model(&self) -> Model {
        self.gpu.unwrap_or(Model::Mi210)
    }

    fn time_limit(&self) -> Duration {
        Duration::from_secs(self.time_limit.into())
    }
}

fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(options: &Options) -> Result<ExitCode> {
    if let Some(crates) = options.crates {
        let models = match options.gpu {
            Some(model) => vec![model],
            None => vec![Model::Mi210, Model::Rx7900xtx],
        };
        let passes = crates.run(&models, &options.filters, options.time_limit())?;
        return Ok(ExitCode::from(u8::from(!passes)));
    }
    let suites = match &options.suite {
        Some(suite) => std::slice::from_ref(suite),
        None => Suite::value_variants(),
    };
    let mut reports = Vec::new();
    for &suite in suites {
        if !suite.has_code_for(options.model()) {
            let lack = format!(
                "{suite} cannot run on {}: Debian's build has no code for {}",
                options.model().name(),
                options.model().target()
            );
            ensure!(options.suite.is_none(), lack);
            println!("\n{lack}");
            continue;
        }
        let report = run_suite(suite, options)?;
        // At once, as the next suite takes minutes.
        print!("{}", report.details(options.seed));
        reports.push(report);
    }
    println!(
        "\nOn a simulated {}, with seed {}:",
        options.model().name(),
        options.seed
    );
    print!("{}", report::table(&reports));
    Ok(ExitCode::from(u8::from(
        !reports.iter().all(Report::passes),
    )))
}

fn run_suite(suite: Suite, options: &Options) -> Result<Report> {
    let scratch = tempfile::tempdir()?;
    let mut program = suite.program(options.model(), scratch.path(), options.time_limit())?;
    let mut sample = suite.draw(&mut program, options.seed)?;
    let mut required = suite.required_passes();
    let drawn = sample.cases.len();
    if let Some(size) = options.size {
        sample.cut_to(size.get(), options.seed);
        // Half the share, since a few cases may hold more than their share of skips.
        if size.get() < drawn {
            required = (required * size.get() / drawn / 2).max(1);
        }
    }
    if !options.cases.is_empty() {
        for case in &options.cases {
            ensure!(
                sample.cases.contains(case),
                "seed {} does not draw a case {case:?} from {suite}",
                options.seed
            );
        }
        sample.cases.retain(|case| options.cases.contains(case));
        sample.excluded.clear();
        required = 1;
    }

    let total = sample.cases.len();
    eprintln!("{suite}: running {total} of the sample's {drawn} cases");
    let mut report = Report::new(suite, options.model(), required, sample.excluded);
    let mut done = 0;
    let mut clock = Instant::now();
    suite.run(&program, &sample.cases, |outcome| {
        if let Some(case) = outcome.case.as_ref().filter(|_| clock.elapsed() > SLOW) {
            eprintln!("{suite}: {case} took {:.0?}", clock.elapsed());
        }
        clock = Instant::now();
        report.add(outcome);
        done += 1;
        if done <= total && done * 10 / total != (done - 1) * 10 / total {
            eprintln!("{suite}: {done} of {total}, {} failed", report.failed());
        }
    })?;
    Ok(report)
}
