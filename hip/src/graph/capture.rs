//! Recording a stream's work into a graph.
//!
//! HIP captures a whole stream, whichever thread feeds it. So we never capture the user's stream:
//! the capturing thread's work on it is diverted to a private one. Other threads, fences and
//! events then go on as usual, and cannot spoil the capture or end up in it.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use hip_sys::{hipGraph_t, hipStream_t, hipStreamCaptureMode};

use super::description::Description;
use super::holdings::Holdings;
use super::raw::RawGraph;
use crate::memory::{Allocation, fitting_sizes};
use crate::runtime::{Quiet, lock};
use crate::{Device, Error, Graph, PinnedBuffer, Result, Stream};

thread_local! {
    /// The length of `CAPTURES`, which is cheaper to read and is there during the thread's end too.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static CAPTURES: RefCell<Vec<Rc<Capture>>> = const { RefCell::new(Vec::new()) };
}

/// The private streams of captures that ended well. They are used again, since a library may keep
/// something for each stream that it sees: hipBLASLt serves at most 64 in ROCm 10.1.
static SPARE_STREAMS: Mutex<Vec<Stream>> = Mutex::new(Vec::new());

fn private_stream(device: Device) -> Result<Stream> {
    let is_here = |spare: &mut Stream| spare.device() == device;
    if let Some(spare) = lock(&SPARE_STREAMS).extract_if(.., is_here).next() {
        return Ok(spare);
    }
    let stream = device.create_stream()?;
    // Nothing ever runs on it, and a wait for it would spoil its capture.
    stream.queue().withdraw();
    Ok(stream)
}

/// A capture under way on this thread.
#[derive(Debug)]
pub(crate) struct Capture {
    stream: Stream,
    private: Stream,
    notes: RefCell<Notes>,
    /// The keys of the buffers that were allocated in the capture, by size.
    temporaries: RefCell<BTreeMap<usize, Vec<usize>>>,
}

/// What we know of captured work.
#[derive(Debug, Default)]
pub(super) struct Notes {
    pub(super) holdings: Holdings,
    /// The sizes of contiguous copies, by their node's address.
    pub(super) copies: HashMap<usize, usize>,
}

/// Whether this thread is inside a [capture](Stream::capture), where work is recorded and not run.
#[inline]
pub fn is_capturing() -> bool {
    DEPTH.get() != 0
}

/// Fails while this thread captures, for an operation that waits or that a graph cannot hold.
pub fn refuse_capture(operation: &'static str) -> Result<()> {
    match DEPTH.get() {
        0 => Ok(()),
        _ => Err(Error::not_now(
            operation,
            "it cannot be captured into a graph; do it beforehand",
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
        let found = CAPTURES.try_with(|captures| {
            let is_wanted = |capture: &&Rc<Self>| capture.stream == *stream;
            captures.borrow().iter().rfind(is_wanted).cloned()
        });
        found.ok().flatten()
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
        RefMut::map(self.notes.borrow_mut(), |notes| &mut notes.holdings)
    }

    /// Notes that the node captured last is a contiguous copy, which HIP cannot be asked.
    pub(crate) fn note_copy(&self, bytes: usize) -> Result<()> {
        let (mut status, mut last, mut count) = (Default::default(), null(), 0);
        // SAFETY: the stream is ours. HIP's list has `count` entries, and lasts until its next call.
        unsafe {
            call!(hipStreamGetCaptureInfo_v2(
                self.raw_stream(),
                &raw mut status,
                null_mut(),
                null_mut(),
                &raw mut last,
                &raw mut count
            ))?;
            if count == 1 {
                self.notes.borrow_mut().copies.insert((*last).addr(), bytes);
            }
        }
        Ok(())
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
        let (temporaries, holdings) = (self.temporaries.borrow(), self.holdings());
        let mut keys = temporaries.range(sizes).flat_map(|(_, keys)| keys);
        keys.find_map(|key| holdings.private_allocation(*key))
            .inspect(|allocation| allocation.open_whole_block())
    }

    /// A pinned copy of `data` that lives as long as the graph.
    pub(crate) fn preserve(&self, data: &[u8]) -> Result<*const c_void> {
        let copy = PinnedBuffer::from_slice(data)?;
        let address = copy.as_slice().as_raw().cast();
        self.holdings().own(copy);
        Ok(address)
    }
}

/// Diverts this thread's work on a stream to a [`Capture`], until it is dropped.
struct Diversion(Rc<Capture>);

impl Diversion {
    fn begin(stream: &Stream, private: Stream) -> Result<Self> {
        let capture = Rc::new(Capture {
            stream: stream.clone(),
            private,
            notes: RefCell::default(),
            temporaries: RefCell::default(),
        });
        CAPTURES
            .try_with(|captures| captures.borrow_mut().push(capture.clone()))
            .map_err(|_| Error::not_now("capture", "this thread is ending"))?;
        DEPTH.set(DEPTH.get() + 1);
        Ok(Self(capture))
    }
}

impl Drop for Diversion {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
        // An `OpenCapture` may end out of turn, or after the thread's list has gone.
        let _ = CAPTURES.try_with(|captures| {
            (captures.borrow_mut()).retain(|capture| !Rc::ptr_eq(capture, &self.0));
        });
    }
}

/// Ends HIP's capture when dropped, so that it ends on an error or a panic too.
struct Recording {
    diversion: Diversion,
    is_open: bool,
    owns_graph: bool,
    _quiet: Quiet,
}

impl Recording {
    /// Captures into `graph`, or else into a new one.
    fn begin(stream: &Stream, graph: Option<&RawGraph>) -> Result<Self> {
        let _current = stream.device().enter()?;
        let diversion = Diversion::begin(stream, private_stream(stream.device())?)?;
        let (private, _quiet) = (diversion.0.raw_stream(), Quiet::begin());
        // Relaxed, so that this and other threads may still allocate.
        let mode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;
        // SAFETY: the stream is ours alone, and the graph is live.
        unsafe {
            match graph.map(RawGraph::as_raw) {
                None => call!(hipStreamBeginCapture(private, mode))?,
                Some(graph) => call!(hipStreamBeginCaptureToGraph(
                    private,
                    graph,
                    null(),
                    null(),
                    0,
                    mode
                ))?,
            }
        }
        Ok(Self {
            diversion,
            is_open: true,
            owns_graph: graph.is_none(),
            _quiet,
        })
    }

    fn end(&mut self) -> Result<(hipGraph_t, Notes)> {
        let capture = &self.diversion.0;
        let _current = capture.stream.device().enter()?;
        self.is_open = false;
        // SAFETY: the stream is ours, and HIP writes one handle.
        let graph = unsafe { fetch!(hipStreamEndCapture(capture.raw_stream(), out))? };
        lock(&SPARE_STREAMS).push(capture.private.clone());
        Ok((graph, capture.notes.take()))
    }

    /// Ends a capture into a new graph.
    fn describe(mut self) -> Result<Description> {
        let (graph, notes) = self.end()?;
        // SAFETY: HIP has handed the new graph over.
        Description::of(unsafe { RawGraph::new(graph) }, notes)
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.is_open
            && let Ok((graph, _)) = self.end()
            && self.owns_graph
        {
            // SAFETY: HIP has handed the new graph over.
            drop(unsafe { RawGraph::new(graph) });
        }
    }
}

/// Runs `record` with this thread's work on `stream` going into a new graph.
pub(super) fn record<R, E: From<Error>>(
    stream: &Stream,
    record: impl FnOnce() -> Result<R, E>,
) -> Result<(Description, R), E> {
    let recording = Recording::begin(stream, None)?;
    let value = record()?;
    Ok((recording.describe()?, value))
}

/// Runs `record` with this thread's work on `stream` going into `graph`, apart from its other
/// nodes. After an error or a panic, HIP may have destroyed the graph.
pub(super) fn record_into<R>(
    stream: &Stream,
    graph: &RawGraph,
    record: impl FnOnce() -> R,
) -> Result<(Notes, R)> {
    let mut recording = Recording::begin(stream, Some(graph))?;
    let value = record();
    Ok((recording.end()?.1, value))
}

/// Checks and collects the operands that `submit` names on `stream`. It must queue nothing.
pub(super) fn rehearse<R>(
    stream: &Stream,
    submit: impl FnOnce() -> Result<R>,
) -> Result<(Holdings, R)> {
    let diversion = Diversion::begin(stream, stream.clone())?;
    let value = submit()?;
    Ok((diversion.0.notes.take().holdings, value))
}

/// A capture that lasts until it is ended or dropped, for an API that has no closure to put it in.
#[doc(hidden)]
pub struct OpenCapture(Recording);

impl OpenCapture {
    /// As the start of [`Stream::capture`].
    pub fn begin(stream: &Stream) -> Result<Self> {
        Recording::begin(stream, None).map(Self)
    }

    /// As the end of [`Stream::capture`].
    pub fn end(self) -> Result<Graph> {
        let stream = self.0.diversion.0.stream.clone();
        Graph::new(&stream, self.0.describe()?)
    }
}

impl std::fmt::Debug for OpenCapture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "OpenCapture({:?})", self.0.diversion.0.stream)
    }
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
        let (description, value) = self::record(self, record)?;
        Ok((Graph::new(self, description)?, value))
    }

    /// Whether this thread's work on the stream goes into a graph.
    pub fn is_capturing(&self) -> bool {
        Capture::of(self).is_some()
    }
}
