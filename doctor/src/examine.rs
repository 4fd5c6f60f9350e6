//! The order of the steps, and the verdict. The structs here and below them are the JSON report.

use std::io;
use std::time::Duration;

use rocm_loader::{Cause, Library, Machine};
use serde::Serialize;

use crate::checks::Check;
use crate::child::Probe;
use crate::gpus::Gpu;
use crate::host::Host;
use crate::libraries::Facts;
use crate::problem::{Outcome, Problem};

/// Goes up when a field is removed or changes its meaning, but not when one is added.
const SCHEMA: u32 = 1;

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    schema: u32,
    pub(crate) usable: bool,
    pub(crate) simulated: bool,
    /// What makes ROCm unusable.
    pub(crate) problems: Vec<Problem>,
    /// What is wrong and does not.
    pub(crate) warnings: Vec<Problem>,
    pub(crate) host: Host,
    pub(crate) libraries: Vec<LibraryReport>,
    pub(crate) gpus: Vec<Gpu>,
    pub(crate) checks: Vec<CheckReport>,
}

#[derive(Debug, Serialize)]
pub(crate) struct LibraryReport {
    pub(crate) name: &'static str,
    pub(crate) status: Status,
    #[serde(flatten)]
    pub(crate) facts: Facts,
}

#[derive(Debug, Serialize)]
pub(crate) struct CheckReport {
    pub(crate) gpu: usize,
    pub(crate) name: Check,
    pub(crate) status: Status,
    pub(crate) relative_error: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Ok,
    Failed,
    /// A library is not installed.
    Absent,
    /// It was not tried, for want of something else.
    Skipped,
}

pub(crate) fn examine(timeout: Duration, runs_checks: bool) -> io::Result<Report> {
    let mut report = Report::new();
    report.load_libraries(timeout)?;
    if report.has(Library::Hip) {
        match Probe::Gpus.ask(timeout)? {
            Ok(gpus) => report.gpus = gpus,
            Err(problem) => report.note(problem, true),
        }
    } else if let Err(problem) = Probe::Devices.ask::<()>(timeout)? {
        // It would be the next fault, but for WSL, where the right runtime needs no such device.
        let is_fatal = !problem.is(Cause::Wsl);
        report.note(problem, is_fatal);
    }
    if runs_checks {
        report.run_checks(|check, gpu| Probe::Check(check, gpu).ask(timeout))?;
    }
    report.simulated = report.gpus.iter().any(|gpu| gpu.simulated);
    report.usable = report.problems.is_empty();
    Ok(report)
}

impl Report {
    fn new() -> Self {
        Self {
            schema: SCHEMA,
            usable: false,
            simulated: false,
            problems: Vec::new(),
            warnings: Vec::new(),
            host: Host::describe(&Machine::current()),
            libraries: Vec::new(),
            gpus: Vec::new(),
            checks: Vec::new(),
        }
    }

    pub(crate) fn has(&self, library: Library) -> bool {
        let is_it = |entry: &LibraryReport| entry.name == library.name();
        (self.libraries.iter()).any(|entry| is_it(entry) && entry.status == Status::Ok)
    }

    fn note(&mut self, problem: Problem, is_fatal: bool) {
        if !self.problems.contains(&problem) && !self.warnings.contains(&problem) {
            match is_fatal {
                true => self.problems.push(problem),
                false => self.warnings.push(problem),
            }
        }
    }

    fn load_libraries(&mut self, timeout: Duration) -> io::Result<()> {
        for (index, &library) in Library::ALL.iter().enumerate() {
            // The others would only repeat HIP's failure, or its wait.
            let outcome = match library.follows_hip() && !self.has(Library::Hip) {
                true => None,
                false => Some(Probe::Library(index).ask(timeout)?),
            };
            let (status, facts) = match outcome {
                None => (Status::Skipped, Facts::default()),
                Some(Ok(facts)) => (Status::Ok, facts),
                Some(Err(problem)) => self.note_failure_of(library, problem),
            };
            self.libraries.push(LibraryReport {
                name: library.name(),
                status,
                facts,
            });
        }
        Ok(())
    }

    /// Only HIP has to be there. One that is there has to work if a check uses it.
    fn note_failure_of(&mut self, library: Library, problem: Problem) -> (Status, Facts) {
        if problem.is(Cause::MissingLibrary) {
            return (Status::Absent, Facts::default());
        }
        let status = match problem.is(Cause::NoRocm) {
            true => Status::Absent,
            false => Status::Failed,
        };
        let is_checked = Check::ALL.iter().any(|check| check.library() == library);
        self.note(problem, is_checked);
        let facts = Facts {
            path: library.locate().ok().map(|path| path.display().to_string()),
            ..Facts::default()
        };
        (status, facts)
    }

    fn run_checks(
        &mut self,
        run: impl Fn(Check, usize) -> io::Result<Outcome<f64>>,
    ) -> io::Result<()> {
        let mut problems = Vec::new();
        for gpu in 0..self.gpus.len() {
            let (mut can_copy, earlier) = (true, problems.len());
            for check in Check::ALL {
                let outcome = match can_copy && self.has(check.library()) {
                    true => Some(run(check, gpu)?),
                    false => None,
                };
                let (status, relative_error) = match outcome {
                    None => (Status::Skipped, None),
                    Some(Ok(error)) => (Status::Ok, Some(error)),
                    Some(Err(problem)) => {
                        can_copy &= check != Check::Copy;
                        problems.push(problem);
                        (Status::Failed, None)
                    }
                };
                self.checks.push(CheckReport {
                    gpu,
                    name: check,
                    status,
                    relative_error,
                });
            }
            self.gpus[gpu].usable = Some(problems.len() == earlier);
        }
        // Most desktops have an integrated GPU that ROCm does not serve, beside one that it does.
        let is_fatal = !self.gpus.iter().any(|gpu| gpu.usable == Some(true));
        for problem in problems {
            self.note(problem, is_fatal);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(failing_gpus: &[usize]) -> Report {
        let mut report = Report::new();
        report.libraries.push(LibraryReport {
            name: Library::Hip.name(),
            status: Status::Ok,
            facts: Facts::default(),
        });
        let gpu = |ordinal| Gpu {
            ordinal,
            ..Gpu::default()
        };
        report.gpus = vec![gpu(0), gpu(1)];
        let run = |_, gpu| match failing_gpus.contains(&gpu) {
            true => Ok(Err(Problem::crashed(gpu))),
            false => Ok(Ok(0.0)),
        };
        report.run_checks(run).unwrap();
        report.usable = report.problems.is_empty();
        report
    }

    #[test]
    fn a_gpu_that_fails_beside_one_that_works_is_a_warning() {
        let mixed = checked(&[0]);
        assert_eq!((mixed.problems.len(), mixed.warnings.len()), (0, 1));
        let verdict = "ROCm is usable on GPU 1. HIP_VISIBLE_DEVICES=1 hides the others.";
        assert!(mixed.to_string().contains(verdict), "{mixed}");
        assert!(checked(&[]).to_string().contains("ROCm is usable."));
        assert_eq!(checked(&[0, 1]).problems.len(), 2);
    }
}
