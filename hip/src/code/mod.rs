//! Machine code for GPUs, checked and not yet loaded.

mod bundle;
mod declared;
mod embedded;
mod image;
mod scalar;
mod target_id;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) use bundle::is_bundle;
pub(crate) use declared::{Declared, Signatures, signatures};
pub(crate) use embedded::embedded_targets;
pub(crate) use image::{Image, Parameter};
pub use scalar::Scalar;
pub use target_id::SPIRV;
pub(crate) use target_id::{best_fit, runs_on};

use crate::{Error, ErrorKind, Result};

/// The symbol that each of a program's name expressions stands for.
pub(crate) type LoweredNames = BTreeMap<String, String>;

/// Machine code for one kind of GPU or several, from [`rtc`](crate::rtc) or from a file.
///
/// It belongs to no GPU: [`Device::load`](crate::Device::load) makes a [`Module`](crate::Module)
/// of it. Clones share the bytes.
#[derive(Clone)]
pub struct CodeObject(Arc<Contents>);

#[derive(Clone)]
struct Contents {
    bytes: Arc<[u8]>,
    images: Vec<Arc<Image>>,
    names: LoweredNames,
    signatures: Signatures,
    log: String,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Compiler,
    Cache,
    /// Somebody has vouched for it with `unsafe`.
    Prebuilt,
}

impl CodeObject {
    /// Takes what `hipcc --genco` or [`as_bytes`](Self::as_bytes) gave: an ELF code object, or an
    /// offload bundle of them, which may be compressed. A bundle's SPIR-V (`amdgcnspirv`) serves
    /// the GPUs that it has no machine code for, on a ROCm that can compile it.
    ///
    /// # Errors
    ///
    /// If the bytes are empty, cut short or of another format, such as PTX.
    ///
    /// # Safety
    ///
    /// The code is a compiler's intact output. Only its outline can be checked: ROCm's loader
    /// trusts the rest, and runs the code's device constructors and destructors.
    #[doc(alias = "hipModuleLoadFatBinary")]
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::prebuilt(bytes).map_err(|reason| Error::invalid("CodeObject::from_bytes", reason))
    }

    /// Reads a file, usually named `.hsaco` or `.co`. See [`from_bytes`](Self::from_bytes).
    ///
    /// # Safety
    ///
    /// As for [`from_bytes`](Self::from_bytes).
    #[doc(alias("hipModuleLoad", "hipLibraryLoadFromFile"))]
    pub unsafe fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        std::fs::read(path)
            .map_err(|error| error.to_string())
            .and_then(|bytes| Self::prebuilt(&bytes))
            .map_err(|reason| {
                let reason = format_args!("{}: {reason}", path.display());
                Error::invalid("CodeObject::from_file", reason)
            })
    }

    fn prebuilt(bytes: &[u8]) -> Result<Self, String> {
        Self::new(
            bytes,
            LoweredNames::new(),
            Signatures::new(),
            String::new(),
            Origin::Prebuilt,
        )
    }

    /// The same code, for whose constructors somebody has vouched.
    pub(crate) fn vouched(&self) -> Self {
        Self(Arc::new(Contents {
            origin: Origin::Prebuilt,
            ..Contents::clone(&self.0)
        }))
    }

    pub(crate) fn names(&self) -> &LoweredNames {
        &self.0.names
    }

    pub(crate) fn signatures(&self) -> &Signatures {
        &self.0.signatures
    }

    pub(crate) fn new(
        bytes: &[u8],
        names: LoweredNames,
        signatures: Signatures,
        log: String,
        origin: Origin,
    ) -> Result<Self, String> {
        let bytes = Arc::<[u8]>::from(bytes);
        let images = match is_bundle(&bytes) {
            true => bundle::unpack(&bytes)?,
            false => vec![Image::parse(bytes.clone())?],
        };
        Ok(Self(Arc::new(Contents {
            images: images.into_iter().map(Arc::new).collect(),
            bytes,
            names,
            signatures,
            log,
            origin,
        })))
    }

    /// The code as a file would hold it. Lowered names and the log are not part of that.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// What it has code for, such as `gfx90a:xnack-` and `gfx11-generic`.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.0.images.iter().map(|image| image.target.as_str())
    }

    /// The compiler's warnings and remarks, also when the code came from the cache.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    /// Whether it came from the disk cache, and the compiler did not run.
    pub fn is_from_cache(&self) -> bool {
        self.0.origin == Origin::Cache
    }

    /// The symbol that a [name expression](crate::rtc::Program::name_expression) stands for.
    #[doc(alias = "hiprtcGetLoweredName")]
    pub fn lowered_name(&self, expression: &str) -> Option<&str> {
        self.0.names.get(expression).map(String::as_str)
    }

    /// The image that suits a GPU best.
    pub(crate) fn image_for(&self, gpu: &str) -> Result<&Arc<Image>> {
        let images = self
            .0
            .images
            .iter()
            .map(|image| (image.target.as_str(), image));
        let Some((_, image)) = best_fit(images, gpu) else {
            let targets = self.targets().collect::<Vec<_>>().join(", ");
            let reason = format_args!("no code for {gpu}, has {targets}");
            return Err(Error::refused("load", ErrorKind::NotSupported, reason));
        };
        if image.has_constructors && self.0.origin != Origin::Prebuilt {
            let reason = "the code has device constructors or destructors, which would run with \
                          no launch; vouch for them by passing it through CodeObject::from_bytes";
            return Err(Error::invalid("load", reason));
        }
        Ok(image)
    }
}

impl fmt::Debug for CodeObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let targets: Vec<_> = self.targets().collect();
        write!(
            f,
            "CodeObject({} bytes for {targets:?})",
            self.0.bytes.len()
        )
    }
}
