//! The program's output, on whatever GPUs there are.

use std::process::{Command, Output};

fn top(arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_top"));
    command.args(arguments).output().unwrap()
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn both_formats_give_each_gpus_memory() {
    let gpus: Vec<serde_json::Value> = serde_json::from_slice(&top(&["--json"]).stdout).unwrap();
    let text = String::from_utf8(top(&["--prometheus"]).stdout).unwrap();
    assert!(!gpus.is_empty());
    for (index, gpu) in gpus.iter().enumerate() {
        let (address, name) = (&gpu["pci_address"], &gpu["name"]);
        let bytes = gpu["vram"]["total_bytes"].as_u64().unwrap();
        let start = format!("amdgpu_vram_size_bytes{{gpu=\"{index}\",pci={address},");
        let line = text.lines().find(|line| line.starts_with(&start)).unwrap();
        assert!(line.ends_with(&format!("}} {bytes}")), "{name}: {line}");
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_live_view_refuses_a_pipe() {
    let output = top(&[]);
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs a terminal"));
}
