//! The factor that keeps small gradients within the range of `f16`.

use hip::library::Kernels;
use hip::{Buffer, Grid, Slice, SliceMut, Stream};

use crate::cures::flags::{Flag, Sought};
use crate::{Element, Error, Result};

static KERNELS: Kernels = Kernels::new(include_str!("loss_scale.hip"));

/// MIOpen takes the scale as an `i32`.
const GREATEST: u32 = 1 << 30;

/// A loss scale that adapts, as PyTorch's `GradScaler` does. It is a power of two from 1 to 2³⁰.
///
/// In each round, [`apply`](Self::apply) it to the gradient that starts the backward pass,
/// [`check`](Self::check) all the parameters' gradients, take the
/// [steps](crate::Dnn::adam_step_mixed), and [`update`](Self::update) it. All four are decided on
/// the GPU, so none waits and a graph can hold them.
///
/// ```no_run
/// # use miopen::{Adam, AdamState, Dnn, LossScale, MixedPrecision};
/// # let stream = hip::Device::new(0)?.create_stream()?;
/// # let (dnn, mut state) = (Dnn::new(&stream)?, AdamState::new(&stream, 4)?);
/// # let [mut dy, dw, mut rounded, mut w] = [4; 4].map(|len| stream.zeros::<f32>(len).unwrap());
/// let mut scale = LossScale::new(&stream, 65536, 2000)?;
/// scale.apply(&mut dy)?;
/// // The backward pass goes here, and finds `dw` from `dy`.
/// scale.check(&dw)?;
/// let gradients = MixedPrecision::new(&dw).scaled_by(&scale).copy_to(&mut rounded);
/// dnn.adam_step_mixed(Adam::new(1e-3), &mut state, gradients, &mut w)?;
/// scale.update()?;
/// # Ok::<(), miopen::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("GradScaler", "gradScale", "foundInf"))]
pub struct LossScale {
    stream: Stream,
    /// The scale, and the steps since it changed or overflowed.
    state: Buffer<i32>,
    pub(crate) has_overflowed: Flag,
    interval: i32,
}

impl LossScale {
    /// Starts at `scale`, and doubles after `interval` steps in a row without an overflow. PyTorch's
    /// defaults are 65,536 and 2,000. Its work goes to `stream`.
    pub fn new(stream: &Stream, scale: u32, interval: u32) -> Result<Self> {
        const NAME: &str = "LossScale::new";
        if !scale.is_power_of_two() || scale > GREATEST {
            let reason = format_args!("a scale is a power of two from 1 to 2^30, not {scale}");
            return Err(Error::invalid(NAME, reason));
        }
        let Ok(interval @ 1..) = i32::try_from(interval) else {
            let reason = format_args!("an interval is 1 to 2^31 - 1 steps, not {interval}");
            return Err(Error::invalid(NAME, reason));
        };
        Ok(Self {
            stream: stream.clone(),
            state: stream.upload(&[scale as i32, 0])?,
            has_overflowed: Flag::lowered(stream)?,
            interval,
        })
    }

    /// The scale, for a checkpoint or a log. This waits for the GPU.
    pub fn get(&self) -> Result<u32> {
        Ok(self.state.to_vec()?[0] as u32)
    }

    /// The scale as one element on the GPU, for a kernel that computes the loss's gradient.
    pub fn as_slice(&self) -> Result<Slice<'_, i32>> {
        Ok(self.state.slice(..1)?)
    }

    /// Multiplies each element by the scale.
    pub fn apply<'a, T: Element>(&self, gradient: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let gradient = gradient.into();
        let len = gradient.len();
        // SAFETY: the kernel reads the first element of the state, and each of `len` has one thread.
        unsafe {
            launch!(
                &self.stream,
                "multiply"[T::NAME],
                Grid::strided(len),
                &self.state,
                gradient,
                len
            )
        }
    }

    /// Notes an overflow if an element is infinite or NaN. Steps are then skipped until the next
    /// [`update`](Self::update), so check all gradients before the first step.
    pub fn check<'a, T: Element>(&mut self, gradients: impl Into<Slice<'a, T>>) -> Result<()> {
        (self.has_overflowed).raise_at(&self.stream, Sought::NanOrInfinity, gradients.into())
    }

    /// Whether a check has found an overflow since the last update. This waits for the GPU.
    pub fn has_overflowed(&self) -> Result<bool> {
        Ok(self.has_overflowed.word().to_vec()? != [0])
    }

    /// Ends a round: halves the scale after an overflow, or doubles it if the interval is over.
    pub fn update(&mut self) -> Result<()> {
        let flag = self.has_overflowed.word_mut();
        // SAFETY: one thread touches the flag's word and the two elements of the state.
        unsafe {
            launch!(&self.stream, "update"[], Grid::new(1, 1), flag, &mut self.state, self.interval, GREATEST)
        }
    }
}
