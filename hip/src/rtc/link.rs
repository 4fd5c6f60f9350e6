//! Linking separately compiled programs into one code object.

use std::ffi::{CString, c_void};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use hip_sys::{hipJitInputType, hipJitOption, hiprtcLinkState};

use super::raw::pointers;
use super::{Output, trial};
use crate::call::c_string;
use crate::code::{LoweredNames, Origin, Signatures, is_bundle};
use crate::{CodeObject, Device, Error, Result};

/// A program that is compiled and not yet linked, from
/// [`Program::compile_bitcode`](super::Program::compile_bitcode).
#[derive(Clone)]
pub struct Bitcode {
    pub(super) output: Output,
    pub(super) signatures: Signatures,
    pub(super) target: String,
}

impl Bitcode {
    /// The LLVM bitcode, as a `.bc` file would hold it.
    pub fn as_bytes(&self) -> &[u8] {
        &self.output.code
    }

    /// The compiler's warnings and remarks.
    pub fn log(&self) -> &str {
        &self.output.log
    }
}

impl fmt::Debug for Bitcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Bitcode({} bytes for {})",
            self.as_bytes().len(),
            self.target
        )
    }
}

/// Links bitcode into a [`CodeObject`], optimising across the parts.
///
/// ```no_run
/// # use hip::rtc::{Linker, Program};
/// # let device = hip::Device::new(0)?;
/// let caller = r#"__device__ int seven(); extern "C" __global__ void set(int* x) { *x = seven(); }"#;
/// let caller = Program::new(caller).compile_bitcode(device)?;
/// let callee = Program::new("__device__ int seven() { return 7; }").compile_bitcode(device)?;
/// let code = Linker::new().bitcode(&caller).bitcode(&callee).link(device)?;
/// # Ok::<(), hip::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[doc(alias("hiprtcLinkCreate", "hiprtcLinkDestroy"))]
#[must_use]
pub struct Linker<'a> {
    inputs: Vec<Input<'a>>,
    options: Vec<String>,
}

#[derive(Clone, Debug)]
enum Input<'a> {
    Compiled(&'a Bitcode),
    Bytes(&'a [u8]),
    File(PathBuf),
}

impl<'a> Linker<'a> {
    /// A linker with no input yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a compiled program. Its name expressions carry over.
    #[doc(alias = "hiprtcLinkAddData")]
    pub fn bitcode(mut self, bitcode: &'a Bitcode) -> Self {
        self.inputs.push(Input::Compiled(bitcode));
        self
    }

    /// Adds LLVM bitcode, an offload bundle of it, or an archive of such bundles.
    ///
    /// # Safety
    ///
    /// The bytes are a compiler's intact output for the GPU that they are linked for. LLVM trusts
    /// them.
    pub unsafe fn bytes(mut self, bytes: &'a [u8]) -> Self {
        self.inputs.push(Input::Bytes(bytes));
        self
    }

    /// Adds a file, which [`link`](Self::link) reads. See [`bytes`](Self::bytes).
    ///
    /// # Safety
    ///
    /// As for [`bytes`](Self::bytes).
    #[doc(alias = "hiprtcLinkAddFile")]
    pub unsafe fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.inputs.push(Input::File(path.into()));
        self
    }

    /// Adds an option for the step from bitcode to machine code, such as `-O1`. See
    /// [`Program::option`](super::Program::option).
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Links the inputs for a GPU. The result is not cached.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Compilation`](crate::ErrorKind::Compilation) if a symbol is missing or defined
    /// twice. hipRTC gives no log for that; `AMD_COMGR_REDIRECT_LOGS=stderr` prints one.
    #[doc(alias = "hiprtcLinkComplete")]
    pub fn link(&self, device: Device) -> Result<CodeObject> {
        if self.inputs.is_empty() {
            return Err(Error::invalid("link", "there is nothing to link"));
        }
        let target = device.target()?.to_string();
        // hipRTC links for the current device.
        let _current = device.enter()?;
        let options = ["-O3"]
            .into_iter()
            .chain(self.options.iter().map(String::as_str));
        let options = options.map(|option| c_string("link", "an option", option));
        let options = options.collect::<Result<Vec<_>>>()?;
        #[cfg(target_os = "linux")]
        super::alias::ensure_hip_is_found()?;
        trial::check_llvm_options("link", &options, || drop(self.run(&options, &target)))?;
        let _compiler = trial::use_compiler();
        self.run(&options, &target)
    }

    fn run(&self, options: &[CString], target: &str) -> Result<CodeObject> {
        let options = pointers(options);
        // SAFETY: the options are C strings, and are dropped after the state.
        let state = unsafe { State::new(&options)? };
        super::comgr::check_target("link", target)?;
        let (mut names, mut signatures) = (LoweredNames::new(), Signatures::new());
        for (index, input) in self.inputs.iter().enumerate() {
            if let Input::Compiled(bitcode) = input {
                if bitcode.target != target {
                    let reason = format_args!("{bitcode:?} cannot be linked for {target}");
                    return Err(Error::invalid("link", reason));
                }
                names.extend(bitcode.output.names.clone());
                signatures.extend(bitcode.signatures.clone());
            }
            state.add(index, input)?;
        }
        CodeObject::new(
            state.complete()?,
            names,
            signatures,
            String::new(),
            Origin::Compiler,
        )
        .map_err(|reason| Error::invalid("link", reason))
    }
}

struct State(hiprtcLinkState);

impl State {
    /// # Safety
    ///
    /// `options` are C strings, and they and their list outlive the state.
    unsafe fn new(options: &[*const std::ffi::c_char]) -> Result<Self> {
        let mut keys = [
            hipJitOption::hipJitOptionIRtoISAOptExt,
            hipJitOption::hipJitOptionIRtoISAOptCountExt,
        ];
        let mut values: [*mut c_void; 2] = [
            options.as_ptr().cast_mut().cast(),
            std::ptr::without_provenance_mut(options.len()),
        ];
        let mut raw = null_mut();
        // SAFETY: each key has its value, which hipRTC only reads, and it writes one handle.
        unsafe {
            rtc_call!(hiprtcLinkCreate(
                2,
                keys.as_mut_ptr(),
                values.as_mut_ptr(),
                &raw mut raw
            ))?
        };
        Ok(Self(raw))
    }

    fn add(&self, index: usize, input: &Input<'_>) -> Result<()> {
        let bytes = match input {
            Input::Compiled(bitcode) => bitcode.as_bytes(),
            Input::Bytes(bytes) => bytes,
            Input::File(path) => return self.add_file(path),
        };
        let name = format!("input{}", index + 1);
        let (kind, name) = (
            kind_of(bytes, &name)?,
            CString::new(name).unwrap_or_default(),
        );
        let (data, len) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
        // SAFETY: hipRTC copies `len` bytes, which are its own output or were vouched for.
        unsafe {
            rtc_call!(hiprtcLinkAddData(
                self.0,
                kind,
                data,
                len,
                name.as_ptr(),
                0,
                null_mut(),
                null_mut()
            ))
        }
    }

    fn add_file(&self, path: &Path) -> Result<()> {
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(32).read_to_end(&mut start))
            .map_err(|error| Error::invalid("link", format_args!("{}: {error}", path.display())))?;
        let kind = kind_of(&start, path.display())?;
        let path = c_string("link", "a path", path.as_os_str().as_encoded_bytes())?;
        // SAFETY: the path is a C string, and the file was vouched for.
        unsafe {
            rtc_call!(hiprtcLinkAddFile(
                self.0,
                kind,
                path.as_ptr(),
                0,
                null_mut(),
                null_mut()
            ))
        }
    }

    fn complete(&self) -> Result<&[u8]> {
        let (mut code, mut len) = (null_mut(), 0);
        // SAFETY: hipRTC writes the address and size of bytes that live as long as the state.
        unsafe {
            rtc_call!(hiprtcLinkComplete(self.0, &raw mut code, &raw mut len))?;
            Ok(if len == 0 {
                &[]
            } else {
                std::slice::from_raw_parts(code.cast(), len)
            })
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: the state is ours, and this is its last use.
        let _ = unsafe { rtc_call!(hiprtcLinkDestroy(self.0)) };
    }
}

fn kind_of(start: &[u8], name: impl fmt::Display) -> Result<hipJitInputType> {
    if start.starts_with(b"BC\xc0\xde") {
        Ok(hipJitInputType::hipJitInputLLVMBitcode)
    } else if is_bundle(start) {
        Ok(hipJitInputType::hipJitInputLLVMBundledBitcode)
    } else if start.starts_with(b"!<arch>\n") {
        Ok(hipJitInputType::hipJitInputLLVMArchivesOfBundledBitcode)
    } else {
        let reason = format_args!("{name} is not LLVM bitcode, or a bundle or an archive of it");
        Err(Error::invalid("link", reason))
    }
}
