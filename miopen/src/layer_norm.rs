//! Normalising each sample over its last axes.

use hip::Grid;
use miopen_sys::miopenNormMode_t;

use crate::descriptor::TensorDescriptor;
use crate::{
    Affine, AffineBackward, Dnn, Element, Error, ErrorKind, Layout, Result, Shape, Statistics,
    Tensor, TensorMut,
};

const WITH_AFFINE: miopenNormMode_t = miopenNormMode_t::MIOPEN_WEIGHT_BIAS;

/// The threads in a block of MIOpen's kernels.
const BLOCK: usize = 256;

/// The tensor as a matrix whose rows are normalised.
fn matrix(operation: &'static str, shape: Shape, first_axis: usize) -> Result<[usize; 2]> {
    if shape.layout() == Layout::ChannelsLast && first_axis > 1 {
        let reason = format_args!("in {shape}, the axes from {first_axis} on are not adjacent");
        return Err(Error::refused(operation, ErrorKind::NotSupported, reason));
    }
    let [rows, size, after] = shape
        .with_layout(Layout::ChannelsFirst)
        .around(operation, first_axis)?;
    Ok([rows, size * after])
}

/// The matrix, a row and a column.
fn describe<T: Element>([rows, columns]: [usize; 2]) -> Result<[TensorDescriptor; 3]> {
    Ok([
        // With other than four or five axes, MIOpen prints a warning.
        TensorDescriptor::row_major::<T, 4>([rows, 1, 1, columns])?,
        TensorDescriptor::row_major::<T, 1>([columns])?,
        TensorDescriptor::row_major::<T, 1>([rows])?,
    ])
}

impl Dnn {
    /// Normalises over the axes from `first_axis` on. The scale and the bias have a number for each
    /// element of those axes, in the order of memory.
    #[doc(alias = "miopenLayerNormForward")]
    pub fn layer_norm<T: Element>(
        &self,
        first_axis: usize,
        x: Tensor<'_, T>,
        affine: Affine<'_, T>,
        epsilon: f64,
        y: TensorMut<'_, T>,
    ) -> Result<Statistics<T>> {
        const NAME: &str = "layer_norm";
        let [rows, columns] = matrix(NAME, x.shape, first_axis)?;
        y.shape.ensure(NAME, "y", x.shape)?;
        affine.ensure_len(NAME, columns)?;
        let mut saved = Statistics::new(self.stream(), x.shape, Some(first_axis), rows)?;
        if x.shape.is_empty() {
            return Ok(saved);
        }
        let [matrix, row, column] = describe::<T>([rows, columns])?;
        self.with_raw(|handle, op| {
            let (x, y) = (op.read(x.data)?, op.write(y.data)?);
            let (scale, bias) = (op.read(affine.scale)?, op.read(affine.bias)?);
            let mean = op.write(&mut saved.mean)?;
            let inverse = op.write(&mut saved.inverse_deviation)?;
            // SAFETY: each has the elements of its descriptor.
            unsafe {
                call!(miopenLayerNormForward(
                    handle,
                    WITH_AFFINE,
                    matrix.raw,
                    x.cast(),
                    row.raw,
                    scale.cast(),
                    row.raw,
                    bias.cast(),
                    epsilon as f32,
                    1,
                    matrix.raw,
                    y.cast(),
                    column.raw,
                    mean.cast(),
                    column.raw,
                    inverse.cast()
                ))
            }
        })?;
        Ok(saved)
    }

    /// The gradients of the [pass](Self::layer_norm) that gave `saved`. ROCm 6.4 lacks it.
    #[doc(alias = "miopenLayerNormBackward")]
    pub fn layer_norm_backward<T: Element>(
        &self,
        saved: &Statistics<T>,
        x: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        mut affine: AffineBackward<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "layer_norm_backward";
        let Some(first_axis) = saved.first_axis else {
            return Err(Error::invalid(
                NAME,
                "the statistics are a batch normalisation's",
            ));
        };
        saved.ensure_shapes(NAME, [x.shape, dy.shape, dx.shape])?;
        let [rows, columns] = matrix(NAME, x.shape, first_axis)?;
        affine.ensure_len(NAME, columns)?;
        if x.shape.is_empty() {
            return affine.clear(self.stream());
        }
        let [matrix, row, column] = describe::<T>([rows, columns])?;
        let mut bytes = 0;
        // SAFETY: MIOpen reads the descriptors, and writes one integer.
        self.with_raw(|handle, _| unsafe {
            call!(miopenGetLayerNormBackwardWorkspaceSize(
                handle,
                WITH_AFFINE,
                matrix.raw,
                matrix.raw,
                row.raw,
                column.raw,
                column.raw,
                1,
                matrix.raw,
                row.raw,
                row.raw,
                &raw mut bytes
            ))
        })?;
        let mut workspace = self.stream().alloc::<u8>(bytes)?;
        self.with_raw(|handle, op| {
            let (x, dy, dx) = (op.read(x.data)?, op.read(dy.data)?, op.write(dx.data)?);
            let (mean, inverse) = (op.read(&saved.mean)?, op.read(&saved.inverse_deviation)?);
            let (scale, workspace) = (op.read(affine.scale)?, op.write(&mut workspace)?);
            let (d_scale, d_bias) = (
                op.write(affine.d_scale.reborrow())?,
                op.write(affine.d_bias.reborrow())?,
            );
            // SAFETY: each has the elements of its descriptor, and the workspace is as asked for.
            unsafe {
                call!(miopenLayerNormBackward(
                    handle,
                    WITH_AFFINE,
                    workspace.cast(),
                    bytes,
                    matrix.raw,
                    dy.cast(),
                    matrix.raw,
                    x.cast(),
                    row.raw,
                    scale.cast(),
                    column.raw,
                    mean.cast(),
                    column.raw,
                    inverse.cast(),
                    1,
                    matrix.raw,
                    dx.cast(),
                    row.raw,
                    d_scale.cast(),
                    row.raw,
                    d_bias.cast()
                ))
            }
        })?;

        // Without a workspace MIOpen has a thread for each column, and misplaces those of a last
        // block that is not full: they repeat earlier columns, and leave their own unwritten.
        let start = columns - columns % BLOCK;
        if bytes == 0 && 0 < start && start < columns {
            let kernel = self.own_kernel(&format!("affine_gradients_{}", T::NAME))?;
            let mut launch = kernel.on(self.stream());
            launch
                .arg(x.data)
                .arg(dy.data)
                .arg(&saved.mean)
                .arg(&saved.inverse_deviation);
            launch
                .arg(affine.d_scale)
                .arg(affine.d_bias)
                .arg(rows)
                .arg(start)
                .arg(columns);
            // SAFETY: the matrices are `rows` by `columns`, the statistics have a number for each
            // row, and the gradients, which alone are written, one for each column.
            unsafe { launch.launch(Grid::for_elements(columns - start))? };
        }
        Ok(())
    }
}
