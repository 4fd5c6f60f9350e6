//! A little real work for each GPU, compared with the CPU's results.

use std::f64::consts::TAU;

use hip::rtc::{Cache, Program};
use hip::{Device, Grid, Stream};
use rocblas::{Blas, View, ViewMut};
use rocfft::{Complex32, Complex64};
use rocm_loader::Library;
use serde::{Deserialize, Serialize};

use crate::problem::{Outcome, Problem};

/// About a hundred roundings of `f32`. One wrong element is far more.
const TOLERANCE: f64 = 1e-5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Check {
    Copy,
    Kernel,
    Gemm,
    Fft,
}

impl Check {
    pub(crate) const ALL: [Self; 4] = [Self::Copy, Self::Kernel, Self::Gemm, Self::Fft];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::Kernel => "kernel",
            Self::Gemm => "GEMM",
            Self::Fft => "FFT",
        }
    }

    pub(crate) fn library(self) -> Library {
        match self {
            Self::Copy => Library::Hip,
            Self::Kernel => Library::Hiprtc,
            Self::Gemm => Library::Rocblas,
            Self::Fft => Library::Rocfft,
        }
    }

    /// Returns the error, relative to the Euclidean length of the CPU's result.
    pub(crate) fn run(self, gpu: usize) -> Outcome<f64> {
        let stream = Device::new(gpu)?.create_stream()?;
        let (result, reference) = match self {
            Self::Copy => copy(&stream),
            Self::Kernel => kernel(&stream),
            Self::Gemm => gemm(&stream),
            Self::Fft => fft(&stream),
        }?;
        self.judge(gpu, &result, &reference)
    }

    fn judge(self, gpu: usize, result: &[f32], reference: &[f64]) -> Outcome<f64> {
        let pairs = result.iter().zip(reference);
        let distance: f64 = pairs.map(|(&a, b)| (f64::from(a) - b).powi(2)).sum();
        let error = (distance / reference.iter().map(|x| x * x).sum::<f64>()).sqrt();
        let tolerance = if self == Self::Copy { 0.0 } else { TOLERANCE };
        if error <= tolerance && result.len() == reference.len() {
            return Ok(error);
        }
        Err(Problem::wrong_result(format_args!(
            "the {} check on GPU {gpu} differs from the CPU by {error:.1e}, where \
             {tolerance:.0e} is allowed",
            self.name()
        )))
    }
}

/// The GPU's result and the CPU's.
type Results = Outcome<(Vec<f32>, Vec<f64>)>;

/// Numbers between -1 and 1 with no pattern that a wrong index could hide in.
pub(crate) fn numbers(seed: usize, len: usize) -> Vec<f32> {
    let number = |index: usize| (index as f64).powi(2).sin() as f32;
    (seed..seed + len).map(number).collect()
}

fn copy(stream: &Stream) -> Results {
    // Large enough for the copy engines.
    let data = numbers(1, 1 << 16);
    let copied = stream.duplicate(&stream.upload(&data)?)?;
    Ok((copied.to_vec()?, data.into_iter().map(f64::from).collect()))
}

fn kernel(stream: &Stream) -> Results {
    const SOURCE: &str = r#"
        extern "C" __global__ void square(float* x, unsigned n) {
            unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) x[i] *= x[i];
        }"#;
    let (device, data) = (stream.device(), numbers(1, 1000));
    // A cached kernel would not show that the compiler works.
    let code = Program::new(SOURCE).cache(Cache::Off).compile(device)?;
    let square = device.load(&code)?.kernel("square")?;
    let mut x = stream.upload(&data)?;
    let mut launch = square.on(stream);
    launch.arg(&mut x).arg(data.len() as u32);
    // SAFETY: the kernel touches the `n` elements of `x` and nothing else.
    unsafe { launch.launch(Grid::for_elements(data.len()))? };
    drop(launch);
    let squares = data.iter().map(|&x| f64::from(x).powi(2));
    Ok((x.to_vec()?, squares.collect()))
}

fn gemm(stream: &Stream) -> Results {
    let (m, n, k) = (48, 40, 56);
    let (host_a, host_b) = (numbers(1, m * k), numbers(m * k, k * n));
    let (a, b) = (stream.upload(&host_a)?, stream.upload(&host_b)?);
    let mut c = stream.zeros::<f32>(m * n)?;
    let (a, b) = (a.row_major(m, k)?, b.row_major(k, n)?);
    Blas::new(stream)?.gemm(1.0, a, b, 0.0, c.row_major_mut(m, n)?)?;

    let element = |at: usize| {
        let term = |i| f64::from(host_a[at / n * k + i]) * f64::from(host_b[i * n + at % n]);
        (0..k).map(term).sum()
    };
    Ok((c.to_vec()?, (0..m * n).map(element).collect()))
}

fn fft(stream: &Stream) -> Results {
    let n = 256;
    let parts = numbers(1, 2 * n);
    let signal = Vec::from_iter(parts.chunks(2).map(|z| Complex32::new(z[0], z[1])));
    let mut data = stream.upload(&signal)?;
    rocfft::fft(&mut data)?;
    let spectrum = data.to_vec()?.into_iter().flat_map(|z| [z.re, z.im]);
    Ok((spectrum.collect(), spectrum_of(&signal)))
}

/// The real and imaginary parts by the transform's definition, which shares nothing with a fast one.
pub(crate) fn spectrum_of(signal: &[Complex32]) -> Vec<f64> {
    let n = signal.len();
    let roots = Vec::from_iter((0..n).map(|step| Complex64::cis(-TAU * step as f64 / n as f64)));
    let bin = |frequency: usize| {
        let term = |(time, z): (usize, &Complex32)| {
            Complex64::new(z.re.into(), z.im.into()) * roots[frequency * time % n]
        };
        let sum: Complex64 = signal.iter().enumerate().map(term).sum();
        [sum.re, sum.im]
    };
    (0..n).flat_map(bin).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_result_fails_the_check() {
        let judge = |check: Check, result: &[f32]| check.judge(0, result, &[1.0, 2.0]);
        assert!(judge(Check::Gemm, &[1.0, 2.000001]).is_ok());
        assert!(judge(Check::Copy, &[1.0, 2.000001]).is_err());
        for wrong in [&[1.0, 2.001][..], &[1.0, f32::NAN], &[1.0]] {
            assert_eq!(judge(Check::Gemm, wrong).unwrap_err().cause, "wrong-result");
        }
    }
}
