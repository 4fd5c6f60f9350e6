//! What a safe crate's library names once the compiler has expanded its macros.

use std::collections::BTreeSet;
use std::env;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use proc_macro2::{TokenStream, TokenTree};

use crate::tokens::is_punctuation;

/// The identifiers of the code, without those of attributes and of the macros' definitions.
#[derive(Debug, Default)]
pub(crate) struct Expansion(BTreeSet<String>);

impl Expansion {
    /// `libraries` names all the safe crates, so that no call undoes the build of the one before.
    pub(crate) fn of(package: &str, libraries: &[String]) -> Result<Self> {
        // Build scripts watch RUSTC_BOOTSTRAP, so a shared folder would be rebuilt at each change.
        let target = env::current_exe()?.with_file_name("expanded");
        let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(["rustc", "--quiet", "--lib", "--profile=check"])
            .args(["--all-features", "--package", package, "--target-dir"])
            .arg(target)
            .args(["--", "-Zunpretty=expanded"])
            .env("RUSTC_BOOTSTRAP", libraries.join(","))
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo")?;
        ensure!(
            output.status.success() && !output.stdout.is_empty(),
            "the compiler could not expand {package}"
        );
        let tokens = String::from_utf8(output.stdout)?.parse();
        let tokens = tokens.map_err(|error| anyhow!("the expansion of {package}: {error}"))?;
        Ok(Self::new(tokens))
    }

    pub(crate) fn new(tokens: TokenStream) -> Self {
        let mut expansion = Self::default();
        expansion.scan(tokens);
        expansion
    }

    pub(crate) fn names(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    fn scan(&mut self, tokens: TokenStream) {
        let mut tokens = tokens.into_iter();
        let is_group = |token: &TokenTree| matches!(token, TokenTree::Group(_));
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Ident(word) if word == "macro_rules" => drop(tokens.find(is_group)),
                TokenTree::Ident(word) => self.0.extend([word.to_string()]),
                _ if is_punctuation(&token, '#') => drop(tokens.find(is_group)),
                _ => {}
            }
        }
    }
}
