//! The distributions that a generator draws from.

use hip::SliceMut;
use hip::library::refuse_capture;

use crate::cures::{self, MEANS_PAST_THE_TABLE};
use crate::discrete::check_poisson_mean;
use crate::element::RawFloat;
use crate::words::Words;
use crate::{Bits, Discrete, Error, Float, Generator, Result};

impl Generator {
    /// Fills `output` with random bits. `u64` needs an algorithm that
    /// [has 64](crate::Algorithm::has_64_bits).
    #[doc(alias(
        "rocrand_generate",
        "rocrand_generate_char",
        "rocrand_generate_short",
        "rocrand_generate_long_long"
    ))]
    pub fn bits<'a, T: Bits>(&self, output: impl Into<SliceMut<'a, T>>) -> Result<()> {
        self.ensure_has(
            "bits",
            size_of::<T>() < 8 || self.algorithm().has_64_bits(),
            "64-bit output",
        )?;
        self.fill_with_bits("bits", output.into())
    }

    pub(crate) fn fill_with_bits<T: Bits>(
        &self,
        operation: &'static str,
        output: SliceMut<'_, T>,
    ) -> Result<()> {
        let words = Words::of_bits::<T>(self.algorithm());
        self.fill(
            operation,
            &mut *self.lock()?,
            words,
            output,
            |raw, at, len| {
                // SAFETY: `fill` has locked the generator and ordered these elements.
                unsafe { T::bits(raw, at, len) }
            },
        )
    }

    /// Fills `output` uniformly from above 0 to 1, **including 1**.
    #[doc(alias(
        "rocrand_generate_uniform",
        "rocrand_generate_uniform_double",
        "rocrand_generate_uniform_half"
    ))]
    pub fn uniform<'a, T: Float>(&self, output: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let words = Words::of_uniform::<T::Raw>(self.algorithm());
        T::fill(self.stream(), output.into(), |output| {
            self.fill(
                "uniform",
                &mut *self.lock()?,
                words,
                output,
                |raw, at, len| {
                    // SAFETY: `fill` has locked the generator and ordered these elements.
                    unsafe { T::Raw::uniform(raw, at, len) }
                },
            )
        })
    }

    /// Fills `output` from the normal distribution with this mean and standard deviation.
    #[doc(alias(
        "rocrand_generate_normal",
        "rocrand_generate_normal_double",
        "rocrand_generate_normal_half"
    ))]
    pub fn normal<'a, T: Float>(
        &self,
        output: impl Into<SliceMut<'a, T>>,
        mean: T,
        deviation: T,
    ) -> Result<()> {
        self.bell("normal", output.into(), [mean, deviation], false)
    }

    /// Fills `output` with numbers whose logarithms are [`normal`](Self::normal).
    #[doc(alias(
        "rocrand_generate_log_normal",
        "rocrand_generate_log_normal_double",
        "rocrand_generate_log_normal_half"
    ))]
    pub fn log_normal<'a, T: Float>(
        &self,
        output: impl Into<SliceMut<'a, T>>,
        mean: T,
        deviation: T,
    ) -> Result<()> {
        self.bell("log_normal", output.into(), [mean, deviation], true)
    }

    fn bell<T: Float>(
        &self,
        operation: &'static str,
        output: SliceMut<'_, T>,
        moments: [T; 2],
        is_log: bool,
    ) -> Result<()> {
        check_moments(operation, moments[0].into(), moments[1].into())?;
        if self.algorithm().is_quasi_random() {
            return cures::normal_quantiles(self, operation, output, moments, is_log);
        }
        let (words, moments) = (
            Words::of_normal::<T::Raw>(self.algorithm()),
            moments.map(T::Raw::from),
        );
        let draw = if is_log {
            T::Raw::log_normal
        } else {
            T::Raw::normal
        };
        T::fill(self.stream(), output, |output| {
            self.fill(
                operation,
                &mut *self.lock()?,
                words,
                output,
                |raw, at, len| {
                    // SAFETY: `fill` has locked the generator and ordered these elements.
                    unsafe { draw(raw, at, len, moments) }
                },
            )
        })
    }

    /// Fills `output` from the Poisson distribution with this mean. Above 4000, rocRAND rounds a
    /// normal one instead.
    ///
    /// It waits for the stream when the mean differs from the last, and cannot be captured. With a
    /// [`Discrete::poisson`], neither is so.
    #[doc(alias = "rocrand_generate_poisson")]
    pub fn poisson<'a>(&self, output: impl Into<SliceMut<'a, u32>>, mean: f64) -> Result<()> {
        let mean = check_poisson_mean("poisson", mean)?;
        refuse_capture("poisson")?;
        if MEANS_PAST_THE_TABLE.contains(&mean) {
            return self.discrete(output, &Discrete::poisson(self.stream().device(), mean)?);
        }
        let mut state = self.lock()?;
        // rocRAND compares with the mean of the table that the stream last built, not last queued.
        if state.poisson_mean.is_some_and(|last| last != mean) {
            self.drawing.synchronize()?;
        }
        state.poisson_mean = Some(mean);
        self.fill(
            "poisson",
            &mut state,
            Words::ONE_EACH,
            output.into(),
            |raw, at, len| {
                // SAFETY: `fill` has locked the generator and ordered these elements, and the table
                // for this mean fits rocRAND's.
                unsafe { call!(rocrand_generate_poisson(raw, at, len, mean)) }
            },
        )
    }

    /// Fills `output` from a table of probabilities.
    ///
    /// rocRAND has this for device code only, so a small kernel of ours maps [`bits`](Self::bits)
    /// through its table. hipRTC compiles that on first use, once for each GPU.
    pub fn discrete<'a>(
        &self,
        output: impl Into<SliceMut<'a, u32>>,
        distribution: &Discrete,
    ) -> Result<()> {
        let (mut output, sampler) = (output.into(), distribution.sampler(self.stream())?);
        self.bits(&mut output)?;
        sampler.map(output)
    }
}

fn check_moments(operation: &'static str, mean: f64, deviation: f64) -> Result<()> {
    if !(mean.is_finite() && deviation.is_finite() && deviation >= 0.0) {
        let reason =
            format_args!("no distribution has a mean of {mean} and a deviation of {deviation}");
        return Err(Error::invalid(operation, reason));
    }
    Ok(())
}
