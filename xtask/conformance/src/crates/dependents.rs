//! The GPU tests of two more crates that are built on cudarc, with no line changed.

use anyhow::Result;
use rocm_sim::Component;

use super::workspace::Workspace;
use super::{LeftOut, Plan};

/// xn's tests alone, without what its examples depend on.
const XN_TESTS: &str = r#"[package]
name = "xn-tests"
edition = "2024"

[features]
default = ["cuda"]
cuda = []

[[test]]
name = "xn_cuda"
path = "../xn/tests/cuda_tests.rs"

[[test]]
name = "xn_graphs"
path = "../xn/tests/cuda_graph_tests.rs"

[dependencies]
anyhow = "1"
half = "2"
rand = "0.9"
xn = { version = "0.2", features = ["cuda"] }
"#;

const LEFT_OUT: &[LeftOut] = &[
    ("test_fp8_matmul_t", "neither model multiplies 8-bit floats"),
    (
        "test_fp8_matmul_t_per_token",
        "it skips itself below compute capability 9.0",
    ),
];

pub(super) fn plan() -> Result<Plan> {
    let workspace = Workspace::new("dependents")?;
    workspace.copy(
        &workspace.fetch("kornia-tensor", "=0.2.0")?,
        "kornia-tensor",
    )?;
    // Its build script writes into its own sources.
    if !workspace.folder.join("xn/Cargo.toml").exists() {
        workspace.copy(&workspace.fetch("xn", "=0.2.13")?, "xn")?;
    }
    workspace.write("xn-tests/Cargo.toml", XN_TESTS)?;
    workspace.describe(&["kornia-tensor", "xn-tests"], &["xn"], "")?;

    let mut cases = Vec::new();
    for program in workspace.build(&[
        "test",
        "--no-run",
        "--tests",
        "--features=kornia-tensor/cuda",
    ])? {
        cases.extend(program.tests()?);
    }
    cases.retain(|case| case.package == "xn-tests" || case.name.contains("cuda"));
    let libraries = &[Component::Rocblas, Component::Hipblaslt, Component::Rocrand];
    Ok(Plan {
        cases,
        left_out: LEFT_OUT,
        libraries,
    })
}
