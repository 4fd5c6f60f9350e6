//! `cargo xtask api`: holds the crates' public API against the snapshot in `api/`.

mod listing;
mod rustdoc;
mod snapshot;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::snapshot::Snapshot;

/// Writes the public API of each published library to api/, and prints what has changed.
#[derive(Debug, Parser)]
#[command(name = "cargo xtask api", bin_name = "cargo xtask api")]
struct Options {
    /// Write nothing, and fail if the API differs from the snapshot
    #[arg(long)]
    check: bool,
}

fn main() -> ExitCode {
    let outcome = rustdoc::stand_in().unwrap_or_else(|| run(&Options::parse()));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("api: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = workspace.join("api");
    let mut current = Snapshot::default();
    let libraries = rustdoc::describe_libraries(&workspace)?;
    for library in &libraries {
        let lines = listing::of(library, &libraries)
            .with_context(|| format!("cannot list the API of {}", library.package))?;
        current.insert(library.package.clone(), lines);
    }

    let changes = current.changes_since(&Snapshot::read(&folder)?);
    print!("{changes}");
    if !options.check {
        return current.write(&folder);
    }
    ensure!(
        changes.removed == 0,
        "the lines marked `-` have left the API, which may break its users. \
         If none does, run `cargo xtask api` and say why in the commit"
    );
    ensure!(
        changes.added == 0,
        "the API has grown. If that is meant, run `cargo xtask api`"
    );
    Ok(())
}
