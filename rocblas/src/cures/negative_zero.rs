//! GEMM's kernels compare the bits of `beta` with zero. So with -0, or the conjugate of 0, they
//! multiply `C` by it and keep a NaN. Most of level 3 ends in those kernels.

use hip::{Buffer, Grid, Slice, Stream};

use crate::scalar::Letter;
use crate::{Complex32, Complex64, Result, Scalar};

kernels!("negative_zero.hip");

/// The bytes of `beta`, or of +0 if it is any zero.
#[inline]
pub(crate) fn on_host<T: Scalar>(beta: &T) -> &[u8] {
    let is_zero = match T::LETTER {
        Letter::S => bytemuck::cast::<T, f32>(*beta) == 0.0,
        Letter::D => bytemuck::cast::<T, f64>(*beta) == 0.0,
        Letter::C => bytemuck::cast::<T, Complex32>(*beta) == Complex32::ZERO,
        Letter::Z => bytemuck::cast::<T, Complex64>(*beta) == Complex64::ZERO,
        Letter::H => bytemuck::cast::<T, u16>(*beta) << 1 == 0,
        _ => false,
    };
    match is_zero {
        true => &bytemuck::bytes_of(&Complex64::ZERO)[..size_of::<T>()],
        false => bytemuck::bytes_of(beta),
    }
}

/// A copy of `beta`, which is +0 if that is any zero.
///
/// # Safety
///
/// It is one element of `kernel_type`.
pub(crate) unsafe fn on_device(
    stream: &Stream,
    beta: Slice<'_, u8>,
    kernel_type: &'static str,
) -> Result<Buffer<u8>> {
    let mut copy = stream.alloc(beta.len())?;
    let kernel = KERNELS.get(
        stream.device(),
        "copy_without_negative_zero",
        &[kernel_type],
    )?;
    let mut launch = kernel.on(stream);
    launch.untyped_arg(beta).untyped_arg(&mut copy);
    // SAFETY: the caller's promise.
    unsafe { launch.launch(Grid::new(1, 1))? };
    Ok(copy)
}
