//! The example that needs RCCL.

mod support;

use std::process::{Command, Stdio};

use crate::support::{assert_checks_itself, assert_fails_with};

const ALLREDUCE: &str = env!("CARGO_BIN_EXE_allreduce");

#[test]
#[ignore = "needs 2 GPUs, rccl: run `cargo xtask test`"]
fn allreduce_is_right_in_one_process() {
    assert_checks_itself(ALLREDUCE, &["31", "3"]);
}

#[test]
#[ignore = "needs 2 GPUs, rccl: run `cargo xtask test --full`"]
fn allreduce_is_right_in_a_process_for_each_rank() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("id");
    // Each learns its rank from another launcher.
    let launchers = [
        [("RANK", "0"), ("WORLD_SIZE", "2"), ("LOCAL_RANK", "0")],
        [
            ("SLURM_PROCID", "1"),
            ("SLURM_NTASKS", "2"),
            ("SLURM_LOCALID", "1"),
        ],
    ];
    let start = |variables| {
        let mut command = Command::new(ALLREDUCE);
        command.arg("--id-file").arg(&path).args(["31", "3"]);
        command.envs(variables).stdout(Stdio::piped()).spawn()
    };
    for rank in launchers.map(start) {
        let output = rank.unwrap().wait_with_output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(
            printed.contains("2 ranks") && output.status.success(),
            "{output:?}"
        );
    }
    assert!(!path.exists());
}

#[test]
#[ignore = "needs 2 GPUs, rccl: run `cargo xtask test`"]
fn allreduce_names_what_its_launch_lacks() {
    let mut command = Command::new(ALLREDUCE);
    command.envs([("OMPI_COMM_WORLD_RANK", "0"), ("OMPI_COMM_WORLD_SIZE", "2")]);
    assert_fails_with(&mut command, "OMPI_COMM_WORLD_LOCAL_RANK must be set");
    command.env("OMPI_COMM_WORLD_LOCAL_RANK", "0");
    assert_fails_with(&mut command, "need an id file");

    let taken = tempfile::NamedTempFile::new().unwrap();
    assert_fails_with(command.arg("--id-file").arg(taken.path()), "cannot create");
    assert_eq!(std::fs::read(taken.path()).unwrap(), []);
}
