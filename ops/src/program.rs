//! Puts kernels together from their parts, and keeps those that are loaded.

use std::fmt::Write;
use std::sync::{PoisonError, RwLock};

use arrayvec::ArrayVec;
use hip::library::Kernels;
use hip::{Device, Kernel, rtc};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Result;
use crate::element::Type;
use crate::name::Name;
use crate::plan::{MAX_LEAVES, MAX_TERMS};
use crate::source::Source;

/// The size of every block.
pub(crate) const THREADS: usize = 256;
/// A kernel loops where there is more work than for so many blocks.
pub(crate) const MOST_BLOCKS: usize = 1 << 23;

const MAX_SETTINGS: usize = 4;

/// Kernels that are compiled together, to keep in a `static`.
pub(crate) struct Program {
    pub(crate) kernels: &'static [&'static str],
    /// Follows the source of the expression, if there is one.
    pub(crate) files: &'static [&'static str],
}

/// A name that a program's files use, and what it stands for.
#[derive(Clone, Copy)]
pub(crate) enum Setting {
    Type(&'static str, Type),
    Macro(&'static str, &'static str),
}

impl Setting {
    pub(crate) fn flag(name: &'static str, is_on: bool) -> Self {
        Self::Macro(name, if is_on { "true" } else { "false" })
    }
}

/// Tells one compiled program from another.
#[derive(Default)]
pub(crate) struct Key(ArrayVec<u64, { 3 + MAX_SETTINGS + MAX_LEAVES + MAX_TERMS }>);

impl Key {
    #[inline]
    pub(crate) fn push(&mut self, word: usize) {
        self.0.push(word as u64);
    }

    /// `detail` has 16 bits, and the rest of the hash tells our few names apart.
    #[inline]
    pub(crate) fn push_name(&mut self, name: &Name, detail: usize) {
        self.0.push(name.hash & !0xffff | detail as u64);
    }
}

static LOADED: RwLock<FxHashMap<Box<[u64]>, &'static [Kernel]>> =
    RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

impl Program {
    /// Its kernels, which are compiled or read from the disk cache the first time, and then stay
    /// loaded. Every use of a program has the same settings' names, in the same order.
    #[inline]
    pub(crate) fn load(
        &'static self,
        device: Device,
        settings: &[Setting],
        source: Option<&Source<'_, '_>>,
    ) -> Result<&'static [Kernel]> {
        // In a forked child the lock may be held for ever.
        hip::ensure_callable()?;
        let mut key = Key::default();
        key.push(std::ptr::from_ref(self).addr());
        key.push(device.ordinal());
        for setting in settings {
            match setting {
                Setting::Type(_, element) => key.push_name(element.name, 0),
                Setting::Macro(_, value) => key.push_name(&Name::new(value), 0),
            }
        }
        source.inspect(|source| source.add_to(&mut key));
        let known = LOADED
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key.0[..])
            .copied();
        known.map_or_else(|| self.compile(device, settings, source, &key), Ok)
    }

    #[cold]
    fn compile(
        &self,
        device: Device,
        settings: &[Setting],
        source: Option<&Source<'_, '_>>,
        key: &Key,
    ) -> Result<&'static [Kernel]> {
        let program = rtc::Program::new(self.text(settings, source));
        // Without contraction a result does not depend on how the compiler arranged its loop.
        let program = program.options(["-std=c++17", "-ffp-contract=off"]);
        let module = device.load(&program.compile(device)?)?;
        let kernels =
            (self.kernels.iter().map(|name| module.kernel(name))).collect::<Result<Vec<_>>>()?;
        let mut loaded = LOADED.write().unwrap_or_else(PoisonError::into_inner);
        Ok(loaded
            .entry(key.0[..].into())
            .or_insert_with(|| kernels.leak()))
    }

    fn text(&self, settings: &[Setting], source: Option<&Source<'_, '_>>) -> String {
        let mut text = Kernels::PREAMBLE.to_owned();
        _ = writeln!(
            text,
            "constexpr unsigned THREADS = {THREADS}, MOST_BLOCKS = {MOST_BLOCKS};"
        );
        text += include_str!("kernels/basics.hip");
        text += "namespace ops {\n";
        for setting in settings {
            _ = match setting {
                Setting::Type(name, element) => writeln!(text, "using {name} = {};", element.name),
                Setting::Macro(name, value) => writeln!(text, "#define {name} {value}"),
            };
        }
        text += include_str!("kernels/arithmetic.hip");
        text += include_str!("kernels/functions.hip");
        if let Some([before, after]) = source.map(Source::text) {
            text.extend([&before, include_str!("kernels/source.hip"), &after]);
        }
        text.extend(self.files.iter().copied());
        text + "}\n"
    }
}
