//! What hipBLASLt offers to those who tune it. Both parts are state of the whole process.

use std::env;

use hipblaslt_sys::{self as sys, Library};

use crate::{Error, ErrorKind, Result};

const VARIABLE: &str = "HIPBLASLT_BENCH_PERF";

/// How well a kernel's tiles fill the GPU, by hipBLASLt's model. It tells why a shape is slow, and
/// which size to pad it to. Each share is from 0 to 1, and 1 wastes nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tiling {
    /// The share of the tiles that lies inside `D`: along the elements that are neighbours in
    /// memory, and across them.
    #[doc(alias("hipblasltGetTile0Granularity", "hipblasltGetTile1Granularity"))]
    pub tile_shares: [f64; 2],
    /// The compute units that the model reckons with.
    #[doc(alias = "hipblasltGetCUs")]
    pub compute_units: u32,
    /// The tiles for each of them.
    #[doc(alias = "hipblasltGetTilesPerCuValue")]
    pub tiles_per_compute_unit: f64,
    /// The share of the compute units that have a tile, over all rounds.
    #[doc(alias = "hipblasltGetCuGranularity")]
    pub compute_unit_share: f64,
    /// The share of a compute unit's SIMDs that have a wave.
    #[doc(alias = "hipblasltGetWaveGranularity")]
    pub wave_share: f64,
    /// The product of the four shares.
    #[doc(alias = "hipblasltGetTotalGranularityValue")]
    pub total_share: f64,
    /// The bytes that the tiles read, with no regard to caches.
    #[doc(alias = "hipblasltGetMemReadBytes")]
    pub bytes_read: usize,
    /// The bytes that they write to `D`.
    #[doc(alias = "hipblasltGetMemWriteBytesD")]
    pub bytes_written: usize,
}

impl Tiling {
    /// That of the last product of this process. While another thread queues products, the figures
    /// may be of those.
    ///
    /// # Errors
    ///
    /// [`InvalidState`](ErrorKind::InvalidState) before the first product, and unless the variable
    /// `HIPBLASLT_BENCH_PERF` is set: hipBLASLt keeps the figures only then.
    pub fn of_last_product() -> Result<Self> {
        let refuse = |reason: &dyn std::fmt::Display| {
            Err(Error::refused(
                "Tiling::of_last_product",
                ErrorKind::InvalidState,
                reason,
            ))
        };
        if env::var_os(VARIABLE).is_none() {
            return refuse(&format_args!(
                "hipBLASLt keeps no figures unless {VARIABLE} is set"
            ));
        }
        hip::load_library(Library::Hipblaslt)?;
        // SAFETY: each returns a number from one of the library's variables.
        let tiling = unsafe {
            Self {
                tile_shares: [
                    sys::hipblasltGetTile0Granularity()?,
                    sys::hipblasltGetTile1Granularity()?,
                ],
                compute_units: sys::hipblasltGetCUs()?.unsigned_abs(),
                tiles_per_compute_unit: sys::hipblasltGetTilesPerCuValue()?,
                compute_unit_share: sys::hipblasltGetCuGranularity()?,
                wave_share: sys::hipblasltGetWaveGranularity()?,
                total_share: sys::hipblasltGetTotalGranularityValue()?,
                bytes_read: sys::hipblasltGetMemReadBytes()?,
                bytes_written: sys::hipblasltGetMemWriteBytesD()?,
            }
        };
        match tiling.compute_units {
            0 => refuse(&"no product has run"),
            _ => Ok(tiling),
        }
    }
}

/// How `hipblaslt-bench` is to time the products of this process.
///
/// With `HIPBLASLT_LOG_MASK=32`, hipBLASLt logs a command for each product, with which it is tuned
/// offline. Left alone, those commands ask for no runs at all. This changes only the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "nothing changes before `apply`"]
pub struct LoggedBenchmark {
    timed_runs: u16,
    warm_up_runs: u16,
    rotating_mebibytes: u16,
    flushes: bool,
}

impl LoggedBenchmark {
    /// Each kernel is timed over so many runs.
    #[doc(alias = "hipblasltSetHotIterationsValue")]
    pub fn new(timed_runs: u16) -> Self {
        Self {
            timed_runs,
            warm_up_runs: 0,
            rotating_mebibytes: 0,
            flushes: false,
        }
    }

    /// So many runs come first, and are not timed.
    #[doc(alias = "hipblasltSetColdIterationsValue")]
    pub fn warm_up_runs(self, warm_up_runs: u16) -> Self {
        Self {
            warm_up_runs,
            ..self
        }
    }

    /// The runs go round copies of the operands that take so much memory, and so miss the caches.
    #[doc(alias = "hipblasltSetRotatingBufferSizeValue")]
    pub fn rotating_mebibytes(self, rotating_mebibytes: u16) -> Self {
        Self {
            rotating_mebibytes,
            ..self
        }
    }

    /// Whether the cache of instructions is emptied between runs.
    #[doc(alias = "hipblasltSetFlushValue")]
    pub fn flush_instructions(self, flushes: bool) -> Self {
        Self { flushes, ..self }
    }

    /// Puts these settings into all commands that are logged from now on.
    pub fn apply(self) -> Result<()> {
        hip::load_library(Library::Hipblaslt)?;
        // SAFETY: each stores a number that the library only prints.
        unsafe {
            sys::hipblasltSetHotIterationsValue(self.timed_runs.into())?;
            sys::hipblasltSetColdIterationsValue(self.warm_up_runs.into())?;
            sys::hipblasltSetRotatingBufferSizeValue(self.rotating_mebibytes.into())?;
            sys::hipblasltSetFlushValue(self.flushes)?;
        }
        Ok(())
    }
}
