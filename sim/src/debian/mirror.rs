//! Finds the Debian mirror that this machine uses, and the keys that sign it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::apt::output_of;
use crate::cache::path_in;

const DEBIAN_KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

#[derive(Clone, Debug)]
pub(crate) struct Mirror {
    uri: String,
    /// The apt source option that says whose signature counts.
    trust: String,
}

impl Mirror {
    pub(super) fn of_machine() -> Result<Self> {
        // Asked first in any case: a machine without apt gets to hear that before anything else.
        let sources = output_of(Command::new("apt-get").args([
            "indextargets",
            "--no-release-info",
            "--format",
            "$(REPO_URI) $(RELEASE) $(COMPONENT)",
        ]))?;
        let uri = match env::var("ROCM_SIM_MIRROR") {
            Ok(uri) if !uri.is_empty() => uri,
            _ => debian_source(&sources, &debian_codename())
                .context(
                    "this machine's apt sources name no Debian mirror: \
                     set ROCM_SIM_MIRROR to the address of one, or install ROCm",
                )?
                .to_owned(),
        };
        let keyring = path_in("ROCM_SIM_KEYRING").unwrap_or(PathBuf::from(DEBIAN_KEYRING));
        Self::signed(&uri, keyring)
    }

    pub(super) fn signed(uri: &str, keyring: PathBuf) -> Result<Self> {
        ensure!(
            keyring.is_file(),
            "Debian's packages cannot be verified without {}: install debian-archive-keyring, \
             or set ROCM_SIM_KEYRING to a copy of it",
            keyring.display()
        );
        let keyring = std::path::absolute(keyring)?;
        Ok(Self {
            uri: source_word(uri)?.to_owned(),
            trust: format!("signed-by={}", source_word(&keyring.to_string_lossy())?),
        })
    }

    #[cfg(test)]
    pub(super) fn unsigned(uri: String) -> Self {
        let trust = "trusted=yes".to_owned();
        Self { uri, trust }
    }

    pub(super) fn sources_list(&self, suites: &[&str]) -> String {
        let Self { uri, trust } = self;
        suites
            .iter()
            .map(|suite| format!("deb [{trust} target=Packages] {uri} {suite} main\n"))
            .collect()
    }
}

/// Refuses text that apt would read as more than one word of a source line.
fn source_word(text: &str) -> Result<&str> {
    let is_syntax = |c: char| c.is_whitespace() || c.is_control() || "\"#,".contains(c);
    ensure!(
        !text.contains(is_syntax) && !text.starts_with('[') && !text.ends_with(']'),
        "{text:?} cannot stand in an apt source: it has a space, a quote, a comma, a bracket or a #"
    );
    Ok(text)
}

/// The release's name on Debian itself, and nothing on any other system.
fn debian_codename() -> String {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let value = |key| release.lines().find_map(|line| line.strip_prefix(key));
    match (value("ID="), value("VERSION_CODENAME=")) {
        (Some("debian"), Some(codename)) => codename.to_owned(),
        _ => String::new(),
    }
}

/// Picks Debian's own archive from lines of address, suite and component.
fn debian_source<'a>(sources: &'a str, codename: &str) -> Option<&'a str> {
    let mut candidates: Vec<(u8, &str)> = sources
        .lines()
        .filter_map(|line| {
            let [uri, suite, "main"] = line.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let path = uri.trim_end_matches('/');
            let named_debian = path.ends_with("/debian") || path.ends_with("/debian.list");
            let own_suite = suite == codename
                || named_debian && ["stable", "testing", "unstable", "sid"].contains(&suite);
            // Vendors name their folders after Debian too, but deeper down.
            let at_top = named_debian && path.matches('/').count() <= 3;
            let score = 2 * u8::from(own_suite) + u8::from(named_debian) + u8::from(at_top);
            (score >= 2).then_some((score, uri))
        })
        .collect();
    candidates.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    candidates.first().map(|&(_, uri)| uri)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debians_archive_is_picked_among_other_sources() {
        let sources = "https://vendor.example/linux/debian/ bookworm main\n\
                       http://mirror.example/debian-security/ bookworm-security main\n\
                       http://mirror.example/debian/ bookworm main\n\
                       https://node.example/node_20.x/ nodistro main";
        let picked = debian_source(sources, "bookworm");
        assert_eq!(picked, Some("http://mirror.example/debian/"));
    }

    #[test]
    fn a_mirror_list_or_a_proxy_counts_on_debian() {
        for uri in [
            "mirror+file:/etc/apt/mirrors/debian.list/",
            "http://proxy.example/apt/",
        ] {
            assert_eq!(
                debian_source(&format!("{uri} trixie main"), "trixie"),
                Some(uri)
            );
        }
    }

    #[test]
    fn another_distributions_archive_is_not_taken() {
        assert_eq!(
            debian_source("http://mirror.example/ubuntu/ noble main", ""),
            None
        );
    }

    #[test]
    fn an_address_cannot_add_options_or_lines() {
        for text in [
            "[trusted=yes] http://a.example",
            "http://a.example\ndeb b",
            "a#b",
        ] {
            assert!(source_word(text).is_err(), "{text}");
        }
        assert!(source_word("http://[::1]:3142/debian").is_ok());
    }
}
