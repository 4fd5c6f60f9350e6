//! Test matrices that exist on the host and on the GPU.

use fastrand::Rng;
use hip::{Buffer, Device, Stream};
use rocblas::{Blas, Complex32, Complex64, Matrix, MatrixMut, Scalar, View, ViewMut, bf16, f16};

/// A handle whose buffers are exact allocations, so that the simulator sees any overrun.
pub(crate) fn blas() -> Blas {
    let device = Device::new(0).unwrap();
    device.set_cache_limit(Some(0)).unwrap();
    Blas::new(&device.create_stream().unwrap()).unwrap()
}

/// A scalar that the reference holds as a complex double.
pub(crate) trait Number: Scalar + std::fmt::Debug {
    const EPSILON: f64;
    fn narrow(value: Complex64) -> Self;
    fn widen(self) -> Complex64;
}

macro_rules! numbers {
    ($($type:ty: $epsilon:expr, $narrow:expr, $widen:expr;)*) => {$(
        impl Number for $type {
            const EPSILON: f64 = $epsilon;
            fn narrow(value: Complex64) -> Self {
                $narrow(value)
            }
            fn widen(self) -> Complex64 {
                $widen(self).into()
            }
        }
    )*};
}

numbers! {
    f16: 1.0 / 1024.0, |z: Complex64| f16::from_f64(z.re), f64::from;
    bf16: 1.0 / 128.0, |z: Complex64| bf16::from_f64(z.re), f64::from;
    f32: f32::EPSILON as f64, |z: Complex64| z.re as f32, f64::from;
    f64: f64::EPSILON, |z: Complex64| z.re, f64::from;
    Complex32: f32::EPSILON as f64,
        |z: Complex64| Complex32::new(z.re as f32, z.im as f32),
        |z: Complex32| Complex64::new(z.re.into(), z.im.into());
    Complex64: f64::EPSILON, Complex64::from, Complex64::from;
}

/// A number that is exact in `T`, and far enough from zero not to be flushed there.
pub(crate) fn random<T: Number>(rng: &mut Rng) -> T {
    let mut part = || (0.1 + rng.f64()) * if rng.bool() { 1.0 } else { -1.0 };
    T::narrow(Complex64::new(part(), part()))
}

/// A random matrix with padding between its rows or columns.
pub(crate) struct TestMatrix<T> {
    pub(crate) shape: [usize; 2],
    strides: [usize; 2],
    pub(crate) host: Vec<T>,
    pub(crate) buffer: Buffer<T>,
}

impl<T: Number> TestMatrix<T> {
    pub(crate) fn new(stream: &Stream, rng: &mut Rng, shape: [usize; 2], row_major: bool) -> Self {
        let padding = rng.usize(0..4);
        let strides = match row_major {
            true => [shape[1] + padding, 1],
            false => [1, shape[0] + padding],
        };
        let len = match shape {
            [0, _] | [_, 0] => 0,
            [rows, columns] => (rows - 1) * strides[0] + (columns - 1) * strides[1] + 1,
        };
        let host: Vec<T> = (0..len).map(|_| random(rng)).collect();
        let buffer = stream.upload(&host).unwrap();
        Self {
            shape,
            strides,
            host,
            buffer,
        }
    }

    pub(crate) fn index(&self, i: usize, j: usize) -> usize {
        i * self.strides[0] + j * self.strides[1]
    }

    pub(crate) fn at(&self, i: usize, j: usize) -> Complex64 {
        self.host[self.index(i, j)].widen()
    }

    pub(crate) fn view(&self) -> Matrix<'_, T> {
        self.buffer.strided(self.shape, self.strides).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> MatrixMut<'_, T> {
        self.buffer.strided_mut(self.shape, self.strides).unwrap()
    }
}
