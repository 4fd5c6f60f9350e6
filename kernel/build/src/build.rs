//! What is to be built.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fmt::Display;
use std::path::PathBuf;

use hip::ahead::Source;

use crate::bundling::{self, Built, Unit};
use crate::error::{Error, Result};
use crate::store::{self, Store};
use crate::{DEFAULT_TARGETS, Program, cargo, embed, generate, targets};

/// A crate's kernels, and the GPUs to build them for.
///
/// Each file is a program of its own. Options are for all of them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    files: Vec<PathBuf>,
    programs: Vec<(String, Program)>,
    #[cfg(feature = "rust")]
    packages: Vec<String>,
    include_dirs: Vec<PathBuf>,
    options: Vec<String>,
    expressions: Vec<String>,
    has_device_libraries: bool,
    is_cuda: bool,
    targets: Vec<String>,
    is_strict: bool,
    out_dir: Option<PathBuf>,
}

impl Default for Build {
    fn default() -> Self {
        Self::new()
    }
}

impl Build {
    /// No kernels yet, for the [`DEFAULT_TARGETS`].
    pub fn new() -> Self {
        Self {
            files: Vec::new(),
            programs: Vec::new(),
            #[cfg(feature = "rust")]
            packages: Vec::new(),
            include_dirs: Vec::new(),
            options: Vec::new(),
            expressions: Vec::new(),
            has_device_libraries: false,
            is_cuda: false,
            targets: DEFAULT_TARGETS
                .iter()
                .map(|&target| target.into())
                .collect(),
            is_strict: false,
            out_dir: env::var_os("OUT_DIR").map(PathBuf::from),
        }
    }

    /// Adds a file, which is [CUDA](Program::cuda) if its name ends in `.cu`, and else HIP.
    ///
    /// If it has `<<<...>>>` launches, its host code is built too, where there is a `hipcc`.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.push(path.into());
        self
    }

    /// Adds several [files](Self::file).
    pub fn files(self, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        paths.into_iter().fold(self, Self::file)
    }

    /// Adds a program as it is, such as one that the script has written. Give it its headers as
    /// text, since it may be compiled on another machine.
    pub fn program(mut self, name: impl Into<String>, program: Program) -> Self {
        self.programs.push((name.into(), program));
        self
    }

    /// Adds a `no_std` package of kernels in Rust, which this crate depends on. It is built with
    /// its default features. That takes ROCm and the toolchain's `rust-src`, and there is no source
    /// to fall back on, so a GPU that is not among the targets cannot run it.
    #[cfg(feature = "rust")]
    pub fn rust_package(mut self, name: impl Into<String>) -> Self {
        self.packages.push(name.into());
        self
    }

    /// Adds a folder to the files' include path. The headers that they use go into the bundle.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Defines a macro in the files.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.option(format!("-D{name}={value}"))
    }

    /// Adds one word to Clang's command line for the files. See [`Program::option`].
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Instantiates a kernel's template, in the file that has it. `scale<float, 4>` gets the type
    /// `scale_float_4`.
    pub fn name_expression(mut self, expression: impl Into<String>) -> Self {
        self.expressions.push(expression.into());
        self
    }

    /// Lets the files include rocPRIM and its like. See [`Program::device_libraries`].
    pub fn device_libraries(mut self) -> Self {
        self.has_device_libraries = true;
        self
    }

    /// Reads every file as CUDA, whatever its name.
    pub fn cuda(mut self) -> Self {
        self.is_cuda = true;
        self
    }

    /// Chooses the GPUs. The variable `ROCM_TARGETS`, a list with commas, overrides this.
    ///
    /// A target is one such as `gfx942`, a family such as `gfx11-generic`, `amdgcnspirv` for
    /// SPIR-V, `native` for this machine's GPUs, or `none`.
    pub fn targets(mut self, targets: impl IntoIterator<Item: Into<String>>) -> Self {
        self.targets = targets.into_iter().map(Into::into).collect();
        self
    }

    /// Makes it an error, and not a warning, if this machine cannot build something: for lack of
    /// ROCm or `hipcc`, or since its compiler does not know a target. That is for a release.
    pub fn strict(mut self) -> Self {
        self.is_strict = true;
        self
    }

    /// Works in this folder, and not in Cargo's `OUT_DIR`.
    pub fn out_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.out_dir = Some(folder.into());
        self
    }

    /// Builds what has changed, and writes `NAME.bundle` and `NAME.rs` for
    /// [`hip::include_kernels!`].
    ///
    /// # Errors
    ///
    /// If a file cannot be read or does not compile, or if two kernels have one name.
    pub fn compile(&self, name: &str) -> Result<()> {
        let (units, folder) = (self.units()?, self.folder()?);
        let declarations = generate::module(name, &units)?;
        let bundle = self.build(&units, name)?;
        store::write(&folder.join(format!("{name}.bundle")), bundle)?;
        store::write(&folder.join(format!("{name}.rs")), declarations)
    }

    /// Builds what has changed, and returns only the bytes of the [`hip::Bundle`].
    pub fn bundle(&self) -> Result<Vec<u8>> {
        let units = self.units()?;
        let names = Vec::from_iter(units.iter().map(|unit| unit.name.as_bytes()));
        self.build(&units, &store::hash(&names))
    }

    fn folder(&self) -> Result<&PathBuf> {
        let lack = || Error("OUT_DIR is not set; outside a build script, call `out_dir`".into());
        self.out_dir.as_ref().ok_or_else(lack)
    }

    fn units(&self) -> Result<Vec<Unit>> {
        let (mut units, mut unused) = (Vec::new(), BTreeSet::from_iter(&self.expressions));
        for file in &self.files {
            let mut program = embed::program(file, &self.include_dirs, &self.options.join(" "))?;
            program = program.options(&self.options);
            if self.is_cuda || file.extension().is_some_and(|ending| ending == "cu") {
                program = program.cuda();
            }
            if self.has_device_libraries {
                program = program.device_libraries();
            }
            let source = (!self.expressions.is_empty()).then(|| Source::of(&program));
            for expression in &self.expressions {
                if source
                    .as_ref()
                    .is_some_and(|source| source.declares(expression))
                {
                    program = program.name_expression(expression);
                    unused.remove(expression);
                }
            }
            units.push(Unit::new(
                file.to_string_lossy().replace('\\', "/"),
                program,
            ));
        }
        units.extend(
            (self.programs.iter().cloned()).map(|(name, program)| Unit::new(name, program)),
        );
        let mut names = BTreeSet::new();
        match (
            unused.first(),
            units.iter().find(|unit| !names.insert(&unit.name)),
        ) {
            (Some(expression), _) => {
                Err(Error(format!("no file has the kernel of {expression:?}")))
            }
            (_, Some(twice)) => Err(Error(format!("{} was added twice", twice.name))),
            _ => Ok(units),
        }
    }

    fn build(&self, units: &[Unit], name: &str) -> Result<Vec<u8>> {
        let store = Store::open(self.folder()?.join(format!("{name}.parts")))?;
        let targets = targets::chosen(&self.targets)?;
        let built = bundling::build(units, &targets, &store)?;
        #[cfg(feature = "rust")]
        let built = self.packages.iter().try_fold(built, |mut all, package| {
            all.push(crate::rust::build(package, &targets, &store)?);
            Ok::<_, Error>(all)
        })?;
        store.tidy();
        self.report(&built)?;
        Ok(bundling::encode(&built))
    }

    /// Says once for each cause what is missing.
    fn report(&self, all: &[Built]) -> Result<()> {
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for built in all {
            for remark in &built.remarks {
                causes.entry(remark).or_default().push(built.name.as_str());
            }
        }
        for (cause, names) in causes {
            let text = format!("not all of {} was built ahead: {cause}", names.join(", "));
            if self.is_strict && cargo::variable("DOCS_RS").is_none() {
                return Err(Error(text));
            }
            cargo::warn(&text);
        }
        Ok(())
    }
}
