//! `cargo xtask coverage`: how much of each library the safe API reaches, and its tests run.

mod bindings;
mod expansion;
mod reasons;
mod report;
mod sources;
mod tokens;
mod trace;
mod twins;

use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::bindings::Bindings;
use crate::expansion::Expansion;
use crate::report::Report;
use crate::sources::Sources;
use crate::trace::Call;

/// The share of its routines, in percent, that each safe crate is meant to reach.
const TARGET_SHARE: usize = 80;

/// Counts the C functions that are bound, reached by the safe API and run by tests.
#[derive(Parser)]
#[command(name = "cargo xtask coverage", bin_name = "cargo xtask coverage")]
struct Options {
    /// Count only this package, such as rocm-hip
    #[arg(short, long = "package", value_name = "PACKAGE")]
    packages: Vec<String>,
    /// Count from the code alone, and run no test
    #[arg(long)]
    no_run: bool,
    /// Run no test, and read the calls from a file that `ROCM_CALL_TRACE` named in earlier runs
    #[arg(long, value_name = "FILE", conflicts_with = "no_run")]
    calls: Option<PathBuf>,
    /// Name each function that is left out
    #[arg(long)]
    list: bool,
    /// Options for `cargo xtask test`, such as --simulate
    #[arg(last = true, conflicts_with_all = ["no_run", "calls"])]
    test_options: Vec<String>,
}

/// A safe crate with its `-sys` crate, by its folder in the workspace.
struct Crate(String);

impl Crate {
    fn all() -> Result<Vec<Self>> {
        let mut folders: Vec<_> = (fs::read_dir(".")?.flatten())
            .filter(|folder| folder.path().join("sys/src/generated").is_dir())
            .map(|folder| folder.file_name().to_string_lossy().into_owned())
            .collect();
        folders.sort();
        Ok(folders.into_iter().map(Self).collect())
    }

    fn package(&self) -> String {
        format!("rocm-{}", self.0)
    }

    fn report(&self, calls: Option<&[Call]>) -> Result<Report> {
        let folder = Path::new(&self.0);
        let bindings = Bindings::read(&folder.join("sys/src/generated"))?;
        let sources = Sources::read(&folder.join("src"))?;
        let libraries: Vec<_> = Self::all()?.into_iter().map(|found| found.0).collect();
        let expansion = Expansion::of(&self.package(), &libraries)?;
        let file = folder.join("left-out.txt");
        if !file.exists() {
            // The crate does not claim to be complete.
            let mut report = Report::new(&bindings, &expansion, &sources, &[], calls);
            report.faults.clear();
            return Ok(report);
        }
        let reasons = reasons::parse(&fs::read_to_string(&file)?);
        let reasons = reasons.with_context(|| file.display().to_string())?;
        Ok(Report::new(
            &bindings, &expansion, &sources, &reasons, calls,
        ))
    }
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let earlier_calls = options.calls.as_deref().map(path::absolute).transpose()?;
    // The trace has paths from the workspace's root, as the compiler was given them.
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))?;
    let crates = select(&options.packages)?;
    let (mut calls, mut tests_passed) = (None, true);
    if let Some(file) = earlier_calls {
        let trace = fs::read_to_string(&file).with_context(|| file.display().to_string())?;
        calls = Some(trace::parse(&trace)?);
    } else if !options.no_run {
        let packages: Vec<_> = crates.iter().map(Crate::package).collect();
        let (traced, passed) = trace::run_tests(&packages, &options.test_options)?;
        (calls, tests_passed) = (Some(traced), passed);
    }
    let reports = crates.iter().map(|found| found.report(calls.as_deref()));
    let reports = reports.collect::<Result<Vec<_>>>()?;
    print(&reports, options);

    let faults: Vec<_> = reports.into_iter().flat_map(|it| it.faults).collect();
    ensure!(tests_passed, "tests failed\n  {}", faults.join("\n  "));
    ensure!(faults.is_empty(), "gaps remain\n  {}", faults.join("\n  "));
    Ok(())
}

fn select(packages: &[String]) -> Result<Vec<Crate>> {
    let mut crates = Crate::all()?;
    let known: Vec<_> = crates.iter().map(Crate::package).collect();
    for package in packages {
        ensure!(
            known.contains(package),
            "{package:?} is not one of {}",
            known.join(", ")
        );
    }
    crates.retain(|found| packages.is_empty() || packages.contains(&found.package()));
    Ok(crates)
}

fn print(reports: &[Report], options: &Options) {
    let rows = || reports.iter().flat_map(|report| &report.rows);
    println!("library    declared and bound  reached  run by tests  routines  reached  share");
    for (library, row) in rows() {
        let run = match options.no_run {
            true => "-".into(),
            false => row.run.to_string(),
        };
        let (bound, reached, share) = (row.bound, row.reached, row.share());
        let verdict = if share < TARGET_SHARE { "short" } else { "ok" };
        println!(
            "{library:10} {bound:18} {reached:8} {run:>13} {:9} {:8} {share:5}%  {verdict}",
            row.routines.len(),
            row.reached_routines(),
        );
    }
    for (library, row) in rows().filter(|(_, row)| !row.left_out.is_empty()) {
        println!("\nLeft out of {library}:");
        for (reason, names) in &row.left_out {
            println!("{:6}  {reason}", names.len());
            if options.list {
                names.iter().for_each(|name| println!("          {name}"));
            }
        }
    }
}
