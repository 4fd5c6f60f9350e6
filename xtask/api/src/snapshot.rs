//! The files in `api/`, and how two states of them differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result};

/// Each package's lines.
#[derive(Debug, Default)]
pub(crate) struct Snapshot(BTreeMap<String, Vec<String>>);

#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub(crate) removed: usize,
    pub(crate) added: usize,
    report: String,
}

impl Snapshot {
    pub(crate) fn insert(&mut self, package: String, lines: Vec<String>) {
        self.0.insert(package, lines);
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let mut snapshot = Self::default();
        if !folder.exists() {
            return Ok(snapshot);
        }
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let name = path.file_name().and_then(|name| name.to_str());
            if let Some(package) = name.and_then(|name| name.strip_suffix(".txt")) {
                let text = fs::read_to_string(&path)
                    .with_context(|| format!("cannot read {}", path.display()))?;
                snapshot.insert(package.into(), text.lines().map(String::from).collect());
            }
        }
        Ok(snapshot)
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let file = |package| folder.join(format!("{package}.txt"));
        let old = Self::read(folder)?;
        fs::create_dir_all(folder)?;
        for package in old.0.keys().filter(|old| !self.0.contains_key(*old)) {
            fs::remove_file(file(package))?;
        }
        for (package, lines) in &self.0 {
            fs::write(file(package), lines.join("\n") + "\n")
                .with_context(|| format!("cannot write {}", file(package).display()))?;
        }
        Ok(())
    }

    pub(crate) fn changes_since(&self, old: &Self) -> Changes {
        let mut changes = Changes::default();
        for package in BTreeSet::from_iter(old.0.keys().chain(self.0.keys())) {
            let removed = surplus(old.lines(package), self.lines(package));
            let added = surplus(self.lines(package), old.lines(package));
            if removed.is_empty() && added.is_empty() {
                continue;
            }
            changes.removed += removed.len();
            changes.added += added.len();
            changes.report += &format!("api/{package}.txt\n");
            for (sign, lines) in [('-', removed), ('+', added)] {
                let lines = lines.iter().map(|line| format!("{sign} {line}\n"));
                changes.report.extend(lines);
            }
        }
        changes
    }

    fn lines(&self, package: &str) -> &[String] {
        self.0.get(package).map_or(&[], Vec::as_slice)
    }
}

/// The lines that `other` lacks. Repeats count, since two impls can have a method that reads alike.
fn surplus<'a>(lines: &'a [String], other: &[String]) -> Vec<&'a String> {
    let mut unmatched: HashMap<&str, isize> = HashMap::new();
    for line in other {
        *unmatched.entry(line).or_default() += 1;
    }
    let is_surplus = |line: &&'a String| match unmatched.get_mut(line.as_str()) {
        Some(count) => {
            *count -= 1;
            *count < 0
        }
        None => true,
    };
    lines.iter().filter(is_surplus).collect()
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snapshot(packages: &[(&str, &str)]) -> Snapshot {
        let lines = |text: &str| text.split(' ').map(String::from).collect();
        let packages = packages.iter();
        Snapshot(
            packages
                .map(|&(name, text)| (name.into(), lines(text)))
                .collect(),
        )
    }

    #[test]
    fn a_changed_line_is_removed_and_added() {
        let changes = snapshot(&[("a", "x z")]).changes_since(&snapshot(&[("a", "y x")]));
        assert_eq!((changes.removed, changes.added), (1, 1));
        assert_eq!(changes.to_string(), "api/a.txt\n- y\n+ z\n");
    }

    #[test]
    fn the_loss_of_a_repeated_line_or_of_a_package_shows() {
        let old = snapshot(&[("a", "x x"), ("b", "y")]);
        let changes = snapshot(&[("a", "x")]).changes_since(&old);
        assert_eq!(changes.to_string(), "api/a.txt\n- x\napi/b.txt\n- y\n");
    }
}
