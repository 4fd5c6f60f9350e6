//! The lines that the benchmarks print.

pub(crate) fn row(name: &str, figure: &str, target: &str, is_met: bool) {
    let verdict = if is_met { "ok" } else { "short" };
    println!("{name:<46} | {figure:<62} | {target:<25} | {verdict}");
}

/// A figure that has no target.
pub(crate) fn note(name: &str, figure: &str) {
    println!("{name:<46} | {figure}");
}

pub(crate) fn unmeasured(name: &str, reason: &str) {
    note(name, &format!("not measured: {reason}"));
}
