//! Commits a working tree, as it is, to a repository of its own.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result};

use crate::process::{bytes_of, run};

/// Copies every file of `checkout` that git does not ignore, and commits them in `repository`.
pub(crate) fn take(checkout: &Path, repository: &Path) -> Result<()> {
    let list = [
        "ls-files",
        "-z",
        "--deduplicate",
        "-co",
        "--exclude-standard",
    ];
    let names = bytes_of(git(checkout).args(list))?;
    for name in names
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty())
    {
        let name = Path::new(OsStr::from_bytes(name));
        copy(&checkout.join(name), &repository.join(name))
            .with_context(|| format!("cannot copy {}", name.display()))?;
    }
    commit(repository)
}

fn commit(repository: &Path) -> Result<()> {
    let identity = ["-c", "user.name=dist-check", "-c", "user.email=dist-check"];
    for arguments in [&["init", "-q"][..], &["add", "-fA"], &["commit", "-qm."]] {
        // The user's settings could sign the commit or run hooks.
        run(git(repository)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(identity)
            .args(arguments))?;
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let kind = match fs::symlink_metadata(from) {
        // Deleted, though git still lists it.
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        metadata => metadata?.file_type(),
    };
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if kind.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if kind.is_file() {
        fs::copy(from, to)?;
    }
    Ok(())
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder);
    // In a hook, GIT_DIR and its like would aim our commit at the checkout.
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"GIT_")) {
        git.env_remove(name);
    }
    git
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_has_the_uncommitted_changes_and_no_ignored_file() {
        let folder = tempfile::tempdir().unwrap();
        let (checkout, copy) = (folder.path().join("a"), folder.path().join("b"));
        let write = |name, text| fs::write(checkout.join(name), text).unwrap();
        fs::create_dir(&checkout).unwrap();
        write("changed", "old");
        write("deleted", "");
        commit(&checkout).unwrap();
        write("changed", "new");
        write(".gitignore", "ignored");
        write("ignored", "");
        symlink("changed", checkout.join("new link")).unwrap();
        fs::remove_file(checkout.join("deleted")).unwrap();

        take(&checkout, &copy).unwrap();
        let ask = |question: &[&str]| run(git(&copy).args(question)).unwrap();
        let files = ask(&["ls-tree", "--name-only", "HEAD"]);
        assert_eq!(files, ".gitignore\nchanged\nnew link\n");
        assert_eq!(ask(&["show", "HEAD:changed"]), "new");
        assert_eq!(ask(&["show", "HEAD:new link"]), "changed");
    }
}
