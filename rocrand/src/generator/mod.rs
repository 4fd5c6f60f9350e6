//! A generator, and the scope in which it queues work.

mod raw;
mod settings;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hip::library::{Handle, version_from_number};
use hip::{Op, Pod, SliceMut, Stream};
use raw::Raw;
use rocm_loader::Library;
use rocrand_sys::rocrand_generator;
use settings::Settings;

use crate::cures;
use crate::words::Words;
use crate::{Algorithm, Error, ErrorKind, Result, Version};

/// A sequence of random numbers, which is drawn on one stream.
///
/// Threads may share it: each call holds its lock until the work is queued. Clones name the same
/// generator. Equal settings and equal calls give equal numbers, in buffers of equal alignment.
#[derive(Clone)]
#[doc(alias = "rocrand_generator")]
pub struct Generator {
    stream: Stream,
    /// Where rocRAND runs, which is `stream` unless another GPU has its tables.
    pub(crate) drawing: Stream,
    algorithm: Algorithm,
    state: Arc<Mutex<State>>,
}

pub(crate) struct State {
    /// A restart may replace it.
    handle: Handle<Raw>,
    settings: Settings,
    /// Whether the handle has been initialised with the present settings, and whether ever.
    is_ready: bool,
    was_started: bool,
    /// The mean of the last Poisson table that rocRAND was asked for.
    pub(crate) poisson_mean: Option<f64>,
    /// The offset at which the next draw starts, unless that is not known.
    position: u64,
    is_position_known: bool,
}

impl Generator {
    /// Creates a generator whose work goes to `stream`, with rocRAND's default seed.
    #[doc(alias("rocrand_create_generator", "rocrand_set_stream"))]
    pub fn new(stream: &Stream, algorithm: Algorithm) -> Result<Self> {
        hip::library::ensure_built_for("Generator::new", Library::Rocrand, stream.device())?;
        let drawing = cures::drawing_stream(stream, algorithm)?;
        let create = || Raw::handle(&drawing, algorithm);
        let state = State {
            handle: cures::set_up("Generator::new", algorithm.is_quasi_random(), create)?,
            settings: Settings::default(),
            is_ready: false,
            was_started: false,
            poisson_mean: None,
            position: 0,
            is_position_known: true,
        };
        Ok(Self {
            stream: stream.clone(),
            drawing,
            algorithm,
            state: Arc::new(Mutex::new(state)),
        })
    }

    /// [`new`](Self::new), then [`set_seed`](Self::set_seed).
    pub fn seeded(stream: &Stream, algorithm: Algorithm, seed: u64) -> Result<Self> {
        let generator = Self::new(stream, algorithm)?;
        generator.set_seed(seed).map(|()| generator)
    }

    /// The stream that its work goes to.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// How it makes its bits.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// Does now the set-up that the first draw after a change of settings would do. That must
    /// precede a capture, and is slow where the state is on the GPU.
    #[doc(alias = "rocrand_initialize_generator")]
    pub fn initialize(&self) -> Result<()> {
        self.make_ready("initialize", &mut *self.lock()?)
    }

    /// Lends the C generator to `enqueue`. It is locked, initialised and aimed at the operation's
    /// stream, as in [`Stream::submit`], and any algorithm may be captured.
    ///
    /// `enqueue` must leave its stream and settings as they are, and must not call this `Generator`.
    ///
    /// # Errors
    ///
    /// For a quasi-random algorithm that this process first used on another GPU, where its tables are.
    pub fn with_raw<'env, R>(
        &'env self,
        enqueue: impl FnOnce(rocrand_generator, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        let owner = self.drawing.device();
        if owner != self.stream.device() {
            let reason = format_args!("rocRAND has the tables of {:?} on {owner}", self.algorithm);
            return Err(Error::refused("with_raw", ErrorKind::NotSupported, reason));
        }
        let mut state = self.lock()?;
        state.is_position_known = false;
        // Two scopes, since the state is borrowed for less than `'env`.
        self.submit("with_raw", &mut state, |raw, _| {
            self.stream.submit(|op| enqueue(raw, op))
        })
    }

    pub(crate) fn lock(&self) -> Result<MutexGuard<'_, State>> {
        hip::ensure_callable()?;
        Ok(self.state.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Orders `output`, and gives `enqueue` its address and length.
    pub(crate) fn fill<T: Pod>(
        &self,
        operation: &'static str,
        state: &mut State,
        words: Words,
        output: SliceMut<'_, T>,
        enqueue: impl Fn(rocrand_generator, *mut T, usize) -> Result<()>,
    ) -> Result<()> {
        let (len, dimensions) = (output.len(), state.settings.dimensions.unwrap_or(1));
        if !len.is_multiple_of(dimensions as usize) {
            let reason =
                format_args!("{len} elements are not whole points of {dimensions} dimensions");
            return Err(Error::invalid(operation, reason));
        }
        if !self.algorithm.can_be_captured() && self.stream.is_capturing() {
            let reason = format_args!(
                "{:?} keeps its position on the host, so each launch of the graph would repeat the same numbers",
                self.algorithm
            );
            return Err(Error::refused(operation, ErrorKind::InvalidState, reason));
        }
        if len == 0 {
            return Ok(());
        }
        let position = match self.algorithm.is_quasi_random() {
            true => Some(cures::advance_sobol(
                operation,
                state.position,
                len / dimensions as usize,
            )?),
            false => words.advance(self.algorithm, state.position, len),
        };
        let streams = [&self.stream, &self.drawing];
        cures::fill(streams, self.algorithm, words, output, |mut piece| {
            let (len, piece) = (piece.len(), piece.reborrow());
            self.submit(operation, state, |raw, op| {
                enqueue(raw, op.write(piece)?, len)
            })
        })?;
        state.position = position.unwrap_or(0);
        state.is_position_known &= position.is_some() && !self.stream.is_capturing();
        Ok(())
    }

    fn submit<'env, R>(
        &'env self,
        operation: &'static str,
        state: &'env mut State,
        enqueue: impl FnOnce(rocrand_generator, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        self.make_ready(operation, state)?;
        state.handle.submit(|generator, op| {
            // rocRAND takes whatever HIP last noted for the failure of its own launch.
            hip::clear_last_error();
            enqueue(generator.raw, op)
        })
    }

    fn make_ready(&self, operation: &'static str, state: &mut State) -> Result<()> {
        if state.is_ready {
            return Ok(());
        }
        let device = self.drawing.device();
        let start = || {
            // A restart in place would free a state that a graph may hold, or leak it.
            if state.was_started && self.algorithm.has_state_on_device() {
                let handle = Raw::handle(&self.drawing, self.algorithm)?;
                state.settings.apply(&handle)?;
                (state.handle, state.poisson_mean) = (handle, None);
            }
            state.was_started = true;
            state.handle.submit(|generator, _| {
                hip::clear_last_error();
                // SAFETY: the generator is locked, and outlives its work.
                unsafe { call!(rocrand_initialize_generator(generator.raw)) }
            })
        };
        cures::set_up(operation, self.algorithm.has_state_on_device(), || {
            device.retry_after_trim(Error::is_out_of_memory, start)
        })?;
        state.is_ready = true;
        Ok(())
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Generator({:?}, {:?})", self.algorithm, self.stream)
    }
}

/// The version of the rocRAND that was loaded, such as `4.2.0`.
#[doc(alias = "rocrand_get_version")]
pub fn version() -> Result<Version> {
    hip::load_library(Library::Rocrand)?;
    // SAFETY: rocRAND writes one integer.
    version_from_number(|number| unsafe { call!(rocrand_get_version(number)) })
}
