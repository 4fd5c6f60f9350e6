//! Source and options, and compiling them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{CString, OsString};
use std::fmt::Display;
use std::path::{Component, Path};

use rocm_loader::Library;

use super::cache::Slot;
use super::raw::{Product, RawProgram};
use super::source::Source;
use super::{Bitcode, Cache, Output, comgr, cuda, early_names, generic, toolchain, trial};
use crate::call::c_string;
use crate::code::{Origin, signatures};
use crate::{CodeObject, Device, Error, Result};

/// HIP source with all that it is compiled with.
///
/// HIP's device functions are declared without any `#include`, and the install's headers, such as
/// `<hip/hip_fp16.h>`, are on the include path.
#[derive(Clone, Debug)]
#[doc(alias("hiprtcCreateProgram", "hiprtcDestroyProgram"))]
#[must_use]
pub struct Program {
    pub(super) name: String,
    pub(super) source: String,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) options: Vec<OsString>,
    pub(super) expressions: Vec<String>,
    pub(super) has_device_libraries: bool,
    pub(super) is_cuda: bool,
    pub(super) cache: Cache,
}

impl Program {
    /// A program of this source, optimised with `-O3`.
    pub fn new(source: impl Into<String>) -> Self {
        Self {
            name: "program.hip".into(),
            source: source.into(),
            headers: BTreeMap::new(),
            options: Vec::new(),
            expressions: Vec::new(),
            has_device_libraries: false,
            is_cuda: false,
            cache: Cache::Default,
        }
    }

    /// The file name that the compiler's log calls the source by.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Makes `#include "name"` find `text`. The name may have folders, but no `..`.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.headers.insert(name.into(), text.into());
        self
    }

    /// Adds one word to Clang's command line, such as `-ffast-math`. It is not split at spaces.
    ///
    /// The compiler runs in this process, and options can make it write files or load plug-ins.
    /// So trust them as you would a command. On Windows, LLVM ends the process over an `-mllvm`
    /// option that it does not know; elsewhere that is an error.
    pub fn option(mut self, option: impl Into<OsString>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Adds several [options](Self::option).
    pub fn options(self, options: impl IntoIterator<Item: Into<OsString>>) -> Self {
        options.into_iter().fold(self, Self::option)
    }

    /// Defines a macro.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.option(format!("-D{name}={value}"))
    }

    /// Adds a folder to the include path, before the install's.
    pub fn include_dir(self, folder: impl AsRef<Path>) -> Self {
        self.option("-I").option(folder.as_ref())
    }

    /// Lets the source include rocPRIM, hipCUB, rocThrust, rocWMMA, Composable Kernel and the C++
    /// standard library, by compiling it with the headers that `hipcc` would use.
    ///
    /// The machine needs those libraries' headers, HIP's, Clang's and those of `libstdc++`. It
    /// takes longer to compile, and `__HIPCC_RTC__` is not defined.
    #[doc(alias("rocprim", "hipcub", "thrust", "rocwmma", "ck", "std"))]
    pub fn device_libraries(mut self) -> Self {
        self.has_device_libraries = true;
        self
    }

    /// Reads the source as CUDA, with CUDA's headers, types and intrinsics. A warp has 32 threads
    /// on every GPU, and `__CUDA_ARCH__` is 890 unless it is [defined](Self::define).
    ///
    /// That needs no headers on the machine. A source that has host code, or uses CUB or more of
    /// the standard library than kernels usually do, needs those of
    /// [`device_libraries`](Self::device_libraries), and gets them without asking.
    #[doc(alias("hipify", "nvrtc", "nvcc"))]
    pub fn cuda(mut self) -> Self {
        self.is_cuda = true;
        self
    }

    /// Names a kernel or a global in C++, such as `ops::sum<float, 4>`. A template is instantiated,
    /// and the [`Module`](crate::Module) finds it by this same text.
    #[doc(alias = "hiprtcAddNameExpression")]
    pub fn name_expression(mut self, expression: impl Into<String>) -> Self {
        let expression = expression.into();
        if !self.expressions.contains(&expression) {
            self.expressions.push(expression);
        }
        self
    }

    /// Moves the disk cache, or turns it off.
    pub fn cache(mut self, cache: Cache) -> Self {
        self.cache = cache;
        self
    }

    /// Compiles it for a GPU, unless the cache has the result.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Compilation`](crate::ErrorKind::Compilation), with the compiler's log.
    #[doc(alias("hiprtcCompileProgram", "hiprtcGetCode", "hiprtcGetProgramLog"))]
    pub fn compile(&self, device: Device) -> Result<CodeObject> {
        self.compile_for(device.target()?.as_str())
    }

    /// As [`compile`](Self::compile), for a target such as `gfx1100`, `gfx90a:xnack-` or
    /// `gfx11-generic`. It needs no GPU.
    pub fn compile_for(&self, target: &str) -> Result<CodeObject> {
        let (output, origin) = self.build(target, Product::Code)?;
        let signatures = signatures(Source::of(self).kernels(), &output.names);
        let code = CodeObject::new(&output.code, output.names, signatures, output.log, origin)
            .map_err(|reason| {
                Error::invalid("compile", format_args!("with these options {reason}"))
            })?;
        generic::check(target, &code)?;
        Ok(code)
    }

    /// Compiles it for a [`Linker`](super::Linker), so that it may use the `extern` functions and
    /// variables of other programs.
    #[doc(alias = "hiprtcGetBitcode")]
    pub fn compile_bitcode(&self, device: Device) -> Result<Bitcode> {
        self.compile_bitcode_for(device.target()?.as_str())
    }

    /// As [`compile_bitcode`](Self::compile_bitcode), for a target. It needs no GPU.
    pub fn compile_bitcode_for(&self, target: &str) -> Result<Bitcode> {
        let (output, _) = self.build(target, Product::Bitcode)?;
        let signatures = signatures(Source::of(self).kernels(), &output.names);
        Ok(Bitcode {
            output,
            signatures,
            target: target.into(),
        })
    }

    fn build(&self, target: &str, product: Product) -> Result<(Output, Origin)> {
        if !self.is_cuda || self.has_device_libraries {
            return self.translated().build_as_it_is(target, product);
        }
        let lean = self.translated();
        if let Some(output) = lean.cached(target, product) {
            return Ok((output, Origin::Cache));
        }
        let full = self.clone().device_libraries();
        let full = full.translated();
        if let Some(output) = full.cached(target, product) {
            return Ok((output, Origin::Cache));
        }
        match lean.build_as_it_is(target, product) {
            Err(first) if cuda::may_need_more(&first) => (full.build_as_it_is(target, product))
                .map_err(|second| cuda::truer_failure(first, second)),
            outcome => outcome,
        }
    }

    /// With the headers and options of its language.
    pub(super) fn translated(&self) -> Cow<'_, Self> {
        if !self.is_cuda {
            return Cow::Borrowed(self);
        }
        let (mut program, has_own_library) = (self.clone(), !self.has_device_libraries);
        let mut options = cuda::OPTIONS.to_vec();
        if has_own_library {
            let texts = self.headers.values().chain([&self.source]);
            options.extend(cuda::own_library_options(texts.map(String::as_str)));
        }
        (program.options).splice(..0, options.into_iter().map(OsString::from));
        for (name, text) in cuda::headers(has_own_library) {
            program.headers.entry(name).or_insert_with(|| text.into());
        }
        Cow::Owned(program)
    }

    fn cached(&self, target: &str, product: Product) -> Option<Output> {
        let _opens_compiler = self.create().ok()?;
        let options = self.command_line(target, product).ok()?;
        Slot::find(&self.cache, self.texts(), &options)?.load()
    }

    fn build_as_it_is(&self, target: &str, product: Product) -> Result<(Output, Origin)> {
        // This also opens the compiler's libraries, which the cache's key describes.
        let program = self.create()?;
        let mut options = self.command_line(target, product)?;
        let slot = Slot::find(&self.cache, self.texts(), &options);
        if let Some(output) = slot.as_ref().and_then(Slot::load) {
            return Ok((output, Origin::Cache));
        }
        comgr::check_target("compile", target)?;
        let for_c = |options: &[OsString]| -> Result<Vec<_>> {
            let options = options.iter().map(|option| option.as_encoded_bytes());
            options
                .map(|option| c_string("compile", "an option", option))
                .collect()
        };
        let given = for_c(&options)?;
        trial::check_llvm_options("compile", &given, || {
            drop(
                Self::new("")
                    .create()
                    .map(|empty| empty.compile(&given, &[], product)),
            );
        })?;
        let pending = slot.and_then(|slot| slot.begin(&mut options));
        let _compiler = trial::use_compiler();
        let output = (self.run(program, &for_c(&options)?, product)).map_err(toolchain::explain)?;
        if let Some(pending) = pending {
            pending.store(&output);
        }
        Ok((output, Origin::Compiler))
    }

    fn run(&self, program: RawProgram, options: &[CString], product: Product) -> Result<Output> {
        let has_names = !self.expressions.is_empty();
        let Some(comgr) = has_names.then(early_names::compiler).flatten() else {
            return program.compile(options, &self.expressions, product);
        };
        let mut with_tables = self.clone();
        with_tables.source += &early_names::tables(&self.expressions);
        let mut output = with_tables.create()?.compile(options, &[], product)?;
        output.names = early_names::read(&comgr, &output.code, product, &self.expressions)?;
        Ok(output)
    }

    fn create(&self) -> Result<RawProgram> {
        // hipRTC reads the first and last characters of an expression without looking at its length.
        if let Some(empty) = self.expressions.iter().find(|text| {
            !text.contains(char::is_alphabetic) || text.ends_with(')') && !text.contains('(')
        }) {
            return Err(Error::invalid(
                "compile",
                format_args!("{empty:?} is not a name expression"),
            ));
        }
        // hipRTC refuses an empty text.
        let text = |what, text: &str| c_string("compile", what, format!("{text}\n"));
        let headers = self
            .headers
            .iter()
            .map(|(name, header)| Ok((file_name(name)?, text("a header", header)?)));
        let headers = headers.collect::<Result<Vec<_>>>()?;
        RawProgram::new(
            &file_name(&self.name)?,
            &text("the source", &self.source)?,
            &headers,
        )
    }

    fn command_line(&self, target: &str, product: Product) -> Result<Vec<OsString>> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "+-:".contains(c);
        if !target.starts_with("gfx") || !target.chars().all(is_plain) {
            let reason = format_args!("{target:?} is not a target such as gfx90a:xnack-");
            return Err(Error::invalid("compile", reason));
        }
        let ours = ["--offload-arch", "--gpu-architecture", "-fgpu-rdc"];
        let is_ours = |option: &&OsString| {
            ours.iter()
                .any(|start| option.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        if let Some(option) = self.options.iter().find(is_ours) {
            let reason = format_args!("use compile_for or compile_bitcode in place of {option:?}");
            return Err(Error::invalid("compile", reason));
        }
        let mut options = Vec::from_iter(generic::options(target).map(OsString::from));
        options.extend((product == Product::Bitcode).then(|| "-fgpu-rdc".into()));
        let install = crate::load_library(Library::Hiprtc)?.install();
        if self.has_device_libraries {
            options.extend(toolchain::options(install.root())?);
            // CUDA's prelude includes it, with some of its names changed.
            if !self.is_cuda {
                options.extend(["-include", "hip/hip_runtime.h"].map(OsString::from));
            }
        }
        options.extend(self.options.iter().cloned());
        if let Some(folder) = install.include_dir() {
            options.extend(["-I".into(), folder.into()]);
        }
        Ok(options)
    }

    /// What the compiler is given besides options, in lists.
    fn texts(&self) -> [Vec<&str>; 3] {
        let headers = self
            .headers
            .iter()
            .flat_map(|(name, text)| [name.as_str(), text]);
        let expressions = self.expressions.iter().map(String::as_str);
        [
            vec![&self.name, &self.source],
            headers.collect(),
            expressions.collect(),
        ]
    }
}

/// The compiler writes each text to a file of its name, which must stay in the compiler's folder.
pub(super) fn file_name(name: &str) -> Result<CString> {
    let is_plain = |part| matches!(part, Component::Normal(_));
    if name.is_empty() || !Path::new(name).components().all(is_plain) {
        let reason = format_args!("{name:?} is not a relative file name without `.` or `..`");
        return Err(Error::invalid("compile", reason));
    }
    c_string("compile", "a file name", name)
}
