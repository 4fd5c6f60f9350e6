//! `cargo xtask bindgen`: writes the generated half of each `-sys` crate from ROCm's headers.

mod headers;
mod items;
mod macros;
mod output;
mod render;
mod rustfmt;
mod survey;
mod table;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use crate::headers::Headers;
use crate::items::Items;
use crate::output::Folder;
use crate::survey::Libclang;
use crate::table::{PACKAGES, Package};

/// Regenerates the raw binding crates from ROCm's headers.
#[derive(Parser)]
#[command(name = "cargo xtask bindgen", bin_name = "cargo xtask bindgen")]
struct Options {
    /// Write nothing, and fail if the committed files differ
    #[arg(long)]
    check: bool,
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

fn run(options: &Options) -> Result<()> {
    // Tools are looked for first, so that nothing is downloaded in vain.
    rustfmt::check_installed()?;
    let libclang = Libclang::load()?;
    let include_dir = headers::find(options.rocm_path.as_deref())?;
    eprintln!("Reading {}", include_dir.display());
    let headers = Headers::copy_from(&include_dir, PACKAGES)?;

    let folders = generate(&libclang, &headers, PACKAGES)?;
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    if options.check {
        output::check(&workspace, &folders, options.rocm_path.as_deref())
    } else {
        output::write(&workspace, &folders)
    }
}

/// The files of every package, in memory. The first package is the home of shared types.
fn generate(libclang: &Libclang, headers: &Headers, packages: &[Package]) -> Result<Vec<Folder>> {
    let mut shared = BTreeSet::new();
    let mut folders = Vec::new();
    for package in packages {
        let mut generate_one = || {
            let survey = libclang.survey(headers, package)?;
            let mut items = Items::translate(headers, package, &survey, &shared)?;
            macros::add_dropped(libclang, headers, package, &survey, &mut items)?;
            if folders.is_empty() {
                shared = items.type_names();
            }
            render::package(package, &survey, &items)
        };
        let folder = generate_one().with_context(|| format!("cannot generate {}", package.dir))?;
        folders.push(folder);
    }
    Ok(folders)
}
