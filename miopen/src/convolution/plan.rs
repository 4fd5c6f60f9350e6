//! A convolution of fixed shapes, and how each of its passes is run.

use std::marker::PhantomData;
use std::sync::OnceLock;

use hip::Resource;
use miopen_sys::miopenHandle_t;

use super::problem::{Operands, Problem};
use super::search::Solution;
use super::{Algorithm, Convolution, Method, Pass, Settings};
use crate::cures::convolution as cured;
use crate::descriptor::workspace_address;
use crate::{Dnn, Element, Layout, Result, Shape, Tensor, TensorMut};

/// A convolution of fixed shapes, from [`Dnn::plan`].
///
/// The first use of a pass [searches](Self::search) for its fastest algorithm, unless one has been
/// [selected](Self::select). It takes the first of its [`algorithms`](Self::algorithms) that
/// compiles instead if the problem is tiny, in a capture, or where the [`Convolution`] says so.
#[derive(Debug)]
pub struct Plan<T: Element> {
    pub(super) dnn: Dnn,
    pub(super) settings: Settings,
    pub(super) x: Shape,
    pub(super) w: Shape,
    pub(super) y: Shape,
    /// `None` if a tensor is empty, which MIOpen cannot describe. Every sum is then zero.
    pub(super) problem: Option<Problem>,
    /// The same in `f32`, if `Gemm` needs that for some passes.
    widened: Option<Problem>,
    widened_passes: Vec<Pass>,
    /// The same with channels first, if this has them last and the workspace may hold copies.
    pub(super) twin: Option<Box<Self>>,
    pub(super) selected: [OnceLock<Algorithm>; 3],
    pub(super) found: [Vec<Algorithm>; 3],
    /// The kernels of a selected algorithm that was loaded.
    pub(super) loaded: [Option<Resource<Solution>>; 3],
    element: PhantomData<T>,
}

impl Dnn {
    /// Plans a convolution of an input of shape `x` with a filter of shape `w`. It compiles nothing.
    #[doc(alias = "miopenInitConvolutionNdDescriptor")]
    pub fn plan<T: Element, const D: usize>(
        &self,
        layer: Convolution<D>,
        x: Shape,
        w: Shape,
    ) -> Result<Plan<T>> {
        let y = layer.output_shape(x, w)?;
        let is_empty = [x, w, y].iter().any(Shape::is_empty);
        let problem = (!is_empty).then(|| Problem::new::<T>(&layer.0, [x, w, y]));
        let widened_passes = cured::widened_passes::<T>(&layer.0.window, x, w)?;
        let is_widened = !is_empty && !widened_passes.is_empty();
        let widened = is_widened.then(|| Problem::new::<f32>(&layer.0, [x, w, y]));
        let mut plan = Plan {
            dnn: self.clone(),
            settings: layer.0,
            x,
            w,
            y,
            problem: problem.transpose()?,
            widened: widened.transpose()?,
            widened_passes,
            twin: None,
            selected: Default::default(),
            found: Default::default(),
            loaded: Default::default(),
            element: PhantomData,
        };
        if let Some(rest) = layer.0.workspace_limit.checked_sub(plan.tensor_bytes())
            && x.layout() == Layout::ChannelsLast
            && !is_empty
        {
            let [x, w] = [x, w].map(|shape| shape.with_layout(Layout::ChannelsFirst));
            plan.twin = Some(Box::new(self.plan(layer.workspace_limit(rest), x, w)?));
        }
        Ok(plan)
    }
}

impl<T: Element> Plan<T> {
    /// The shape of `y` and `dy`.
    pub fn output_shape(&self) -> Shape {
        self.y
    }

    /// Convolves `x` with the filter `w`.
    #[doc(alias("miopenConvolutionForward", "miopenConvolutionForwardImmediate"))]
    #[inline]
    pub fn forward(&self, x: Tensor<'_, T>, w: Tensor<'_, T>, y: TensorMut<'_, T>) -> Result<()> {
        self.run("forward", Pass::Forward, [x, w], y)
    }

    /// The gradient of the input. This is also the forward pass of a transposed convolution.
    #[doc(alias(
        "miopenConvolutionBackwardData",
        "miopenConvolutionBackwardDataImmediate"
    ))]
    #[inline]
    pub fn backward_data(
        &self,
        dy: Tensor<'_, T>,
        w: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        self.run("backward_data", Pass::BackwardData, [dy, w], dx)
    }

    /// The gradient of the filter.
    #[doc(alias(
        "miopenConvolutionBackwardWeights",
        "miopenConvolutionBackwardWeightsImmediate"
    ))]
    #[inline]
    pub fn backward_weights(
        &self,
        dy: Tensor<'_, T>,
        x: Tensor<'_, T>,
        dw: TensorMut<'_, T>,
    ) -> Result<()> {
        self.run("backward_weights", Pass::BackwardWeights, [dy, x], dw)
    }

    /// A pass's two inputs and its output.
    pub(super) fn shapes(&self, pass: Pass) -> [(&'static str, &Shape); 3] {
        match pass {
            Pass::Forward => [("x", &self.x), ("w", &self.w), ("y", &self.y)],
            Pass::BackwardData => [("dy", &self.y), ("w", &self.w), ("dx", &self.x)],
            Pass::BackwardWeights => [("dy", &self.y), ("x", &self.x), ("dw", &self.w)],
        }
    }

    /// Of `x`, `w` and `y` together.
    pub(super) fn tensor_bytes(&self) -> usize {
        (self.x.len() + self.w.len() + self.y.len()) * size_of::<T>()
    }

    pub(super) fn widened_for(&self, pass: Pass, algorithm: &Algorithm) -> Option<&Problem> {
        let is_needed = algorithm.method == Method::Gemm && self.widened_passes.contains(&pass);
        self.widened.as_ref().filter(|_| is_needed)
    }

    pub(super) fn ensure_shapes(
        &self,
        operation: &'static str,
        pass: Pass,
        shapes: [&Shape; 3],
    ) -> Result<()> {
        match (shapes.iter().zip(&self.shapes(pass)))
            .find(|(shape, (_, wanted))| **shape != *wanted)
        {
            Some((shape, (name, wanted))) => shape.ensure(operation, name, **wanted),
            None => Ok(()),
        }
    }

    fn run(
        &self,
        operation: &'static str,
        pass: Pass,
        inputs: [Tensor<'_, T>; 2],
        mut output: TensorMut<'_, T>,
    ) -> Result<()> {
        let [a, b] = &inputs;
        self.ensure_shapes(operation, pass, [&a.shape, &b.shape, &output.shape])?;
        if self.problem.is_none() {
            return Ok(self.dnn.stream().fill(output.data, T::default())?);
        }
        let algorithm = match self.selected(pass) {
            Some(algorithm) => algorithm,
            None => {
                let first = self.choose(pass, inputs, output.reborrow())?;
                *self.selected[pass as usize].get_or_init(|| first)
            }
        };
        let loaded = self.loaded[pass as usize].as_ref();
        self.run_with(pass, algorithm, loaded, inputs, output)
    }

    /// The tensors have the pass's shapes, and the algorithm is compiled, or is the `loaded` one.
    pub(super) fn run_with(
        &self,
        pass: Pass,
        algorithm: Algorithm,
        loaded: Option<&Resource<Solution>>,
        inputs: [Tensor<'_, T>; 2],
        output: TensorMut<'_, T>,
    ) -> Result<()> {
        if let Some((twin, algorithm)) = self.in_twin(algorithm) {
            return (self.dnn).with_channels_first(inputs, output, |inputs, output| {
                twin.run_with(pass, algorithm, loaded, inputs, output)
            });
        }
        let (widened, bytes) = (
            self.widened_for(pass, &algorithm),
            algorithm.workspace_bytes,
        );
        let Some(problem) = widened.or(self.problem.as_ref()) else {
            return Ok(());
        };
        // SAFETY: the handle is locked, the shapes are the pass's and so is the algorithm, and the
        // operands below have the problem's type.
        let run = |handle, operands| unsafe {
            match loaded {
                Some(solution) => solution.run(handle, pass, operands),
                None => problem.run(handle, pass, operands, algorithm.id),
            }
        };
        match widened {
            Some(_) => (self.dnn).in_f32(inputs, output, |inputs, output| {
                self.submit(inputs, output, bytes, loaded, run)
            }),
            None => self.submit(inputs, output, bytes, loaded, run),
        }
    }

    pub(super) fn submit<E: Element, R>(
        &self,
        [a, b]: [Tensor<'_, E>; 2],
        output: TensorMut<'_, E>,
        workspace_bytes: usize,
        loaded: Option<&Resource<Solution>>,
        enqueue: impl FnOnce(miopenHandle_t, Operands) -> Result<R>,
    ) -> Result<R> {
        // Even an empty buffer would take some of the heap.
        let allocate = || self.dnn.stream().alloc::<u8>(workspace_bytes);
        let mut workspace = (workspace_bytes > 0).then(allocate).transpose()?;
        self.dnn.with_raw(|handle, op| {
            if let Some(kernels) = loaded {
                op.keep(kernels)?;
            }
            let operands = Operands {
                inputs: [op.read(a.data)?.cast(), op.read(b.data)?.cast()],
                output: op.write(output.data)?.cast(),
                workspace: (workspace.as_mut())
                    .map_or(Ok(std::ptr::null_mut()), |it| workspace_address(op, it))?,
                workspace_bytes,
            };
            enqueue(handle, operands)
        })
    }
}
