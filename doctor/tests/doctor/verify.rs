//! `--verify`, on whatever GPU the tests have.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{DOCTOR, column};

/// Runs it in a new folder, and gives what it printed and the file that it wrote.
fn verify(arguments: &[&str]) -> (Output, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut doctor = Command::new(DOCTOR);
    doctor.arg("--verify").args(arguments).current_dir(&folder);
    let output = doctor.env("HIP_PRIVATE", "a secret").output().unwrap();
    let report = fs::read_to_string(folder.path().join("rocm-verify.json"));
    let report = report.unwrap_or_else(|error| panic!("{error}: {output:?}"));
    (output, report)
}

#[test]
#[ignore = "needs a GPU, the simulator: run `cargo xtask test`"]
fn the_report_has_no_simulated_time_and_nothing_personal() {
    let (output, json) = verify(&["--only", "copies,graphs"]);
    assert!(output.status.success(), "{output:?}");
    let report: Value = serde_json::from_str(&json).unwrap();
    let gpu = &report["gpus"][0];
    assert_eq!(column(&gpu["sweeps"], "status"), "ok ok", "{json}");
    assert!(gpu["sweeps"][0]["cases"].as_u64() > Some(20), "{json}");
    for rate in gpu["rates"].as_array().unwrap() {
        assert!(
            rate["measured"].is_null() && rate["status"] == "skipped",
            "{rate}"
        );
    }
    assert!(gpu["rates"][0]["peak"].as_f64() > Some(10.0), "{json}");
    assert!(!String::from_utf8_lossy(&output.stdout).contains("/s"));

    let plain = crate::support::report(Command::new(DOCTOR).arg("--quick"));
    let identities = ["uuid", "pci_address"].map(|key| plain["gpus"][0][key].as_str().unwrap());
    let without_units = json.replace("/s\"", "\"");
    for private in identities.into_iter().chain(["a secret", "/"]) {
        assert!(!without_units.contains(private), "{private} in {json}");
    }
}

#[test]
#[ignore = "needs a GPU, rocblas, rocsolver, MIOpen's kernels: run `cargo xtask test --full`"]
fn every_sweep_passes() {
    let (output, json) = verify(&["--timeout", "600"]);
    assert!(output.status.success(), "{output:?}");
    let report: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        column(&report["gpus"][0]["sweeps"], "status"),
        ["ok"; 9].join(" ")
    );
}

#[test]
fn an_earlier_report_is_not_overwritten() {
    let earlier = tempfile::NamedTempFile::new().unwrap();
    fs::write(&earlier, "earlier").unwrap();
    let mut doctor = Command::new(DOCTOR);
    let output = (doctor
        .args(["--verify", "--output"])
        .arg(earlier.path())
        .output())
    .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("name another file"));
    assert_eq!(fs::read_to_string(&earlier).unwrap(), "earlier");
}
