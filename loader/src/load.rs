//! Opens each library once, with its dependencies from the same install.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::OnceLock;

use crate::error::Rejection;
use crate::install::{entries_named, is_same_file, real_path};
use crate::os::{self, Handle};
use crate::platform::{Platform, is_named, is_rocms};
use crate::search::{Candidate, ensure_exists, search};
use crate::{Error, ErrorKind, Install, Library, Origin, setting};

/// HIP exports this from ROCm 6 on.
const SINCE_ROCM_6: &CStr = c"hipGetDevicePropertiesR0600";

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
    /// Which library it is.
    pub fn library(&self) -> Library {
        self.library
    }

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

    /// The version of its binary interface: the 5 of `librocblas.so.5`, the 7 of `amdhip64_7.dll`.
    ///
    /// `None` where no name carries it, as with `rocblas.dll`.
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
            let (library, name) = (self.library, name.to_string_lossy());
            let summary = format!("{library} at {} has no `{name}`", self.path().display());
            Error::of_function(ErrorKind::MissingSymbol, library, &name, summary)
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
        ensure_exists(library)?;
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
        failure: None,
    };
    let in_process = match candidate.origin {
        Origin::Process => crate::search::mapped(library).and_then(|file| Handle::mapped(&file)),
        _ => None,
    };
    let handle = match in_process {
        Some(handle) => handle,
        None => {
            dependencies.open(&candidate.linkage.needed);
            let cause = dependencies.failure.take();
            dependencies.open(&opened_by_name(library, &candidate.install));
            // The linker would call a dependency that failed absent, and not say what that lacks.
            Handle::open(&candidate.path).map_err(|rejection| cause.unwrap_or(rejection))?
        }
    };
    // ROCm's libraries register exit handlers and GPU code as they load, so even one that is
    // refused below is never closed.
    let handle = &*Box::leak(Box::new(handle));
    std::mem::take(&mut dependencies.handles).leak();

    if handle.symbol(library.marker()).is_none() {
        let marker = library.marker().to_string_lossy();
        let reason = format!("it is not {library}, for it has no `{marker}`");
        return Err(Rejection::new(ErrorKind::Unloadable, reason));
    }
    // A wheel may have taken the version out of both the file's name and its soname.
    if library == Library::Hip && candidate.major.is_none() && handle.symbol(SINCE_ROCM_6).is_none()
    {
        let symbol = SINCE_ROCM_6.to_string_lossy();
        let reason = format!("it is from ROCm 5 or earlier, for it has no `{symbol}`");
        return Err(Rejection::new(ErrorKind::TooOld, reason));
    }
    dependencies.check()?;
    // On Linux a look-up goes on into a library's dependencies, so this finds the HIP that it will
    // call. Windows binds by the file's name, which the search has compared.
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

/// The names of the install's files that `library` will ask the system for once it runs.
fn opened_by_name(library: Library, install: &Install) -> Vec<String> {
    let mut files = Vec::new();
    for prefix in Platform::HOST.opened_by_name(library) {
        let dirs = install.lib_dirs().iter().filter(|_| !install.is_drivers());
        files.extend(dirs.flat_map(|dir| entries_named(dir, prefix)));
    }
    let name = |file: &PathBuf| Some(file.file_name()?.to_str()?.to_owned());
    files.iter().filter_map(name).collect()
}

/// The ROCm libraries that a library needs, opened ahead of it by their paths.
///
/// The dynamic linker reuses what is open before it searches, so `LD_LIBRARY_PATH` or System32
/// cannot swap in those of another install, and an install without a run path works wherever it lies.
struct Dependencies<'a> {
    install: &'a Install,
    expected: Vec<String>,
    /// Released if the library fails to open.
    handles: Vec<Handle>,
    /// Why the first one that failed did so.
    failure: Option<Rejection>,
}

impl Dependencies<'_> {
    fn open(&mut self, needed: &[String]) {
        for name in needed {
            if is_rocms(name)
                && !self.expected.contains(name)
                && !os::is_mapped(name)
                && let Some(file) = self.install.file_named(name)
            {
                self.expected.push(name.clone());
                let opened = os::read_linkage(&file).and_then(|linkage| {
                    self.open(&linkage.needed);
                    Handle::open(&file)
                });
                match opened {
                    Ok(handle) => self.handles.push(handle),
                    Err(Rejection { kind, reason }) => {
                        let reason = format!("its dependency {name} does not load: {reason}");
                        self.failure.get_or_insert(Rejection { kind, reason });
                    }
                }
            }
        }
    }

    /// Compares what was really mapped with what the install has.
    fn check(&self) -> Result<(), Rejection> {
        for file in os::mapped_files() {
            if let Some(name) = self.expected.iter().find(|name| is_named(&file, name))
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
