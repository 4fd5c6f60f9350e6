//! A crate whose kernels `build.rs` has built. Each is a type, and its arguments are checked:
//!
//! ```no_run
//! # fn f(stream: &hip::Stream, grid: hip::Grid) -> hip::Result<()> {
//! let softmax = example::kernels::softmax_float::load(stream.device())?;
//! let (x, mut y) = (stream.zeros::<f32>(1)?, stream.zeros::<f32>(1)?);
//! unsafe { softmax.launch(stream, grid, &x, &mut y, 1, 1) }
//! # }
//! ```
//!
//! A buffer of another type does not compile:
//!
//! ```compile_fail,E0277
//! # fn f(stream: &hip::Stream, softmax: example::kernels::softmax_float, mut y: hip::Buffer<f32>) {
//! let x = stream.zeros::<f64>(1).unwrap();
//! let launch = softmax.on(stream, &x, &mut y, 1, 1);
//! # }
//! ```
//!
//! Nor does a shared borrow of what the kernel writes:
//!
//! ```compile_fail,E0277
//! # fn f(stream: &hip::Stream, softmax: example::kernels::softmax_float, x: hip::Buffer<f32>) {
//! let launch = softmax.on(stream, &x, &x, 1, 1);
//! # }
//! ```
//!
//! Nor a number of another type:
//!
//! ```compile_fail,E0308
//! # fn f(stream: &hip::Stream, softmax: example::kernels::softmax_float) {
//! let launch = softmax.on(stream, None, None, 1.0, 1);
//! # }
//! ```

/// All that is in the folder `kernels`.
pub mod kernels {
    hip::include_kernels!("kernels");
}
