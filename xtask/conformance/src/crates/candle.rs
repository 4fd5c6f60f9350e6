//! candle's own tests, with no line changed, and the example that runs a model with it.

use std::fs;

use anyhow::{Context, Result};
use rocm_sim::Component;

use super::Plan;
use super::workspace::{Executable, Workspace, checkout};

const PACKAGES: [&str; 2] = ["candle-core", "candle-nn"];
const LIBRARIES: &[Component] = &[Component::Rocblas, Component::Rocrand];

/// The CPU's products are the references, and take minutes without optimisation.
const PROFILES: &str = "[profile.dev.package.gemm-common]\nopt-level = 2\n\
                        [profile.dev.package.gemm-f32]\nopt-level = 2\n";

/// The example is a member too, so that candle is built once for both.
fn build() -> Result<Vec<Executable>> {
    let workspace = Workspace::new("candle")?;
    let example = checkout().join("examples/llama");
    let manifest = fs::read_to_string(example.join("Cargo.toml"))?;
    let (package, _) = manifest
        .split_once("[workspace]")
        .context("the example stands alone")?;
    workspace.write("llama/Cargo.toml", package)?;
    workspace.copy(&example.join("src"), "llama/src")?;
    workspace.copy(&example.join("tests"), "llama/tests")?;
    let page = fs::read_to_string(checkout().join("docs/guide/candle.md"))?;
    let program = page
        .split("```")
        .find_map(|block| block.strip_prefix("rs\n"));
    let program = program.context("the manual's page has no program")?;
    let test = format!("{program}#[test] fn its_program_runs() {{ main().unwrap() }}");
    workspace.write("llama/tests/manual.rs", test)?;
    for name in PACKAGES {
        workspace.copy(&workspace.fetch(name, "0.11")?, name)?;
    }
    workspace.describe(&[PACKAGES[0], PACKAGES[1], "llama"], &PACKAGES, PROFILES)?;

    let mut programs = ["--test=candle", "--test=manual"]
        .map(String::from)
        .to_vec();
    for name in PACKAGES {
        for entry in fs::read_dir(workspace.folder.join(name).join("tests"))? {
            let path = entry?.path();
            if fs::read_to_string(&path).is_ok_and(|text| text.contains("test_device!")) {
                programs.extend(
                    path.file_stem()
                        .map(|stem| format!("--test={}", stem.display())),
                );
            }
        }
    }
    let mut arguments = vec![
        "test",
        "--no-run",
        "--features=candle-core/cuda,candle-nn/cuda",
        "--lib",
    ];
    arguments.extend(programs.iter().map(String::as_str));
    workspace.build(&arguments)
}

pub(super) fn tests() -> Result<Plan> {
    let mut cases = Vec::new();
    for program in build()?.iter().filter(|program| program.is_test) {
        cases.extend(program.tests()?);
    }
    cases.retain(|case| {
        case.package == "llama" || ["gpu", "cuda"].iter().any(|word| case.name.contains(word))
    });
    Ok(Plan {
        cases,
        left_out: &[],
        libraries: LIBRARIES,
    })
}

pub(super) fn example() -> Result<Plan> {
    let programs = build()?;
    let llama = programs
        .iter()
        .find(|program| !program.is_test)
        .context("the example was not built")?;
    let generate = |precision| {
        let arguments = [
            "generate",
            "--check",
            "--tokens=3",
            "--precision",
            precision,
            "Paris is the",
        ];
        llama.case(format!("generate::{precision}"), &arguments)
    };
    let mut cases = vec![llama.case("train".into(), &["train", "--check"])];
    cases.extend(["f32", "bf16", "q8_0"].map(generate));
    Ok(Plan {
        cases,
        left_out: &[],
        libraries: LIBRARIES,
    })
}
