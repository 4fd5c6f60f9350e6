//! What the types forbid. Each block is a test that must fail to compile.
//!
//! The frame that they share does compile:
//! ```
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! stream.copy(&a, &mut pinned)?;
//! # Ok(()) }
//! ```
//!
//! One buffer is not both ends of a copy:
//! ```compile_fail,E0502
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! stream.copy(&a, &mut a)?;
//! # Ok(()) }
//! ```
//!
//! Two writable slices of one buffer come only from a split:
//! ```compile_fail,E0499
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let (x, y) = (a.slice_mut(..2)?, a.slice_mut(1..)?);
//! stream.fill(x, 1).and(stream.fill(y, 2))?;
//! # Ok(()) }
//! ```
//!
//! A shared borrow cannot be written:
//! ```compile_fail,E0277
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! stream.fill(&a, 1)?;
//! # Ok(()) }
//! ```
//!
//! Nor can a frozen buffer:
//! ```compile_fail,E0277
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! stream.fill(&mut a.freeze()?, 1)?;
//! # Ok(()) }
//! ```
//!
//! A slice does not outlive its buffer:
//! ```compile_fail,E0505
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let slice = a.as_slice();
//! drop(a);
//! slice.to_vec()?;
//! # Ok(()) }
//! ```
//!
//! A borrowed buffer does not change its home:
//! ```compile_fail,E0502
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let slice = a.as_slice();
//! a.move_to(&stream)?;
//! slice.to_vec()?;
//! # Ok(()) }
//! ```
//!
//! A buffer has one owner:
//! ```compile_fail,E0599
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let b = a.clone();
//! # Ok(()) }
//! ```
//!
//! A writable slice is not copied:
//! ```compile_fail,E0382
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let slice = a.as_slice_mut();
//! stream.fill(slice, 1).and(stream.fill(slice, 2))?;
//! # Ok(()) }
//! ```
//!
//! An operand stays borrowed until its fences are closed:
//! ```compile_fail,E0597
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! stream.submit(|op| {
//!     let inner = stream.zeros::<u32>(1)?;
//!     op.read(&inner).map(drop)
//! })?;
//! # Ok(()) }
//! ```
//!
//! An operation does not leave its scope:
//! ```compile_fail,E0521
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let mut kept = None;
//! stream.submit(|op| Ok::<_, hip::Error>(kept = Some(op)))?;
//! # Ok(()) }
//! ```
//!
//! Elements are valid whatever their bytes:
//! ```compile_fail,E0277
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! stream.alloc::<bool>(1)?;
//! # Ok(()) }
//! ```
//!
//! Pinned memory is not seen without a wait:
//! ```compile_fail,E0608
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let first = pinned[0];
//! # Ok(()) }
//! ```
//!
//! The GPU does not write what the host is looking at:
//! ```compile_fail,E0502
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let view = pinned.read()?;
//! stream.copy(&a, &mut pinned)?;
//! let first = view[0];
//! # Ok(()) }
//! ```
//!
//! The GPU does not read what the host is changing:
//! ```compile_fail,E0502
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let mut view = pinned.write()?;
//! stream.copy(&pinned, &mut a)?;
//! view[0] = 1;
//! # Ok(()) }
//! ```
//!
//! A registered `Vec` is given up:
//! ```compile_fail,E0382
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let mut vec = vec![1u8];
//! let registered = hip::RegisteredVec::register(vec)?;
//! vec.push(2);
//! # Ok(()) }
//! ```
//!
//! A callback borrows nothing, since it runs later:
//! ```compile_fail,E0373
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! let local = 1;
//! stream.call_once_on_host(|| println!("{local}"))?;
//! # Ok(()) }
//! ```
//!
//! A raw handle is not adopted by safe code:
//! ```compile_fail,E0133
//! # fn f(stream: hip::Stream, mut a: hip::Buffer<u32>, mut pinned: hip::PinnedBuffer<u32>) -> hip::Result<()> {
//! hip::Stream::from_raw(stream.as_raw())?;
//! # Ok(()) }
//! ```
