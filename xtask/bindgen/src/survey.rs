//! Asks libclang for what bindgen does not tell: deprecation, macros and the files that were read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clang::diagnostic::Severity;
use clang::{Availability, Clang, Entity, EntityKind, Index, TranslationUnit};
use regex::Regex;

use crate::headers::Headers;
use crate::table::Package;

/// How the names start of the C library's headers that ROCm's include.
const C_LIBRARY: [&str; 8] = [
    "std", "string.h", "limits.h", "math.h", "time.h", "bits/", "sys/", "gnu/",
];

/// The loaded libclang, which bindgen uses too.
pub(crate) struct Libclang(Clang);

/// Facts about one package's public headers.
#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) deprecated: BTreeSet<String>,
    /// The tokens of each macro that has some and takes no arguments.
    pub(crate) macros: BTreeMap<String, Vec<String>>,
    pub(crate) copyrights: BTreeSet<String>,
}

impl Libclang {
    pub(crate) fn load() -> Result<Self> {
        Clang::new().map(Self).map_err(|reason| {
            anyhow!(
                "bindgen needs libclang: install libclang-dev (Debian, Ubuntu) or clang-devel \
                 (Fedora), or set LIBCLANG_PATH to its folder\n  {reason}"
            )
        })
    }

    /// Parses `file`, errors or not, and hands the result to `read`.
    pub(crate) fn parse<T>(
        &self,
        file: &Path,
        arguments: &[String],
        read: impl FnOnce(&TranslationUnit<'_>) -> Result<T>,
    ) -> Result<T> {
        let index = Index::new(&self.0, false, false);
        let unit = (index.parser(file).arguments(arguments))
            .detailed_preprocessing_record(true)
            .parse()
            .context("libclang failed")?;
        read(&unit)
    }

    pub(crate) fn survey(&self, headers: &Headers, package: &Package) -> Result<Survey> {
        let internal = Regex::new(package.internal)?;
        let is_public = |file: &PathBuf| {
            let in_folder = |folder| file.strip_prefix(headers.root().join(folder)).ok();
            let relative = package.includes().find_map(in_folder);
            relative.is_some_and(|file| !internal.is_match(&file.to_string_lossy()))
        };
        let arguments = headers.clang_arguments(package);
        self.parse(&headers.entry_of(package), &arguments, |unit| {
            check_diagnostics(unit)?;
            let mut survey = Survey::default();
            for entity in declarations(unit.get_entity()) {
                let location = entity.get_location();
                let file = location.and_then(|at| at.get_expansion_location().file);
                if let Some(file) = file.map(|file| file.get_path()).filter(is_public) {
                    survey.files.insert(file);
                    survey.note(entity, &internal);
                }
            }
            for file in &survey.files {
                let text = fs::read(file)?;
                let text = String::from_utf8_lossy(&text);
                survey.copyrights.extend(copyright_lines(&text));
            }
            Ok(survey)
        })
    }
}

#[cfg(test)]
impl Libclang {
    /// A process can have one at a time, so this waits for another test's.
    pub(crate) fn for_test() -> impl std::ops::Deref<Target = Self> {
        struct Turn(
            Libclang,
            #[expect(dead_code)] std::sync::MutexGuard<'static, ()>,
        );
        impl std::ops::Deref for Turn {
            type Target = Libclang;
            fn deref(&self) -> &Libclang {
                &self.0
            }
        }
        static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(|error| error.into_inner());
        Turn(Self::load().unwrap(), turn)
    }
}

impl Survey {
    pub(crate) fn version(&self, package: &Package) -> Result<String> {
        if package.version.is_empty() {
            return Ok("unversioned".into());
        }
        let parts = package.version.iter().map(|names| {
            let tokens = names.split('|').find_map(|name| self.macros.get(name));
            let tokens = tokens.with_context(|| format!("the headers do not define {names}"))?;
            Ok(tokens.concat())
        });
        Ok(parts.collect::<Result<Vec<_>>>()?.join("."))
    }

    fn note(&mut self, entity: Entity<'_>, internal: &Regex) {
        let Some(name) = entity.get_name() else {
            return;
        };
        match entity.get_kind() {
            EntityKind::FunctionDecl if entity.get_availability() == Availability::Deprecated => {
                self.deprecated.insert(name);
            }
            EntityKind::MacroDefinition if !name.starts_with('_') && !internal.is_match(&name) => {
                let tokens = entity.get_range().map(|range| range.tokenize());
                let tokens = tokens.unwrap_or_default();
                let offset = |at: clang::source::SourceLocation<'_>| at.get_file_location().offset;
                // libclang's own answer is "no" for a macro that is undefined again later.
                let takes_arguments = matches!(&tokens[..], [name, next, ..]
                    if next.get_spelling() == "("
                        && offset(name.get_range().get_end()) == offset(next.get_location()));
                let body: Vec<_> = tokens
                    .iter()
                    .skip(1)
                    .map(|token| token.get_spelling())
                    .collect();
                if !takes_arguments && !body.is_empty() {
                    self.macros.insert(name, body);
                }
            }
            _ => {}
        }
    }
}

/// What is in `parent`, and in its `extern "C"` blocks.
pub(crate) fn declarations(parent: Entity<'_>) -> Vec<Entity<'_>> {
    let is_block = |entity: &Entity<'_>| {
        matches!(
            entity.get_kind(),
            EntityKind::LinkageSpec | EntityKind::UnexposedDecl
        )
    };
    let mut all = parent.get_children();
    let blocks = Vec::from_iter(all.extract_if(.., |entity| is_block(entity)));
    all.extend(blocks.into_iter().flat_map(declarations));
    all
}

/// Fails on the first error, and says what to install if that is a missing standard header.
pub(crate) fn check_diagnostics(unit: &TranslationUnit<'_>) -> Result<()> {
    let diagnostics = unit.get_diagnostics();
    let Some(error) = diagnostics
        .iter()
        .find(|found| found.get_severity() >= Severity::Error)
    else {
        return Ok(());
    };
    let text = error.get_text();
    let missing = text.strip_suffix("' file not found");
    match missing.and_then(|name| name.strip_prefix('\'')) {
        Some(name @ ("stddef.h" | "stdbool.h" | "stdarg.h" | "float.h")) => bail!(
            "libclang lacks its own header {name}: install libclang-dev (Debian, Ubuntu) or \
             clang-devel (Fedora) of the same version"
        ),
        Some(name) if C_LIBRARY.iter().any(|start| name.starts_with(start)) => bail!(
            "the C library's header {name} is missing: install libc6-dev (Debian, Ubuntu) or \
             glibc-devel (Fedora)"
        ),
        _ => bail!("the headers do not parse: {error}"),
    }
}

/// The copyright lines in a header's opening comment.
fn copyright_lines(header: &str) -> impl Iterator<Item = String> {
    (header.lines().take(30))
        .map(|line| line.trim_matches(|c: char| c.is_whitespace() || "/*".contains(c)))
        .filter(|line| line.starts_with("Copyright") || line.starts_with("Modifications Copyright"))
        .map(String::from)
}
