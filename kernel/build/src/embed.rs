//! Makes a program of a file and all that it includes, which compiles on any machine.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};
use crate::{Program, cargo};

/// These come from the machine that compiles, since they belong to its compiler.
const OF_ROCM: [&str; 6] = ["hip/", "rocprim/", "hipcub/", "thrust/", "rocwmma/", "ck/"];

/// `defines` are the values of macros, any of which may name a header.
pub(crate) fn program(file: &Path, include_dirs: &[PathBuf], defines: &str) -> Result<Program> {
    let mut files = Files {
        include_dirs,
        numbers: BTreeMap::new(),
        unread: Vec::new(),
        headers: BTreeMap::new(),
    };
    let source = files.name_of(file).map_err(Error::at(file))?;
    files.keep_name_findable(defines, file);
    while let Some((path, name)) = files.unread.pop() {
        cargo::watch(&path);
        let bytes = fs::read(&path).map_err(Error::at(&path))?;
        let text = files.rewritten(&String::from_utf8_lossy(&bytes), &path);
        files.headers.insert(name, text);
    }
    // The source is a header too, as one of its own may include it.
    let program = Program::new(format!("#include \"{source}\"")).name("bundled.hip");
    let add = |program: Program, (name, text)| program.header(name, text);
    Ok(files.headers.into_iter().fold(program, add))
}

struct Files<'a> {
    include_dirs: &'a [PathBuf],
    /// By each file's real path.
    numbers: BTreeMap<PathBuf, usize>,
    unread: Vec<(PathBuf, String)>,
    headers: BTreeMap<String, String>,
}

impl Files<'_> {
    /// What the file is called among the program's headers.
    fn name_of(&mut self, path: &Path) -> std::io::Result<String> {
        let count = self.numbers.len();
        let number = *self.numbers.entry(path.canonicalize()?).or_insert(count);
        let name = format!("__bundled_{number}.h");
        self.unread
            .extend((number == count).then(|| (path.into(), name.clone())));
        Ok(name)
    }

    /// As [`name_of`](Self::name_of), for the header that `operand` starts with in the file `from`.
    fn find<'t>(&mut self, operand: &'t str, from: &Path) -> Option<(&'t str, String)> {
        let is_quoted = operand.starts_with('"');
        let (name, _) =
            operand
                .strip_prefix(['"', '<'])?
                .split_once(if is_quoted { '"' } else { '>' })?;
        let beside = from.parent().filter(|_| is_quoted);
        let is_rocms = OF_ROCM.iter().any(|folder| name.starts_with(folder));
        let further = self
            .include_dirs
            .iter()
            .map(PathBuf::as_path)
            .filter(|_| !is_rocms);
        let mut paths = beside
            .into_iter()
            .chain(further)
            .map(|folder| folder.join(name));
        Some((
            name,
            self.name_of(&paths.find(|path| path.is_file())?).ok()?,
        ))
    }

    /// The text with our names in its includes. Messages still give its own name and lines.
    fn rewritten(&mut self, text: &str, path: &Path) -> String {
        let shown = path
            .to_string_lossy()
            .replace('\\', "/")
            .replace('"', "\\\"");
        let mut output = format!("#line 1 \"{shown}\"\n");
        for line in text.trim_start_matches('\u{feff}').lines() {
            let directive = line
                .trim_start()
                .strip_prefix('#')
                .unwrap_or_default()
                .trim_start();
            let operand = directive.strip_prefix("include").map(str::trim_start);
            match operand.and_then(|operand| Some((operand, self.find(operand, path)?))) {
                Some((operand, (name, ours))) => {
                    output += &format!("#include \"{ours}\"{}", &operand[name.len() + 2..]);
                }
                None => output += line,
            }
            output.push('\n');
            if directive.starts_with("define") || directive.contains("__has_include") {
                self.keep_name_findable(directive, path);
            }
        }
        output
    }

    /// A header that a macro or `__has_include` names must be found by that very name.
    fn keep_name_findable(&mut self, text: &str, from: &Path) {
        for (start, _) in text.match_indices(['"', '<']) {
            let is_plain = |name| {
                Path::new(name)
                    .components()
                    .all(|it| matches!(it, Component::Normal(_)))
            };
            if let Some((name, ours)) = self
                .find(&text[start..], from)
                .filter(|(name, _)| is_plain(*name))
            {
                (self.headers.entry(name.into())).or_insert(format!("#include <{ours}>"));
            }
        }
    }
}
