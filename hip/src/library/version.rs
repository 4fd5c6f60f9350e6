//! The ways in which ROCm's libraries tell their versions.

use std::ffi::{CStr, c_char, c_int};

use crate::{Error, Version};

/// The version that `get` writes as one number, in which 402001 stands for 4.20.1.
pub fn version_from_number<E>(get: impl FnOnce(&mut c_int) -> Result<(), E>) -> Result<Version, E> {
    let mut number = 0;
    get(&mut number)?;
    let number = number.unsigned_abs();
    Ok(Version::new(
        number / 100_000,
        number / 100 % 1000,
        number % 100,
    ))
}

/// The version that `get` writes as a C string, into as many bytes as `get_size` asks for.
pub fn version_from_text<E: From<Error>>(
    get_size: impl FnOnce(&mut usize) -> Result<(), E>,
    get: impl FnOnce(*mut c_char, usize) -> Result<(), E>,
) -> Result<Version, E> {
    let mut size = 0;
    get_size(&mut size)?;
    let mut text = vec![0u8; size];
    get(text.as_mut_ptr().cast(), size)?;
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
    Ok(text.to_string_lossy().parse()?)
}

/// The commit's name that `get` writes as a C string, with no word of its length.
///
/// It is a constant of the build: Git's hash, at most 64 digits, and perhaps a suffix such as
/// `-dirty`. `get` has 1,024 bytes for it.
pub fn revision_from_text<E>(get: impl FnOnce(*mut c_char) -> Result<(), E>) -> Result<String, E> {
    let mut text = [0u8; 1024];
    get(text.as_mut_ptr().cast())?;
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
    Ok(text.to_string_lossy().into_owned())
}
