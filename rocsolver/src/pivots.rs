//! The row exchanges of an LU factorisation.

use hip::sys::{hipError_t, hipStreamCaptureStatus, hipStreamGetCaptureInfo};
use hip::{Buffer, Pitched, Stream};

use crate::call::{Flat, Routine};
use crate::{Error, ErrorKind, Result};

/// The exchanges that [`getrf`](crate::Solver::getrf) made in each member of a batch.
///
/// Kernels follow them unchecked, so they cannot be written to, and fit only a matrix of the shape
/// that they were made for. Those made in a capture serve only in that capture, since they hold
/// nothing until the graph runs.
#[derive(Debug)]
#[doc(alias = "ipiv")]
pub struct Pivots {
    /// Counted from one, and none past `shape[0]`.
    indices: Buffer<i32>,
    shape: [usize; 2],
    count: usize,
    capture: Option<u64>,
}

impl Pivots {
    /// Uploads the exchanges of `count` square matrices of size `n` that were factored elsewhere,
    /// as [`to_vec`](Self::to_vec) gives them.
    ///
    /// # Errors
    ///
    /// Unless there are `n` for each member, and each is below `n`.
    pub fn upload(stream: &Stream, n: usize, count: usize, exchanges: &[usize]) -> Result<Self> {
        let (name, len) = ("Pivots::upload", exchanges.len());
        if n.checked_mul(count) != Some(len) {
            let reason = format_args!("{len} exchanges are not {n} for each of {count} members");
            return Err(Error::invalid(name, reason));
        }
        let from_one = |&row: &usize| {
            let index = (row < n).then(|| i32::try_from(row + 1).ok()).flatten();
            index.ok_or_else(|| {
                Error::invalid(name, format_args!("a matrix of {n} rows has no row {row}"))
            })
        };
        let indices: Vec<i32> = exchanges.iter().map(from_one).collect::<Result<_>>()?;
        Ok(Self {
            indices: stream.upload(&indices)?,
            shape: [n, n],
            count,
            capture: capture_on(stream)?,
        })
    }

    /// Room for those of a matrix with this shape in memory.
    pub(crate) fn blank(routine: Routine<'_>, shape @ [m, n]: [usize; 2]) -> Result<Self> {
        let (stream, count) = (routine.solver.stream(), routine.count);
        // Valid from the start, as rocSOLVER does not notice a kernel that failed to launch.
        let indices = stream.filled(m.min(n) * count, 1)?;
        Ok(Self {
            indices,
            shape,
            count,
            capture: capture_on(stream)?,
        })
    }

    /// Those of square matrices, with the identity below them up to the size `n`.
    pub(crate) fn padded(&self, routine: Routine<'_>, n: usize) -> Result<Self> {
        let (stream, steps) = (routine.solver.stream(), self.steps());
        let unmoved = Vec::from_iter((0..self.count).flat_map(|_| 1..=n as i32));
        let mut indices = stream.upload(&unmoved)?;
        let (from, to) = (
            Pitched::new(&self.indices, steps),
            Pitched::new(&mut indices, n),
        );
        stream.copy_2d(from, to, [self.count, steps])?;
        Ok(Self {
            indices,
            shape: [n, n],
            count: self.count,
            capture: capture_on(stream)?,
        })
    }

    /// The number of exchanges in each member: the smaller of its two sizes.
    pub fn steps(&self) -> usize {
        self.shape[0].min(self.shape[1])
    }

    /// The number of members, which is one for what was no batch.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Waits, and gives each member's exchanges in turn: step `i` swapped row `i` with the row
    /// named, counted from zero. For a row-major matrix they are columns.
    pub fn to_vec(&self) -> Result<Vec<usize>> {
        let from_zero = |index: i32| index.unsigned_abs().saturating_sub(1) as usize;
        Ok(self.indices.to_vec()?.into_iter().map(from_zero).collect())
    }

    pub(crate) fn output(&mut self) -> Result<Flat<'_>> {
        Flat::write(&mut self.indices)
    }

    /// Checks them against `count` matrices of size `n`, and gives the distance between members.
    pub(crate) fn stride_for(&self, routine: Routine<'_>, n: usize, count: usize) -> Result<usize> {
        if (self.shape, self.count) != ([n, n], count) {
            let ([rows, columns], made) = (self.shape, self.count);
            return Err(routine.invalid(format_args!(
                "the pivots are for {made} of {rows}x{columns}, not for {count} of {n}x{n}"
            )));
        }
        self.ensure_filled(routine)?;
        Ok(if count == 1 { 0 } else { n })
    }

    /// As [`stride_for`](Self::stride_for), for any matrices with these `rows`. The exchanges of one
    /// matrix may serve the whole batch.
    pub(crate) fn stride_for_rows(&self, routine: Routine<'_>, rows: usize) -> Result<usize> {
        let [made, _] = self.shape;
        if rows != made {
            let reason = format_args!("the pivots are for {made} rows, not for {rows}");
            return Err(routine.invalid(reason));
        }
        self.ensure_filled(routine)?;
        if self.count == 1 {
            return Ok(0);
        }
        routine.expect_count("the pivots", self.count)?;
        Ok(self.steps())
    }

    fn ensure_filled(&self, routine: Routine<'_>) -> Result<()> {
        if self.capture.is_some() && self.capture != capture_on(routine.solver.stream())? {
            let reason = "pivots that were made in a capture serve only in that capture";
            return Err(Error::refused(
                routine.name,
                ErrorKind::InvalidState,
                reason,
            ));
        }
        Ok(())
    }

    pub(crate) fn input(&self) -> Flat<'_> {
        Flat::read(&self.indices)
    }
}

/// HIP's number for the capture that this stream's work goes into. No two captures share one.
fn capture_on(stream: &Stream) -> Result<Option<u64>> {
    stream.submit(|op| {
        if !op.is_capturing() {
            return Ok(None);
        }
        let (mut state, mut id) = (hipStreamCaptureStatus::hipStreamCaptureStatusNone, 0);
        // SAFETY: the stream is live, and HIP writes one value to each.
        let status =
            unsafe { hipStreamGetCaptureInfo(op.raw_stream(), &raw mut state, &raw mut id)? };
        if status != hipError_t::hipSuccess
            || state != hipStreamCaptureStatus::hipStreamCaptureStatusActive
        {
            hip::clear_last_error();
            return Err(Error::refused(
                "pivots",
                ErrorKind::InvalidState,
                "the capture has failed",
            ));
        }
        Ok(Some(id))
    })
}
