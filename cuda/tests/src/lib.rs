//! What the build script has made of `kernels/`.

#![cfg(has_kernels)]
#![allow(missing_docs)]

use cudarc::driver::sys::{CUdeviceptr, CUstream};

include!(concat!(env!("OUT_DIR"), "/ptx.rs"));

unsafe extern "C" {
    pub fn launch_squares(out: CUdeviceptr, input: CUdeviceptr, factor: f32, stream: CUstream);
    pub fn launch_running_sums(out: CUdeviceptr, count: i32, stream: CUstream);
    pub fn launch_assembly(out: CUdeviceptr, stream: CUstream);
    pub fn launch_too_many_threads(out: CUdeviceptr, stream: CUstream) -> i32;
    pub fn launch_for_capability(out: CUdeviceptr, stream: CUstream);
    pub fn narrowed(x: f64, is_brain: bool, back: &mut f32) -> u16;
}
