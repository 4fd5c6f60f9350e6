//! One ELF code object: whether it is whole, and what its metadata says.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use elf::endian::LittleEndian;
use elf::note::Note;
use elf::{ElfBytes, ParseError, abi};
use rmpv::Value;

use super::target_id::SPIRV;

const NT_AMDGPU_METADATA: u64 = 32;

type Elf<'a> = ElfBytes<'a, LittleEndian>;

/// Machine code for one target.
pub(crate) struct Image {
    /// HIP takes no length, and finds the end from the tables that [`Self::parse`] has checked.
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) target: String,
    pub(crate) kernels: BTreeMap<String, Arc<[Parameter]>>,
    /// Whether loading or unloading it runs a kernel.
    pub(super) has_constructors: bool,
}

/// What a kernel takes, or is given, in one position: a pointer, or a value's size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Parameter(u32);

impl Parameter {
    pub(crate) const BITS: u32 = 24;
    pub(crate) const POINTER: Self = Self((1 << Self::BITS) - 1);

    /// No argument comes near the size that stands for a pointer.
    #[inline]
    pub(crate) fn value(bytes: u32) -> Self {
        Self(bytes.min(Self::POINTER.0 - 1))
    }

    pub(crate) const fn to_bits(self) -> u32 {
        self.0
    }

    /// From the lowest [`BITS`](Self::BITS).
    #[inline]
    pub(crate) fn from_bits(bits: u32) -> Self {
        Self(bits & Self::POINTER.0)
    }

    #[inline]
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::POINTER => size_of::<u64>(),
            Self(bytes) => bytes as usize,
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::POINTER => f.write_str("a pointer"),
            Self(1) => f.write_str("1 byte"),
            Self(bytes) => write!(f, "{bytes} bytes"),
        }
    }
}

impl Image {
    /// The SPIR-V in a bundle, all of which HIP is given.
    pub(super) fn of_spirv(bundle: Arc<[u8]>) -> Self {
        Self {
            bytes: bundle,
            target: SPIRV.into(),
            kernels: BTreeMap::new(),
            // It may have.
            has_constructors: true,
        }
    }

    /// Whether `kernels` tells what it has, which for SPIR-V is not known.
    pub(crate) fn lists_kernels(&self) -> bool {
        self.target != SPIRV
    }

    pub(super) fn parse(bytes: Arc<[u8]>) -> Result<Self, String> {
        if !bytes.starts_with(&abi::ELFMAGIC) {
            return Err(what_else(&bytes).into());
        }
        let damaged = |error| format!("the code object is cut short or damaged ({error})");
        let file = Elf::minimal_parse(&bytes).map_err(damaged)?;
        if file.ehdr.e_machine != abi::EM_AMDGPU {
            let machine = file.ehdr.e_machine;
            return Err(format!(
                "this is not code for an AMD GPU, but for ELF machine {machine}"
            ));
        } else if file.ehdr.e_type != abi::ET_DYN {
            return Err("the code object has not been linked".into());
        }
        let mut image = Self {
            bytes: bytes.clone(),
            target: String::new(),
            kernels: BTreeMap::new(),
            has_constructors: false,
        };
        // Code that was linked from several parts has a note for each.
        for mut note in metadata_notes(&file).map_err(damaged)? {
            let metadata = rmpv::decode::read_value_with_max_depth(&mut note, 32).ok();
            metadata
                .and_then(|metadata| image.add(&metadata))
                .ok_or("the code object's metadata is damaged, or older than version 4")?;
        }
        match image.target.is_empty() {
            true => Err("the code object has no metadata of version 4 or later".into()),
            false => Ok(image),
        }
    }

    /// The name of the largest variable at the address of `symbol`, and the size of `symbol` itself.
    pub(crate) fn variable_under(&self, symbol: &str) -> Option<(&str, usize)> {
        let file = Elf::minimal_parse(&self.bytes).ok()?;
        let (symbols, names) = file.dynamic_symbol_table().ok()??;
        let variables = || {
            let objects = symbols
                .iter()
                .filter(|it| it.st_symtype() == abi::STT_OBJECT);
            objects.filter_map(|it| Some((names.get(it.st_name as usize).ok()?, it)))
        };
        let (_, wanted) = variables().find(|(name, _)| *name == symbol)?;
        let twins = variables().filter(|(_, it)| it.st_value == wanted.st_value);
        let (name, _) = twins.max_by_key(|(_, it)| it.st_size)?;
        Some((name, wanted.st_size.try_into().ok()?))
    }

    fn add(&mut self, metadata: &Value) -> Option<()> {
        // The target id follows the four parts of a triple.
        self.target = (metadata["amdhsa.target"].as_str()?.splitn(5, '-').nth(4)?).to_owned();
        for kernel in list(&metadata["amdhsa.kernels"]) {
            if matches!(kernel[".kind"].as_str(), Some("init" | "fini")) {
                self.has_constructors = true;
                continue;
            }
            let mut parameters = Vec::new();
            for argument in list(&kernel[".args"]) {
                match argument[".value_kind"].as_str()? {
                    kind if kind.starts_with("hidden_") => {}
                    "global_buffer" => parameters.push(Parameter::POINTER),
                    _ => parameters.push(Parameter::value(
                        argument[".size"].as_u64()?.try_into().ok()?,
                    )),
                }
            }
            self.kernels
                .insert(kernel[".name"].as_str()?.to_owned(), parameters.into());
        }
        Some(())
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Also checks that every segment and section lies inside the file.
fn metadata_notes<'a>(file: &Elf<'a>) -> Result<Vec<&'a [u8]>, ParseError> {
    for segment in file.segments().into_iter().flatten() {
        file.segment_data(&segment)?;
    }
    let mut notes = Vec::new();
    for section in file.section_headers().into_iter().flatten() {
        file.section_data(&section)?;
        if section.sh_type == abi::SHT_NOTE {
            notes.extend(
                file.section_data_as_notes(&section)?
                    .filter_map(|note| match note {
                        Note::Unknown(note) if note.n_type == NT_AMDGPU_METADATA => Some(note.desc),
                        _ => None,
                    }),
            );
        }
    }
    Ok(notes)
}

/// Names what is often mistaken for a code object.
fn what_else(bytes: &[u8]) -> &'static str {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    if bytes.is_empty() {
        "the code object is empty"
    } else if start.contains(".target sm_") {
        "this is PTX, which only NVIDIA's GPUs run; compile the kernel's source for an AMD GPU"
    } else if bytes.starts_with(b"BC\xc0\xde") {
        "this is LLVM bitcode; link it with rtc::Linker first"
    } else {
        "this is neither an ELF code object nor an offload bundle"
    }
}
