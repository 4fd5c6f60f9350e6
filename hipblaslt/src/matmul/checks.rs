//! Checks a product's operands, and puts it in hipBLASLt's terms.

use hip::sys::hipDataType;
use hip::{Slice, SliceMut};
use rocblas::{Batch, Matrix, MatrixMut, Order};

use super::Matmul;
use crate::element::{Element, Sum, Typed};
use crate::epilogue::Auxiliary;
use crate::error::{invalid, unsupported};
use crate::problem::{Layout, Problem, narrow};
use crate::{Activation, BiasGradient, Error, MatmulInput, Result};
use hipblaslt_sys::hipblasLtMatmulMatrixScale_t as ScaleMode;

const AUXILIARY: &str = "the activation's input";

impl<A: MatmulInput<B, D>, B: Element, D: Element> Matmul<'_, A, B, D> {
    /// Checks the operands. A row-major `D` is the transposed product, with `A` and `B` swapped.
    #[inline(always)]
    pub(super) fn problem(&self, fused: Activation) -> Result<(Problem, bool)> {
        let (d, ([m, k], [inner, n])) = (self.d.as_matrix(), (self.a.shape(), self.b.shape()));
        if k != inner {
            return Err(invalid(format_args!("A is {m}x{k} but B is {inner}x{n}")));
        }
        let saved = self.saved.as_ref().map(MatrixMut::as_matrix);
        let auxiliary = saved.or(self.gradient_at);
        ensure_shape("D", Some(d), [m, n])?;
        ensure_shape("C", self.c, [m, n])?;
        ensure_shape(AUXILIARY, auxiliary, [m, n])?;
        let count = d.batch().count();
        if auxiliary.is_some_and(|matrix| matrix.batch().count() != count) {
            return Err(invalid(format_args!(
                "{AUXILIARY} must be a batch of {count}, as D is"
            )));
        }
        // hipBLASLt would take a stride of zero for that of members which lie one after the other.
        if count > 1
            && auxiliary.is_some_and(|matrix| {
                matches!(matrix.batch(), Batch::Strided { stride: 0, .. }) && !matrix.is_empty()
            })
        {
            return Err(unsupported(format_args!(
                "{AUXILIARY} cannot serve several members"
            )));
        }
        self.ensure_scales_fit([m, n])?;
        self.ensure_sums_fit([m, n], count)?;

        let is_for_floats = !matches!(self.activation, Activation::Identity | Activation::Relu);
        if is_for_floats && A::Compute::TYPE == hipDataType::HIP_R_32I {
            return Err(unsupported(format_args!(
                "integers cannot take {:?}",
                self.activation
            )));
        }

        let is_swapped = self.order()? == Order::RowMajor;
        let turn = |matrix| {
            if is_swapped {
                Matrix::t(matrix)
            } else {
                matrix
            }
        };
        let [mut has_a, mut has_b, has_d] = self.scales.map(|scale| scale.is_some());
        let (a, b) = if is_swapped {
            (has_a, has_b) = (has_b, has_a);
            (
                Layout::of("B", self.b.t(), count)?,
                Layout::of("A", self.a.t(), count)?,
            )
        } else {
            (
                Layout::of("A", self.a, count)?,
                Layout::of("B", self.b, count)?,
            )
        };
        let use_of_auxiliary = saved
            .filter(|_| fused == self.activation)
            .map(|_| Auxiliary::Saved)
            .or(self.gradient_at.map(|_| Auxiliary::Gradient));
        let d = Layout::like_d("D", turn(d), count)?;
        let c = match self.c {
            Some(c) => Layout::like_d("C", turn(c), count)?,
            None => d,
        };
        let problem = Problem {
            device: self.lt.stream().device(),
            matrices: [a, b, c, d],
            auxiliary: auxiliary
                .map(|matrix| Layout::like_d(AUXILIARY, turn(matrix), count))
                .transpose()?,
            count: narrow(count)?,
            compute: (A::Compute::COMPUTE, A::Compute::TYPE),
            epilogue: fused.epilogue(self.bias.is_some(), use_of_auxiliary)?,
            bias: self.bias.map(|bias| bias.element),
            has_alpha_vector: self.alpha_vector.is_some(),
            has_scales: [has_a, has_b, has_d],
            scale_mode: (self.has_scale_vectors)
                .then_some(ScaleMode::HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F),
            has_amax: self.amax.is_some(),
        };
        Ok((problem, is_swapped))
    }

    /// The order to take `D` in, which a single row or column leaves open.
    #[inline(always)]
    fn order(&self) -> Result<Order> {
        let d = self.d.as_matrix();
        let Some(order) = self.bias.or(self.alpha_vector).map(|line| line.needs) else {
            let fits_rows = || {
                let saved = self.saved.as_ref().map(MatrixMut::as_matrix);
                let like_d = [Some(d), self.c, saved, self.gradient_at];
                (like_d.iter().flatten()).all(|it| it.in_order(Order::RowMajor).is_some())
            };
            // The kernels are tuned for one column, as a decoded token is, and not for one row.
            return Ok(match d.shape()[0] == 1 && fits_rows() {
                true => Order::RowMajor,
                false => d.order(),
            });
        };
        for (name, line) in [("a bias", self.bias), ("an alpha", self.alpha_vector)] {
            let Some(line) = line else { continue };
            let (each, wanted) = match line.needs {
                Order::RowMajor => ("column", d.shape()[1]),
                Order::ColumnMajor => ("row", d.shape()[0]),
            };
            if line.len != wanted {
                return Err(invalid(format_args!(
                    "{name} for each {each} needs {wanted} elements, not {}",
                    line.len
                )));
            }
            if line.needs != order || d.in_order(order).is_none() {
                return Err(unsupported(format_args!(
                    "{name} for each {each} needs D in {:?} order",
                    line.needs
                )));
            }
        }
        Ok(order)
    }

    #[inline(always)]
    fn ensure_scales_fit(&self, [m, n]: [usize; 2]) -> Result<()> {
        if self.scales.iter().all(Option::is_none) && self.amax.is_none() {
            return Ok(());
        }
        let mut lengths = self.scales.map(|scale| scale.as_ref().map(Slice::len));
        if let (true, [Some(of_a), Some(of_b), _]) = (self.has_scale_vectors, lengths) {
            Error::ensure_len("matmul", "the scale of A", of_a, m)?;
            Error::ensure_len("matmul", "the scale of B", of_b, n)?;
            lengths[..2].fill(None);
        }
        let amax = self.amax.as_ref().map(SliceMut::len);
        match lengths
            .into_iter()
            .flatten()
            .chain(amax)
            .find(|len| *len != 1)
        {
            Some(len) => Err(invalid(format_args!(
                "a scale or an amax must be one element, not {len}"
            ))),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn ensure_sums_fit(&self, [m, n]: [usize; 2], count: usize) -> Result<()> {
        let Some(sums) = &self.sums else {
            return Ok(());
        };
        if count != 1 {
            return Err(unsupported(format_args!(
                "a batch of {count} has no gradient of a bias"
            )));
        }
        let wanted = match sums.of {
            BiasGradient::RowsOfA | BiasGradient::RowsOfD => m,
            BiasGradient::ColumnsOfB | BiasGradient::ColumnsOfD => n,
        };
        Error::ensure_len("matmul", "the gradient of the bias", sums.len, wanted)
    }
}

#[inline(always)]
fn ensure_shape<T: Element>(
    name: &str,
    matrix: Option<Matrix<'_, T>>,
    [m, n]: [usize; 2],
) -> Result<()> {
    match matrix.map(|matrix| matrix.shape()) {
        Some([rows, columns]) if [rows, columns] != [m, n] => Err(invalid(format_args!(
            "A times B is {m}x{n} but {name} is {rows}x{columns}"
        ))),
        _ => Ok(()),
    }
}
