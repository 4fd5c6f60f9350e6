//! Kernels in Rust. The GPU runs this crate, and the host launches it by the same names and types.

#![no_std]

use rocm_kernel::*;

/// Adds `a * x` to `y`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], mut y: Each<f32>) {
    if let (Some(x), Some(y)) = (x.get(global_index()), y.get()) {
        *y = a.mul_add(*x, *y);
    }
}

/// A bell curve.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Bell {
    /// Where it is highest.
    pub centre: f64,
    /// Its standard deviation.
    pub width: f64,
}

// SAFETY: two floats, with no padding.
unsafe impl Zeroable for Bell {}
// SAFETY: as above.
unsafe impl Pod for Bell {}

impl Bell {
    /// Its height at `x`, on the host or on the GPU.
    pub fn at(self, x: f32) -> f64 {
        let distance = (f64::from(x) - self.centre) / self.width;
        (-0.5 * distance * distance).exp()
    }
}

/// Adds the curve's height at every `x` to `total[0]`. A block is a whole number of waves.
#[kernel]
pub fn sum(bell: Bell, x: &[f32], total: Atomics<f64>, of_waves: Shared<f64, 32>) {
    let own = x.iter().skip(global_index()).step_by(global_size());
    let of_wave = wave::reduce(own.map(|&x| bell.at(x)).sum(), |a, b| a + b);
    let thread = thread_index().x;
    if wave::lane() == 0 {
        // SAFETY: each wave has an element of its own.
        unsafe { of_waves.write(thread / wave::size(), of_wave) };
    }
    barrier();
    if thread == 0 {
        // SAFETY: all were written before the barrier.
        let all = (0..block_size().x / wave::size()).map(|wave| unsafe { of_waves.read(wave) });
        total.fetch_add(0, all.sum());
    }
}
