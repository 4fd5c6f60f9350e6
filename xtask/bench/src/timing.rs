//! Compares two ways of doing one thing.

use std::time::Instant;

use crate::stepping;

const ROUNDS: usize = 31;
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

    /// The difference of two counts leaves out the call of `work` itself.
    pub(crate) fn instructions(&mut self) -> f64 {
        if !stepping::IS_POSSIBLE {
            return f64::NAN;
        }
        let mut median = |times| {
            let mut counts = [(); 5].map(|()| {
                let count = stepping::instructions_in(&mut || (self.work)(times));
                (self.settle)();
                count
            });
            counts.sort_unstable();
            counts[2] as f64
        };
        (median(5) - median(1)) / 4.0
    }
}

/// They take turns, so that both meet the same noise, and each one's best round counts.
pub(crate) fn compare<const N: usize>(mut contenders: [Contender<'_>; N]) -> [Cost; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            *best = best.min(contender.nanoseconds());
        }
    }
    std::array::from_fn(|index| Cost {
        nanoseconds: best[index],
        instructions: contenders[index].instructions(),
    })
}

impl Cost {
    /// The ratio that a verdict rests on: of instructions if they are counted, for they do not vary.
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
