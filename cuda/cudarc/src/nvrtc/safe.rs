//! Compiling without `unsafe`.

use std::ffi::CString;
use std::fmt;
use std::path::PathBuf;

use super::result::{self, NvrtcError};
use crate::source::Source;

/// What a context loads as a module.
///
/// There is no PTX on AMD GPUs. What [`compile_ptx`] and the stand-in for cudaforge give is the CUDA
/// source with its options, which is compiled for the GPU that loads it and then cached on disk. It
/// can be saved and loaded as text, as PTX can. NVIDIA's PTX and cubins are refused when loaded.
#[derive(Clone, Debug)]
pub struct Ptx(pub(crate) Contents);

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    /// With a NUL at its end.
    Compiled(String),
    Text(String),
    File(PathBuf),
    Binary(#[cfg_attr(not(feature = "driver"), allow(dead_code))] Vec<u8>),
}

impl Ptx {
    /// The text or the AMD code object in a file, which is read when it is loaded.
    pub fn from_file<P: Into<PathBuf>>(path: P) -> Self {
        Self(Contents::File(path.into()))
    }

    /// Text that [`to_src`](Self::to_src) or a build script gave.
    pub fn from_src<S: Into<String>>(src: S) -> Self {
        Self(Contents::Text(src.into()))
    }

    /// An AMD code object or bundle, which ROCm's loader will trust to be intact.
    pub fn from_binary(data: Vec<u8>) -> Self {
        Self(Contents::Binary(data))
    }

    /// Its text.
    ///
    /// # Panics
    ///
    /// As in cudarc, if it is binary or its file cannot be read.
    pub fn to_src(&self) -> String {
        match &self.0 {
            Contents::Compiled(text) => text.trim_end_matches('\0').into(),
            Contents::Text(text) => text.clone(),
            Contents::File(path) => std::fs::read_to_string(path)
                .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display())),
            Contents::Binary(_) => panic!("a binary module has no text"),
        }
    }

    /// Its text with a NUL at the end, if it came from [`compile_ptx`].
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Contents::Compiled(text) => Some(text.as_bytes()),
            _ => None,
        }
    }
}

impl<S: Into<String>> From<S> for Ptx {
    fn from(text: S) -> Self {
        Self::from_src(text)
    }
}

/// Compiles CUDA source with the default options.
pub fn compile_ptx<S: AsRef<str>>(src: S) -> Result<Ptx, CompileError> {
    compile_ptx_with_opts(src, CompileOptions::default())
}

/// Compiles CUDA source. An option that has no translation is an error.
pub fn compile_ptx_with_opts<S: AsRef<str>>(
    src: S,
    opts: CompileOptions,
) -> Result<Ptx, CompileError> {
    let source = Source {
        options: opts.words(),
        name: opts.name,
        text: src.as_ref().into(),
        ..Source::default()
    };
    match result::check(&source) {
        Ok(_) => Ok(Ptx(Contents::Compiled(source.to_text() + "\0"))),
        Err((nvrtc, log)) => Err(CompileError::CompileError {
            nvrtc,
            options: source.options,
            log: CString::new(log.replace('\0', "")).unwrap_or_default(),
        }),
    }
}

/// Why a source gave no [`Ptx`]. Only [`CompileError`](Self::CompileError) arises here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CompileError {
    /// The program could not be made.
    CreationError(NvrtcError),
    /// The compiler failed, or is not installed.
    CompileError {
        /// The status.
        nvrtc: NvrtcError,
        /// The options, as NVRTC would take them.
        options: Vec<String>,
        /// The compiler's messages.
        log: CString,
    },
    /// The log could not be had.
    GetLogError(NvrtcError),
    /// The result could not be had.
    GetPtxError(NvrtcError),
    /// The program could not be freed.
    DestroyError(NvrtcError),
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CompileError { log, .. } => f.write_str(&log.to_string_lossy()),
            other => write!(f, "{other:?}"),
        }
    }
}

impl std::error::Error for CompileError {}

/// NVRTC's options.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CompileOptions {
    /// Whether subnormal `f32` values become zero.
    pub ftz: Option<bool>,
    /// Square roots are precise either way.
    pub prec_sqrt: Option<bool>,
    /// Quotients are precise either way.
    pub prec_div: Option<bool>,
    /// Whether a product and a sum may be fused.
    pub fmad: Option<bool>,
    /// Further options, as NVRTC takes them.
    pub options: Vec<String>,
    /// As in cudarc, this only allows fusing.
    pub use_fast_math: Option<bool>,
    /// A limit on NVIDIA's registers, which AMD's compiler has no use for.
    pub maxrregcount: Option<usize>,
    /// Folders with headers. Those that stand in for CUDA's own come first.
    pub include_paths: Vec<String>,
    /// NVIDIA's architecture. The code is always for the GPU that loads it.
    pub arch: Option<&'static str>,
    /// The file name in the compiler's messages.
    pub name: Option<String>,
}

impl CompileOptions {
    fn words(&self) -> Vec<String> {
        let fmad = self.use_fast_math.filter(|&is_on| is_on).or(self.fmad);
        let switches = [("ftz", self.ftz), ("fmad", fmad)].into_iter();
        let switches = switches.filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
        let folders = (self.include_paths.iter()).map(|path| format!("--include-path={path}"));
        (switches.chain(folders).chain(self.options.clone())).collect()
    }
}
