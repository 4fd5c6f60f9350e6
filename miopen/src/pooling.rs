//! The maximum or the average of each window.

use std::ffi::c_int;
use std::ptr;

use hip::Buffer;
use miopen_sys::{miopenPoolingDescriptor, miopenPoolingMode_t as Mode};

use crate::cures::{is_bf16, pooling as cured};
use crate::descriptor::{Descriptor, ONE, ZERO, narrow};
use crate::window::{Window, widen};
use crate::{Dnn, Element, Error, Result, Shape, Tensor, TensorMut};

/// A pooling layer over `D` axes of space, which is 1, 2 or 3. Unless told otherwise, windows lie
/// side by side and there is no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Pooling<const D: usize>(Layer);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Layer {
    mode: Mode,
    window: Window,
}

impl<const D: usize> Pooling<D> {
    /// The largest element of each window.
    pub fn max(window: [usize; D]) -> Self {
        Self::new(Mode::miopenPoolingMax, window)
    }

    /// The average of each window's elements, without the padding.
    pub fn average(window: [usize; D]) -> Self {
        Self::new(Mode::miopenPoolingAverage, window)
    }

    /// The average of each window, where padding counts as zeros.
    pub fn average_with_padding(window: [usize; D]) -> Self {
        Self::new(Mode::miopenPoolingAverageInclusive, window)
    }

    fn new(mode: Mode, size: [usize; D]) -> Self {
        let window = Window {
            rank: D,
            size: widen(size, 1),
            padding: [0; 3],
            stride: widen(size, 1),
            dilation: [1; 3],
        };
        Self(Layer { mode, window })
    }

    /// The distance between windows.
    pub fn stride(mut self, stride: [usize; D]) -> Self {
        self.0.window.stride = widen(stride, 1);
        self
    }

    /// What is added at both ends of each axis: at most half a window.
    pub fn padding(mut self, padding: [usize; D]) -> Self {
        self.0.window.padding = widen(padding, 0);
        self
    }

    /// The shape of `y` for this shape of `x`. A window that would pass the padding is left out.
    #[doc(alias = "miopenGetPoolingNdForwardOutputDim")]
    pub fn output_shape(&self, x: Shape) -> Result<Shape> {
        let Window { size, padding, .. } = self.0.window;
        if (0..D).any(|axis| padding[axis] > size[axis] / 2) {
            let (padding, size) = (&padding[..D], &size[..D]);
            let reason =
                format_args!("the padding {padding:?} is more than half the window {size:?}");
            return Err(Error::invalid("pool", reason));
        }
        self.0.window.output("pool", x, None)
    }
}

impl Layer {
    /// For a layer that has an output shape.
    fn describe(&self) -> Result<Descriptor<miopenPoolingDescriptor>> {
        let window = &self.window;
        let [size, padding, stride] = [window.size, window.padding, window.stride].map(narrow);
        let rank = window.raw_rank() as c_int;
        // SAFETY: the functions are a pair, the descriptor is ours, and `rank` is at most 3.
        unsafe {
            let this = Descriptor::new(
                "miopenCreatePoolingDescriptor",
                miopen_sys::miopenCreatePoolingDescriptor,
                miopen_sys::miopenDestroyPoolingDescriptor,
            )?;
            call!(miopenSetNdPoolingDescriptor(
                this.raw,
                self.mode,
                rank,
                size.as_ptr(),
                padding.as_ptr(),
                stride.as_ptr()
            ))?;
            Ok(this)
        }
    }
}

/// What [`Dnn::pool_backward`] needs of the forward pass: the layer, its shapes, and where each
/// maximum was.
#[derive(Debug)]
pub struct Pooled {
    layer: Layer,
    x: Shape,
    y: Shape,
    indices: Option<Buffer<u32>>,
}

impl Dnn {
    /// Pools `x` into `y`, which has the layer's [`output_shape`](Pooling::output_shape).
    #[doc(alias = "miopenPoolingForward")]
    pub fn pool<T: Element, const D: usize>(
        &self,
        layer: Pooling<D>,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        y.shape.ensure("pool", "y", layer.output_shape(x.shape)?)?;
        self.pool_into(layer.0, x, y, None)
    }

    /// As [`pool`](Self::pool), and keeps what the backward pass needs.
    pub fn pool_for_training<T: Element, const D: usize>(
        &self,
        layer: Pooling<D>,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<Pooled> {
        y.shape
            .ensure("pool_for_training", "y", layer.output_shape(x.shape)?)?;
        let has_indices = layer.0.mode == Mode::miopenPoolingMax;
        let indices = has_indices.then(|| self.stream().alloc(y.shape.len()));
        let mut pooled = Pooled {
            layer: layer.0,
            x: x.shape,
            y: y.shape,
            indices: indices.transpose()?,
        };
        self.pool_into(layer.0, x, y, pooled.indices.as_mut())?;
        Ok(pooled)
    }

    fn pool_into<T: Element>(
        &self,
        layer: Layer,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
        indices: Option<&mut Buffer<u32>>,
    ) -> Result<()> {
        if y.shape.is_empty() {
            return Ok(());
        }
        if layer.mode == Mode::miopenPoolingMax {
            let pool = |x: Tensor<'_, T>, y: TensorMut<'_, T>| {
                cured::maximum(self.stream(), &layer.window, x, y, indices)
            };
            return self.with_channels_first([x], y, |[x], y| pool(x, y));
        }
        if is_bf16::<T>() {
            return self.in_f32([x], y, |[x], y| self.pool_into(layer, x, y, None));
        }
        // MIOpen would transpose too, but in a workspace whose size it does not tell.
        self.with_channels_first([x], y, |[x], y| {
            let (from, to) = (
                layer.window.describe::<T>(x.shape)?,
                layer.window.describe::<T>(y.shape)?,
            );
            let layer = layer.describe()?;
            self.with_raw(|handle, op| {
                let (x, y) = (op.read(x.data)?, op.write(y.data)?);
                // SAFETY: the shapes are the layer's, and an average has no indices.
                unsafe {
                    call!(miopenPoolingForward(
                        handle,
                        layer.raw,
                        ONE,
                        from.raw,
                        x.cast(),
                        ZERO,
                        to.raw,
                        y.cast(),
                        false,
                        ptr::null_mut(),
                        0
                    ))
                }
            })
        })
    }

    /// The gradient `dx` of the pass that gave `pooled`.
    #[doc(alias = "miopenPoolingBackward")]
    pub fn pool_backward<T: Element>(
        &self,
        pooled: &Pooled,
        dy: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        dy.shape.ensure("pool_backward", "dy", pooled.y)?;
        dx.shape.ensure("pool_backward", "dx", pooled.x)?;
        if dx.shape.is_empty() {
            return Ok(());
        }
        if let Some(indices) = &pooled.indices {
            return self.with_channels_first([dy], dx, |[dy], dx| {
                cured::maximum_backward(self.stream(), &pooled.layer.window, indices, dy, dx)
            });
        }
        if is_bf16::<T>() {
            return self.in_f32([dy], dx, |[dy], dx| self.pool_backward(pooled, dy, dx));
        }
        self.with_channels_first([dy], dx, |[dy], dx| {
            let window = &pooled.layer.window;
            let (from, to) = (
                window.describe::<T>(dx.shape)?,
                window.describe::<T>(dy.shape)?,
            );
            let layer = pooled.layer.describe()?;
            self.with_raw(|handle, op| {
                let (dy, dx) = (op.read(dy.data)?, op.write(dx.data)?);
                let unused = ptr::null();
                // SAFETY: the shapes are those of the forward pass. For an average, MIOpen uses
                // neither `x` nor `y` nor indices.
                unsafe {
                    call!(miopenPoolingBackward(
                        handle,
                        layer.raw,
                        ONE,
                        to.raw,
                        unused,
                        to.raw,
                        dy.cast(),
                        from.raw,
                        unused,
                        ZERO,
                        from.raw,
                        dx.cast(),
                        ptr::null_mut()
                    ))
                }
            })
        })
    }
}
