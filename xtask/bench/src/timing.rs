//! Compares two ways of doing one thing.

use std::time::Instant;

use crate::stepping;

const ROUNDS: usize = 31;
const COUNTS: usize = 7;
/// Few enough to fit a queue, so that no call waits for the GPU.
const TIMES: usize = 64;

pub(crate) struct Contender<'a> {
    /// Does the thing a number of times.
    pub(crate) work: &'a mut dyn FnMut(usize),
    /// Waits for what that has queued. It is not measured.
    pub(crate) settle: &'a dyn Fn(),
}

/// That of doing it once.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) nanoseconds: f64,
    /// Not a number where they cannot be counted.
    pub(crate) instructions: f64,
}

impl Contender<'_> {
    fn nanoseconds(&mut self) -> f64 {
        let start = Instant::now();
        (self.work)(TIMES);
        let elapsed = start.elapsed();
        (self.settle)();
        elapsed.as_secs_f64() * 1e9 / TIMES as f64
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

/// They take turns, so that both meet the same noise, and each one's best round counts.
pub(crate) fn compare<const N: usize>(mut contenders: [Contender<'_>; N]) -> [Cost; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            *best = best.min(contender.nanoseconds());
        }
    }
    let instructions = instructions(&mut contenders);
    std::array::from_fn(|index| Cost {
        nanoseconds: best[index],
        instructions: instructions[index],
    })
}

impl Cost {
    /// The ratio that a verdict rests on: of instructions if they are counted, as they vary far less.
    pub(crate) fn steady_ratio_to(self, other: Self) -> f64 {
        match stepping::IS_POSSIBLE {
            true => self.instructions / other.instructions,
            false => self.nanoseconds / other.nanoseconds,
        }
    }

    pub(crate) fn describe_ratio_to(self, other: Self) -> String {
        let (instructions, time) = (
            self.instructions / other.instructions,
            self.nanoseconds / other.nanoseconds,
        );
        format!(
            "{instructions:.3}x in instructions ({:.0} to {:.0}), {time:.2}x in time",
            self.instructions, other.instructions
        )
    }

    pub(crate) fn describe_gain_on(self, other: Self) -> String {
        let (time, instructions) = (
            other.nanoseconds / self.nanoseconds,
            other.instructions / self.instructions,
        );
        format!(
            "{time:.1}x faster ({:.0} ns to {:.0}), {instructions:.1}x in instructions",
            self.nanoseconds, other.nanoseconds
        )
    }
}
