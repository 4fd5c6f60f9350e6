//! The examples and tests in cudarc's package.
//!
//! Its tests lie in its source files. Each file's are cut out as they are, and put in a module of the
//! same path that has our crate's names in scope.

use std::fs;

use anyhow::{Context, Result};
use rocm_sim::Component;

use super::workspace::Workspace;
use super::{LeftOut, Plan};

const PACKAGE: &str = "cudarc-tests";

const MANIFEST: &str = r#"[package]
name = "cudarc-tests"
edition = "2021"

[features]
default = ["f16", "nvrtc", "cuda-12040"]
f16 = []
nvrtc = []
cuda-12040 = []

[dependencies]
cudarc = { version = "0.19", features = ["f16", "nccl"] }
half = "2"

[lints.rust]
warnings = "allow"
"#;

/// Each library's files that have tests. Those of `nccl/result.rs` read private fields.
const FILES: [(&str, &[&str]); 6] = [
    (
        "driver",
        &[
            "result",
            "safe/core",
            "safe/graph",
            "safe/launch",
            "safe/unified_memory",
        ],
    ),
    ("nvrtc", &["result", "safe"]),
    (
        "cublas",
        &[
            "safe/mod",
            "safe/asum",
            "safe/gemm",
            "safe/gemv",
            "safe/grouped_gemm",
        ],
    ),
    ("cublaslt", &["safe"]),
    ("curand", &["safe"]),
    ("nccl", &["safe"]),
];

/// How the names of the tests start that are not of the public API: they use private items, or count
/// the references that those hold.
const PRIVATE: [&str; 3] = [
    "test_compile_options_build_",
    "test_launch_with_views",
    "test_post_alloc_arc_counts",
];

/// Of libraries that the drop-in does not have.
const OTHER_EXAMPLES: [&str; 2] = ["08-cupti.rs", "cufile-copy.rs"];

const TAKE_TURNS: &str = "two streams that read one slice take turns, as a slice has no events";
const LEFT_OUT: &[LeftOut] = &[
    (
        "test_large_launches",
        "it wants NVIDIA's sin(1), and AMD's is the nearer f32",
    ),
    ("test_par_launch", TAKE_TURNS),
    ("test_multi_stream_concurrent_reads", TAKE_TURNS),
    (
        "are_faster_than_write_combined",
        "HIP's pinned memory is never write-combined",
    ),
    (
        "test_pinned_copy_is_faster",
        "it compares times, which mean nothing on the simulator",
    ),
];

pub(super) fn plan() -> Result<Plan> {
    let workspace = Workspace::new("cudarc")?;
    let original = workspace.fetch("cudarc", "=0.19.10")?;
    let mut source = String::new();
    for (library, files) in FILES {
        source += &format!("mod {library} {{ pub use cudarc::{library}::*;\n");
        for file in files {
            let text = fs::read_to_string(original.join(format!("src/{library}/{file}.rs")))?;
            source += &module(library, file, &text)
                .with_context(|| format!("{library}/{file} has no tests"))?;
        }
        source += "}\n";
    }
    workspace.write(format!("{PACKAGE}/src/lib.rs"), source)?;
    workspace.write(format!("{PACKAGE}/Cargo.toml"), MANIFEST)?;

    let examples = workspace.folder.join(PACKAGE).join("examples");
    for entry in fs::read_dir(original.join("examples"))? {
        let entry = entry?;
        if !OTHER_EXAMPLES
            .iter()
            .any(|other| entry.file_name() == *other)
        {
            workspace.copy(&entry.path(), examples.join(entry.file_name()))?;
        }
    }
    // The package's `sin.ptx` is what nvcc made of this file, so it is built again.
    let kernels = cudaforge::KernelBuilder::new().source_files([examples.join("sin.cu")]);
    kernels.out_dir(&examples).build_ptx()?;

    workspace.describe(&[PACKAGE], &[], "")?;
    let mut cases = Vec::new();
    for program in workspace.build(&["build", "--tests", "--examples"])? {
        match program.is_test {
            true => cases.extend(program.tests()?),
            false => cases.push(program.case(format!("examples::{}", program.name), &[])),
        }
    }
    let libraries = &[
        Component::Rocblas,
        Component::Hipblaslt,
        Component::Rocrand,
        Component::Rccl,
    ];
    Ok(Plan {
        cases,
        left_out: LEFT_OUT,
        libraries,
    })
}

fn module(library: &str, file: &str, text: &str) -> Option<String> {
    let mut tests = text[text.find("#[cfg(test)]")?..].to_owned();
    for start in PRIVATE {
        tests = tests.replace(&format!("fn {start}"), &format!("#[cfg(any())] fn {start}"));
    }
    let (name, layer) = (file.replace('/', "_"), file.split('/').next()?);
    Some(format!(
        "pub mod {name} {{ pub use cudarc::{library}::{{{layer}::*, result, sys}};\n\
         use cudarc::driver::safe::*; use std::{{ffi::CStr, sync::Arc}};\n{tests}}}\n"
    ))
}
