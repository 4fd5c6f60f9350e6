//! The functions that HIP's headers define inline, and that the library therefore does not export.

#![allow(non_snake_case)]

use core::ffi::c_void;

use crate::{hipExtent, hipPitchedPtr, hipPos};

/// The size of a box of memory or of an array.
pub const fn make_hipExtent(width: usize, height: usize, depth: usize) -> hipExtent {
    hipExtent {
        width,
        height,
        depth,
    }
}

/// A pointer to rows that are `pitch` bytes apart, `xsize` wide and `ysize` in number.
pub const fn make_hipPitchedPtr(
    ptr: *mut c_void,
    pitch: usize,
    xsize: usize,
    ysize: usize,
) -> hipPitchedPtr {
    hipPitchedPtr {
        ptr,
        pitch,
        xsize,
        ysize,
    }
}

/// A position in a box of memory or in an array.
pub const fn make_hipPos(x: usize, y: usize, z: usize) -> hipPos {
    hipPos { x, y, z }
}
