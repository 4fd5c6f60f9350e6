//! Lists and runs the cases of a GoogleTest program, and carries on past crashes and hangs.

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::transcript::{Outcome, Transcript};

/// Linux takes at most 128 KiB in one argument.
const FILTER_BYTES: usize = 120_000;

#[derive(Debug)]
pub(crate) struct Program {
    /// The pattern for each start of the program.
    pub(crate) command: Command,
    /// The prefix that it was unpacked into.
    pub(crate) usr: PathBuf,
    pub(crate) scratch: PathBuf,
    /// For each case, for the start before the first, and for the exit after the last.
    pub(crate) time_limit: Duration,
}

/// A case in a program's list.
#[derive(Debug)]
pub(crate) struct Listed<'a> {
    pub(crate) suite: &'a str,
    pub(crate) name: &'a str,
    /// The start of its parameters, as the program prints them.
    pub(crate) parameters: &'a str,
}

impl Listed<'_> {
    pub(crate) fn full_name(&self) -> String {
        format!("{}.{}", self.suite, self.name)
    }
}

/// What to do after a line of output.
enum Next {
    Wait,
    ResetClock,
    Stop,
}

enum End {
    Exited(ExitStatus),
    Hung,
    Stopped,
}

impl Program {
    pub(crate) fn list(&self, mut each: impl FnMut(Listed<'_>)) -> Result<()> {
        let mut suite = String::new();
        let mut transcript = Transcript::default();
        let end = self.watch("--gtest_list_tests", |line| {
            let (head, parameters) = line.split_once("  # ").unwrap_or((line, ""));
            match head.strip_prefix("  ") {
                Some(name) if !suite.is_empty() => each(Listed {
                    suite: &suite,
                    name,
                    parameters,
                }),
                _ => {
                    let heading = head.strip_suffix('.').filter(|name| !name.contains(' '));
                    suite = heading.unwrap_or_default().into();
                    transcript.read(line);
                }
            }
            Next::Wait
        })?;
        match self.complaint(&end) {
            None => Ok(()),
            Some(why) => bail!(
                "{} {why} while listing its cases:\n{}",
                self.command.get_program().display(),
                transcript.cut_short(&why).output
            ),
        }
    }

    /// Gives `each` one outcome for every case, and one more for a failure between cases.
    pub(crate) fn run(&self, cases: &[String], mut each: impl FnMut(Outcome)) -> Result<()> {
        let mut pending: Vec<&str> = cases.iter().map(String::as_str).collect();
        while !pending.is_empty() {
            let before = pending.len();
            let mut transcript = Transcript::default();
            let end = self.watch(&filter(&pending), |line| {
                let Some(outcome) = transcript.read(line) else {
                    return Next::Wait;
                };
                pending.retain(|&case| Some(case) != outcome.case.as_deref());
                each(outcome);
                // After a fault HIP fails every call, so the other cases get a new process.
                match transcript.has_fault() {
                    true => Next::Stop,
                    false => Next::ResetClock,
                }
            })?;
            let complaint = match end {
                End::Stopped => None,
                End::Exited(status) if transcript.explains(status.code()) => None,
                _ => Some(self.complaint(&end).unwrap_or("ended too early".into())),
            };
            if let Some(why) = complaint {
                let outcome = transcript.cut_short(&why);
                pending.retain(|&case| Some(case) != outcome.case.as_deref());
                each(outcome);
            }
            if pending.len() == before {
                pending.drain(..).map(Outcome::not_run).for_each(&mut each);
            }
        }
        Ok(())
    }

    fn complaint(&self, end: &End) -> Option<String> {
        match end {
            End::Exited(status) if !status.success() => Some(format!("ended with {status}")),
            End::Hung => Some(format!("hung for {:?}", self.time_limit)),
            _ => None,
        }
    }

    /// Runs the program with one more argument, and shows `each` its lines from both streams.
    fn watch(&self, argument: &str, mut each: impl FnMut(&str) -> Next) -> Result<End> {
        let (reader, writer) = io::pipe()?;
        let mut child = (self.fresh_command().args(["--gtest_color=no", argument]))
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .with_context(|| format!("cannot run {}", self.command.get_program().display()))?;
        let (sender, lines) = mpsc::sync_channel(1024);
        thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });

        let mut clock = Instant::now();
        let end = loop {
            let Some(left) = self.time_limit.checked_sub(clock.elapsed()) else {
                break End::Hung;
            };
            match lines.recv_timeout(left) {
                Ok(line) => match each(&String::from_utf8_lossy(&line)) {
                    Next::Wait => {}
                    Next::ResetClock => clock = Instant::now(),
                    Next::Stop => break End::Stopped,
                },
                Err(RecvTimeoutError::Timeout) => break End::Hung,
                Err(RecvTimeoutError::Disconnected) => break wait_for(&mut child, left)?,
            }
        };
        child.kill()?;
        child.wait()?;
        Ok(end)
    }

    fn fresh_command(&self) -> Command {
        let mut command = Command::new(self.command.get_program());
        command.args(self.command.get_args());
        command.current_dir(&self.scratch);
        for (name, value) in self.command.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

fn wait_for(child: &mut Child, limit: Duration) -> io::Result<End> {
    let start = Instant::now();
    while start.elapsed() < limit {
        match child.try_wait()? {
            Some(status) => return Ok(End::Exited(status)),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
    Ok(End::Hung)
}

/// The argument that selects as many of `cases` as fit.
fn filter(cases: &[&str]) -> String {
    let mut bytes = 0;
    let fits = |case: &&str| {
        bytes += case.len() + 1;
        bytes <= FILTER_BYTES
    };
    let selected: Vec<_> = cases.iter().copied().take_while(fits).collect();
    format!("--gtest_filter={}", selected.join(":"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::Verdict;

    /// Plays a test program whose cases do what their names say.
    const SCRIPT: &str = r#"
        if [ "$2" = --gtest_list_tests ]; then
            printf 'A banner.\n  not a case\na/b.\n  c/0  # GetParam() = 1\n  d\n'; exit
        fi
        IFS=:; status=0
        for case in ${2#*=}; do
            [ "$case" = absent ] && continue
            echo "[ RUN      ] $case"
            case $case in
                crashes) kill -TERM $$ ;;
                hangs) exec sleep 600 ;;
                quits) exit 0 ;;
                faults) echo 'rocm-sim: GPU 0: kernel `k` read 1 byte' >&2; broken=1 ;;
                spoils_exit) status=3 ;;
                fails) echo "[  FAILED  ] $case, where GetParam() = 1"; status=1; continue ;;
                *) [ "$broken" ] && exit 9 ;;
            esac
            echo "[       OK ] $case (0 ms)"
        done
        exit $status"#;

    fn program(seconds: u64) -> Program {
        let mut command = Command::new("sh");
        command.args(["-c", SCRIPT, "sh"]);
        Program {
            command,
            usr: PathBuf::new(),
            scratch: std::env::temp_dir(),
            time_limit: Duration::from_secs(seconds),
        }
    }

    fn outcomes(seconds: u64, cases: &str) -> Vec<String> {
        let cases: Vec<String> = cases.split(' ').map(Into::into).collect();
        let mut seen = Vec::new();
        let note = |outcome: Outcome| {
            let case = outcome.case.unwrap_or("-".into());
            seen.push(match outcome.verdict {
                Verdict::Failed(why) => format!("{case} {why}"),
                _ => case,
            });
        };
        program(seconds).run(&cases, note).unwrap();
        seen
    }

    #[test]
    fn a_list_gives_full_names_and_parameters() {
        let mut seen = Vec::new();
        let note = |case: Listed<'_>| seen.push(case.full_name() + case.parameters);
        program(600).list(note).unwrap();
        assert_eq!(seen, ["a/b.c/0GetParam() = 1", "a/b.d"]);
    }

    #[test]
    fn each_kind_of_failure_is_pinned_on_its_case_and_the_rest_still_run() {
        let expected = [
            "a",
            "crashes ended with signal: 15 (SIGTERM)",
            "quits ended too early",
            "faults was stopped by the simulator",
            "b",
            "fails failed",
            "absent was not run",
        ];
        let cases = "a crashes quits faults absent b fails";
        assert_eq!(outcomes(600, cases), expected);
    }

    #[test]
    fn a_hang_is_ended() {
        assert_eq!(outcomes(1, "hangs"), ["hangs hung for 1s"]);
    }

    #[test]
    fn a_bad_exit_fails_even_if_every_case_passed() {
        let expected = ["spoils_exit", "- ended with exit status: 3"];
        assert_eq!(outcomes(600, "spoils_exit"), expected);
    }

    #[test]
    fn cases_that_overflow_one_argument_all_run() {
        let cases: Vec<_> = (0..200).map(|number| format!("{number:01000}")).collect();
        assert_eq!(outcomes(600, &cases.join(" ")), cases);
    }
}
