//! rocRAND's tables for Sobol's points, for kernels that make their own. They are on the host.

use std::{ptr, slice};

use rocm_loader::Library;
use rocrand_sys::rocrand_direction_vector_set as Set;

use crate::Result;

/// The number of dimensions that the tables have.
pub const MAX_DIMENSIONS: usize = 20_000;

/// Joe and Kuo's direction vectors for each dimension, or their scrambled form.
#[doc(alias = "rocrand_get_direction_vectors32")]
pub fn directions32(is_scrambled: bool) -> Result<&'static [[u32; 32]]> {
    let set = match is_scrambled {
        true => Set::ROCRAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6,
        false => Set::ROCRAND_DIRECTION_VECTORS_32_JOEKUO6,
    };
    // SAFETY: rocRAND writes the address of a constant with 32 words for each dimension.
    unsafe { table::<[u32; 32]>(|at| call!(rocrand_get_direction_vectors32(at.cast(), set))) }
}

/// As [`directions32`], with 64 bits.
#[doc(alias = "rocrand_get_direction_vectors64")]
pub fn directions64(is_scrambled: bool) -> Result<&'static [[u64; 64]]> {
    let set = match is_scrambled {
        true => Set::ROCRAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6,
        false => Set::ROCRAND_DIRECTION_VECTORS_64_JOEKUO6,
    };
    // SAFETY: rocRAND writes the address of a constant with 64 words for each dimension.
    unsafe { table::<[u64; 64]>(|at| call!(rocrand_get_direction_vectors64(at.cast(), set))) }
}

/// The word that each dimension's scrambled points start from.
#[doc(alias = "rocrand_get_scramble_constants32")]
pub fn scramble_constants32() -> Result<&'static [u32]> {
    // SAFETY: rocRAND writes the address of a constant with a word for each dimension.
    unsafe { table(|at| call!(rocrand_get_scramble_constants32(at))) }
}

/// As [`scramble_constants32`], with 64 bits.
#[doc(alias = "rocrand_get_scramble_constants64")]
pub fn scramble_constants64() -> Result<&'static [u64]> {
    // SAFETY: rocRAND writes the address of a constant with a word for each dimension.
    unsafe { table(|at| call!(rocrand_get_scramble_constants64(at))) }
}

/// # Safety
///
/// `get` writes the address of a constant in rocRAND that has a `T` for each dimension.
unsafe fn table<T>(get: impl FnOnce(*mut *const T) -> Result<()>) -> Result<&'static [T]> {
    hip::load_library(Library::Rocrand)?;
    let mut at = ptr::null();
    get(&raw mut at)?;
    // SAFETY: the caller's promise, and the library is never unloaded.
    Ok(unsafe { slice::from_raw_parts(at, MAX_DIMENSIONS) })
}
