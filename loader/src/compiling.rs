//! Keeps the load of a library with kernels apart from compilations.
//!
//! Once HIP has started, such a load holds the dynamic linker's lock while HIP waits for the
//! compiler's. A compilation takes the two the other way round.

use std::sync::{PoisonError, RwLock};

use crate::Library;

static COMPILATIONS: RwLock<()> = RwLock::new(());

/// To be held while `library` may compile. The thread must not take a second one meanwhile, nor
/// load another library.
#[inline]
pub fn pause_loads(library: Library) -> impl Sized {
    // A failure is kept for the library's first call.
    let _ = library.load();
    COMPILATIONS.read().unwrap_or_else(PoisonError::into_inner)
}

/// To be held while `library` is opened, if HIP may have started.
pub(crate) fn pause_for(library: Library) -> impl Sized {
    library
        .has_kernels()
        .then(|| COMPILATIONS.write().unwrap_or_else(PoisonError::into_inner))
}
