//! Runs the examples as a user does.

mod support;

use std::process::Command;

use crate::support::{assert_checks_itself, assert_fails_with};

const GEMM: &str = env!("CARGO_BIN_EXE_gemm");
const FFT: &str = env!("CARGO_BIN_EXE_fft");

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn gemm_is_right() {
    for sizes in [["129", "67", "255"], ["3", "0", "2"], ["3", "2", "0"]] {
        assert_checks_itself(GEMM, &sizes);
    }
    for name in ["f64", "f16", "bf16", "i8", "c32", "c64"] {
        assert_checks_itself(GEMM, &["--type", name, "33", "17", "70"]);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn cg_is_right() {
    for size in ["65", "1", "0"] {
        assert_checks_itself(env!("CARGO_BIN_EXE_cg"), &[size]);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn streams_is_right() {
    for sizes in [["20001", "5"], ["0", "2"]] {
        assert_checks_itself(env!("CARGO_BIN_EXE_streams"), &sizes);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn fft_is_right() {
    for size in ["1009", "0"] {
        assert_checks_itself(FFT, &[size]);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn poisson_is_right_and_overwrites_no_picture() {
    let (poisson, folder) = (env!("CARGO_BIN_EXE_poisson"), tempfile::tempdir().unwrap());
    let path = folder.path().join("solution.png");
    let arguments = ["64", path.to_str().unwrap()];
    assert_checks_itself(poisson, &arguments);
    let picture = std::fs::read(&path).unwrap();
    let decoder = png::Decoder::new(std::io::Cursor::new(&picture));
    assert_eq!(decoder.read_info().unwrap().info().size(), (64, 64));

    assert_fails_with(Command::new(poisson).args(arguments), "exists");
    assert_eq!(std::fs::read(&path).unwrap(), picture);
    assert_fails_with(Command::new(poisson).arg("63"), "usage: poisson");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn ipc_is_right() {
    for size in ["100003", "0"] {
        assert_checks_itself(env!("CARGO_BIN_EXE_ipc"), &[size]);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn saxpy_is_right() {
    for size in ["1001", "0"] {
        assert_checks_itself(env!("CARGO_BIN_EXE_saxpy"), &[size]);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn wmma_is_right() {
    for sizes in [["33", "17", "70"], ["3", "0", "2"], ["3", "2", "0"]] {
        assert_checks_itself(env!("CARGO_BIN_EXE_wmma"), &sizes);
    }
}

#[test]
#[ignore = "needs ROCm: run `cargo xtask test`"]
fn wmma_compiles_for_the_other_matrix_units() {
    let program = hip::rtc::Program::new(include_str!("../src/bin/wmma.hip"))
        .name_expression("multiply<f16, float>")
        .name_expression("multiply<bf16, float>")
        .name_expression("multiply<i8, int>");
    for target in ["gfx908", "gfx942", "gfx1100", "gfx1201"] {
        assert!(program.compile_for(target).unwrap().targets().eq([target]));
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn graph_is_right() {
    assert_checks_itself(env!("CARGO_BIN_EXE_graph"), &["33", "2"]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_size_beyond_the_machine_is_an_error() {
    assert_fails_with(Command::new(GEMM).args(["9999999"; 3]), "no room");
    assert_fails_with(
        Command::new(GEMM).args(["1", "1", "99999999999999999"]),
        "no room",
    );
    assert_fails_with(Command::new(FFT).arg("99999999999999999"), "cannot fit");
}

#[test]
fn bad_arguments_are_answered_with_the_usage() {
    assert_fails_with(Command::new(GEMM).args(["1", "2"]), "usage: gemm [--type");
    assert_fails_with(Command::new(GEMM).arg("--type=f8"), "\"f8\" is not a type");
    assert_fails_with(Command::new(FFT).arg("-4"), "\"-4\" is not a size");
}

#[test]
fn without_rocm_an_example_starts_and_says_why_it_stops() {
    let no_rocm = env!("CARGO_MANIFEST_DIR");
    assert_fails_with(
        Command::new(GEMM).env_clear().env("ROCM_PATH", no_rocm),
        "ROCM_PATH",
    );
}
