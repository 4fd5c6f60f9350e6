//! Recording a stream's work into a graph.
//!
//! HIP captures a whole stream, whichever thread feeds it. So we never capture the user's stream:
//! the capturing thread's work on it is diverted to a private one. Other threads, fences and
//! events then go on as usual, and cannot spoil the capture or end up in it.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use hip_sys::{hipStream_t, hipStreamCaptureMode};

use super::holdings::Holdings;
use super::raw::RawGraph;
use crate::memory::{Allocation, fitting_sizes};
use crate::runtime::Quiet;
use crate::{Error, Graph, PinnedBuffer, Result, Stream};

thread_local! {
    /// The length of `CAPTURES`, which is cheaper to read and is there during the thread's end too.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static CAPTURES: RefCell<Vec<Rc<Capture>>> = const { RefCell::new(Vec::new()) };
}

/// A capture under way on this thread.
#[derive(Debug)]
pub(crate) struct Capture {
    stream: Stream,
    private: Stream,
    holdings: RefCell<Holdings>,
    /// The keys of the buffers that were allocated in the capture, by size.
    temporaries: RefCell<BTreeMap<usize, Vec<usize>>>,
}

/// Fails while this thread captures, for what would wait on work that has only been recorded.
pub(crate) fn ensure_not_capturing(operation: &'static str) -> Result<()> {
    match DEPTH.get() {
        0 => Ok(()),
        _ => Err(Error::not_now(
            operation,
            "it cannot be captured into a graph",
        )),
    }
}

impl Capture {
    /// This thread's innermost capture of `stream`.
    #[inline]
    pub(crate) fn of(stream: &Stream) -> Option<Rc<Self>> {
        match DEPTH.get() {
            0 => None,
            _ => Self::find(stream),
        }
    }

    #[cold]
    fn find(stream: &Stream) -> Option<Rc<Self>> {
        CAPTURES.with_borrow(|captures| {
            captures
                .iter()
                .rfind(|capture| capture.stream == *stream)
                .cloned()
        })
    }

    /// As [`of`](Self::of). Work on any other stream is an error during a capture, since it would
    /// run at once and be missing from every launch.
    #[inline]
    pub(crate) fn for_work_on(stream: &Stream) -> Result<Option<Rc<Self>>> {
        match DEPTH.get() {
            0 => Ok(None),
            _ => Self::find(stream).map(Some).ok_or_else(|| {
                let reason =
                    format_args!("this thread is capturing a graph, but not of {stream:?}");
                Error::not_now("submit", reason)
            }),
        }
    }

    pub(crate) fn raw_stream(&self) -> hipStream_t {
        self.private.as_raw()
    }

    pub(crate) fn holdings(&self) -> RefMut<'_, Holdings> {
        self.holdings.borrow_mut()
    }

    /// Memory that stays the graph's. One that was dropped earlier in the capture is used again, so
    /// a graph holds the peak of its temporaries and not their sum.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Arc<Allocation>> {
        let snug = *fitting_sizes(bytes).end();
        if let Some(allocation) = self.reuse(bytes..=snug.saturating_mul(2)) {
            return Ok(allocation);
        }
        let allocation = match Allocation::cached(&self.stream, bytes) {
            Ok(allocation) => allocation,
            Err(error) => return self.reuse(bytes..=usize::MAX).ok_or(error),
        };
        let key = self.holdings().hold_temporary(&allocation);
        self.temporaries
            .borrow_mut()
            .entry(allocation.cached_bytes())
            .or_default()
            .push(key);
        Ok(allocation)
    }

    fn reuse(&self, sizes: RangeInclusive<usize>) -> Option<Arc<Allocation>> {
        let (temporaries, holdings) = (self.temporaries.borrow(), self.holdings.borrow());
        let mut keys = temporaries.range(sizes).flat_map(|(_, keys)| keys);
        keys.find_map(|key| holdings.private_allocation(*key))
    }

    /// A pinned copy of `data` that lives as long as the graph.
    pub(crate) fn preserve(&self, data: &[u8]) -> Result<*const c_void> {
        let copy = PinnedBuffer::from_slice(data)?;
        let address = copy.as_slice().as_raw().cast();
        self.holdings().own(copy);
        Ok(address)
    }
}

/// Ends the capture when dropped, so that it ends on an error or a panic too.
struct Recording {
    capture: Rc<Capture>,
    is_open: bool,
    _quiet: Quiet,
}

impl Recording {
    fn begin(stream: &Stream) -> Result<Self> {
        let capture = Rc::new(Capture {
            stream: stream.clone(),
            private: stream.device().create_stream()?,
            holdings: RefCell::default(),
            temporaries: RefCell::default(),
        });
        let _quiet = Quiet::begin();
        CAPTURES
            .try_with(|captures| captures.borrow_mut().push(capture.clone()))
            .map_err(|_| Error::not_now("capture", "this thread is ending"))?;
        DEPTH.set(DEPTH.get() + 1);
        let mut recording = Self {
            capture,
            is_open: false,
            _quiet,
        };
        // Relaxed, so that this and other threads may still allocate.
        let mode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;
        // SAFETY: the stream is ours alone.
        unsafe { call!(hipStreamBeginCapture(recording.capture.raw_stream(), mode))? };
        recording.is_open = true;
        Ok(recording)
    }

    fn end(&mut self) -> Result<RawGraph> {
        self.is_open = false;
        // SAFETY: the stream is ours, and so is the graph that HIP hands over.
        unsafe {
            fetch!(hipStreamEndCapture(self.capture.raw_stream(), out))
                .map(|raw| RawGraph::new(raw))
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.is_open {
            let _ = self.end();
        }
        DEPTH.set(DEPTH.get() - 1);
        let _ours = CAPTURES.with_borrow_mut(Vec::pop);
    }
}

/// Runs `record` with this thread's work on `stream` going into a new graph.
pub(super) fn record<R, E: From<Error>>(
    stream: &Stream,
    record: impl FnOnce() -> Result<R, E>,
) -> Result<(RawGraph, Holdings, R), E> {
    let mut recording = stream.device().with_current(|| Recording::begin(stream))?;
    let value = record()?;
    let raw = stream.device().with_current(|| recording.end())?;
    Ok((raw, recording.capture.holdings.take(), value))
}

impl Stream {
    /// Records the work that `record` queues on this stream as a [`Graph`], without running it.
    /// Returns the graph and what `record` returned, such as buffers that the graph fills.
    ///
    /// ```no_run
    /// # let stream = hip::Device::new(0)?.create_stream()?;
    /// let mut input = stream.zeros::<u32>(4)?;
    /// let (graph, output) = stream.capture(|| stream.duplicate(&input))?;
    /// stream.fill(&mut input, 7)?;
    /// graph.launch()?;
    /// assert_eq!(output.to_vec()?, [7; 4]);
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// Copies, fills, kernels, library calls and [`call_on_host`](Self::call_on_host) can be
    /// captured. Uploaded bytes are kept as they were. Only the calling thread is captured, and
    /// other threads may go on using the stream.
    ///
    /// # Errors
    ///
    /// Inside `record`, whatever waits for the GPU, records an event, or queues work on another
    /// stream fails, and the capture can go on.
    #[doc(alias(
        "hipStreamBeginCapture",
        "hipStreamEndCapture",
        "hipGraphInstantiateWithFlags"
    ))]
    pub fn capture<R, E: From<Error>>(
        &self,
        record: impl FnOnce() -> Result<R, E>,
    ) -> Result<(Graph, R), E> {
        let (raw, holdings, value) = self::record(self, record)?;
        Ok((Graph::new(self, raw, holdings)?, value))
    }

    /// Whether this thread's work on the stream goes into a graph.
    pub fn is_capturing(&self) -> bool {
        Capture::of(self).is_some()
    }
}
