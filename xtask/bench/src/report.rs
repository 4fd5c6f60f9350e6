//! The lines that the benchmarks print.

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Ok,
    /// The target lies within the noise.
    Undecided,
    Short,
}

impl From<bool> for Verdict {
    fn from(is_met: bool) -> Self {
        if is_met { Self::Ok } else { Self::Short }
    }
}

pub(crate) fn row(name: &str, figure: &str, target: &str, verdict: impl Into<Verdict>) {
    let verdict = match verdict.into() {
        Verdict::Ok => "ok",
        Verdict::Undecided => "undecided",
        Verdict::Short => "short",
    };
    println!("{name:<46} | {figure:<74} | {target:<25} | {verdict}");
}

/// A figure that has no target.
pub(crate) fn note(name: &str, figure: &str) {
    println!("{name:<46} | {figure}");
}

pub(crate) fn unmeasured(name: &str, reason: &str) {
    note(name, &format!("not measured: {reason}"));
}
