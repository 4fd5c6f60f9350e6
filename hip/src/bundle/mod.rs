//! Kernels that were built ahead, for several kinds of GPU.

pub(crate) mod format;
pub(crate) mod generated;
mod launchers;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use format::Entry;
pub use generated::{ConstPointer, MutPointer};
use once_cell::sync::OnceCell;

use crate::code::{SPIRV, best_fit};
use crate::rtc::Program;
use crate::runtime::lock;
use crate::{Device, Error, ErrorKind, Kernel, Module, Result};

/// Programs that `rocm-kernel-build` has compiled for a list of targets, with their source.
///
/// [`include_kernels!`](crate::include_kernels) gives a crate its own, with a type for each kernel.
/// A program is loaded on a GPU when it is first asked for, and stays loaded while the bundle lives.
/// The GPU gets the machine code that suits it best, or else SPIR-V if HIP can run that, or else the
/// source is compiled and kept in the [disk cache](crate::rtc::Cache).
pub struct Bundle {
    bytes: Cow<'static, [u8]>,
    /// By the program's name and the GPU's number.
    modules: Once<(String, usize), Module>,
    libraries: Once<String, Arc<launchers::Library>>,
}

/// Values that are each made once, with no lock on the others meanwhile.
struct Once<K, V>(Mutex<BTreeMap<K, Arc<OnceCell<V>>>>);

impl<K: Ord, V: Clone> Once<K, V> {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        crate::ensure_callable()?;
        let cell = lock(&self.0).entry(key).or_default().clone();
        cell.get_or_try_init(make).cloned()
    }
}

impl Bundle {
    /// The bundle in `bytes`, for a `static`. They are looked at when it is used.
    ///
    /// # Safety
    ///
    /// As for [`from_bytes`](Self::from_bytes).
    pub const unsafe fn from_static(bytes: &'static [u8]) -> Self {
        Self::new(Cow::Borrowed(bytes))
    }

    /// The bundle in `bytes`, as from a file.
    ///
    /// # Errors
    ///
    /// If they are no bundle, or are cut short. Damage inside a program shows when that is loaded.
    ///
    /// # Safety
    ///
    /// You trust whoever made the bundle as you would with a library: loading runs its constructors,
    /// and its options go to the compiler. Damage by accident is noticed.
    pub unsafe fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let bundle = Self::new(Cow::Owned(bytes.into()));
        format::decode(&bundle.bytes)?;
        Ok(bundle)
    }

    const fn new(bytes: Cow<'static, [u8]>) -> Self {
        Self {
            bytes,
            modules: Once::new(),
            libraries: Once::new(),
        }
    }

    /// The bundle as a file would hold it.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The names of its programs. That of a file is its path, as the build script gave it.
    pub fn programs(&self) -> Result<Vec<&str>> {
        Ok(format::decode(&self.bytes)?
            .iter()
            .map(|entry| entry.name)
            .collect())
    }

    /// The targets that a program was built for.
    pub fn targets(&self, program: &str) -> Result<Vec<&str>> {
        Ok(self
            .entry(program)?
            .codes
            .iter()
            .map(|(target, _)| *target)
            .collect())
    }

    /// The kernel with this name or name expression, from the one program that has it. Keep it,
    /// rather than look it up for each launch.
    pub fn kernel(&self, device: Device, name: &str) -> Result<Kernel> {
        let entries = format::decode(&self.bytes)?;
        let having = entries
            .iter()
            .filter(|entry| entries.len() == 1 || entry.kernels.contains(&name));
        let reason = match &Vec::from_iter(having.map(|entry| entry.name))[..] {
            [program] => return self.module(device, program)?.kernel(name),
            [] => format!("none of {:?} declares a kernel {name:?}", self.programs()?),
            several => format!("each of {several:?} has a kernel {name:?}; choose with `module`"),
        };
        Err(Error::invalid("Bundle::kernel", reason))
    }

    /// A program, loaded on `device`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`] if it has neither code for the GPU nor source, and
    /// [`ErrorKind::Compilation`] if the source does not compile.
    pub fn module(&self, device: Device, program: &str) -> Result<Module> {
        self.modules.get((program.into(), device.ordinal()), || {
            let (entry, gpu) = (self.entry(program)?, device.target()?);
            let what = |part: &str| format!("the {part} of {program}");
            if let Some((target, part)) = best_fit(entry.codes.iter().copied(), gpu.as_str()) {
                let code = format::unpack_code(part, &what(&format!("{target} code")))?;
                match device.load(&code) {
                    // Not every HIP knows SPIR-V, or the families.
                    Err(_)
                        if (target == SPIRV || target.contains("-generic"))
                            && !entry.source.is_empty() => {}
                    outcome => return outcome,
                }
            }
            if entry.source.is_empty() {
                let targets = Vec::from_iter(entry.codes.iter().map(|(target, _)| *target));
                return Err(not_built(
                    program,
                    "code",
                    gpu.as_str(),
                    &targets,
                    entry.remark,
                ));
            }
            let source = Program::decode(&format::unpack(entry.source, what("source"))?)?;
            device.load(&source.compile(device)?.vouched())
        })
    }

    fn entry(&self, program: &str) -> Result<Entry<'_>> {
        let found = format::decode(&self.bytes)?
            .into_iter()
            .find(|entry| entry.name == program);
        found.ok_or_else(|| {
            let all = self.programs().unwrap_or_default();
            Error::invalid(
                "Bundle",
                format_args!("it has no program {program:?}, only {all:?}"),
            )
        })
    }
}

fn not_built(program: &str, what: &str, gpu: &str, targets: &[&str], remark: &str) -> Error {
    let mut reason = format!("{program} has no {what} for {gpu}");
    if !targets.is_empty() {
        reason += &format!(", only for {}", targets.join(", "));
    }
    if !remark.is_empty() {
        reason += &format!("; when it was built, {remark}");
    }
    Error::refused("Bundle", ErrorKind::NotSupported, reason)
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let programs = self.programs().unwrap_or_default();
        write!(f, "Bundle({} bytes of {programs:?})", self.bytes.len())
    }
}
