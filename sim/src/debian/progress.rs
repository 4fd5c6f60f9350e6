//! Shows how far a long step has come.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// A size for people, rounded up so that nothing shows as zero.
pub(super) fn megabytes(bytes: u64) -> u64 {
    bytes.div_ceil(1_000_000)
}

/// One line that is rewritten on a terminal, and a line for every tenth in a log.
#[derive(Debug)]
pub(super) struct Progress {
    verb: &'static str,
    total: u64,
    shown_tenths: Option<u64>,
    on_terminal: bool,
}

impl Progress {
    pub(super) fn new(verb: &'static str, total: u64) -> Self {
        Self {
            verb,
            total: total.max(1),
            shown_tenths: None,
            on_terminal: io::stderr().is_terminal(),
        }
    }

    pub(super) fn show(&mut self, done: u64) {
        let tenths = done * 10 / self.total;
        let (done, total) = (megabytes(done), megabytes(self.total));
        let line = format!("rocm-sim: {} {done} of {total} MB", self.verb);
        if self.on_terminal {
            eprint!("\r{line}");
        } else if self.shown_tenths != Some(tenths) {
            eprintln!("{line}");
        }
        self.shown_tenths = Some(tenths);
    }

    /// Shows what `measure` says for as long as `work` runs.
    pub(super) fn follow<T>(
        mut self,
        measure: impl Fn() -> u64 + Send,
        work: impl FnOnce() -> T,
    ) -> T {
        let (working, finished) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let pause = Duration::from_millis(200);
                while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    self.show(measure());
                }
                self.show(measure());
            });
            let _working = working;
            work()
        })
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.on_terminal && self.shown_tenths.is_some() {
            eprintln!();
        }
    }
}
