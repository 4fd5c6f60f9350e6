//! `first_gemm.c` in Rust. It is a program of its own, since one loads all libraries that it can call.

use anyhow::{Result, ensure};
use hip::Device;
use rocblas::{Blas, View, ViewMut};

fn main() -> Result<()> {
    let stream = Device::new(0)?.create_stream()?;
    let (a, mut c) = (stream.upload(&[1.0f32; 1024])?, stream.alloc::<f32>(1024)?);
    let a = a.column_major(32, 32)?;
    Blas::new(&stream)?.gemm(1.0, a, a, 0.0, c.column_major_mut(32, 32)?)?;
    ensure!(c.to_vec()? == [32.0; 1024], "the product is wrong");
    // SAFETY: it ends the process, without the time that ROCm takes to wind down.
    unsafe { libc::_exit(0) }
}
