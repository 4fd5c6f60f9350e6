//! Splits preprocessed CUDA into a text for the GPU and plain C++ for the host.
//!
//! This is no parser of C++. It finds the functions by their brackets, and cuts out the bodies that
//! belong to the other side.

mod cures;
mod device;
mod host;
mod items;
mod tokens;

pub(crate) use device::{DeviceText, for_device};
pub(crate) use host::{for_host, refusing_launchers};

/// Starts the line that stands where a header of CUDA's or the system's was included.
pub(crate) const INCLUDE: &str = "#pragma rocm_include ";

#[cfg(test)]
mod tests;
