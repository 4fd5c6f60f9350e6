//! The example's programs, as Cargo has built them: with ROCm or without.

use std::process::Command;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_typed_kernels_match_the_cpu() {
    let ended = Command::new(env!("CARGO_BIN_EXE_softmax"))
        .output()
        .unwrap();
    let output = String::from_utf8_lossy(&ended.stdout);
    assert!(
        ended.status.success() && output.contains("matches the CPU"),
        "{ended:?}"
    );
}
