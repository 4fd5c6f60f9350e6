//! A crate's `left-out.txt`: why its safe API does not reach some functions.

use anyhow::{Context, Result};
use wildmatch::WildMatch;

#[derive(Debug)]
pub(crate) struct Reason {
    pub(crate) pattern: WildMatch,
    pub(crate) text: String,
}

impl Reason {
    /// The function that does the same work, if the reason is `twin of NAME`.
    pub(crate) fn generic_function(&self) -> Option<&str> {
        self.text.strip_prefix("twin of ")
    }

    /// Whether it is for functions that are reached, and says why no test can run them.
    pub(crate) fn excuses_tests(&self) -> bool {
        self.text.starts_with("not run: ")
    }
}

/// A reason starts at the margin, and the patterns that it covers are indented below it.
pub(crate) fn parse(file: &str) -> Result<Vec<Reason>> {
    let mut reasons = Vec::new();
    let mut heading = None;
    for line in file.lines().filter(|line| !line.starts_with('#')) {
        if line.starts_with(|first: char| !first.is_whitespace()) {
            heading = Some(line.trim_end());
            continue;
        }
        for pattern in line.split_whitespace() {
            let text = heading.with_context(|| format!("{pattern} has no reason above it"))?;
            reasons.push(Reason {
                pattern: WildMatch::new(pattern),
                text: text.into(),
            });
        }
    }
    Ok(reasons)
}
