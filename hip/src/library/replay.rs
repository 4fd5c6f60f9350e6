//! Adding an operation to an [`Abortable`] series, now or at each launch of a graph.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::Abortable;
use crate::memory::Allocation;
use crate::{Op, Result, Slice, Stream};

pub(crate) type Check = dyn Fn(&Stream) -> Result<()> + Send + Sync;

/// A captured operation of a series.
#[derive(Clone)]
pub(crate) struct Replay {
    pub(crate) series: Abortable,
    pub(crate) check: Arc<Check>,
    /// The key under which the graph holds each target, and its addresses.
    pub(crate) targets: Vec<(usize, Range<usize>)>,
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").finish_non_exhaustive()
    }
}

impl Op<'_> {
    /// Adds the work that has just been queued to `series`. It writes `targets`, which are among
    /// this operation's operands.
    ///
    /// In a capture, each launch of the graph adds it anew, and first calls what `check` returns,
    /// with the launching stream and the series' [turn](Abortable::take_turns). If that fails, the
    /// launch does, and so do all of the graph's series.
    pub fn note_abortable<'a, Check>(
        &mut self,
        series: &Abortable,
        targets: impl IntoIterator<Item = Slice<'a, u8>>,
        check: impl FnOnce() -> Check,
    ) -> Result<()>
    where
        Check: Fn(&Stream) -> Result<()> + Send + Sync + 'static,
    {
        let targets = targets.into_iter();
        let targets = targets.map(|target| (target.allocation(), target.addresses()));
        match self.capture() {
            Some(capture) => capture
                .holdings()
                .replay(series, Arc::new(check()), targets),
            None => add(series, self.stream(), targets)?,
        }
        Ok(())
    }
}

/// Adds an operation that ends at the present end of `stream`, whose GPU is current.
pub(crate) fn add<'a>(
    series: &Abortable,
    stream: &Stream,
    targets: impl Iterator<Item = (&'a Arc<Allocation>, Range<usize>)>,
) -> Result<()> {
    let operation = series.add(stream)?;
    targets.for_each(|(allocation, addresses)| allocation.doubt(series, operation, addresses));
    Ok(())
}
