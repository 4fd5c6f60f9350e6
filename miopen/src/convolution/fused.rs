//! A convolution together with its bias, a residual and an activation.

use hip::Slice;

use super::choice::time_of;
use super::fusion::Fusion;
use super::{Pass, Plan};
use crate::cures::epilogue;
use crate::tensor::ensure_len;
use crate::{Activation, AsTensor, AsTensorMut, Element, Result, Shape, Tensor, TensorMut};

/// The forward pass of a convolution with what follows it, from [`Plan::fuse`].
///
/// It runs one of MIOpen's fused kernels where there is one that is right and no slower. Otherwise
/// it runs the plan's algorithm, and then one kernel for all the rest.
#[derive(Debug)]
#[doc(alias = "miopenFusionPlanDescriptor_t")]
pub struct FusedPlan<T: Element> {
    plan: Plan<T>,
    activation: Option<Activation>,
    fusion: Option<Fusion>,
}

impl<T: Element> Plan<T> {
    /// Adds a bias and an activation, or `None`, to the forward pass. Like a pass's first use, this
    /// may compile and time kernels.
    #[doc(alias("miopenCreateFusionPlan", "miopenCompileFusionPlan"))]
    pub fn fuse(self, activation: impl Into<Option<Activation>>) -> Result<FusedPlan<T>> {
        let activation = activation.into();
        let is_possible = self.may_search() && epilogue::can_be_miopens::<T>(self.x, activation);
        let mut fused = FusedPlan {
            // MIOpen tells only by failing that it has no kernel.
            fusion: is_possible
                .then(|| Fusion::new(&self, activation).ok())
                .flatten(),
            plan: self,
            activation,
        };
        if !fused.is_fusion_faster()? {
            fused.fusion = None;
        }
        Ok(fused)
    }
}

impl<T: Element> FusedPlan<T> {
    /// The plain convolution, for its shapes and its backward passes.
    pub fn plan(&self) -> &Plan<T> {
        &self.plan
    }

    /// Whether [`forward`](Self::forward) is one of MIOpen's fused kernels.
    pub fn is_one_kernel(&self) -> bool {
        self.fusion.is_some()
    }

    /// `y = activation(convolution(x, w) + bias)`, with an element of `bias` for each channel.
    #[doc(alias("miopenExecuteFusionPlan", "miopenExecuteFusionPlan_v2"))]
    pub fn forward<'a>(
        &self,
        x: Tensor<'_, T>,
        w: Tensor<'_, T>,
        bias: impl Into<Slice<'a, T>>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        self.run(self.fusion.as_ref(), [x, w], bias.into(), None, y)
    }

    /// `y = activation(convolution(x, w) + bias + residual)`, as at the end of a ResNet's block.
    #[doc(alias = "miopenConvolutionBiasActivationForward")]
    pub fn forward_with_residual<'a>(
        &self,
        x: Tensor<'_, T>,
        w: Tensor<'_, T>,
        bias: impl Into<Slice<'a, T>>,
        residual: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        (residual.shape).ensure("forward", "the residual", self.plan.y)?;
        self.run(None, [x, w], bias.into(), Some(residual), y)
    }

    fn run(
        &self,
        fusion: Option<&Fusion>,
        [x, w]: [Tensor<'_, T>; 2],
        bias: Slice<'_, T>,
        residual: Option<Tensor<'_, T>>,
        mut y: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "forward";
        let plan = &self.plan;
        plan.ensure_shapes(NAME, Pass::Forward, [&x.shape, &w.shape, &y.shape])?;
        let block = y.shape.around(NAME, 1)?;
        ensure_len(NAME, "the bias", bias.len(), block[1])?;
        if let Some(fusion) = fusion {
            // SAFETY: it was made for this plan, whose shapes the operands have.
            return unsafe { fusion.run(plan, [x.data, w.data, bias], y.data) };
        }
        if y.shape.is_empty() {
            return Ok(());
        }
        plan.forward(x, w, y.reborrow())?;
        epilogue::apply(plan.dnn.stream(), block, bias, residual, self.activation, y)
    }

    fn is_fusion_faster(&self) -> Result<bool> {
        let (Some(fusion), plan) = (&self.fusion, &self.plan) else {
            return Ok(false);
        };
        if plan.is_tiny() {
            return Ok(true);
        }
        let stream = plan.dnn.stream();
        let zeros = |shape: Shape| stream.zeros::<T>(shape.len());
        let (x, w, mut y) = (zeros(plan.x)?, zeros(plan.w)?, zeros(plan.y)?);
        let inputs = [x.tensor(plan.x)?, w.tensor(plan.w)?];
        let bias = stream.zeros::<T>(plan.y.sizes()[1])?;
        let mut time = |fusion| {
            time_of(stream, || {
                self.run(fusion, inputs, bias.as_slice(), None, y.tensor_mut(plan.y)?)
            })
        };
        Ok(time(Some(fusion))? <= time(None)?)
    }
}
