//! Faults of the install, made of stub libraries. They need no ROCm.

use std::fs;
use std::process::Command;

use rocm_loader::Library;
use tempfile::TempDir;

use crate::support::{DOCTOR, assert_problem, column, report};

const HIP: &str = "int hipRuntimeGetVersion(int *v) { *v = 70200001; return 0; }
    int hipGetLastError(void) { return 0; }";

struct Install(TempDir);

impl Install {
    /// It has headers, and no library yet.
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        for folder in ["lib", "include/hip"] {
            fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        Self(root)
    }

    fn add(&self, soname: &str, code: &str, links_to: &[&str]) -> &Self {
        let source = self.0.path().join("stub.c");
        let headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>";
        fs::write(&source, format!("{headers}\n{code}")).unwrap();
        let mut cc = Command::new("cc");
        cc.current_dir(self.0.path().join("lib")).arg(source);
        cc.args(["-shared", "-fPIC", "-Wl,--no-as-needed", "-o", soname]);
        cc.arg(format!("-Wl,-soname,{soname}")).args(links_to);
        assert!(cc.status().unwrap().success());
        self
    }

    fn doctor(&self) -> Command {
        let mut doctor = Command::new(DOCTOR);
        doctor.env_clear().env("ROCM_PATH", self.0.path());
        doctor
    }
}

#[test]
fn no_rocm_is_said_once_and_every_library_is_listed() {
    let install = Install::new();
    let report = report(&mut install.doctor());
    assert_problem(&report, "no-rocm", "cannot load HIP", "install ROCm");
    let causes = column(&report["problems"], "cause");
    assert_eq!(causes.matches("no-rocm").count(), 1);
    let names = Vec::from_iter(Library::ALL.iter().map(|library| library.name()));
    assert_eq!(column(&report["libraries"], "name"), names.join(" "));

    let output = install.doctor().output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("Problem: no-rocm\n") && text.contains("Cure: install ROCm"));
    assert!(text.ends_with("\nROCm is not usable.\n"), "{text}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_wrong_path_is_the_problem() {
    let install = Install::new();
    let nowhere = install.0.path().join("no where");
    let report = report(install.doctor().env("ROCM_PATH", nowhere));
    assert_problem(&report, "bad-path", "no where", "unset");
}

#[test]
fn rocm_5_and_a_damaged_file_are_told_apart() {
    let install = Install::new();
    let old = report(&mut install.add("libamdhip64.so.5", HIP, &[]).doctor());
    assert_problem(&old, "unsupported-version", "ROCm 5", "6.0 or later");
    fs::write(install.0.path().join("lib/libamdhip64.so.7"), "cut").unwrap();
    let damaged = report(&mut install.doctor());
    assert_problem(&damaged, "broken-install", "so.7", "reinstall");
}

#[test]
fn a_rocblas_of_another_release_is_mixed_versions() {
    let install = Install::new();
    let rocblas = "int rocblas_create_handle(void) { return 0; }";
    install
        .add("libamdhip64.so.6", HIP, &[])
        .add("librocblas.so.4", rocblas, &["libamdhip64.so.6"])
        .add("libamdhip64.so.7", HIP, &[]);
    let report = report(&mut install.doctor());
    assert_problem(&report, "mixed-versions", "libamdhip64.so.6", "one release");
    assert_eq!(report["libraries"][0]["version"], "7.2.1");
    assert!(column(&report["libraries"], "status").starts_with("ok absent failed absent"));
}

#[test]
fn a_rocm_that_aborts_is_quoted() {
    let init = r#"int hipInit(int flags) {
        for (int i = 0; i < 20000; i++) puts("more than a pipe holds");
        fputs("last \xff words", stderr);
        abort();
    }"#;
    let install = Install::new();
    install.add("libamdhip64.so.7", &format!("{HIP}{init}"), &[]);
    let report = report(&mut install.doctor());
    assert_problem(&report, "crashed", "SIGABRT", "AMD_LOG_LEVEL");
    assert_problem(&report, "crashed", "last \u{fffd} words", "");
    assert_eq!(report["libraries"][0]["status"], "ok");
}

#[test]
fn a_rocm_that_hangs_is_ended() {
    let hang = r#"__attribute__((constructor)) static void hang(void) { for (;;) pause(); }"#;
    let install = Install::new();
    install.add("libamdhip64.so.7", &format!("{HIP}{hang}"), &[]);
    let report = report(install.doctor().arg("--timeout=1"));
    assert_problem(&report, "timed-out", "loading HIP", "--timeout");
}

#[test]
fn bad_arguments_are_not_taken_for_a_verdict() {
    for argument in ["--timeout=0", "--jsno", r#"--probe={"Library":999}"#] {
        let output = Command::new(DOCTOR).arg(argument).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{argument}");
    }
}
