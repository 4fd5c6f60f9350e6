//! cuRAND's functions on raw handles, with a `Result` for a status.
//!
//! # Safety
//!
//! A generator is live, and `num` elements at `out` are unraced until the work on them is done.

#![allow(clippy::missing_safety_doc)]

use std::sync::{Arc, Mutex};

use hip::{ErrorKind, Pod, SliceMut};
use rocrand::{Algorithm, Generator};

use super::sys::curandStatus::*;
use super::sys::{cudaStream_t, curandGenerator_t, curandRngType_t, curandStatus_t};
use crate::driver::DriverError;
use crate::driver::inner::Queue;
use crate::status::{Told, lock};

status_error!(
    /// A failure of rocRAND.
    CurandError(curandStatus_t),
    CURAND_STATUS_SUCCESS
);

impl crate::status::FromCause<rocrand::Error> for CurandError {
    fn from_cause(error: rocrand::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::NotInstalled | ErrorKind::NoDevice | ErrorKind::UnsupportedVersion => {
                CURAND_STATUS_INITIALIZATION_FAILED
            }
            ErrorKind::OutOfMemory => CURAND_STATUS_ALLOCATION_FAILED,
            ErrorKind::InvalidArgument => CURAND_STATUS_OUT_OF_RANGE,
            ErrorKind::NotSupported => CURAND_STATUS_TYPE_ERROR,
            _ => CURAND_STATUS_LAUNCH_FAILURE,
        };
        Self::because(status, error)
    }
}

impl crate::status::FromCause<DriverError> for CurandError {
    fn from_cause(error: DriverError) -> Self {
        Self::because(CURAND_STATUS_PREEXISTING_FAILURE, error)
    }
}

/// What a `curandGenerator_t` points to, in a mutex.
struct State {
    algorithm: Algorithm,
    seed: u64,
    offset: Option<u64>,
    queue: Arc<Queue>,
    /// Made at the first draw, so that a program that draws nothing needs no rocRAND. It stays on
    /// that stream, and its sequence goes on from any other.
    generator: Option<Generator>,
}

pub(super) fn create_on(queue: Arc<Queue>, kind: curandRngType_t) -> curandGenerator_t {
    let algorithm = match kind {
        curandRngType_t::CURAND_RNG_PSEUDO_XORWOW => Algorithm::Xorwow,
        curandRngType_t::CURAND_RNG_PSEUDO_MRG32K3A => Algorithm::Mrg32k3a,
        curandRngType_t::CURAND_RNG_PSEUDO_MTGP32 => Algorithm::Mtgp32,
        _ => Algorithm::Philox4x32,
    };
    let state = State {
        algorithm,
        seed: 0,
        offset: None,
        queue,
        generator: None,
    };
    Box::into_raw(Box::new(Mutex::new(state))).cast()
}

unsafe fn state<'a>(generator: curandGenerator_t) -> std::sync::MutexGuard<'a, State> {
    // SAFETY: the caller's promise.
    lock(unsafe { &*generator.cast() })
}

/// A Philox generator, which has no state to set up. A capture refuses it.
pub fn create_generator() -> Result<curandGenerator_t, CurandError> {
    create_generator_kind(curandRngType_t::CURAND_RNG_PSEUDO_DEFAULT)
}

/// A generator on the current device's null stream.
pub fn create_generator_kind(kind: curandRngType_t) -> Result<curandGenerator_t, CurandError> {
    Ok(create_on(
        Queue::null(Queue::current_device().told()?).told()?,
        kind,
    ))
}

/// Starts the sequence of this seed.
pub unsafe fn set_seed(generator: curandGenerator_t, seed: u64) -> Result<(), CurandError> {
    // SAFETY: the caller's promise.
    let mut state = unsafe { state(generator) };
    state.seed = seed;
    (state.generator.as_ref())
        .map_or(Ok(()), |generator| generator.set_seed(seed))
        .told()
}

/// Starts the sequence so many numbers in.
pub unsafe fn set_offset(generator: curandGenerator_t, offset: u64) -> Result<(), CurandError> {
    // SAFETY: the caller's promise.
    let mut state = unsafe { state(generator) };
    state.offset = Some(offset);
    (state.generator.as_ref())
        .map_or(Ok(()), |generator| generator.set_offset(offset))
        .told()
}

/// Sets the stream of its later work.
pub unsafe fn set_stream(
    generator: curandGenerator_t,
    stream: cudaStream_t,
) -> Result<(), CurandError> {
    // SAFETY: the caller's promise.
    unsafe { state(generator).queue = Queue::of(stream).told()? };
    Ok(())
}

/// Frees it.
pub unsafe fn destroy_generator(generator: curandGenerator_t) -> Result<(), CurandError> {
    // SAFETY: the caller's promise.
    unsafe { crate::status::destroy(generator.cast::<Mutex<State>>()) }
        .map_err(|cause| CurandError::because(CURAND_STATUS_NOT_INITIALIZED, cause))
}

unsafe fn draw<T: Pod>(
    generator: curandGenerator_t,
    out: *mut T,
    num: usize,
    fill: impl FnOnce(&Generator, SliceMut<'_, T>) -> rocrand::Result<()>,
) -> Result<(), CurandError> {
    // SAFETY: the caller's promise.
    let state = &mut *unsafe { state(generator) };
    let generator = match &mut state.generator {
        Some(generator) => generator,
        none => {
            let new = Generator::seeded(&state.queue.stream, state.algorithm, state.seed).told()?;
            state
                .offset
                .map_or(Ok(()), |offset| new.set_offset(offset))
                .told()?;
            none.insert(new)
        }
    };
    // SAFETY: the caller's promise.
    fill(generator, unsafe {
        state.queue.at(out.expose_provenance() as u64, num)
    })
    .told()
}

/// Drawing uniform numbers: floats in (0, 1], or any integer.
pub trait UniformFill<T> {
    /// Queues a draw.
    unsafe fn fill(self, out: *mut T, num: usize) -> Result<(), CurandError>;
}

/// Drawing normal numbers.
pub trait NormalFill<T> {
    /// Queues a draw.
    unsafe fn fill(self, out: *mut T, num: usize, mean: T, std: T) -> Result<(), CurandError>;
}

/// Drawing numbers whose logarithms are normal.
pub trait LogNormalFill<T> {
    /// Queues a draw.
    unsafe fn fill(self, out: *mut T, num: usize, mean: T, std: T) -> Result<(), CurandError>;
}

macro_rules! draws {
    ($($name:ident: $trait:ident<$type:ty> by $method:ident($($parameter:ident),*);)*) => {
        $(impl $trait<$type> for curandGenerator_t {
            unsafe fn fill(self, out: *mut $type, num: usize $(, $parameter: $type)*) -> Result<(), CurandError> {
                // SAFETY: the caller's promise.
                unsafe { draw(self, out, num, |generator, out| generator.$method(out $(, $parameter)*)) }
            }
        })*

        /// The draws, as a function for each type.
        pub mod generate {
            use super::*;

            $(#[doc = concat!("See [`", stringify!($trait), "`].")]
            pub unsafe fn $name(
                generator: curandGenerator_t,
                out: *mut $type,
                num: usize
                $(, $parameter: $type)*
            ) -> Result<(), CurandError> {
                // SAFETY: the caller's promise.
                unsafe { $trait::fill(generator, out, num $(, $parameter)*) }
            })*
        }
    };
}

draws! {
    uniform_f32: UniformFill<f32> by uniform();
    uniform_f64: UniformFill<f64> by uniform();
    uniform_u32: UniformFill<u32> by bits();
    normal_f32: NormalFill<f32> by normal(mean, std);
    normal_f64: NormalFill<f64> by normal(mean, std);
    log_normal_f32: LogNormalFill<f32> by log_normal(mean, std);
    log_normal_f64: LogNormalFill<f64> by log_normal(mean, std);
}
