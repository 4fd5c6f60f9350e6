//! Which lines of a safe crate's source are its code, and not its tests.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::tokens::{self, is_punctuation};

#[derive(Debug, Default)]
struct File {
    test_lines: Vec<RangeInclusive<usize>>,
    /// The test modules that it declares, and that have files of their own.
    test_modules: Vec<String>,
}

/// The files, by their path in the workspace.
#[derive(Debug)]
pub(crate) struct Sources(BTreeMap<PathBuf, File>);

impl Sources {
    pub(crate) fn new(files: impl IntoIterator<Item = (PathBuf, TokenStream)>) -> Self {
        let mut scanned = BTreeMap::new();
        let mut test_modules = Vec::new();
        for (path, tokens) in files {
            let mut file = File::default();
            file.scan(tokens);
            let folder = match path.ends_with("lib.rs") || path.ends_with("mod.rs") {
                true => path.with_file_name(""),
                false => path.with_extension(""),
            };
            test_modules.extend(file.test_modules.iter().map(|name| folder.join(name)));
            scanned.insert(path, file);
        }
        for module in test_modules {
            scanned.retain(|path, _| !path.with_extension("").starts_with(&module));
        }
        Self(scanned)
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        tokens::read_all(folder).map(Self::new)
    }

    pub(crate) fn include(&self, path: &Path, line: usize) -> bool {
        (self.0.get(path)).is_some_and(|file| !file.test_lines.iter().any(|t| t.contains(&line)))
    }
}

impl File {
    fn scan(&mut self, tokens: TokenStream) {
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Punct(hash) if hash.as_char() == '#' => {
                    tokens.next_if(|next| is_punctuation(next, '!'));
                    let attribute = tokens::words(tokens.next().into_iter().collect());
                    let attribute: Vec<_> = attribute.iter().map(String::as_str).collect();
                    if let ["test"] | ["cfg", "test"] | ["cfg", "all", "test", ..] = *attribute {
                        self.skip_test_item(hash.span().start().line, &mut tokens);
                    }
                }
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => {}
            }
        }
    }

    fn skip_test_item(&mut self, first_line: usize, tokens: impl Iterator<Item = TokenTree>) {
        let mut words = Vec::new();
        for token in tokens {
            let lines = first_line..=token.span().end().line;
            match &token {
                TokenTree::Ident(word) => words.push(word.to_string()),
                TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                    return self.test_lines.push(lines);
                }
                _ if is_punctuation(&token, ';') => {
                    if let [.., keyword, name] = &words[..]
                        && keyword == "mod"
                    {
                        self.test_modules.push(name.clone());
                    }
                    return self.test_lines.push(lines);
                }
                _ => {}
            }
        }
    }
}
