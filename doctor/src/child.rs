//! Runs a step in a process of its own, with a deadline.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use rocm_loader::Library;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::checks::Check;
use crate::problem::{Outcome, Problem};
use crate::verify::{Rate, Sweep};
use crate::{gpus, host, libraries};

/// Sets the answer apart from what ROCm prints.
const MARK: &str = "rocm-doctor answers: ";

/// How long a process gets to die, and its output to end. One that is stuck in the driver never
/// does, and neither does a pipe that it has handed to a process of its own.
const GRACE: Duration = Duration::from_secs(5);

/// How many of a failed step's last lines are quoted.
const QUOTED_LINES: usize = 8;

/// A step that runs ROCm's code or the driver's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Probe {
    /// Loads this entry of `Library::ALL`.
    Library(usize),
    Gpus,
    /// Opens the device files.
    Devices,
    /// Runs a check on the GPU of this number.
    Check(Check, usize),
    Sweep(Sweep, usize),
    Rate(Rate, usize),
}

impl Probe {
    /// The child's side.
    pub(crate) fn answer(self) -> io::Result<()> {
        let answer = match self {
            Self::Library(index) => {
                let library = Library::ALL.get(index).ok_or(io::ErrorKind::InvalidInput)?;
                serde_json::to_string(&libraries::load(*library))
            }
            Self::Gpus => serde_json::to_string(&gpus::describe_all()),
            Self::Devices => serde_json::to_string(&host::open_devices()),
            Self::Check(check, gpu) => serde_json::to_string(&check.run(gpu)),
            Self::Sweep(sweep, gpu) => serde_json::to_string(&sweep.run(gpu)),
            Self::Rate(rate, gpu) => serde_json::to_string(&rate.measure(gpu)),
        };
        io::stdout().write_all(format!("\n{MARK}{}\n", answer?).as_bytes())
    }

    /// The parent's side. `T` is what [`answer`](Self::answer) gives for this probe.
    pub(crate) fn ask<T: DeserializeOwned>(self, timeout: Duration) -> io::Result<Outcome<T>> {
        let start = |program| {
            Command::new(program)
                .args(["--probe", &serde_json::to_string(&self)?])
                // A library that crashes as it loads must spoil only its own probes.
                .env("ROCM_LOAD_AHEAD", "0")
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
        };
        let mut child = env::current_exe()
            .and_then(start)
            .map_err(|error| io::Error::other(format!("cannot start itself again: {error}")))?;
        let (printed, errors) = (lines_of(child.stdout.take()), lines_of(child.stderr.take()));
        let status = wait(&mut child, timeout)?;
        if status.is_none() {
            child.kill()?;
            wait(&mut child, GRACE)?;
        }

        let end = Instant::now() + GRACE;
        let (mut answer, mut said) = (None, Vec::new());
        for lines in [printed, errors] {
            while let Some(left) = end.checked_duration_since(Instant::now())
                && let Ok(line) = lines.recv_timeout(left)
            {
                match line.strip_prefix(MARK) {
                    Some(json) => answer = serde_json::from_str(json).ok(),
                    None if line.is_empty() => {}
                    None => said.push(format!("\n  {line}")),
                }
            }
        }
        // Whoever has turned HIP's log on wants all of it.
        if env::var_os("AMD_LOG_LEVEL").is_some() {
            eprintln!("{self}:{}", said.concat());
        }
        let said = said[said.len().saturating_sub(QUOTED_LINES)..].concat();
        Ok(match (status, answer) {
            (Some(status), Some(answer)) if status.success() => answer,
            // A known fault says more than the crash at exit that may follow from it.
            (_, Some(Err(problem))) => Err(problem),
            (Some(status), _) => Err(Problem::crashed(format_args!(
                "{self} ended the process ({status}){said}"
            ))),
            (None, _) => Err(Problem::timed_out(format_args!(
                "{self} did not finish in {timeout:?}{said}"
            ))),
        })
    }
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Library(index) => write!(f, "loading {}", Library::ALL[index]),
            Self::Gpus => write!(f, "starting HIP"),
            Self::Devices => write!(f, "opening the GPUs' device files"),
            Self::Check(check, gpu) => write!(f, "the {} check on GPU {gpu}", check.name()),
            Self::Sweep(sweep, gpu) => write!(f, "the {} sweep on GPU {gpu}", sweep.name()),
            Self::Rate(rate, gpu) => write!(f, "timing {} on GPU {gpu}", rate.name()),
        }
    }
}

/// Reads on a thread of its own, so that a full pipe never stops the child.
fn lines_of(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        for line in BufReader::new(pipe?).split(b'\n') {
            let line = String::from_utf8_lossy(&line.ok()?).trim_end().to_owned();
            sender.send(line).ok()?;
        }
        Some(())
    });
    receiver
}

fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        match child.try_wait()? {
            None if start.elapsed() < timeout => thread::sleep(Duration::from_millis(5)),
            status => return Ok(status),
        }
    }
}
