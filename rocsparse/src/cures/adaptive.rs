//! The faults of the adaptive product, which a [`SpmvPlan`](crate::SpmvPlan) runs.

use hip::{Frozen, Grid, Op, Stream};
use rocblas::{Factor, Field};

use super::KERNELS;
use crate::matrix::Pattern;
use crate::scalar::{kernel_type, widen};
use crate::{Error, Result};

/// Each thread of the last workgroup reads a row's offsets, whether or not there is such a row.
const WORKGROUP: usize = 256;
/// Several workgroups may share a row with more entries than this.
const SHORT_ROW: i32 = 1024;

#[derive(Debug)]
pub(crate) struct Adaptive {
    /// A copy with room for those reads.
    pub(crate) offsets: Frozen<i32>,
    /// For such a row the kernel adds `(beta - 1) y` to `y`, which keeps a NaN, and loses the
    /// product beside a large `y`.
    pub(crate) has_long_row: bool,
}

impl Adaptive {
    pub(crate) fn new(stream: &Stream, pattern: &Pattern) -> Result<Self> {
        let mut offsets = stream.download(pattern.major.narrow()?)?;
        let has_long_row = offsets.windows(2).any(|row| row[1] - row[0] > SHORT_ROW);
        offsets.extend([pattern.minor.len() as i32; WORKGROUP]);
        Ok(Self {
            offsets: stream.upload(&offsets)?.freeze()?,
            has_long_row,
        })
    }
}

/// Queues `y = beta y`, which does not read `y` if `beta` is zero.
///
/// # Safety
///
/// `op` is on `stream`, and has given `y` for writing `len` elements.
pub(crate) unsafe fn scale<'a, T: Field>(
    routine: &'static str,
    stream: &Stream,
    op: &mut Op<'a>,
    beta: Factor<'a, T>,
    y: *mut T,
    len: usize,
) -> Result<()> {
    let mut on_device = std::ptr::null();
    if let Some(beta) = beta.on_device() {
        Error::ensure_len(routine, "a factor", beta.len(), 1)?;
        on_device = op.read(beta)?;
    }
    let on_host = beta.on_host().unwrap_or_else(T::zeroed);
    if len == 0 || widen(on_host) == 1.0.into() {
        return Ok(());
    }
    let kernel = KERNELS.get(stream.device(), "scale", &[kernel_type::<T>()])?;
    let mut launch = kernel.on(stream);
    launch.raw_arg(on_device).arg(on_host).raw_arg(y).arg(len);
    // SAFETY: the caller's promise, and a factor on the device is one element.
    Ok(unsafe { launch.launch(Grid::strided(len)) }?)
}
