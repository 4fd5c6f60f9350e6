//! The C functions that a `-sys` crate binds.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use proc_macro2::TokenStream;

use crate::tokens;

#[derive(Debug)]
pub(crate) struct Function {
    /// The loader's name of the shared library.
    pub(crate) library: String,
    pub(crate) is_deprecated: bool,
    /// Its own name, and those that the headers' macros give it.
    pub(crate) names: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Bindings(pub(crate) BTreeMap<String, Function>);

impl Bindings {
    pub(crate) fn read(generated: &Path) -> Result<Self> {
        let mut bindings = Self::default();
        let (functions, others): (Vec<_>, Vec<_>) = tokens::read_all(generated)?
            .into_iter()
            .partition(|(path, _)| path.starts_with(generated.join("functions")));
        for (_, tokens) in functions {
            bindings.add_functions(tokens);
        }
        for (_, tokens) in others {
            bindings.add_aliases(tokens);
        }
        Ok(bindings)
    }

    /// Reads an invocation of `rocm_loader::functions!`.
    pub(crate) fn add_functions(&mut self, tokens: TokenStream) {
        let words = tokens::words(tokens);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut library = "";
        for window in words.windows(4) {
            match *window {
                [_, "functions", "library", name] => library = name,
                [before, "pub" | "variadic", "fn", name] => {
                    let function = Function {
                        library: library.into(),
                        is_deprecated: before == "deprecated",
                        names: vec![name.into()],
                    };
                    self.0.insert(name.into(), function);
                }
                _ => {}
            }
        }
    }

    /// Reads each `use super::name as alias`.
    pub(crate) fn add_aliases(&mut self, tokens: TokenStream) {
        for [name, between, alias] in tokens::words(tokens).array_windows() {
            if let Some(function) = self.0.get_mut(name).filter(|_| between == "as") {
                function.names.push(alias.clone());
            }
        }
    }
}
