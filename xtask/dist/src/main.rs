//! `cargo xtask dist-check`: tries the crates from outside the checkout, as their users get them.

mod guide;
mod package;
mod patch;
mod process;
mod registry;
mod snapshot;
mod user;

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::guide::Guide;
use crate::package::Package;
use crate::registry::Registry;
use crate::user::{Source, User};

/// Packages the crates, then installs and uses them from the packages and from a git URL.
///
/// It works on a copy of the tree, uncommitted changes included, and publishes nothing.
#[derive(Debug, Parser)]
#[command(name = "cargo xtask dist-check", bin_name = "cargo xtask dist-check")]
struct Options {
    /// Check only what the packages hold, and build nothing
    #[arg(long, conflicts_with = "release")]
    no_build: bool,
    /// Optimise the installed programs, as users do
    #[arg(long)]
    release: bool,
    /// Leave out the patch of cudarc and cudaforge, which takes longest to build
    #[arg(long)]
    no_patch: bool,
    /// Keep the temporary folder, and print its path
    #[arg(long)]
    keep: bool,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("dist-check: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let start = Instant::now();
    let step = |name: &str| eprintln!("dist-check: {name} (at {} s)", start.elapsed().as_secs());
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let scratch = tempfile::Builder::new()
        .prefix("rocm-dist-check-")
        .disable_cleanup(options.keep)
        .tempdir()
        .context("cannot create a temporary folder")?;
    let scratch = fs::canonicalize(scratch.path())?;
    ensure!(
        !scratch.starts_with(fs::canonicalize(&checkout)?),
        "the temporary folder is inside the checkout: set TMPDIR"
    );
    if options.keep {
        eprintln!("dist-check: working in {}", scratch.display());
    }

    step("packaging");
    let repository = scratch.join("repository");
    snapshot::take(&checkout, &repository)?;
    let packages = Package::published(&repository)?;
    let registry = Registry::of_packages(&scratch, &repository, &packages)?;
    if !options.no_build {
        let guide = Guide::read(&repository)?;
        registry.add_dependencies(&repository)?;
        let user = User::new(&scratch, &registry, options.release)?;

        step("checking and documenting every library from its package");
        user.document(&packages)?;
        for source in [Source::Packages, Source::git(&repository)] {
            step(&format!("installing the programs from {source}"));
            user.install(&packages, &source)?;
            user.consult_doctor(&source)?;
            step(&format!("testing a crate that depends on {source}"));
            user.follow(&guide, &source)?;
            if let Source::Git { url } = &source
                && !options.no_patch
            {
                step(&format!("patching cudarc and cudaforge from {source}"));
                user.patch(&patch::files(&repository, url)?, &source)?;
            }
        }
    }
    step(&format!("{} packages passed", packages.len()));
    Ok(())
}
