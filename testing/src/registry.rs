//! Other people's sources, which are fetched when a test runs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The folder into which Cargo has unpacked a package of its registry, at a version such as `0.11`.
pub fn package_folder(name: &str, version: &str) -> PathBuf {
    let user = tempfile::tempdir().unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = 'user'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
         [dependencies]\n{name} = '{version}'"
    );
    fs::write(user.path().join("Cargo.toml"), manifest).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--manifest-path"]);
    let ended = cargo.arg(user.path().join("Cargo.toml")).output().unwrap();
    assert!(
        ended.status.success(),
        "{}",
        String::from_utf8_lossy(&ended.stderr)
    );
    let metadata = String::from_utf8(ended.stdout).unwrap();
    let paths = metadata
        .split("\"manifest_path\":\"")
        .filter_map(|rest| rest.split('"').next());
    let mut folders = paths.filter_map(|path| PathBuf::from(path).parent().map(PathBuf::from));
    let start = format!("{name}-{version}");
    let is_it = |folder: &PathBuf| {
        folder
            .file_name()
            .is_some_and(|it| it.to_string_lossy().starts_with(&start))
    };
    folders.find(is_it).unwrap()
}
