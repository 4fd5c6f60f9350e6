//! Kernels for AMD's GPUs, written in Rust.
//!
//! They go in a `no_std` crate, which is built twice. `rocm-kernel-build` compiles it for the GPU.
//! The host depends on it as on any crate, and there each [`kernel`] is a type that launches it.
//!
//! ```
//! use rocm_kernel::*;
//!
//! #[kernel]
//! pub fn add_exp(a: f32, x: &[f32], mut y: Each<f32>) {
//!     if let Some(y) = y.get() {
//!         *y += a * x[global_index()].exp();
//!     }
//! }
//!
//! # use hip::{Buffer, Bundle, Grid, Stream};
//! fn run(bundle: &Bundle, stream: &Stream, x: &Buffer<f32>, y: &mut Buffer<f32>) -> hip::Result<()> {
//!     let kernel = add_exp::load(bundle, stream.device())?;
//!     unsafe { kernel.launch(stream, Grid::for_elements(y.len()), 2.0, x, y) }
//! }
//! ```
//!
//! | a kernel takes | the host passes |
//! | --- | --- |
//! | a number, or any `Copy` type without padding, up to 256 bytes | the same |
//! | `&[T]`, `*const T` | `&buffer` |
//! | [`Each<T>`], [`Output<T>`], [`Atomics<T>`], `*mut T` | `&mut buffer` |
//! | [`Shared<T, N>`] | nothing |
//! | [`SharedSlice<T>`] | its length |
//!
//! A panic, as for an index out of range, is a fault of the GPU that the next wait reports. On the
//! host, what only a GPU can do panics, and [`Float`] is the C library's.
//!
//! All threads have the same arguments, so none can have a `&mut`:
//!
//! ```compile_fail
//! #[rocm_kernel::kernel]
//! fn clear(x: &mut [f32]) {}
//! ```
//!
//! A value has no padding and no pointers of the host:
//!
//! ```compile_fail,E0277
//! #[rocm_kernel::kernel]
//! fn greet(name: Option<&'static str>) {}
//! ```
//!
//! And a buffer has the kernel's type of element:
//!
//! ```compile_fail,E0277
//! #[rocm_kernel::kernel]
//! fn read(x: &[f32]) {}
//!
//! fn run(read: read, stream: &hip::Stream, x: &hip::Buffer<f64>) {
//!     let _ = unsafe { read.launch(stream, hip::Grid::new(1, 1), x) };
//! }
//! ```

#![no_std]
#![cfg_attr(target_arch = "amdgpu", allow(internal_features))]
#![cfg_attr(
    target_arch = "amdgpu",
    feature(allow_internal_unstable, stdarch_amdgpu)
)]

#[macro_use]
mod linked;

mod atomics;
#[doc(hidden)]
pub mod entry;
mod float;
mod index;
#[cfg(not(target_arch = "amdgpu"))]
#[doc(hidden)]
pub mod launch;
mod memory;
pub mod wave;

pub use atomics::{Atomic, AtomicInteger, Atomics};
pub use bytemuck::{NoUninit, Pod, Zeroable};
pub use float::Float;
pub use index::{
    Dim3, block_index, block_size, global_index, global_size, grid_size, thread_index,
};
pub use memory::{Each, Output, Shared, SharedSlice, barrier};
pub use rocm_kernel_attribute::kernel;

/// Kernels are built so that a panic traps at once, but `core` demands this.
#[cfg(target_arch = "amdgpu")]
#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo<'_>) -> ! {
    linked!(safe fn trap() -> !);
    trap()
}
