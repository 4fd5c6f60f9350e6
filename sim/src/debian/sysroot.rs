//! One folder of unpacked packages, which grows as more are asked for.
//!
//! | entry | holds |
//! | --- | --- |
//! | `root/` | the packages' files |
//! | `ready` | the requested packages, a line each; absent while `root/` is being changed |
//! | `unpacked/PACKAGE` | the name of the archive whose files are all in `root/` |
//! | `downloads/` | archives that are not unpacked yet |
//! | `ubuntu/` | on Ubuntu, the packages that give Debian's address and keys |
//! | `apt/`, `lock` | apt's state, and the lock that whoever changes any of this holds |

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::apt::{Apt, Archive};
use super::machine::{NAME_A_KEYRING, NAME_A_MIRROR};
use super::progress::{Progress, megabytes};
use super::{Machine, Mirror, Unavailable};
use crate::catalog::{Series, is_test_suite};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contents {
    /// The named packages alone.
    NamedOnly,
    /// Also the libraries that the named `-dev` packages describe, and all that they and the named
    /// test suites depend on. Other `-dev` packages stay out: a newer C library's headers
    /// would break the host's compiler.
    WithLibraries,
    /// The named packages, and all that they depend on.
    Whole,
}

#[derive(Debug)]
pub(crate) struct Sysroot {
    folder: PathBuf,
    series: Series,
    contents: Contents,
}

impl Sysroot {
    pub(crate) fn new(folder: PathBuf, series: Series, contents: Contents) -> Self {
        Self {
            folder,
            series,
            contents,
        }
    }

    /// Unpacks what is missing of `packages`, and returns the `usr` folder.
    pub(crate) fn provide(&self, packages: &[&str], machine: Option<&Machine>) -> Result<PathBuf> {
        let usr = self.folder.join("root/usr");
        let is_ready = || {
            let ready = self.ready_packages();
            usr.is_dir() && packages.iter().all(|&package| ready.contains(package))
        };
        if !is_ready() {
            let lock = self.lock()?;
            if !is_ready() {
                let machine = machine.cloned().map_or_else(Machine::current, Ok)?;
                let mirror = machine.debian_mirror(&self.folder.join("ubuntu"), &lock)?;
                self.extend(packages, &mirror, &lock)?;
            }
        }
        Ok(usr)
    }

    fn ready_packages(&self) -> BTreeSet<String> {
        let ready = fs::read_to_string(self.folder.join("ready")).unwrap_or_default();
        ready.lines().map(str::to_owned).collect()
    }

    fn lock(&self) -> Result<File> {
        let path = self.folder.join("lock");
        let lock = || -> io::Result<File> {
            let file = File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    eprintln!(
                        "rocm-sim: waiting for another run that sets up {}",
                        self.series
                    );
                    file.lock()?;
                }
                result => result?,
            }
            Ok(file)
        };
        lock().with_context(|| format!("cannot lock {}", path.display()))
    }

    fn extend(&self, packages: &[&str], mirror: &Mirror, lock: &File) -> Result<()> {
        if !self.folder.join("root/usr").is_dir() {
            ignore_absence(fs::remove_dir_all(self.folder.join("unpacked")))?;
        }
        for name in ["root", "unpacked", "downloads"] {
            fs::create_dir_all(self.folder.join(name))?;
        }
        // What is there moves along with the mirror, so that all packages stay of one day.
        let mut wanted = self.ready_packages();
        // A test suite's name goes with a soname, and once gone would stand in everyone's way.
        wanted.retain(|package| !is_test_suite(package));
        wanted.extend(packages.iter().map(|&package| package.to_owned()));
        let wanted: Vec<&str> = wanted.iter().map(String::as_str).collect();

        let apt = Apt::new(self.folder.join("apt"), mirror, self.series.suites(), lock)?;
        let missing = self
            .fetch(&apt, &wanted)
            .context(Unavailable(self.series))?;
        ignore_absence(fs::remove_file(self.folder.join("ready")))?;
        self.unpack(&apt, &missing)?;
        fs::remove_dir_all(self.folder.join("downloads"))?;
        write_whole(&self.folder.join("ready"), &wanted.join("\n"))
    }

    /// Downloads the archives that are not unpacked yet, and returns them.
    fn fetch(&self, apt: &Apt<'_>, wanted: &[&str]) -> Result<Vec<Archive>> {
        eprintln!(
            "rocm-sim: reading Debian's package lists for {}",
            self.series
        );
        apt.update().map_err(with_way_out)?;
        let mut missing = self.plan(apt, wanted)?;
        missing.retain(|archive| {
            fs::read_to_string(self.marker(archive)).ok().as_ref() != Some(&archive.file)
        });
        if missing.is_empty() {
            return Ok(missing);
        }

        let downloads = self.folder.join("downloads");
        // apt starts a partial file afresh.
        for archive in &missing {
            let file = downloads.join(&archive.file);
            if fs::metadata(&file).is_ok_and(|file| file.len() != archive.bytes) {
                fs::remove_file(file)?;
            }
        }
        let downloaded = || -> u64 {
            let present = |archive: &Archive| {
                let file = fs::metadata(downloads.join(&archive.file));
                file.map_or(0, |file| file.len().min(archive.bytes))
            };
            missing.iter().map(present).sum()
        };
        let total = total_bytes(&missing);
        eprintln!(
            "rocm-sim: {} needs {} packages, {} MB to download, in {} (ROCM_SIM_CACHE moves it)",
            self.series,
            missing.len(),
            megabytes(total - downloaded()),
            self.folder.display()
        );
        Progress::new("downloaded", total)
            .follow(downloaded, || apt.download(&missing, &downloads))?;
        Ok(missing)
    }

    fn plan(&self, apt: &Apt<'_>, wanted: &[&str]) -> Result<Vec<Archive>> {
        let mut archives = match self.contents {
            Contents::NamedOnly => return apt.archives(wanted),
            Contents::Whole => return apt.archives_with_dependencies(wanted),
            Contents::WithLibraries => apt.archives(wanted)?,
        };
        let is_dev = |package: &str| package.ends_with("-dev");
        let described: Vec<_> = archives.iter().filter(|a| is_dev(&a.package)).collect();
        let dependencies = apt.direct_dependencies(&described)?;
        let libraries: Vec<&str> = dependencies
            .iter()
            .map(String::as_str)
            .filter(|package| !is_dev(package))
            .chain(wanted.iter().copied().filter(|name| is_test_suite(name)))
            .collect();
        let runtime = self.series.runtime_package();
        ensure!(
            libraries.contains(&runtime.as_str()),
            "{} has moved on from {runtime}",
            self.series.suites()[0]
        );
        archives.extend(apt.archives_with_dependencies(&libraries)?);
        archives.sort_by(|a, b| a.file.cmp(&b.file));
        archives.dedup();
        Ok(archives)
    }

    fn unpack(&self, apt: &Apt<'_>, archives: &[Archive]) -> Result<()> {
        let mut progress = Progress::new("unpacked", total_bytes(archives));
        let mut done = 0;
        for archive in archives {
            let file = self.folder.join("downloads").join(&archive.file);
            ignore_absence(fs::remove_file(self.marker(archive)))?;
            apt.extract(&file, &self.folder.join("root"))
                .with_context(|| format!("cannot unpack {}", file.display()))?;
            write_whole(&self.marker(archive), &archive.file)?;
            fs::remove_file(file)?;
            done += archive.bytes;
            progress.show(done);
        }
        Ok(())
    }

    fn marker(&self, archive: &Archive) -> PathBuf {
        self.folder.join("unpacked").join(&archive.package)
    }
}

/// Adds the line that would get the user past a failure to read the package lists.
fn with_way_out(error: anyhow::Error) -> anyhow::Error {
    let text = format!("{error:#}");
    if text.contains("is not signed") || text.contains("signatures couldn't be verified") {
        anyhow!("{text}\nIf the keys are too old, add:\n  {NAME_A_KEYRING}")
    } else {
        anyhow!("{text}\nTo use another mirror, add:\n  {NAME_A_MIRROR}")
    }
}

fn total_bytes(archives: &[Archive]) -> u64 {
    archives.iter().map(|archive| archive.bytes).sum()
}

/// Writes a file so that a reader sees all of it or none.
fn write_whole(path: &Path, text: &str) -> Result<()> {
    let draft = path.with_added_extension("draft");
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

pub(super) fn ignore_absence(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
