//! Puts off whatever waits for a whole device while any thread captures a graph, since HIP may
//! take such a wait as a reason to invalidate every capture in the process.

use std::sync::Mutex;

use super::janitor::Job;
use super::{lock, release};

struct Captures {
    active: usize,
    postponed: Vec<Job>,
}

static CAPTURES: Mutex<Captures> = Mutex::new(Captures {
    active: 0,
    postponed: Vec::new(),
});

/// Whether any thread is capturing a graph, for crates that wrap a call which would spoil that.
pub fn is_any_thread_capturing() -> bool {
    Quiet::is_on()
}

/// Stands for one capture under way.
#[derive(Debug)]
pub(crate) struct Quiet(());

impl Quiet {
    pub(crate) fn begin() -> Self {
        lock(&CAPTURES).active += 1;
        Self(())
    }

    pub(crate) fn is_on() -> bool {
        lock(&CAPTURES).active > 0
    }
}

impl Drop for Quiet {
    fn drop(&mut self) {
        release(|| {
            let mut captures = lock(&CAPTURES);
            captures.active -= 1;
            if captures.active == 0 {
                let postponed = std::mem::take(&mut captures.postponed);
                drop(captures);
                postponed.into_iter().for_each(release_draining);
            }
        });
    }
}

/// As [`release`], for work that may wait for a whole device, as `hipFree` does.
pub(crate) fn release_draining(work: impl FnOnce() + Send + 'static) {
    release(|| {
        let mut captures = lock(&CAPTURES);
        if captures.active > 0 {
            return captures.postponed.push(Box::new(work));
        }
        drop(captures);
        work();
    });
}
