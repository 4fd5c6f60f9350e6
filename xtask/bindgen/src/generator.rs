//! Chooses what each crate is generated from: the headers, AMD's wheels, or what is committed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rocm_loader::{Install, Library};

use crate::headers::Headers;
use crate::history::History;
use crate::items::Items;
use crate::output::Folder;
use crate::survey::Libclang;
use crate::table::{PACKAGES, Package};
use crate::{committed, drift, earlier, later, render, wheels};

pub(crate) struct Generator<'a> {
    libclang: &'a Libclang,
    include_dir: PathBuf,
    workspace: PathBuf,
    replace: bool,
    headers: Headers,
    /// What the wheels declare. They are only read beside the HIP that the bindings are from.
    declared: Option<Headers>,
    /// The packages that have been held against them.
    compared: Vec<Package>,
    /// The types that each package so far defines, with the name of its crate.
    defined: BTreeMap<&'static str, Vec<(String, String)>>,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(
        libclang: &'a Libclang,
        include_dir: &Path,
        workspace: &Path,
        replace: bool,
    ) -> Result<Self> {
        let present = Vec::from_iter(PACKAGES.iter().filter(|row| row.is_in(include_dir)));
        Ok(Self {
            libclang,
            include_dir: include_dir.into(),
            workspace: workspace.into(),
            replace,
            headers: Headers::copy_from(include_dir, &present)?,
            declared: None,
            compared: Vec::new(),
            defined: BTreeMap::new(),
        })
    }

    /// The package's files and what is in them, unless nothing declares it. Call it in the table's order.
    pub(crate) fn generate(&mut self, package: &Package) -> Result<Option<(Folder, Items)>> {
        let committed = Folder::read(&self.workspace, &package.generated())?;
        let Some(mut items) = self.translate(package, &committed)? else {
            return Ok(None);
        };
        let used = package.uses.iter().filter_map(|dir| self.defined.get(dir));
        items.import(&used.flatten().cloned().collect());
        if package.is_committed() && !committed.files.is_empty() && !is_from(&committed, &items) {
            items = self.merge(package, &committed, items)?;
        }
        let names = items.type_names().into_iter();
        (self.defined).insert(
            package.dir,
            names.map(|name| (name, package.crate_name())).collect(),
        );
        let history = match package.is_committed() {
            true => package.history,
            false => self.history_of_installed(package.library()),
        };
        let folder = render::package(
            &Package {
                history,
                ..*package
            },
            &items,
        )?;
        Ok(Some((folder, items)))
    }

    /// The layouts of ROCm 7's AMD SMI, if the wheels have been held against the headers.
    pub(crate) fn earlier_layouts(&self) -> Result<Option<Folder>> {
        let package = (self.compared.iter()).find(|row| row.library() == Library::AmdSmi);
        let reconcile =
            |row| earlier::reconcile(self.libclang, &self.headers, row, &self.workspace);
        package.map(reconcile).transpose()
    }

    fn translate(&mut self, package: &Package, committed: &Folder) -> Result<Option<Items>> {
        let is_declared = !package.modules.is_empty();
        if !package.is_in(&self.include_dir) {
            let Some(declared) =
                (self.declared.as_ref()).filter(|_| is_declared && package.debian.is_empty())
            else {
                return Ok(None);
            };
            let mut items =
                Items::translate(self.libclang, declared, &wheels::as_declared(package))?;
            if package.version.is_empty() {
                items.version = wheels::RELEASE.into();
            }
            return Ok(Some(items));
        }
        let mut items = Items::translate(self.libclang, &self.headers, package)?;
        if is_declared && !package.debian.is_empty() && is_from(committed, &items) {
            if package.library() == Library::Hip {
                self.declared = Some(wheels::rocm_bindings()?);
            }
            // What is committed is these headers and more.
            let Some(declared) = &self.declared else {
                return committed::read(committed).map(Some);
            };
            later::reconcile(self.libclang, &self.headers, declared, package, &mut items)?;
            self.compared.push(*package);
        }
        Ok(Some(items))
    }

    /// The items to write for headers of another version than the committed one. It prints the drift.
    fn merge(&self, package: &Package, committed: &Folder, fresh: Items) -> Result<Items> {
        let mut ours = committed::read(committed)?;
        // Both sides go through rustfmt, so that they compare equal where they are the same.
        let theirs = committed::read(&render::definitions(package, &fresh)?)?;
        let (library, old, new) = (package.library(), &ours.version, &theirs.version);
        println!("{library}, from {old} in the bindings to {new} in these headers:");
        for line in drift::report(&ours, &theirs) {
            println!("  {line}");
        }
        if self.replace {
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

    /// A library's release and soname in the install, as far as that tells them.
    fn history_of_installed(&self, library: Library) -> History {
        let install = Install::at(self.include_dir.join("..")).ok();
        let release = install.as_ref().and_then(Install::release);
        let release = release.map(|it| &*format!("{}.{}", it.major, it.minor).leak());
        let soname = || {
            let file = install?.library(library)?.canonicalize().ok()?;
            let numbers = file.file_name()?.to_str()?.split_once(".so.")?.1;
            numbers.split('.').next()?.parse().ok()
        };
        // With no soname to go by, none counts as later.
        History::of_release(
            release.unwrap_or("as installed"),
            soname().unwrap_or(u32::MAX),
        )
    }
}

/// Whether the folder was generated from the version that `items` are of.
fn is_from(folder: &Folder, items: &Items) -> bool {
    let version = format!("{:?}", items.version);
    (folder.files.get("mod.rs")).is_some_and(|index| index.contains(&version))
}
