//! Compares two ways of doing one thing, in the calling thread's time and in its instructions.

use std::fmt;

use testing::simulator;

use crate::ratio::Ratio;
use crate::report::{Verdict, row};
use crate::{heap, stepping};

const ROUNDS: usize = 201;
const COUNTS: usize = 7;
/// Few enough to fit a queue, so that no call waits for the GPU.
const TIMES: usize = 64;

pub(crate) struct Contender<'a> {
    /// Does the thing a number of times.
    pub(crate) work: &'a mut dyn FnMut(usize),
    /// Waits for what that has queued. It is not measured.
    pub(crate) settle: &'a dyn Fn(),
}

/// The first contender's cost to the second's.
#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    /// Those of doing it once. Not numbers where they cannot be counted.
    pub(crate) instructions: [f64; 2],
    pub(crate) time: Ratio,
}

/// The seconds for which this thread runs in `work`.
pub(crate) fn cpu_seconds(work: impl FnOnce()) -> f64 {
    let now = || {
        // SAFETY: zeros are a valid time, which the call overwrites.
        let time = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
            time
        };
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    let start = now();
    work();
    now() - start
}

/// Runs `work` while the simulator's threads sleep, so it must not wait for the GPU.
pub(crate) fn undisturbed<R>(work: impl FnOnce() -> R) -> R {
    simulator::hold_queues();
    let result = work();
    simulator::release_queues();
    result
}

impl Contender<'_> {
    /// The seconds of one of `times` calls, after `warm` that are not timed.
    pub(crate) fn seconds(&mut self, warm: usize, times: usize) -> f64 {
        let seconds = undisturbed(|| {
            (self.work)(warm);
            cpu_seconds(|| (self.work)(times))
        });
        (self.settle)();
        seconds / times as f64
    }

    fn count(&mut self, times: usize) -> usize {
        let count = stepping::instructions_in(&mut || (self.work)(times));
        (self.settle)();
        count
    }
}

/// Those of doing it once. The state of C's heap and of the queue moves a count, so the contenders
/// take turns and the least counts. The difference of two leaves out the call of `work` itself.
pub(crate) fn instructions<const N: usize>(contenders: &mut [Contender<'_>; N]) -> [f64; N] {
    if !stepping::IS_POSSIBLE {
        return [f64::NAN; N];
    }
    let mut least = [[usize::MAX; 2]; N];
    for _ in 0..COUNTS {
        for (contender, [once, thrice]) in contenders.iter_mut().zip(&mut least) {
            *once = contender.count(1).min(*once);
            *thrice = contender.count(3).min(*thrice);
        }
    }
    least.map(|[once, thrice]| (thrice as f64 - once as f64) / 2.0)
}

/// For work that only queues.
pub(crate) fn compare(contenders: [Contender<'_>; 2]) -> Comparison {
    compare_in(ROUNDS, contenders)
}

/// The same in so many rounds, each of which has a contender do the thing 130 times.
pub(crate) fn compare_in(rounds: usize, mut contenders: [Contender<'_>; 2]) -> Comparison {
    for contender in &mut contenders {
        // A first call may load a kernel, and wait for that.
        (contender.work)(1);
        (contender.settle)();
    }
    Comparison {
        time: Ratio::measure(rounds, |side| contenders[side].seconds(1, TIMES)),
        instructions: instructions(&mut contenders),
    }
}

/// For work that may wait for the GPU, which must then run beside it.
pub(crate) fn compare_waiting(mut contenders: [Contender<'_>; 2]) -> Comparison {
    let time = Ratio::measure(15, |side| {
        let seconds = cpu_seconds(|| (contenders[side].work)(TIMES));
        (contenders[side].settle)();
        seconds
    });
    Comparison {
        time,
        instructions: instructions(&mut contenders),
    }
}

impl Comparison {
    /// The worse of the two verdicts.
    pub(crate) fn at_most(self, instructions: f64, time: f64) -> Verdict {
        let by_instructions = match self.instructions[0] / self.instructions[1] {
            ratio if ratio.is_nan() => Verdict::Undecided,
            ratio => Verdict::from(ratio <= instructions),
        };
        by_instructions.max(self.time.at_most(time))
    }

    pub(crate) fn describe_gain(self) -> String {
        let [ours, theirs] = self.instructions;
        let (fewer, faster) = (theirs / ours, self.time.inverse());
        format!("{fewer:.1}x fewer instructions, {faster} faster")
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([ours, theirs], time) = (self.instructions, self.time);
        let ratio = ours / theirs;
        write!(
            f,
            "{ratio:.3}x in instructions ({ours:.0} to {theirs:.0}), {time} in time"
        )
    }
}

/// The row that says whether `work` allocates.
pub(crate) fn show_allocations(work: impl FnOnce(usize)) {
    let allocations = heap::allocations_in(|| work(16));
    let figure = format!("{allocations} in 16 calls");
    row("  its heap allocations", &figure, "none", allocations == 0);
}
