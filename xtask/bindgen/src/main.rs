//! `cargo xtask bindgen`: writes the generated half of each `-sys` crate from ROCm's headers.

mod abi;
mod committed;
mod drift;
mod earlier;
mod generator;
mod handled;
mod headers;
mod history;
mod items;
mod later;
mod macros;
mod output;
mod render;
mod rustfmt;
mod scaffold;
mod survey;
mod table;
mod wheels;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::generator::Generator;
use crate::survey::Libclang;
use crate::table::PACKAGES;

/// Regenerates the raw binding crates from ROCm's headers.
#[derive(Parser)]
#[command(name = "cargo xtask bindgen", bin_name = "cargo xtask bindgen")]
struct Options {
    /// Write nothing, and fail if the committed files differ
    #[arg(long)]
    check: bool,
    /// Follow another version's headers in full, and not only in what they add
    #[arg(long)]
    replace: bool,
    /// The ROCm to read [default: ROCM_PATH, an installed one, or else Debian's 7.x headers]
    #[arg(long, value_name = "DIR")]
    rocm_path: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn run(options: &Options) -> Result<()> {
    // Tools are looked for first, so that nothing is downloaded in vain.
    rustfmt::check_installed()?;
    let libclang = Libclang::load()?;
    let include_dir = headers::find(options.rocm_path.as_deref())?;
    eprintln!("Reading {}", include_dir.display());
    if options.check {
        headers::ensure_has(&include_dir, PACKAGES)?;
    }
    let mut generator = Generator::new(&libclang, &include_dir, &workspace(), options.replace)?;
    let (mut folders, mut failed) = (Vec::new(), Vec::new());
    for package in (PACKAGES.iter()).filter(|row| row.is_committed() || !options.check) {
        let result = generator.generate(package);
        match result.with_context(|| format!("cannot generate {}", package.dir)) {
            Ok(Some((folder, items))) => {
                if !options.check {
                    scaffold::ensure(&workspace(), package, &items)?;
                }
                folders.push(folder);
            }
            Ok(None) => eprintln!("Left {} as it is: its headers are not there", package.dir),
            // No test has seen these headers, and no other crate needs this one.
            Err(error) if package.debian.is_empty() => failed.push(format!("{error:#}")),
            Err(error) => return Err(error),
        }
    }
    folders.extend(generator.earlier_layouts()?);
    if options.check {
        output::check(&workspace(), &folders, options.rocm_path.as_deref())?;
    } else {
        output::write(&workspace(), &folders)?;
    }
    ensure!(failed.is_empty(), "{}", failed.join("\n"));
    Ok(())
}
