//! Scaled sums of matrices, and copies into another order.

use std::ffi::c_void;
use std::ptr;

use hip::sys::hipDataType;
use hipblaslt_sys::{
    hipblasLtMatrixLayout_t, hipblasLtMatrixTransformDesc_t,
    hipblasLtMatrixTransformDescAttributes_t as Attribute, hipblasStatus_t,
};
use rocblas::{Matrix, MatrixMut, Order};

use crate::descriptors::{describe, destroy_layouts, operation};
use crate::problem::Layout;
use crate::{BiasElement, BlasLt, Error, ErrorKind, Result, TransformElement};

const NAME: &str = "transform";

/// The members are the third axis of the grid.
const MOST_MEMBERS: usize = 65_535;

/// `D = alpha * A + beta * B`, ready to [`run`](Self::run).
///
/// `D` may be a strided batch. An operand that is no batch serves every member.
#[derive(Debug)]
#[must_use = "nothing is queued before `run`"]
pub struct Transform<'a, T: TransformElement> {
    lt: &'a BlasLt,
    a: Matrix<'a, T>,
    b: Option<Matrix<'a, T>>,
    d: MatrixMut<'a, T>,
    alpha: f32,
    beta: f32,
}

impl BlasLt {
    /// Starts `D = A`. Each matrix may have either order, so this also transposes, as the backward
    /// pass of an 8-bit product needs.
    #[doc(alias("hipblasLtMatrixTransform", "transpose"))]
    pub fn transform<'a, T: TransformElement>(
        &'a self,
        a: Matrix<'a, T>,
        d: MatrixMut<'a, T>,
    ) -> Transform<'a, T> {
        // Without `B` the kernels add `beta * 0`, and only -0 leaves every number as it is.
        Transform {
            lt: self,
            a,
            b: None,
            d,
            alpha: 1.0,
            beta: -0.0,
        }
    }
}

impl<'a, T: BiasElement> Transform<'a, T> {
    /// Multiplies `A` by `alpha`, in `f32`.
    pub fn alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// Adds `beta * B`, in `f32`. A factor of zero does not hide an infinity or NaN.
    pub fn plus(self, beta: f32, b: Matrix<'a, T>) -> Self {
        Self {
            beta,
            b: Some(b),
            ..self
        }
    }
}

impl<T: TransformElement> Transform<'_, T> {
    /// Queues it: as one kernel if all members are equally far apart, and else as one for each.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if the operands disagree, and
    /// [`NotSupported`](ErrorKind::NotSupported) if hipBLASLt has no kernels for the GPU.
    /// [`UnsupportedVersion`](ErrorKind::UnsupportedVersion) before ROCm 7.2.
    pub fn run(self) -> Result<()> {
        let layouts = self.layouts()?;
        let Self {
            lt,
            a,
            b,
            d,
            alpha,
            beta,
        } = self;
        let count = d.as_matrix().batch().count();
        if d.as_matrix().is_empty() || count == 0 {
            return Ok(());
        }
        let at_once = members_at_once(layouts)?;
        lt.0.submit(|state, op| {
            // In ROCm 6 it loads its kernels for one GPU, and launches them on all.
            if !state.version.is_at_least(1, 2) {
                let reason = "it needs ROCm 7.2 or later";
                return Err(Error::refused(NAME, ErrorKind::UnsupportedVersion, reason));
            }
            let (a, d) = (a.read_in(op)?, d.write_in(op)?.cast_const());
            let b = b.map(|b| b.read_in(op)).transpose()?;
            for first in (0..count).step_by(at_once) {
                let member = |start: *const T, operand: usize| {
                    let offset = first * layouts[operand].stride as usize;
                    start.wrapping_add(offset).cast::<c_void>()
                };
                let made = Descriptors::new(layouts, at_once.min(count - first) as i32)?;
                let [of_a, of_b, of_d] = made.matrices;
                // SAFETY: the handle is locked, and the layouts are those of the views from this
                // member on. It reads the factors before it returns.
                let queued = unsafe {
                    call!(hipblasLtMatrixTransform(
                        state.handle.0,
                        made.operation,
                        (&raw const alpha).cast(),
                        member(a, 0),
                        of_a,
                        (&raw const beta).cast(),
                        b.map_or(ptr::null(), |b| member(b, 1)),
                        of_b,
                        member(d, 2).cast_mut(),
                        of_d,
                        op.raw_stream()
                    ))
                };
                queued.map_err(|error| match error.status() {
                    Some(hipblasStatus_t::HIPBLAS_STATUS_INTERNAL_ERROR) => {
                        let gpu = state.target.architecture();
                        Error::unsupported(NAME, format_args!("hipBLASLt could not launch its kernel on {gpu}; this build may have none for it"))
                    }
                    _ => error,
                })?;
            }
            Ok(())
        })
    }

    /// Those of `A`, `B` and `D`, all transposed if `D` is row-major.
    fn layouts(&self) -> Result<[Layout; 3]> {
        let d = self.d.as_matrix();
        let layout = |name, matrix: Matrix<'_, T>| {
            Error::ensure_shape(NAME, name, matrix.shape(), d.shape())?;
            let is_swapped = d.in_order(Order::ColumnMajor).is_none();
            let matrix = if is_swapped { matrix.t() } else { matrix };
            // It has no kernels for 8-bit floats, but copies their bytes exactly.
            let element = T::FLAVOR.map_or(T::TYPE, |_| hipDataType::HIP_R_8I);
            Ok::<_, Error>(Layout {
                element,
                ..Layout::of_operand(NAME, name, matrix, d.batch().count())?
            })
        };
        Ok([
            layout("A", self.a)?,
            layout("B", self.b.unwrap_or(self.a))?,
            layout("D", d)?,
        ])
    }
}

/// The kernels take the stride of `A` for all three, and count elements and threads in 32 bits.
fn members_at_once(layouts: [Layout; 3]) -> Result<usize> {
    let span = |it: Layout| (it.columns as u64 - 1) * it.leading as u64 + it.rows as u64;
    let [.., d] = layouts;
    let threads = [d.rows, d.columns].map(|size| (size as u64).next_multiple_of(16));
    let most = layouts
        .map(span)
        .into_iter()
        .fold(threads[0] * threads[1], u64::max);
    let Some(room) = u64::from(u32::MAX).checked_sub(most) else {
        let reason = "a matrix is past the 32 bits that the kernels count in";
        return Err(Error::unsupported(NAME, reason));
    };
    Ok(match room.checked_div(d.stride as u64) {
        Some(more) if layouts.iter().all(|it| it.stride == d.stride) => {
            MOST_MEMBERS.min(more as usize + 1)
        }
        _ => 1,
    })
}

#[derive(Default)]
struct Descriptors {
    operation: hipblasLtMatrixTransformDesc_t,
    matrices: [hipblasLtMatrixLayout_t; 3],
}

impl Descriptors {
    fn new(layouts: [Layout; 3], count: i32) -> Result<Self> {
        let mut made = Self::default();
        // SAFETY: it writes one handle.
        unsafe {
            call!(hipblasLtMatrixTransformDescCreate(
                &mut made.operation,
                hipDataType::HIP_R_32F
            ))?
        };
        let attributes = [
            Attribute::HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSA,
            Attribute::HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSB,
        ];
        for (attribute, value) in attributes.into_iter().zip(layouts.map(operation)) {
            // SAFETY: the descriptor is ours, and the value has the size that is given.
            unsafe {
                call!(hipblasLtMatrixTransformDescSetAttribute(
                    made.operation,
                    attribute,
                    (&raw const value).cast(),
                    size_of_val(&value)
                ))?
            };
        }
        for (raw, layout) in made.matrices.iter_mut().zip(layouts) {
            describe(raw, layout, count)?;
        }
        Ok(made)
    }
}

impl Drop for Descriptors {
    fn drop(&mut self) {
        // SAFETY: each is ours unless it is null, and queued work does not read them.
        unsafe {
            destroy_layouts(&self.matrices);
            if !self.operation.is_null() {
                let _ = call!(hipblasLtMatrixTransformDescDestroy(self.operation));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_launch_counts_past_32_bits() {
        let at_once = |rows, columns, leading, stride| {
            let layout = Layout {
                element: hipDataType::HIP_R_8I,
                rows,
                columns,
                leading,
                stride,
                is_transposed: false,
            };
            members_at_once([layout; 3]).ok()
        };
        assert_eq!(at_once(4, 4, 4, 16), Some(MOST_MEMBERS));
        assert_eq!(at_once(4, 4, 4, 1 << 30), Some(4));
        assert_eq!(at_once(4, 5, 1 << 30, 0), None);
        assert_eq!(at_once(1, 1 << 28, 1, 0), None);
    }
}
