//! The benchmarks of a real GPU, on tiny sizes.

use std::process::Command;

#[test]
#[ignore = "needs the simulator, rccl: run `cargo xtask test --full`"]
fn every_figure_of_the_simulated_gpus_is_marked_as_meaningless() {
    let mut bench = Command::new(env!("CARGO_BIN_EXE_xtask-bench"));
    let output = bench.args(["--job", "tiny-throughput"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains("these figures mean nothing"), "{printed}");
    let count = |unit| printed.lines().filter(|line| line.ends_with(unit)).count();
    assert_eq!((count("TFLOP/s"), count("GB/s")), (2, 5), "{printed}");
}
