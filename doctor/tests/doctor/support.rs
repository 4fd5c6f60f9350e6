//! What the tests share.

use std::process::Command;

use serde_json::Value;

pub(crate) const DOCTOR: &str = env!("CARGO_BIN_EXE_rocm-doctor");

/// The JSON report, whose verdict the exit status has to repeat.
#[track_caller]
pub(crate) fn report(doctor: &mut Command) -> Value {
    let output = doctor.arg("--json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|error| panic!("{error}: {output:?}"));
    let status = i32::from(report["usable"] != true);
    assert_eq!(output.status.code(), Some(status), "{report:#}");
    report
}

#[track_caller]
pub(crate) fn assert_problem(report: &Value, cause: &str, finding: &str, cure: &str) {
    let problem = &report["problems"][0];
    let has = |field: &str, words| problem[field].as_str().is_some_and(|it| it.contains(words));
    let fits = problem["cause"] == cause && has("finding", finding) && has("cure", cure);
    assert!(fits && report["usable"] == false, "{report:#}");
}

/// One field of each entry of a list, with spaces between them.
pub(crate) fn column(list: &Value, field: &str) -> String {
    let entries = list.as_array().unwrap().iter();
    Vec::from_iter(entries.map(|entry| entry[field].as_str().unwrap())).join(" ")
}
