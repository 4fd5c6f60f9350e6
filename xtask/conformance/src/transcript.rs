//! Reads the outcomes of cases from what a GoogleTest process prints.

use std::collections::VecDeque;

/// How many lines of a case's output are kept, from its end.
const KEPT_LINES: usize = 30;
/// The start of the simulator's report of a bad access, a trap or an unknown instruction.
const FAULT: &str = "rocm-sim: GPU ";

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Passed,
    Skipped,
    /// With the words that follow the case's name in a sentence.
    Failed(String),
}

#[derive(Debug)]
pub(crate) struct Outcome {
    /// `None` for what happened before, between or after the cases.
    pub(crate) case: Option<String>,
    pub(crate) verdict: Verdict,
    pub(crate) output: String,
}

impl Outcome {
    pub(crate) fn not_run(case: &str) -> Self {
        Self {
            case: Some(case.into()),
            verdict: Verdict::Failed("was not run".into()),
            output: String::new(),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Transcript {
    running: Option<String>,
    output: VecDeque<String>,
    fault: Option<String>,
    has_failure: bool,
}

impl Transcript {
    /// Returns an outcome if `line` ends a case.
    pub(crate) fn read(&mut self, line: &str) -> Option<Outcome> {
        if let Some((_, case)) = line.split_once("[ RUN      ] ") {
            self.running = Some(case.into());
            self.output.clear();
        } else if let Some(verdict) = self.verdict_in(line) {
            return Some(self.close(verdict));
        } else if line.contains(FAULT) {
            self.fault.get_or_insert(line.into());
        } else if !line.is_empty() {
            if self.output.len() == KEPT_LINES {
                self.output.pop_front();
            }
            self.output.push_back(line.into());
        }
        None
    }

    fn verdict_in(&self, line: &str) -> Option<Verdict> {
        let case = self.running.as_ref()?;
        let has = |mark| line.contains(&format!("[{mark}] {case}"));
        let verdict = if has("       OK ") {
            Verdict::Passed
        } else if has("  SKIPPED ") {
            Verdict::Skipped
        } else if has("  FAILED  ") {
            Verdict::Failed("failed".into())
        } else {
            return None;
        };
        Some(match self.fault {
            Some(_) => Verdict::Failed("was stopped by the simulator".into()),
            None => verdict,
        })
    }

    pub(crate) fn has_fault(&self) -> bool {
        self.fault.is_some()
    }

    /// Whether the outcomes so far are all there is to say of a process that exits with `code`.
    pub(crate) fn explains(&self, code: Option<i32>) -> bool {
        let is_expected = code == Some(0) || code == Some(1) && self.has_failure;
        is_expected && self.running.is_none() && !self.has_fault()
    }

    /// The failure of whatever was going on when the process ended.
    pub(crate) fn cut_short(mut self, why: &str) -> Outcome {
        self.close(Verdict::Failed(why.into()))
    }

    fn close(&mut self, verdict: Verdict) -> Outcome {
        self.has_failure |= matches!(verdict, Verdict::Failed(_));
        let lines = self.fault.clone().into_iter().chain(self.output.drain(..));
        Outcome {
            case: self.running.take(),
            verdict,
            output: lines.collect::<Vec<_>>().join("\n"),
        }
    }
}
