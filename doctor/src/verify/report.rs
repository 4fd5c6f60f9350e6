//! The report of `--verify`.
//!
//! It is built from a list of what may be in it: no path, name, address or serial number, and no
//! words of ROCm's, which may hold any of those.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::tally::Tally;
use super::{Rate, Sweep};
use crate::examine::{self, Status};
use crate::gpus::Gpu;
use crate::problem::{Outcome, Problem};

/// Goes up when a field is removed or changes its meaning, but not when one is added.
const SCHEMA: u32 = 1;

#[derive(Debug, Serialize)]
pub(super) struct Report {
    verify_schema: u32,
    doctor: &'static str,
    pub(super) passed: bool,
    os: &'static str,
    architecture: &'static str,
    kernel: Option<String>,
    driver: Option<String>,
    container: bool,
    wsl: bool,
    /// Their values are left out.
    variables: Vec<String>,
    libraries: BTreeMap<&'static str, Option<String>>,
    /// The causes of what plain `rocm-doctor` finds.
    problems: Vec<String>,
    gpu_count: usize,
    gpus: Vec<GpuReport>,
}

#[derive(Debug, Serialize)]
pub(super) struct GpuReport {
    name: String,
    target: String,
    simulated: bool,
    compute_units: u32,
    clock_khz: u32,
    memory_bytes: u64,
    memory_clock_khz: u32,
    memory_bus_bits: u32,
    sweeps: Vec<SweepReport>,
    rates: Vec<RateReport>,
}

#[derive(Debug, Serialize)]
struct SweepReport {
    name: Sweep,
    status: Status,
    cases: usize,
    failed: usize,
    worst_share_of_tolerance: f64,
    failures: Vec<Failure>,
}

#[derive(Debug, Serialize)]
struct RateReport {
    name: Rate,
    status: Status,
    unit: &'static str,
    measured: Option<f64>,
    peak: Option<f64>,
    share_of_peak: Option<f64>,
    failure: Option<Failure>,
}

#[derive(Debug, Serialize)]
struct Failure {
    case: String,
    cause: String,
    /// Only for a wrong result, of which we tell in our own words.
    numbers: Option<String>,
    #[serde(skip)]
    finding: String,
}

impl Failure {
    fn new(case: String, problem: Problem) -> Self {
        Self {
            case,
            numbers: problem.is_wrong_result().then(|| problem.finding.clone()),
            cause: problem.cause,
            finding: problem.finding,
        }
    }
}

/// The `6.8.0` of `6.8.0-built-by-someone`.
fn number_of(version: &str) -> String {
    let start = version.trim_start_matches(|it: char| !it.is_ascii_digit());
    String::from_iter(
        start
            .chars()
            .take_while(|it| it.is_ascii_digit() || *it == '.'),
    )
}

fn status_of<T>(answer: &Option<Outcome<T>>) -> Status {
    match answer {
        None => Status::Skipped,
        Some(Ok(_)) => Status::Ok,
        Some(Err(problem)) if problem.is_lack_of_support() => Status::Skipped,
        Some(Err(_)) => Status::Failed,
    }
}

impl Report {
    pub(super) fn new(examined: &examine::Report) -> Self {
        let (host, libraries) = (&examined.host, examined.libraries.iter());
        let libraries = libraries.filter(|library| library.status == Status::Ok);
        let problems = examined.problems.iter().chain(&examined.warnings);
        Self {
            verify_schema: SCHEMA,
            doctor: env!("CARGO_PKG_VERSION"),
            passed: examined.usable,
            os: host.os,
            architecture: host.architecture,
            kernel: host.kernel.as_deref().map(number_of),
            driver: host.driver_version.as_deref().map(number_of),
            container: host.container,
            wsl: host.wsl,
            variables: host.variables.keys().cloned().collect(),
            libraries: (libraries.map(|it| (it.name, it.facts.version.as_deref().map(number_of))))
                .collect(),
            problems: problems.map(|problem| problem.cause.clone()).collect(),
            gpu_count: examined.gpus.len(),
            gpus: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, gpu: GpuReport) {
        let sweeps = gpu.sweeps.iter().map(|sweep| sweep.status);
        let mut statuses = sweeps.chain(gpu.rates.iter().map(|rate| rate.status));
        self.passed &= statuses.all(|status| status != Status::Failed);
        self.gpus.push(gpu);
    }
}

impl GpuReport {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            name: gpu.name.clone(),
            target: gpu.target.clone(),
            simulated: gpu.simulated,
            compute_units: gpu.compute_units,
            clock_khz: gpu.clock_khz,
            memory_bytes: gpu.memory_bytes,
            memory_clock_khz: gpu.memory_clock_khz,
            memory_bus_bits: gpu.memory_bus_bits,
            sweeps: Vec::new(),
            rates: Vec::new(),
        }
    }

    pub(super) fn add_sweep(&mut self, name: Sweep, answer: Option<Outcome<Tally>>) {
        let status = status_of(&answer);
        let tally = match answer {
            None => Tally::default(),
            Some(Ok(tally)) => tally,
            Some(Err(problem)) => Tally {
                failures: vec![("the whole sweep".into(), problem)],
                ..Tally::default()
            },
        };
        let failures = tally.failures.into_iter();
        self.sweeps.push(SweepReport {
            name,
            status: if tally.failed > 0 {
                Status::Failed
            } else {
                status
            },
            cases: tally.cases,
            failed: tally.failed,
            worst_share_of_tolerance: tally.worst_error,
            failures: Vec::from_iter(failures.map(|(case, problem)| Failure::new(case, problem))),
        });
    }

    pub(super) fn add_rate(&mut self, name: Rate, gpu: &Gpu, answer: Option<Outcome<Option<f64>>>) {
        let (mut status, (unit, size)) = (status_of(&answer), name.unit());
        let (measured, failure) = match answer.unwrap_or(Ok(None)) {
            Ok(measured) => (measured, None),
            Err(problem) => (None, Some(Failure::new(name.name().into(), problem))),
        };
        if status == Status::Ok && measured.is_none() {
            status = Status::Skipped;
        }
        let peak = name.peak(gpu);
        self.rates.push(RateReport {
            name,
            status,
            unit,
            measured: measured.map(|it| it / size),
            peak: peak.map(|it| it / size),
            share_of_peak: measured.zip(peak).map(|(measured, peak)| measured / peak),
            failure,
        });
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.gpus.iter().try_for_each(|gpu| writeln!(f, "{gpu}"))?;
        match self.passed {
            true => writeln!(f, "All that ran has passed."),
            false => writeln!(
                f,
                "Something has failed. Please attach the report to an issue."
            ),
        }
    }
}

impl fmt::Display for GpuReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.simulated { ", simulated" } else { "" };
        writeln!(f, "{} ({}{kind})", self.name, self.target)?;
        for sweep in &self.sweeps {
            let verdict = match (sweep.status, sweep.cases) {
                (Status::Ok, cases) => format!("ok, {cases} cases"),
                (Status::Failed, 0) => "FAILED".into(),
                (Status::Failed, cases) => format!("FAILED, {} of {cases} cases", sweep.failed),
                _ => "skipped".into(),
            };
            writeln!(f, "  {:<24} {verdict}", sweep.name.name())?;
            (sweep.failures.iter()).try_for_each(|failure| writeln!(f, "{failure}"))?;
        }
        for rate in &self.rates {
            write!(f, "  {:<24} ", rate.name.name())?;
            match (rate.measured, rate.status) {
                (Some(measured), _) => write!(f, "{measured:.1} {}", rate.unit)?,
                (None, Status::Failed) => write!(f, "FAILED")?,
                (None, _) if self.simulated => write!(f, "not timed on a simulated GPU")?,
                (None, _) => write!(f, "skipped")?,
            }
            if let Some((share, peak)) = rate.share_of_peak.zip(rate.peak) {
                write!(f, ", {:.0}% of the peak of {peak:.1}", 100.0 * share)?;
            }
            writeln!(f)?;
            (rate.failure.iter()).try_for_each(|failure| writeln!(f, "{failure}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "    {}: {}", self.case, self.finding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn radeon() -> Gpu {
        Gpu {
            target: "gfx1100".into(),
            compute_units: 48,
            clock_khz: 2_500_000,
            ..Gpu::default()
        }
    }

    #[test]
    fn a_rate_is_shown_as_a_share_of_the_peak() {
        let mut report = GpuReport::new(&radeon());
        report.add_rate(Rate::GemmF16, &radeon(), Some(Ok(Some(92.16e12))));
        let line = "92.2 TFLOP/s, 75% of the peak of 122.9\n";
        assert!(report.to_string().ends_with(line), "{report}");
    }

    #[test]
    fn the_words_of_a_crash_are_shown_and_not_saved() {
        let mut report = GpuReport::new(&radeon());
        report.add_sweep(Sweep::Fft, Some(Err(Problem::crashed("in /home/someone"))));
        let json = serde_json::to_string(&report).unwrap();
        assert!(
            json.contains("crashed") && !json.contains("someone"),
            "{json}"
        );
        assert!(
            report
                .to_string()
                .contains("FAILED\n    the whole sweep: in /home/someone")
        );
        assert_eq!(number_of("Linux 6.8.0-someone"), "6.8.0");
    }
}
