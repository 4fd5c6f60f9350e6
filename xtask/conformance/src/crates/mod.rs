//! The GPU tests of crates that were written for CUDA, on the stand-ins in `cuda/`.

mod candle;
mod cudarc;
mod dependents;
mod workspace;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use rocm_sim::{Component, Model, Series, Simulation};

use crate::SLOW;
use crate::program::{Next, Program};

const RCCL_ON_LOOPBACK: [(&str, &str); 3] = [
    ("NCCL_SOCKET_IFNAME", "lo"),
    ("NCCL_IB_DISABLE", "1"),
    ("NCCL_RAS_ENABLE", "0"),
];

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Crates {
    /// candle-core and candle-nn, and our own checks of candle
    Candle,
    /// The example `llama`, with a model of 270 MB from Hugging Face
    Llama,
    /// The examples and tests in cudarc's package
    Cudarc,
    /// kornia-tensor and xn
    Dependents,
}

/// One start of a program, which passes if it exits with 0.
#[derive(Debug)]
struct Case {
    package: String,
    name: String,
    program: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
}

/// The end of the name of a case that is not run, and why.
type LeftOut = (&'static str, &'static str);

struct Plan {
    cases: Vec<Case>,
    left_out: &'static [LeftOut],
    libraries: &'static [Component],
}

impl Crates {
    /// Whether every case that ran has passed.
    pub(crate) fn run(
        self,
        models: &[Model],
        filters: &[String],
        time_limit: Duration,
    ) -> Result<bool> {
        let mut plan = match self {
            Self::Candle => candle::tests()?,
            Self::Llama => candle::example()?,
            Self::Cudarc => cudarc::plan()?,
            Self::Dependents => dependents::plan()?,
        };
        let is_chosen = |case: &Case| filters.iter().any(|filter| case.name.contains(filter));
        plan.cases
            .retain(|case| filters.is_empty() || is_chosen(case));
        ensure!(!plan.cases.is_empty(), "no case has such a name");
        let outcomes = models.iter().map(|&model| plan.run_on(model, time_limit));
        Ok(!outcomes.collect::<Result<Vec<_>>>()?.contains(&false))
    }
}

impl Plan {
    fn run_on(&self, model: Model, time_limit: Duration) -> Result<bool> {
        let mut simulation = Simulation::default();
        simulation.series = Some(Series::Seven);
        simulation.components = self.libraries.into();
        simulation.models = vec![model];
        simulation.gpus = Some(2);

        let (mut counts, mut notes) = (BTreeMap::<_, [usize; 3]>::new(), String::new());
        for (done, case) in self.cases.iter().enumerate() {
            let [passed, failed, left_out] = counts.entry(&case.package).or_default();
            if let Some((_, why)) = self
                .left_out
                .iter()
                .find(|(end, _)| case.name.ends_with(end))
            {
                notes += &format!("left out: {}: {why}\n", case.name);
                *left_out += 1;
            } else if let Some(output) = case.failure(&simulation, time_limit)? {
                println!("\nFAILED on {}: {}\n{output}", model.name(), case.name);
                notes += &format!("failed: {}\n", case.name);
                *failed += 1;
            } else {
                *passed += 1;
            }
            if (done + 1) % 25 == 0 {
                eprintln!("{}: {} of {}", model.name(), done + 1, self.cases.len());
            }
        }
        println!("\nOn a simulated {}:\n{notes}", model.name());
        println!("{:<16}  passed  failed  left out", "package");
        for (package, [passed, failed, left_out]) in &counts {
            println!("{package:<16}  {passed:>6}  {failed:>6}  {left_out:>8}");
        }
        Ok(counts.values().all(|[_, failed, _]| *failed == 0))
    }
}

impl Case {
    /// Each has a process of its own, as a fault loses the GPU to the whole of one.
    fn failure(&self, simulation: &Simulation, time_limit: Duration) -> Result<Option<String>> {
        const KEPT_LINES: usize = 40;
        let mut command = simulation.command(&self.program)?;
        command.envs(RCCL_ON_LOOPBACK);
        let program = Program {
            command,
            usr: PathBuf::new(),
            scratch: self.folder.clone(),
            time_limit,
        };
        let (mut lines, clock) = (Vec::new(), Instant::now());
        let end = program.watch(&self.arguments, |line| {
            lines.push(line.to_owned());
            Next::Wait
        })?;
        if clock.elapsed() > SLOW {
            eprintln!("{} took {:.0?}", self.name, clock.elapsed());
        }
        let ran_nothing = lines.iter().any(|line| line == "running 0 tests");
        let complaint = program
            .complaint(&end)
            .or(ran_nothing.then(|| "ran no test".into()));
        // The example's findings are worth seeing.
        lines
            .iter()
            .filter(|line| line.starts_with("checked"))
            .for_each(|line| println!("{line}"));
        lines.truncate(KEPT_LINES);
        Ok(complaint.map(|why| format!("{}\nIt {why}.", lines.join("\n"))))
    }
}
