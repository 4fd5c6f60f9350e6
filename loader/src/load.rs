//! Opens each library once, with its dependencies from the same install.

use std::ffi::{CStr, c_void};
use std::path::Path;
use std::ptr::NonNull;
use std::sync::OnceLock;

use crate::error::Rejection;
use crate::install::{is_same_file, real_path};
use crate::os::{self, Handle};
use crate::search::{Candidate, search};
use crate::{Error, ErrorKind, Install, Library, Origin, setting};

/// How the file names of ROCm's own libraries start. Others are left to the dynamic linker.
const ROCM_PREFIXES: [&str; 5] = ["libamd_", "libhip", "libhsa", "librccl", "libroc"];

static OUTCOMES: [OnceLock<Result<Loaded, Error>>; Library::ALL.len()] =
    [const { OnceLock::new() }; _];

/// A library that is open, and stays so until the process ends.
#[derive(Debug)]
pub struct Loaded {
    library: Library,
    candidate: Candidate,
    handle: &'static Handle,
}

impl Loaded {
    /// The file that the dynamic linker mapped, with links resolved.
    pub fn path(&self) -> &Path {
        &self.candidate.path
    }

    /// The install that it belongs to, which knows the headers' folder and the release.
    pub fn install(&self) -> &Install {
        &self.candidate.install
    }

    /// What led the search to it.
    pub fn origin(&self) -> Origin {
        self.candidate.origin
    }

    /// The version of its binary interface: the 5 of `librocblas.so.5`.
    pub fn abi_version(&self) -> Option<u32> {
        self.candidate.major
    }

    /// The address of an exported function, which also tells whether this version has it.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::MissingSymbol`] if it has none of that name.
    pub fn symbol(&self, name: &CStr) -> Result<NonNull<c_void>, Error> {
        self.handle.symbol(name).ok_or_else(|| {
            Error::missing_symbol(self.library, self.path(), name.to_string_lossy().into())
        })
    }

    pub(crate) fn candidate(&self) -> &Candidate {
        &self.candidate
    }
}

/// How the load of `library` ended, if it has.
pub(crate) fn outcome(library: Library) -> Option<&'static Result<Loaded, Error>> {
    OUTCOMES[library as usize].get()
}

pub(crate) fn load(library: Library) -> Result<&'static Loaded, Error> {
    let outcome = OUTCOMES[library as usize].get_or_init(|| {
        setting::make_final();
        let hip = library.follows_hip().then(|| load(Library::Hip));
        let hip = hip.transpose()?;
        search(library, hip.map(Loaded::candidate), |candidate| {
            open(library, candidate, hip)
        })
    });
    outcome.as_ref().map_err(Error::clone)
}

fn open(
    library: Library,
    mut candidate: Candidate,
    hip: Option<&Loaded>,
) -> Result<Loaded, Rejection> {
    let mut dependencies = Dependencies {
        install: &candidate.install,
        expected: Vec::new(),
        handles: Vec::new(),
    };
    let in_process = match candidate.origin {
        Origin::Process => crate::search::mapped(library).and_then(|file| Handle::mapped(&file)),
        _ => None,
    };
    let handle = match in_process {
        Some(handle) => handle,
        None => {
            dependencies.open(&candidate.linkage.needed);
            Handle::open(&candidate.path)?
        }
    };
    // ROCm's libraries register exit handlers and GPU code as they load, so even one that is
    // refused below is never closed.
    let handle = &*Box::leak(Box::new(handle));

    if handle.symbol(library.marker()).is_none() {
        let marker = library.marker().to_string_lossy();
        let reason = format!("it is not {library}, for it has no `{marker}`");
        return Err(Rejection::new(ErrorKind::Unloadable, reason));
    }
    dependencies.check()?;
    // A look-up goes on into a library's dependencies, so this finds the HIP that it will call.
    if let Some(hip) = hip
        && let Some(bound) = handle.symbol(Library::Hip.marker())
        && Some(bound) != hip.handle.symbol(Library::Hip.marker())
    {
        let reason = format!("it is bound to another HIP than {}", hip.path().display());
        return Err(Rejection::new(ErrorKind::Conflict, reason));
    }
    if let Some(path) = handle.path() {
        candidate.path = real_path(&path);
    }
    Ok(Loaded {
        library,
        candidate,
        handle,
    })
}

/// The ROCm libraries that a library needs, opened ahead of it by their paths.
///
/// The dynamic linker reuses what is open before it searches, so `LD_LIBRARY_PATH` cannot swap in
/// those of another install, and an install without a run path works wherever it lies.
struct Dependencies<'a> {
    install: &'a Install,
    expected: Vec<String>,
    /// Held until the library itself holds them, and released if it fails to open.
    handles: Vec<Handle>,
}

impl Dependencies<'_> {
    fn open(&mut self, needed: &[String]) {
        for name in needed {
            if ROCM_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                && !self.expected.contains(name)
                && !os::is_mapped(name)
                && let Some(file) = self.install.file_named(name)
            {
                self.expected.push(name.clone());
                // A failure shows when the library itself is opened, or else in `check`.
                if let Ok(linkage) = os::read_linkage(&file) {
                    self.open(&linkage.needed);
                    self.handles.extend(Handle::open(&file));
                }
            }
        }
    }

    /// Compares what was really mapped with what the install has.
    fn check(&self) -> Result<(), Rejection> {
        for file in os::mapped_files() {
            if let Some(name) = self.expected.iter().find(|name| file.ends_with(name))
                && let Some(own) = self.install.file_named(name)
                && !is_same_file(&own, &file)
            {
                let (file, own) = (file.display(), own.display());
                let reason = format!("the dynamic linker gave it {file} in place of {own}");
                return Err(Rejection::new(ErrorKind::Conflict, reason));
            }
        }
        Ok(())
    }
}
