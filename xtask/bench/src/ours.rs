//! The work of `calls.c` through our API. A failure is a fault of the benchmark, so it panics.

use anyhow::Result;
use hip::sys::{hipError_t, hipPeekAtLastError};
use hip::{Buffer, CodeObject, Device, Grid, Kernel, Stream, rtc};
use rocblas::{Blas, View, ViewMut};
use rocfft::{Complex32, InPlacePlan, Transform};

pub(crate) const SOURCE: &str = include_str!("scale.hip");

mod typed {
    hip::include_kernels!("typed");
}

// As in `calls.c`.
const ELEMENTS: usize = 1 << 18;
const SIDE: usize = 32;
const POINTS: usize = 256;

pub(crate) struct Ours {
    pub(crate) stream: Stream,
    pub(crate) code: CodeObject,
    kernel: Kernel,
    typed: typed::scale,
    blas: Blas,
    plan: InPlacePlan<Complex32>,
    x: Buffer<f32>,
    y: Buffer<f32>,
    signal: Buffer<Complex32>,
}

impl Ours {
    pub(crate) fn new() -> Result<Self> {
        let device = Device::new(0)?;
        let stream = device.create_stream()?;
        let code = rtc::Program::new(SOURCE).compile(device)?;
        Ok(Self {
            kernel: device.load(&code)?.kernel("scale")?,
            typed: typed::scale::load(device)?,
            blas: Blas::new(&stream)?,
            plan: Transform::forward(&[POINTS]).plan_in_place(device)?,
            x: stream.alloc(ELEMENTS)?,
            y: stream.alloc(ELEMENTS)?,
            signal: stream.alloc(POINTS)?,
            stream,
            code,
        })
    }

    pub(crate) fn raw_call(&mut self, times: usize) {
        for _ in 0..times {
            // SAFETY: it takes no arguments.
            let status = unsafe { hipPeekAtLastError() };
            assert!(matches!(status, Ok(hipError_t::hipSuccess)));
        }
    }

    pub(crate) fn launch(&mut self, times: usize) {
        (0..times).for_each(|_| scale(&self.kernel, &self.stream, &self.x, &mut self.y));
    }

    pub(crate) fn typed_launch(&mut self, times: usize) {
        for _ in 0..times {
            // SAFETY: as in `scale`.
            unsafe {
                self.typed.launch(
                    &self.stream,
                    Grid::new(1, 64),
                    &mut self.y,
                    &self.x,
                    2.0,
                    64,
                )
            }
            .unwrap();
        }
    }

    pub(crate) fn gemm(&mut self, times: usize) {
        for _ in 0..times {
            let (a, c) = (
                self.x.column_major(SIDE, SIDE).unwrap(),
                self.y.column_major_mut(SIDE, SIDE).unwrap(),
            );
            self.blas.gemm(1.0, a, a, 0.0, c).unwrap();
        }
    }

    pub(crate) fn fft(&mut self, times: usize) {
        (0..times).for_each(|_| self.plan.execute(&self.stream, &mut self.signal).unwrap());
    }

    pub(crate) fn copy(&mut self, times: usize) {
        for _ in 0..times {
            let (from, to) = (
                self.x.slice(..256).unwrap(),
                self.y.slice_mut(..256).unwrap(),
            );
            self.stream.copy(from, to).unwrap();
        }
    }

    pub(crate) fn allocate_free(&mut self, times: usize) {
        (0..times).for_each(|_| drop(self.stream.alloc::<f32>(ELEMENTS).unwrap()));
    }

    pub(crate) fn allocate_launch_free(&mut self, times: usize) {
        (0..times).for_each(|_| self.allocate_launch_free_on(&self.stream, &self.x));
    }

    pub(crate) fn allocate_launch_free_on(&self, stream: &Stream, x: &Buffer<f32>) {
        scale(
            &self.kernel,
            stream,
            x,
            &mut stream.alloc(ELEMENTS).unwrap(),
        );
    }
}

#[inline(always)]
fn scale(kernel: &Kernel, stream: &Stream, x: &Buffer<f32>, y: &mut Buffer<f32>) {
    let mut launch = kernel.on(stream);
    launch.arg(y).arg(x).arg(2.0f32).arg(64u32);
    // SAFETY: every buffer here has the 64 elements that the kernel touches.
    unsafe { launch.launch(Grid::new(1, 64)) }.unwrap();
}
