//! `--verify`: hard inputs and benchmarks on each kind of GPU, for a report that can be shared.

mod peak;
mod rates;
mod report;
mod sweeps;
mod tally;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

pub(crate) use self::rates::Rate;
use self::report::{GpuReport, Report};
pub(crate) use self::sweeps::Sweep;
use crate::child::Probe;
use crate::examine::{self, examine};
use crate::gpus::Gpu;

/// A sweep has hundreds of cases, and may have to compile a kernel for each.
const SWEEP_PATIENCE: u32 = 5;

/// Runs the sweeps in `only`, or else all of them, and writes the report to a new file. Returns what
/// to show, and whether all is well.
pub(crate) fn verify(timeout: Duration, only: &[Sweep], path: &Path) -> io::Result<(String, bool)> {
    let cannot_write = |error: io::Error| {
        let advice = "name another file with --output";
        io::Error::other(format!(
            "cannot write {}: {error}; {advice}",
            path.display()
        ))
    };
    // Before the minutes of work, and so that an earlier report is never lost.
    drop(File::create_new(path).map_err(cannot_write)?);
    std::fs::remove_file(path)?;

    let examined = examine(timeout, true)?;
    let sweeps = if only.is_empty() { Sweep::ALL } else { only };
    let gpus = one_of_each_kind(&examined.gpus);
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}");
    let progress = ProgressBar::new((gpus.len() * (sweeps.len() + Rate::ALL.len())) as u64)
        .with_style(style.map_err(io::Error::other)?);
    progress.enable_steady_tick(Duration::from_secs(1));

    let mut report = Report::new(&examined);
    for gpu in gpus {
        let run = Run {
            examined: &examined,
            progress: &progress,
        };
        let mut found = GpuReport::new(gpu);
        for &sweep in sweeps {
            let probe = Probe::Sweep(sweep, gpu.ordinal);
            found.add_sweep(
                sweep,
                run.ask(probe, sweep.library(), SWEEP_PATIENCE * timeout)?,
            );
        }
        for rate in Rate::ALL {
            let probe = Probe::Rate(rate, gpu.ordinal);
            found.add_rate(rate, gpu, run.ask(probe, rate.library(), timeout)?);
        }
        report.add(found);
    }
    progress.finish_and_clear();

    let json = serde_json::to_string_pretty(&report)? + "\n";
    let written = File::create_new(path).and_then(|mut file| file.write_all(json.as_bytes()));
    let end = match written.map_err(cannot_write) {
        Ok(()) => format!(
            "The report is in {}. It has nothing personal in it.",
            path.display()
        ),
        Err(error) => format!("{json}{error}"),
    };
    let troubles = (!examined.usable).then(|| examined.to_string());
    let text = format!("{}{report}{end}\n", troubles.unwrap_or_default());
    Ok((text, report.passed))
}

fn one_of_each_kind(gpus: &[Gpu]) -> Vec<&Gpu> {
    let mut chosen = Vec::<&Gpu>::new();
    for gpu in gpus.iter().filter(|gpu| gpu.usable == Some(true)) {
        if !(chosen.iter()).any(|it| (&it.name, &it.target) == (&gpu.name, &gpu.target)) {
            chosen.push(gpu);
        }
    }
    chosen
}

struct Run<'a> {
    examined: &'a examine::Report,
    progress: &'a ProgressBar,
}

impl Run<'_> {
    /// `None` if the library is not there.
    fn ask<T: serde::de::DeserializeOwned>(
        &self,
        probe: Probe,
        library: rocm_loader::Library,
        timeout: Duration,
    ) -> io::Result<Option<crate::problem::Outcome<T>>> {
        self.progress.set_message(probe.to_string());
        let answer = self.examined.has(library).then(|| probe.ask(timeout));
        self.progress.inc(1);
        answer.transpose()
    }
}
