//! rocSOLVER's own log and profile.
//!
//! Its logger is one for the process, and locks only a part of its state. So it changes only
//! between our calls, and while it is on they take turns.

use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

use hip::library::refuse_capture;
use rocblas::sys::{rocblas_layer_mode, rocblas_status};
use rocm_loader::Library;
use rocsolver_sys::rocblas_layer_mode_ex;

use crate::{Error, ErrorKind, Result};

/// What is being logged, if anything.
static LOGGING: RwLock<Option<Logging>> = RwLock::new(None);

fn exclusive() -> RwLockWriteGuard<'static, Option<Logging>> {
    LOGGING.write().unwrap_or_else(PoisonError::into_inner)
}

/// Makes a call into rocSOLVER.
pub(crate) fn take_turn(routine: &'static str, call: impl FnOnce() -> Result<()>) -> Result<()> {
    let shared = LOGGING.read().unwrap_or_else(PoisonError::into_inner);
    if shared.is_none() {
        return call();
    }
    drop(shared);
    let logging = exclusive();
    if logging.is_some_and(|logging| logging.profile) {
        // It waits for the stream after each function.
        refuse_capture(routine)?;
    }
    call()
}

/// What a [`Log`] records. The default is nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Logging {
    trace: bool,
    bench: bool,
    profile: bool,
    kernels: bool,
    depth: u8,
}

impl Default for Logging {
    fn default() -> Self {
        Self {
            trace: false,
            bench: false,
            profile: false,
            kernels: false,
            depth: 1,
        }
    }
}

impl Logging {
    /// The tree of functions inside each call, with their sizes.
    pub fn trace(self, trace: bool) -> Self {
        Self { trace, ..self }
    }

    /// For each call, the command of `rocsolver-bench` that repeats it.
    pub fn bench(self, bench: bool) -> Self {
        Self { bench, ..self }
    }

    /// How often each function ran, and for how long. Calls then wait for the GPU, and cannot be
    /// captured.
    pub fn profile(self, profile: bool) -> Self {
        Self { profile, ..self }
    }

    /// Whether the trace and the profile name rocSOLVER's kernels too.
    pub fn kernels(self, kernels: bool) -> Self {
        Self { kernels, ..self }
    }

    /// How many levels of functions the trace and the profile show, from the default of one.
    pub fn depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    fn flags(self) -> u32 {
        let flags = [
            (
                self.trace,
                rocblas_layer_mode::rocblas_layer_mode_log_trace.0,
            ),
            (
                self.bench,
                rocblas_layer_mode::rocblas_layer_mode_log_bench.0,
            ),
            (
                self.profile,
                rocblas_layer_mode::rocblas_layer_mode_log_profile.0,
            ),
            (
                self.kernels,
                rocblas_layer_mode_ex::rocblas_layer_mode_ex_log_kernel.0,
            ),
        ];
        let chosen = flags.into_iter().filter(|&(is_on, _)| is_on);
        chosen.map(|(_, flag)| flag).sum()
    }
}

/// rocSOLVER's log of every [`Solver`](crate::Solver) in the process, until this is dropped.
///
/// It goes to standard error, or to the file that `ROCSOLVER_LOG_PATH` names. It shows the C
/// functions that a routine called, and not this crate's own kernels. Meanwhile threads take turns
/// in rocSOLVER, and code outside this crate must not call it from another thread.
///
/// ```no_run
/// # use rocsolver::*;
/// # fn factor(solver: &Solver, a: MatrixMut<f32>) -> Result<()> {
/// let log = Log::start(Logging::default().profile(true).depth(3))?;
/// solver.geqrf(a)?;
/// drop(log); // Writes the profile.
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use = "the log ends when this is dropped"]
pub struct Log(());

impl Log {
    /// Opens the log.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidState`] if one is open, or its file cannot be made.
    #[doc(alias = "rocsolver_log_begin")]
    pub fn start(logging: Logging) -> Result<Self> {
        hip::load_library(Library::Rocsolver)?;
        let refused = |reason| Error::refused("Log::start", ErrorKind::InvalidState, reason);
        let mut current = exclusive();
        // SAFETY: no call of ours runs. Only an open log looks at the depth, and refuses this one.
        let probe = unsafe { rocsolver_sys::rocsolver_log_set_max_levels(0) };
        if matches!(probe, Ok(rocblas_status::rocblas_status_invalid_value)) {
            return Err(refused("rocSOLVER's log is open already"));
        }
        // SAFETY: no call of ours runs.
        if unsafe { call!(rocsolver_log_begin()) }.is_err() {
            // SAFETY: as before. It has left a logger that is half made.
            let _ = unsafe { call!(rocsolver_log_end()) };
            return Err(refused(
                "the file of a ROCSOLVER_LOG variable cannot be made, or ROCSOLVER_LAYER or ROCSOLVER_LEVELS is bad",
            ));
        }
        // `ROCSOLVER_LAYER` may have turned it on already.
        *current = Some(logging.profile(true));
        drop(current);
        let mut log = Self(());
        log.record(logging).map(|()| log)
    }

    /// Changes what is recorded from now on.
    #[doc(alias("rocsolver_log_set_layer_mode", "rocsolver_log_set_max_levels"))]
    pub fn record(&mut self, logging: Logging) -> Result<()> {
        if logging.depth == 0 {
            return Err(Error::invalid("Log::record", "a depth of 0 shows nothing"));
        }
        self.between_calls(|current| {
            // SAFETY: no call of ours runs.
            unsafe {
                call!(rocsolver_log_set_max_levels(logging.depth.into()))?;
                call!(rocsolver_log_set_layer_mode(logging.flags()))?;
            }
            *current = Some(logging);
            Ok(())
        })
    }

    /// Records nothing until the next [`record`](Self::record), and lets threads call at once again.
    /// The profile so far is kept, but is written only while one is being recorded.
    #[doc(alias = "rocsolver_log_restore_defaults")]
    pub fn pause(&mut self) -> Result<()> {
        self.between_calls(|current| {
            // SAFETY: no call of ours runs.
            unsafe { call!(rocsolver_log_restore_defaults())? };
            *current = None;
            Ok(())
        })
    }

    /// Writes the profile so far, and goes on adding to it.
    #[doc(alias = "rocsolver_log_write_profile")]
    pub fn write_profile(&self) -> Result<()> {
        // SAFETY: no call of ours runs.
        self.between_calls(|_| unsafe { call!(rocsolver_log_write_profile()) })
    }

    /// Writes the profile so far, and starts a new one.
    #[doc(alias = "rocsolver_log_flush_profile")]
    pub fn flush_profile(&mut self) -> Result<()> {
        // SAFETY: no call of ours runs.
        self.between_calls(|_| unsafe { call!(rocsolver_log_flush_profile()) })
    }

    fn between_calls(&self, change: impl FnOnce(&mut Option<Logging>) -> Result<()>) -> Result<()> {
        hip::ensure_callable()?;
        change(&mut exclusive())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let _ = self.between_calls(|current| {
            // SAFETY: no call of ours runs.
            unsafe { call!(rocsolver_log_end())? };
            *current = None;
            Ok(())
        });
    }
}
