//! Compares the generated folders with the workspace's, or replaces them.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, bail};

/// A folder that holds generated files and nothing else.
#[derive(Default)]
pub(crate) struct Folder {
    /// Where it is in the workspace.
    pub(crate) path: String,
    /// The library and version that it was read from.
    pub(crate) version: String,
    pub(crate) files: BTreeMap<String, String>,
}

impl Folder {
    /// The files that the workspace has at `path` now.
    pub(crate) fn read(workspace: &Path, path: &str) -> Result<Self> {
        let mut folder = Self {
            path: path.into(),
            ..Self::default()
        };
        read_files(&workspace.join(path), "", &mut folder.files)
            .with_context(|| format!("cannot read {path}"))?;
        Ok(folder)
    }

    /// A line for each file that is stale, missing or surplus.
    fn differences(&self, workspace: &Path) -> Result<Vec<String>> {
        let mut present = Self::read(workspace, &self.path)?.files;
        let mut differences = Vec::new();
        let mut note =
            |state: &str, name: &str| differences.push(format!("{state}: {}/{name}", self.path));
        for (name, wanted) in &self.files {
            match present.remove(name) {
                None => note("missing", name),
                Some(found) if found != *wanted => note("stale", name),
                Some(_) => {}
            }
        }
        present.keys().for_each(|name| note("surplus", name));
        Ok(differences)
    }

    /// Writes the files to `new` in a temporary folder on the same file system as their place.
    fn stage(&self, workspace: &Path) -> io::Result<tempfile::TempDir> {
        let place = workspace.join(&self.path);
        let stage =
            tempfile::TempDir::with_prefix_in(".bindgen-", place.parent().unwrap_or(workspace))?;
        for (name, text) in &self.files {
            let file = stage.path().join("new").join(name);
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(file, text)?;
        }
        Ok(stage)
    }
}

fn read_files(dir: &Path, prefix: &str, files: &mut BTreeMap<String, String>) -> io::Result<()> {
    if !dir.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            read_files(&entry.path(), &format!("{name}/"), files)?;
        } else {
            files.insert(
                name,
                String::from_utf8_lossy(&fs::read(entry.path())?).into(),
            );
        }
    }
    Ok(())
}

/// Fails, naming each difference and the command that mends it, unless the workspace is up to date.
pub(crate) fn check(workspace: &Path, folders: &[Folder], rocm_path: Option<&Path>) -> Result<()> {
    let mut report = String::new();
    for folder in folders {
        let differences = folder.differences(workspace)?;
        if !differences.is_empty() {
            report += &format!(
                "\nagainst {}:\n  {}",
                folder.version,
                differences.join("\n  ")
            );
        }
    }
    if !report.is_empty() {
        let option = rocm_path.map(|path| format!(" --rocm-path {path:?}"));
        let option = option.unwrap_or_default();
        bail!("the generated files are out of date: run `cargo xtask bindgen{option}`{report}");
    }
    eprintln!("The generated files are up to date.");
    Ok(())
}

/// Replaces the folders that differ. All are written aside first, so a full disk changes nothing.
pub(crate) fn write(workspace: &Path, folders: &[Folder]) -> Result<()> {
    let mut staged = Vec::new();
    for folder in folders {
        if folder.differences(workspace)?.is_empty() {
            eprintln!("Unchanged {} ({})", folder.path, folder.version);
        } else {
            let stage = folder.stage(workspace);
            staged.push((
                folder,
                stage.with_context(|| format!("cannot write {}", folder.path))?,
            ));
        }
    }
    for (folder, stage) in staged {
        swap_in(stage.path(), &workspace.join(&folder.path))
            .with_context(|| format!("cannot replace {}", folder.path))?;
        eprintln!("Wrote {} ({})", folder.path, folder.version);
    }
    Ok(())
}

fn swap_in(stage: &Path, place: &Path) -> io::Result<()> {
    let old = stage.join("old");
    if place.exists() {
        fs::rename(place, &old)?;
    }
    fs::rename(stage.join("new"), place).or_else(|error| fs::rename(&old, place).and(Err(error)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(path: &str, files: &[(&str, &str)]) -> Folder {
        let files = files
            .iter()
            .map(|(name, text)| (name.to_string(), text.to_string()));
        Folder {
            path: path.into(),
            version: "HIP 7".into(),
            files: files.collect(),
        }
    }

    #[test]
    fn check_names_each_difference_and_write_mends_them() {
        let workspace = tempfile::tempdir().unwrap();
        let workspace = workspace.path();
        let old = [folder(
            "out",
            &[("same", "1"), ("changed", "1"), ("sub/gone", "1")],
        )];
        let new = [folder(
            "out",
            &[("same", "1"), ("changed", "2"), ("sub/added", "1")],
        )];
        write(workspace, &old).unwrap();

        let error = check(workspace, &new, Some("/my rocm".as_ref())).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the generated files are out of date: run `cargo xtask bindgen --rocm-path \"/my rocm\"`\n\
             against HIP 7:\n  stale: out/changed\n  missing: out/sub/added\n  surplus: out/sub/gone"
        );
        check(workspace, &old, None).unwrap();

        write(workspace, &new).unwrap();
        check(workspace, &new, None).unwrap();
        assert_eq!(fs::read_dir(workspace).unwrap().count(), 1);
    }

    #[test]
    fn a_failure_in_one_folder_leaves_all_as_they_were() {
        let workspace = tempfile::tempdir().unwrap();
        let old = [folder("first", &[("file", "1")])];
        write(workspace.path(), &old).unwrap();
        let new = [
            folder("first", &[("file", "2")]),
            folder("no/crate", &[("file", "2")]),
        ];
        write(workspace.path(), &new).unwrap_err();
        check(workspace.path(), &old, None).unwrap();
        assert_eq!(fs::read_dir(workspace.path()).unwrap().count(), 1);
    }
}
