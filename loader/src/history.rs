//! What a binding crate knows of the other versions of its library.

use std::ffi::{CString, c_void};
use std::ptr::NonNull;

use crate::{Error, ErrorKind, Loaded, Release};

/// How a library's functions differ between releases. Lists of names are separated by spaces.
#[derive(Debug)]
pub struct History {
    /// The release of ROCm whose headers the bindings are from.
    pub release: &'static str,
    /// The [ABI version](Loaded::abi_version) of the library in that release.
    pub abi: u32,
    /// Releases, each with the functions that it added.
    pub added: &'static [(&'static str, &'static str)],
    /// ABI versions and their first releases, each with the functions whose signature it changed.
    pub changed: &'static [(u32, &'static str, &'static str)],
    /// The functions that take a struct, whose layout a later ABI version may change.
    pub with_structs: &'static str,
}

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

impl History {
    /// The release since which `name` is as declared, unless that is ROCm 6.0 or is not known.
    pub fn since(&self, name: &str) -> Option<&'static str> {
        let changed = (self.changed.iter()).map(|&(_, release, names)| (release, names));
        let mut releases = changed.chain(self.added.iter().copied());
        Some(releases.find(|(_, names)| lists(names, name))?.0)
    }

    /// Whether `name` came after the release of the headers.
    pub fn is_later_than_the_headers(&self, name: &str) -> bool {
        self.since(name).and_then(Release::parse) > Release::parse(self.release)
    }

    /// The address of `name`, if `loaded` has it and it can be called as declared.
    pub(crate) fn find(&self, loaded: &Loaded, name: &str) -> Result<NonNull<c_void>, Error> {
        let (library, path) = (loaded.library(), loaded.path().display());
        let refuse = |kind, summary| Err(Error::of_function(kind, library, name, summary));
        let (known, abi) = (self.release, loaded.abi_version().unwrap_or(self.abi));
        let is_newer = abi > self.abi;
        if is_newer && lists(self.with_structs, name) {
            let summary = format!(
                "`{name}` was not called: it takes a struct as ROCm {known} has it, which may have \
                 changed in the newer {library} at {path}; update these bindings"
            );
            return refuse(ErrorKind::TooNew, summary);
        }
        let differs =
            (self.changed.iter()).any(|&(from, _, names)| abi < from && lists(names, name));
        // An identifier has no NUL in it.
        let address = loaded.symbol(&CString::new(name).unwrap_or_default());
        if address.is_ok() && !differs {
            return address;
        }
        let needed = match self.since(name) {
            Some(release) if !is_newer => format!("{release} or later"),
            _ => format!("{known}, whose headers declare it"),
        };
        let has = match address {
            Ok(_) => "has it with other parameters",
            Err(_) => "does not have it",
        };
        let summary = format!("`{name}` needs ROCm {needed}: {library} at {path} {has}");
        refuse(ErrorKind::MissingSymbol, summary)
    }
}
