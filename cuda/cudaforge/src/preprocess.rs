//! Expands a file's own macros and headers, and leaves CUDA's and the system's for later.
//!
//! Each header that is not the crate's own is replaced by a stub, which leaves its name in the text.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::arguments::Arguments;
use crate::translate::INCLUDE;
use crate::{Error, Result, tools};

/// What nvcc and CUDA's headers define, and sources test.
const CUDA_MACROS: [&str; 9] = [
    "__CUDACC__",
    "__NVCC__",
    "__CUDACC_VER_MAJOR__=12",
    "__CUDACC_VER_MINOR__=8",
    "CUDA_VERSION=12080",
    "CUDART_VERSION=12080",
    "__CUDA_FP16_TYPES_EXIST__",
    "__CUDA_BF16_TYPES_EXIST__",
    "__CUDA_FP8_TYPES_EXIST__",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Host,
    Device,
}

/// A file with the headers that it includes.
pub(crate) struct Unit<'a> {
    pub(crate) path: &'a Path,
    pub(crate) arguments: &'a Arguments,
    stubs: PathBuf,
    pub(crate) own_files: BTreeSet<PathBuf>,
    pub(crate) line_count: usize,
    /// Whether it asks which capabilities it is compiled for, and so can do with a lower one.
    pub(crate) adapts_to_capability: bool,
}

impl<'a> Unit<'a> {
    /// Writes the stubs into a folder of that name.
    pub(crate) fn new(path: &'a Path, arguments: &'a Arguments, stubs: PathBuf) -> Result<Self> {
        if stubs.exists() {
            fs::remove_dir_all(&stubs)?;
        }
        let mut unit = Self {
            path,
            arguments,
            stubs,
            own_files: BTreeSet::new(),
            line_count: 0,
            adapts_to_capability: false,
        };
        unit.scan(path).map(|()| unit)
    }

    fn scan(&mut self, file: &Path) -> Result<()> {
        if !self.own_files.insert(file.canonicalize()?) {
            return Ok(());
        }
        let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
        self.line_count += text.lines().count();
        self.adapts_to_capability |= text.contains("__CUDA_ARCH_LIST__");
        for (name, is_quoted) in text
            .trim_start_matches('\u{feff}')
            .lines()
            .filter_map(included)
        {
            let beside = file.parent().filter(|_| is_quoted);
            let folders = self.arguments.include_dirs.iter().map(PathBuf::as_path);
            let mut candidates = beside.into_iter().chain(folders).map(|it| it.join(name));
            match candidates.find(|candidate| candidate.is_file()) {
                Some(header) => self.scan(&header)?,
                // One with quotes is meant to be the crate's own, and the preprocessor says that it is not.
                None if is_quoted && name.ends_with(".cuh") && !name.starts_with("cub/") => {}
                None => self.write_stub(name)?,
            }
        }
        Ok(())
    }

    fn write_stub(&self, name: &str) -> Result<()> {
        if Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            let stub = self.stubs.join(name);
            fs::create_dir_all(stub.parent().unwrap_or(&self.stubs))?;
            fs::write(stub, format!("{INCLUDE}\"{name}\"\n"))?;
        }
        Ok(())
    }

    /// The text for one side, with `#line` directives, the file's own macros and the stubs' lines.
    pub(crate) fn preprocess(&self, side: Side, capability: usize) -> Result<String> {
        let mut command = tools::compiler()?;
        command.args(["-E", "-dD", "-w", "-nostdinc", "-x", "c++"]);
        command.args(CUDA_MACROS.map(|definition| format!("-D{definition}")));
        command.arg(format!("-D__CUDA_ARCH_LIST__={capability}0"));
        command.args((side == Side::Device).then(|| format!("-D__CUDA_ARCH__={capability}0")));
        command.args(&self.arguments.language);
        for folder in self.arguments.include_dirs.iter().chain([&self.stubs]) {
            command.arg("-I").arg(folder);
        }
        let output = tools::run(command.arg(self.path))?.map_err(|message| {
            let path = self.path.into();
            Error::CompilationFailed { path, message }
        })?;
        Ok(tidy(&output))
    }
}

/// The header that a line includes, and whether that is in quotes.
fn included(line: &str) -> Option<(&str, bool)> {
    let rest = line
        .trim_start()
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix("include")?
        .trim_start();
    let name = rest.strip_prefix(['"', '<'])?.split(['"', '>']).next()?;
    Some((name, rest.starts_with('"'))).filter(|_| !name.is_empty())
}

/// Drops the compiler's own macros, and the stubs' paths, which would spoil the kernel cache's key.
fn tidy(output: &str) -> String {
    let (mut text, mut marker, mut is_own) = (String::new(), None, true);
    for line in output.lines() {
        let place = line.strip_prefix("# ").and_then(|rest| {
            let (number, file) = rest.split_once(' ')?;
            Some((number.parse::<usize>().ok()?, &file[..=file.rfind('"')?]))
        });
        match place {
            Some((number, file)) => {
                is_own = !file.starts_with("\"<");
                marker = Some((number.max(1), file));
            }
            None if !is_own => {}
            None if line.starts_with(INCLUDE) => _ = writeln!(text, "{line}"),
            None if line.trim().is_empty() && marker.is_some() => {
                marker = marker.map(|(number, file)| (number + 1, file));
            }
            None => {
                if let Some((number, file)) = marker.take() {
                    _ = writeln!(text, "#line {number} {file}");
                }
                _ = writeln!(text, "{line}");
            }
        }
    }
    text
}
