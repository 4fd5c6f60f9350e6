//! Counts a sweep's cases, and keeps the first that fail.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::problem::{Outcome, Problem};

const KEPT_FAILURES: usize = 10;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(super) cases: usize,
    pub(super) failed: usize,
    /// Of the cases that passed, as a share of what each was allowed.
    pub(super) worst_error: f64,
    /// Each with the words for its case, which are ours.
    pub(super) failures: Vec<(String, Problem)>,
}

/// The GPU's numbers and the CPU's.
pub(super) type Results = Outcome<(Vec<f64>, Vec<f64>)>;

impl Tally {
    /// Passes if no number is further off than `tolerance` times the largest that is expected. NaN
    /// and the infinities must be just where they are expected.
    pub(super) fn check(
        &mut self,
        case: impl Display,
        tolerance: f64,
        run: impl FnOnce() -> Results,
    ) {
        self.cases += 1;
        match run().and_then(|(found, wanted)| judge(&found, &wanted, tolerance)) {
            Ok(share) => self.worst_error = self.worst_error.max(share),
            Err(problem) => {
                self.failed += 1;
                if self.failures.len() < KEPT_FAILURES {
                    self.failures.push((case.to_string(), problem));
                }
            }
        }
    }
}

fn judge(found: &[f64], wanted: &[f64], tolerance: f64) -> Outcome<f64> {
    if found.len() != wanted.len() {
        let (found, wanted) = (found.len(), wanted.len());
        return Err(Problem::wrong_result(format_args!(
            "{found} numbers for {wanted}"
        )));
    }
    let sizes = wanted.iter().map(|it| it.abs()).filter(|it| it.is_finite());
    let (allowed, mut worst) = (tolerance * sizes.fold(0.0, f64::max), 0.0f64);
    for (index, (&found, &wanted)) in found.iter().zip(wanted).enumerate() {
        let distance = (found - wanted).abs();
        if found == wanted || found.is_nan() && wanted.is_nan() {
            continue;
        } else if distance.is_nan() || distance > allowed {
            let finding = format_args!("number {index} is {found:e}, and on the CPU {wanted:e}");
            return Err(Problem::wrong_result(finding));
        }
        worst = worst.max(distance / allowed);
    }
    Ok(worst)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_fails_on_one_wrong_number_or_an_error() {
        let (wanted, mut tally) = (vec![1.0, f64::NAN, f64::INFINITY, -100.0], Tally::default());
        let mut check = |index: usize, value| {
            let mut found = wanted.clone();
            found[index] = value;
            tally.check(index, 0.01, || Ok((found, wanted.clone())));
        };
        check(0, 1.5);
        for (index, wrong) in [
            (0, 2.5),
            (0, f64::NAN),
            (1, 0.0),
            (2, f64::MAX),
            (3, f64::INFINITY),
        ] {
            check(index, wrong);
        }
        tally.check("short", 1.0, || Ok((vec![], vec![0.0])));
        tally.check("call", 1.0, || Err(Problem::crashed("it")));
        assert_eq!((tally.cases, tally.failed, tally.worst_error), (8, 7, 0.5));
        assert_eq!(
            tally.failures[0].1.finding,
            "number 0 is 2.5e0, and on the CPU 1e0"
        );
    }
}
