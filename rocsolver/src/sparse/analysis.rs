//! rocSOLVER's record of a sparse analysis, which holds a rocSPARSE handle.

use std::ptr;

use hip::Resource;
use hip::library::{between_captures, ensure_built_for};
use rocm_loader::Library;
use rocsolver_sys::{rocsolver_rfinfo, rocsolver_rfinfo_mode};

use crate::call::Routine;
use crate::{Error, Result, Solver};

pub(super) struct Analysis {
    raw: rocsolver_rfinfo,
    /// Its rocSPARSE handle stays aimed at this one's stream.
    _solver: Solver,
}

// SAFETY: it is used only under the lock of its solver's handle.
unsafe impl Send for Analysis {}
// SAFETY: as above.
unsafe impl Sync for Analysis {}

impl Analysis {
    /// An empty one, which outlives all work that is ever queued on the solver's stream before its drop.
    pub(super) fn new(routine: Routine<'_>, is_lu: bool) -> Result<Resource<Self>> {
        let (solver, device) = (routine.solver, routine.solver.stream().device());
        // rocSOLVER opens it by its soname, and so finds the copy of our install. No function of
        // ours names it, so it needs an entry of its own to be loaded before HIP starts.
        rocm_loader::entry!(AHEAD = Rocsparse);
        std::hint::black_box(&AHEAD);
        hip::load_library(Library::Rocsparse)?;
        ensure_built_for(routine.name, Library::Rocsparse, device)?;
        let mode = match is_lu {
            true => rocsolver_rfinfo_mode::rocsolver_rfinfo_mode_lu,
            false => rocsolver_rfinfo_mode::rocsolver_rfinfo_mode_cholesky,
        };
        let mut raw = ptr::null_mut();
        solver.blas().with_raw(|handle, _| {
            // SAFETY: the handle is locked and aimed at its own stream, and rocSOLVER writes one record.
            let create = || unsafe { call!(rocsolver_create_rfinfo(&raw mut raw, handle)) };
            Ok(between_captures(routine.name, create))
        })??;
        let _solver = solver.clone();
        let analysis = Resource::new(device, Self { raw, _solver });
        // SAFETY: the record is ours alone.
        unsafe { call!(rocsolver_set_rfinfo_mode(raw, mode))? };
        (solver.stream()).submit(|op| op.keep(&analysis).map(drop).map_err(Error::from))?;
        Ok(analysis)
    }

    pub(super) fn raw(&self) -> rocsolver_rfinfo {
        self.raw
    }
}

impl Drop for Analysis {
    fn drop(&mut self) {
        // SAFETY: we own the record, and its work is done.
        let _ = unsafe { call!(rocsolver_destroy_rfinfo(self.raw)) };
    }
}
