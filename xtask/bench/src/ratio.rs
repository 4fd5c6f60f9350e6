//! A ratio of two noisy times, with the interval that it lies in.

use std::fmt;

use crate::report::Verdict;

/// The median of many ratios, and where the true median lies with a confidence of 95%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ratio {
    low: f64,
    pub(crate) median: f64,
    high: f64,
}

impl Ratio {
    /// Fewer give no such interval.
    pub(crate) const FEWEST_ROUNDS: usize = 6;

    /// Each round measures side 0, side 1 twice, and side 0 again, which cancels a steady drift.
    pub(crate) fn measure(rounds: usize, mut side: impl FnMut(usize) -> f64) -> Self {
        // The first of each is cold.
        let _ = [0, 1].map(&mut side);
        let round = |_| {
            let [first, second, third, fourth] = [0, 1, 1, 0].map(&mut side);
            (first + fourth) / (second + third)
        };
        Self::of((0..rounds).map(round).collect())
    }

    fn of(mut ratios: Vec<f64>) -> Self {
        let count = ratios.len();
        assert!(count >= Self::FEWEST_ROUNDS);
        ratios.sort_by(f64::total_cmp);
        // How many fall below the true median is binomial, whatever the noise is like.
        let (mut skipped, mut chance) = (0, 0.5f64.powi(count as i32));
        let mut tail = chance;
        loop {
            chance *= (count - skipped) as f64 / (skipped + 1) as f64;
            tail += chance;
            if tail > 0.025 {
                break;
            }
            skipped += 1;
        }
        Self {
            low: ratios[skipped],
            median: ratios[(count - 1) / 2].midpoint(ratios[count / 2]),
            high: ratios[count - 1 - skipped],
        }
    }

    pub(crate) fn inverse(self) -> Self {
        Self {
            low: self.high.recip(),
            median: self.median.recip(),
            high: self.low.recip(),
        }
    }

    pub(crate) fn at_most(self, limit: f64) -> Verdict {
        match (self.low <= limit, self.high <= limit) {
            (_, true) => Verdict::Ok,
            (true, false) => Verdict::Undecided,
            (false, false) => Verdict::Short,
        }
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { low, median, high } = self;
        let digits = if *median < 2.0 { 3 } else { 1 };
        write!(f, "{median:.digits$}x [{low:.digits$}, {high:.digits$}]")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_that_of_the_sign_test() {
        for (count, low, high) in [(6, 1.0, 6.0), (9, 2.0, 8.0), (100, 40.0, 61.0)] {
            let ratio = Ratio::of((1..=count).rev().map(f64::from).collect());
            let median = f64::from(count + 1) / 2.0;
            assert_eq!(ratio, Ratio { low, median, high });
            assert_eq!(
                [low - 0.5, median, high].map(|limit| ratio.at_most(limit)),
                [Verdict::Short, Verdict::Undecided, Verdict::Ok]
            );
        }
    }

    #[test]
    fn a_steady_drift_favours_neither_side() {
        let mut clock = (1..).map(f64::from);
        let ratio = Ratio::measure(6, |_| clock.next().unwrap());
        assert_eq!((ratio.low, ratio.high), (1.0, 1.0));
    }
}
