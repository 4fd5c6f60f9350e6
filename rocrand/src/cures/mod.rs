//! Ways around rocRAND's faults. docs/libraries/rocrand.md lists them with their sources and tests.

mod quantile;

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use hip::{Device, Pod, SliceMut, Stream};

pub(crate) use quantile::normal_quantiles;

use crate::words::Words;
use crate::{Algorithm, Error, ErrorKind, Result};

/// rocRAND sizes its table for a mean of 4000, but some means just below need one more entry.
pub(crate) const MEANS_PAST_THE_TABLE: RangeInclusive<f64> = 3980.0..=4000.0;

/// The most elements that are drawn aside at once. It is a whole number of any algorithm's blocks.
const PIECE: usize = 1 << 24;

/// Fills `output`, which is not empty, by calls of `draw` on the [`drawing_stream`].
///
/// Before a buffer's first aligned block, a counter-based generator counts elements for words, and
/// so uses some words twice. Such a buffer gets copies of what was drawn into an aligned one, and
/// so does a buffer on another GPU than the drawing stream's.
pub(crate) fn fill<T: Pod>(
    [stream, drawing]: [&Stream; 2],
    algorithm: Algorithm,
    words: Words,
    mut output: SliceMut<'_, T>,
    mut draw: impl FnMut(SliceMut<'_, T>) -> Result<()>,
) -> Result<()> {
    let block_bytes = match algorithm {
        Algorithm::Threefry2x32 => 8,
        Algorithm::Philox4x32 | Algorithm::Threefry2x64 | Algorithm::Threefry4x32 => 16,
        Algorithm::Threefry4x64 => 32,
        _ => 1,
    };
    let (address, len) = (output.as_slice().as_raw().addr(), output.len());
    let is_near = drawing.device() == stream.device();
    if is_near && (words == Words::ONE_EACH || address.is_multiple_of(block_bytes)) {
        return draw(output);
    }
    // An output of another GPU is refused before the sequence moves on.
    stream.submit(|op| op.write(output.reborrow()).map(drop))?;
    // Sobol's coordinates lie one dimension after the other, so they are drawn in one piece.
    let most = if is_near { len.min(PIECE) } else { len };
    let mut aside = drawing.alloc(most)?;
    for start in (0..len).step_by(most) {
        let count = most.min(len - start);
        draw(aside.slice_mut(..count)?)?;
        let piece = output.reborrow().slice_mut(start..start + count)?;
        match is_near {
            true => stream.copy(aside.slice(..count)?, piece)?,
            false => stream.copy_peer(&aside, piece)?,
        }
    }
    Ok(())
}

/// The position of a quasi-random generator after `points` more. rocRAND counts it in 32 bits, and
/// would start again or give wrong points.
pub(crate) fn advance_sobol(operation: &'static str, position: u64, points: usize) -> Result<u64> {
    let end = position.saturating_add(points as u64);
    if end > 1 << 32 {
        let reason = format_args!("{points} points from {position} on are past rocRAND's 2^32");
        return Err(Error::refused(operation, ErrorKind::NotSupported, reason));
    }
    Ok(end)
}

/// Runs a set-up, which cannot be captured. One that `may_block` in a copy or a free would also
/// spoil the capture of any other thread, and fail itself.
pub(crate) fn set_up<R>(
    operation: &'static str,
    may_block: bool,
    work: impl FnOnce() -> Result<R>,
) -> Result<R> {
    hip::library::refuse_capture(operation)?;
    match may_block {
        true => hip::library::between_captures(operation, work),
        false => work(),
    }
}

/// Frees what rocRAND holds. It aborts the process if a free fails, as one does after a fault on
/// the GPU or in another thread's capture, so then that is leaked.
pub(crate) fn destroy(stream: &Stream, work: impl FnOnce() -> Result<()>) {
    let _ = hip::library::between_captures("drop", || {
        stream.is_idle()?;
        work()
    });
}

/// The stream on which to draw for `stream`. rocRAND uploads each Sobol variant's tables once in a
/// process, to the GPU that asks first, and on any other its kernels could not reach them.
pub(crate) fn drawing_stream(stream: &Stream, algorithm: Algorithm) -> Result<Stream> {
    static OWNERS: [OnceLock<Device>; Algorithm::ALL.len()] = [const { OnceLock::new() }; _];
    let owner = *OWNERS[algorithm as usize].get_or_init(|| stream.device());
    match algorithm.is_quasi_random() && owner != stream.device() {
        true => Ok(owner.create_stream()?),
        false => Ok(stream.clone()),
    }
}
