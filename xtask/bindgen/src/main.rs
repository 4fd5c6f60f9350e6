//! `cargo xtask bindgen`: writes the generated half of each `-sys` crate from ROCm's headers.

mod committed;
mod drift;
mod headers;
mod history;
mod items;
mod macros;
mod output;
mod render;
mod rustfmt;
mod survey;
mod table;

use std::collections::BTreeMap;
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
    let (packages, lacking): (Vec<_>, Vec<_>) =
        (PACKAGES.iter()).partition(|package| package.is_in(&include_dir));
    if options.check {
        headers::ensure_has(&include_dir, PACKAGES)?;
    }
    for package in lacking {
        eprintln!("Left {} as it is: its headers are not there", package.dir);
    }
    let headers = Headers::copy_from(&include_dir, &packages)?;

    // The types that each package so far defines, with the name of its crate.
    let mut defined = BTreeMap::<&str, Vec<_>>::new();
    let mut folders = Vec::new();
    for package in packages {
        let mut generate = || {
            let used = package.uses.iter().filter_map(|dir| defined.get(dir));
            let shared = used.flatten().cloned().collect();
            let survey = libclang.survey(&headers, package)?;
            let mut items = Items::translate(&headers, package, &survey)?;
            macros::add_dropped(&libclang, &headers, package, &survey, &mut items)?;
            items.import(&shared);
            let items = reconcile(package, items, options.replace)?;
            let names = items.type_names().into_iter();
            defined.insert(
                package.dir,
                names.map(|name| (name, package.crate_name())).collect(),
            );
            render::package(package, &items)
        };
        let folder = generate().with_context(|| format!("cannot generate {}", package.dir))?;
        folders.push(folder);
    }
    if options.check {
        output::check(&workspace(), &folders, options.rocm_path.as_deref())
    } else {
        output::write(&workspace(), &folders)
    }
}

/// The items to write. For headers of another version than the committed one, it prints the drift.
fn reconcile(package: &Package, fresh: Items, replace: bool) -> Result<Items> {
    let folder = Folder::read(&workspace(), &package.generated())?;
    let index = folder.files.get("mod.rs");
    if index.is_none_or(|index| index.contains(&format!("{:?}", fresh.version))) {
        return Ok(fresh);
    }
    let mut ours = committed::read(&folder)?;
    // Both sides go through rustfmt, so that they compare equal where they are the same.
    let theirs = committed::read(&render::definitions(package, &fresh)?)?;
    let (library, old, new) = (package.library(), &ours.version, &theirs.version);
    println!("{library}, from {old} in the bindings to {new} in these headers:");
    for line in drift::report(&ours, &theirs) {
        println!("  {line}");
    }
    if replace {
        return Ok(fresh);
    }
    let left_out = drift::extend(&mut ours, &theirs);
    if !left_out.is_empty() {
        println!(
            "  not added, for a struct that differs: {}",
            left_out.join(" ")
        );
    }
    Ok(ours)
}
