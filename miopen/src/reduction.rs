//! Sums, norms and extremes over some of a tensor's axes.

use std::ptr;

use hip::{Buffer, SliceMut};
use miopen_sys::{
    miopenDataType_t, miopenIndicesType_t, miopenNanPropagation_t, miopenReduceTensorIndices_t,
    miopenReduceTensorOp_t as Operation,
};

use crate::cures::extremes::{Extreme, find};
use crate::cures::{is_bf16, is_f32};
use crate::descriptor::{Descriptor, ONE, TensorDescriptor, ZERO, workspace_address};
use crate::tensor::ensure_len;
use crate::{Dnn, Element, Error, Layout, Result, Shape, Tensor, TensorMut};

/// What [`Dnn::reduce`] makes of the elements. Each gives NaN if one of them is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "miopenReduceTensorOp_t")]
pub enum Reduction {
    /// Their sum, taken in `f32` as the next four are.
    Sum,
    /// Their mean, which is NaN if there are none.
    Mean,
    /// Their product.
    Product,
    /// The sum of their absolute values.
    Norm1,
    /// The root of the sum of their squares.
    Norm2,
    /// The greatest absolute value, or 0 if there are none.
    MaxAbs,
    /// The least. There must be one.
    Min,
    /// The greatest. There must be one.
    Max,
}

const MAX_RUNS: usize = 6;

/// Past so many terms MIOpen may keep partial results, and does so in the tensor's own type.
const FEW_TERMS: usize = 256;

/// Adjacent axes that are all reduced or all kept.
#[derive(Clone, Copy)]
struct Run {
    size: usize,
    is_reduced: bool,
}

/// In the order of memory. At least one is reduced.
fn runs(x: Shape, y: Shape) -> Result<Vec<Run>> {
    let mut axes = Vec::from_iter(x.sizes().iter().zip(y.sizes()));
    let is_alike = x.sizes().len() == y.sizes().len() && x.layout() == y.layout();
    if !is_alike || axes.iter().any(|&(from, &to)| to != 1 && to != *from) {
        let reason = format_args!("y is {y}, which is not x ({x}) with some sizes set to 1");
        return Err(Error::invalid("reduce", reason));
    }
    if x.layout() == Layout::ChannelsLast {
        axes[1..].rotate_left(1);
    }
    let mut runs = Vec::<Run>::new();
    for (&size, &to) in axes.into_iter().filter(|&(&size, _)| size != 1) {
        let is_reduced = to == 1;
        match runs.last_mut() {
            Some(last) if last.is_reduced == is_reduced => last.size *= size,
            _ => runs.push(Run { size, is_reduced }),
        }
    }
    if !runs.iter().any(|run| run.is_reduced) {
        runs.push(Run {
            size: 1,
            is_reduced: true,
        });
    }
    Ok(runs)
}

fn no_extreme(operation: &'static str, x: Shape) -> Error {
    let reason = format_args!("x is {x}, and an empty axis has no least or greatest element");
    Error::invalid(operation, reason)
}

impl Dnn {
    /// Reduces `x` over each axis on which `y` has a size of 1. [`Shape::reduced`] gives such shapes.
    ///
    /// # Errors
    ///
    /// Also if, in memory, reduced and kept axes alternate more than five times.
    #[doc(alias("miopenReduceTensor", "miopenReduceCalculationForward"))]
    pub fn reduce<T: Element>(
        &self,
        kind: Reduction,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let runs = runs(x.shape, y.shape)?;
        if y.shape.is_empty() {
            return Ok(());
        }
        let (operation, of_none) = match kind {
            Reduction::Sum => (Operation::MIOPEN_REDUCE_TENSOR_ADD, 0.0),
            Reduction::Mean => (Operation::MIOPEN_REDUCE_TENSOR_AVG, f32::NAN),
            Reduction::Product => (Operation::MIOPEN_REDUCE_TENSOR_MUL, 1.0),
            Reduction::Norm1 => (Operation::MIOPEN_REDUCE_TENSOR_NORM1, 0.0),
            Reduction::Norm2 => (Operation::MIOPEN_REDUCE_TENSOR_NORM2, 0.0),
            Reduction::MaxAbs => (Operation::MIOPEN_REDUCE_TENSOR_AMAX, 0.0),
            Reduction::Min => return self.extremes(Extreme::Min, &runs, x, y),
            Reduction::Max => return self.extremes(Extreme::Max, &runs, x, y),
        };
        if x.shape.is_empty() {
            return Ok(self.stream().fill(y.data, T::round(of_none))?);
        }
        if runs.len() > MAX_RUNS {
            let (x, y) = (x.shape, y.shape);
            let reason = format_args!("from {x} to {y}, reduced and kept axes alternate too often");
            return Err(Error::unsupported("reduce", reason));
        }
        let is_long = x.shape.len() / y.shape.len() > FEW_TERMS;
        if is_bf16::<T>() || (is_long && !is_f32::<T>()) {
            return self.in_f32([x], y, |[x], y| self.fold(operation, &runs, x, y));
        }
        self.fold(operation, &runs, x, y)
    }

    /// The greatest element along `axis`, and its index on that axis. Of several the first counts,
    /// and NaN is greater than any number. `indices` is laid out as `y` is.
    #[doc(alias("argmax", "miopenReduceExtremeForward"))]
    pub fn max_along<'a, T: Element>(
        &self,
        axis: usize,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
        indices: impl Into<SliceMut<'a, u32>>,
    ) -> Result<()> {
        self.extreme_along("max_along", Extreme::Max, axis, x, y, indices.into())
    }

    /// As [`max_along`](Self::max_along), for the least. Here NaN is less than any number.
    #[doc(alias = "argmin")]
    pub fn min_along<'a, T: Element>(
        &self,
        axis: usize,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
        indices: impl Into<SliceMut<'a, u32>>,
    ) -> Result<()> {
        self.extreme_along("min_along", Extreme::Min, axis, x, y, indices.into())
    }

    fn extreme_along<T: Element>(
        &self,
        operation: &'static str,
        extreme: Extreme,
        axis: usize,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
        indices: SliceMut<'_, u32>,
    ) -> Result<()> {
        let block = x.shape.around(operation, axis)?;
        y.shape.ensure(operation, "y", x.shape.reduced(&[axis])?)?;
        ensure_len(operation, "indices", indices.len(), y.shape.len())?;
        match (x.shape.is_empty(), y.shape.is_empty()) {
            (_, true) => Ok(()),
            (true, _) => Err(no_extreme(operation, x.shape)),
            _ => find(self.stream(), extreme, block, x.data, y.data, Some(indices)),
        }
    }

    /// One run at a time, from the first.
    fn extremes<T: Element>(
        &self,
        extreme: Extreme,
        runs: &[Run],
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        if x.shape.is_empty() {
            return Err(no_extreme("reduce", x.shape));
        }
        let (stream, mut before, mut after) = (self.stream(), 1, x.shape.len());
        let mut partial: Option<Buffer<T>> = None;
        for run in runs {
            after /= run.size;
            if !run.is_reduced {
                before *= run.size;
                continue;
            }
            let block = [before, run.size, after];
            let source = partial.as_ref().map_or(x.data, Buffer::as_slice);
            if before * after == y.shape.len() {
                return find(stream, extreme, block, source, y.data, None);
            }
            let mut next = stream.alloc(before * after)?;
            find(stream, extreme, block, source, next.as_slice_mut(), None)?;
            partial = Some(next);
        }
        Ok(())
    }

    fn fold<T: Element>(
        &self,
        operation: Operation,
        runs: &[Run],
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let describe = |size: fn(&Run) -> usize| {
            TensorDescriptor::packed(T::TYPE, &Vec::from_iter(runs.iter().map(size)))
        };
        let from = describe(|run| run.size)?;
        let to = describe(|run| if run.is_reduced { 1 } else { run.size })?;
        let mut bytes = 0;
        // SAFETY: the functions are a pair, the descriptors are live, and MIOpen writes one size.
        let how = self.with_raw(|handle, _| unsafe {
            let how = Descriptor::new(
                "miopenCreateReduceTensorDescriptor",
                miopen_sys::miopenCreateReduceTensorDescriptor,
                miopen_sys::miopenDestroyReduceTensorDescriptor,
            )?;
            call!(miopenSetReduceTensorDescriptor(
                how.raw,
                operation,
                miopenDataType_t::miopenFloat,
                miopenNanPropagation_t::MIOPEN_PROPAGATE_NAN,
                miopenReduceTensorIndices_t::MIOPEN_REDUCE_TENSOR_NO_INDICES,
                miopenIndicesType_t::MIOPEN_32BIT_INDICES
            ))?;
            call!(miopenGetReductionWorkspaceSize(
                handle,
                how.raw,
                from.raw,
                to.raw,
                &raw mut bytes
            ))?;
            Ok(how)
        })?;
        let mut workspace = self.stream().alloc(bytes)?;
        self.with_raw(|handle, op| {
            let (x, y) = (op.read(x.data)?.cast(), op.write(y.data)?.cast());
            let (workspace, none) = (workspace_address(op, &mut workspace)?, ptr::null_mut());
            // SAFETY: each has the elements of its descriptor, and no indices are asked for.
            unsafe {
                call!(miopenReduceTensor(
                    handle, how.raw, none, 0, workspace, bytes, ONE, from.raw, x, ZERO, to.raw, y
                ))
            }
        })
    }
}
