//! Reads Rust files as tokens, so that comments and strings never count.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use proc_macro2::{TokenStream, TokenTree};

/// Every Rust file under `folder`, with its tokens.
pub(crate) fn read_all(folder: &Path) -> Result<Vec<(PathBuf, TokenStream)>> {
    let mut files = Vec::new();
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    for entry in entries {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(read_all(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let tokens = fs::read_to_string(&path)?.parse();
            let tokens = tokens.map_err(|error| anyhow!("{}: {error}", path.display()))?;
            files.push((path, tokens));
        }
    }
    Ok(files)
}

/// The identifiers in `tokens` at any depth, in order.
pub(crate) fn words(tokens: TokenStream) -> Vec<String> {
    let words_of = |token| match token {
        TokenTree::Ident(word) => vec![word.to_string()],
        TokenTree::Group(group) => words(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(words_of).collect()
}

pub(crate) fn is_punctuation(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == mark)
}
