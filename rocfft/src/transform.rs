//! The description of a transform, from which plans are made.

use std::marker::PhantomData;

use hip::Device;
use num_complex::Complex;
use rocfft_sys::{rocfft_result_placement, rocfft_transform_type};

use crate::raw_plan::RawPlan;
use crate::{Element, Error, ErrorKind, InPlacePlan, Plan, Real, Result};

/// Which direction divides by the number of points `n`. The names are NumPy's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Normalization {
    /// Neither does, as in FFTW: there and back multiplies by `n`.
    #[default]
    None,
    /// The inverse transform does, which is NumPy's default.
    Backward,
    /// Both divide by the square root of `n`.
    Ortho,
    /// The forward transform does.
    Forward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Forward,
    Inverse,
    RealForward,
    RealInverse,
}

/// A transform from elements of type `I` to elements of type `O`, in one to three dimensions.
///
/// A real signal of shape `[.., n]` has a spectrum of shape `[.., n / 2 + 1]`. The shape to give is
/// always the signal's.
#[derive(Clone, Debug)]
#[must_use]
pub struct Transform<I, O> {
    kind: Kind,
    shape: Vec<usize>,
    batch: usize,
    normalization: Normalization,
    elements: PhantomData<fn(I) -> O>,
}

impl<T: Real> Transform<Complex<T>, Complex<T>> {
    /// From a complex signal to its spectrum, with the exponent's sign negative.
    pub fn forward(shape: &[usize]) -> Self {
        Self::new(Kind::Forward, shape)
    }

    /// From a spectrum to its complex signal.
    pub fn inverse(shape: &[usize]) -> Self {
        Self::new(Kind::Inverse, shape)
    }
}

impl<T: Real> Transform<T, Complex<T>> {
    /// From a real signal to the half of its spectrum that determines the rest.
    pub fn real_forward(shape: &[usize]) -> Self {
        Self::new(Kind::RealForward, shape)
    }
}

impl<T: Real> Transform<Complex<T>, T> {
    /// From half a spectrum to its real signal. The result is unspecified for a spectrum that no
    /// real signal has.
    pub fn real_inverse(shape: &[usize]) -> Self {
        Self::new(Kind::RealInverse, shape)
    }
}

impl<I: Element, O: Element> Transform<I, O> {
    fn new(kind: Kind, shape: &[usize]) -> Self {
        Self {
            kind,
            shape: shape.to_vec(),
            batch: 1,
            normalization: Normalization::None,
            elements: PhantomData,
        }
    }

    /// Transforms `batch` arrays that lie one after the other. The default is one.
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// Scales the result, at no cost. The default is [`Normalization::None`].
    pub fn normalization(self, normalization: Normalization) -> Self {
        Self {
            normalization,
            ..self
        }
    }

    /// Makes a plan that writes to a second buffer.
    ///
    /// rocFFT compiles kernels for it, which can take seconds, so keep the plan.
    ///
    /// # Errors
    ///
    /// If the shape has no dimension or more than three, or the data could not fit on the GPU.
    #[doc(alias = "rocfft_plan_create")]
    pub fn plan(&self, device: Device) -> Result<Plan<I, O>> {
        let (signal, spectrum) = self.lens(device)?;
        let raw = self.raw_plan(device, rocfft_result_placement::rocfft_placement_notinplace)?;
        Ok(match self.is_forward() {
            true => Plan::new(raw, signal, spectrum),
            false => Plan::new(raw, spectrum, signal),
        })
    }

    /// Makes a plan that replaces its input with its result. See [`plan`](Self::plan).
    pub fn plan_in_place(&self, device: Device) -> Result<InPlacePlan<I::Real>> {
        let (_, spectrum) = self.lens(device)?;
        let raw = self.raw_plan(device, rocfft_result_placement::rocfft_placement_inplace)?;
        Ok(InPlacePlan::new(raw, spectrum))
    }

    fn is_forward(&self) -> bool {
        matches!(self.kind, Kind::Forward | Kind::RealForward)
    }

    fn is_empty(&self) -> bool {
        self.batch == 0 || self.shape.contains(&0)
    }

    /// The numbers of elements of the signal and of the spectrum.
    fn lens(&self, device: Device) -> Result<(usize, usize)> {
        let Self { shape, batch, .. } = self;
        let Some((&last, outer)) = shape.split_last().filter(|_| shape.len() <= 3) else {
            let reason = format_args!("the shape {shape:?} must have 1, 2 or 3 dimensions");
            return Err(Error::invalid("plan", reason));
        };
        if self.is_empty() {
            return Ok((0, 0));
        }
        let spectrum_last = match self.kind {
            Kind::Forward | Kind::Inverse => last,
            Kind::RealForward | Kind::RealInverse => last / 2 + 1,
        };
        let rows = outer
            .iter()
            .fold(*batch, |rows, &size| rows.saturating_mul(size));
        let spectrum = rows.saturating_mul(spectrum_last);
        // rocFFT would set about planning such a size, and run out of time or of host memory.
        let memory = device.total_memory()?;
        if spectrum > memory / size_of::<Complex<I::Real>>() {
            let reason = format_args!(
                "{batch} of shape {shape:?} cannot fit into the {memory} bytes of {device}"
            );
            return Err(Error::refused("plan", ErrorKind::OutOfMemory, reason));
        }
        Ok((rows * last, spectrum))
    }

    fn scale(&self) -> f64 {
        let points: f64 = self.shape.iter().map(|&size| size as f64).product();
        match (self.normalization, self.is_forward()) {
            (Normalization::Backward, false) | (Normalization::Forward, true) => points.recip(),
            (Normalization::Ortho, _) => points.sqrt().recip(),
            _ => 1.0,
        }
    }

    /// `None` where there is nothing to transform.
    fn raw_plan(
        &self,
        device: Device,
        placement: rocfft_result_placement,
    ) -> Result<Option<RawPlan>> {
        let kind = match self.kind {
            Kind::Forward => rocfft_transform_type::rocfft_transform_type_complex_forward,
            Kind::Inverse => rocfft_transform_type::rocfft_transform_type_complex_inverse,
            Kind::RealForward => rocfft_transform_type::rocfft_transform_type_real_forward,
            Kind::RealInverse => rocfft_transform_type::rocfft_transform_type_real_inverse,
        };
        // rocFFT lists the contiguous dimension first.
        let lengths: Vec<usize> = self.shape.iter().rev().copied().collect();
        let create = || {
            RawPlan::new(
                device,
                placement,
                kind,
                I::PRECISION,
                &lengths,
                self.batch,
                self.scale(),
            )
        };
        (!self.is_empty()).then(create).transpose()
    }
}
