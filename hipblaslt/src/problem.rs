//! A product in hipBLASLt's terms, which are column-major, and without its addresses.

use std::hash::{Hash, Hasher};

use hip::sys::hipDataType;
use hipblaslt_sys::{hipblasComputeType_t, hipblasLtEpilogue_t, hipblasLtMatmulMatrixScale_t};
use rocblas::{Batch, Matrix, Order};

use crate::element::Element;
use crate::error::unsupported;
use crate::{Error, Result};

/// All that the choice of a kernel depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    pub(crate) device: hip::Device,
    /// `A`, `B`, `C` and `D`.
    pub(crate) matrices: [Layout; 4],
    pub(crate) auxiliary: Option<Layout>,
    pub(crate) count: i32,
    pub(crate) compute: (hipblasComputeType_t, hipDataType),
    pub(crate) epilogue: hipblasLtEpilogue_t,
    pub(crate) bias: Option<hipDataType>,
    pub(crate) has_alpha_vector: bool,
    /// For `A`, `B` and `D`.
    pub(crate) has_scales: [bool; 3],
    /// What the scales of `A` and `B` are, if not one number each.
    pub(crate) scale_mode: Option<hipblasLtMatmulMatrixScale_t>,
    pub(crate) has_amax: bool,
}

/// It is hashed at each call, so this takes only what a program's many problems differ in.
impl Hash for Problem {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        for it in &self.matrices[..2] {
            state.write_u128(it.sizes());
        }
        (self.count, self.epilogue).hash(state);
    }
}

/// The columns that a matrix has in memory.
#[derive(Clone, Copy, Debug, Eq)]
#[repr(C)]
pub(crate) struct Layout {
    pub(crate) element: hipDataType,
    pub(crate) rows: i32,
    pub(crate) columns: i32,
    pub(crate) leading: i32,
    pub(crate) stride: i32,
    /// Whether the operand is the transpose of those columns.
    pub(crate) is_transposed: bool,
}

/// Four are compared at each call, so the sizes, which lie together, go at once.
impl PartialEq for Layout {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.sizes() == other.sizes()
            && self.element == other.element
            && self.is_transposed == other.is_transposed
    }
}

/// The kernels take sizes and strides of 32 bits.
#[inline(always)]
pub(crate) fn narrow(size: usize) -> Result<i32> {
    narrow_for("matmul", size)
}

#[inline(always)]
fn narrow_for(operation: &'static str, size: usize) -> Result<i32> {
    i32::try_from(size).map_err(|_| too_wide(operation, size))
}

#[cold]
fn too_wide(operation: &'static str, size: usize) -> Error {
    Error::unsupported(
        operation,
        format_args!("a size or stride of {size} is past 32 bits"),
    )
}

impl Layout {
    #[inline(always)]
    fn sizes(&self) -> u128 {
        bytemuck::cast([self.rows, self.columns, self.leading, self.stride])
    }

    /// That of an operand which is no batch, or one of `count`.
    #[inline(always)]
    pub(crate) fn of<T: Element>(name: &str, matrix: Matrix<'_, T>, count: usize) -> Result<Self> {
        Self::of_operand("matmul", name, matrix, count)
    }

    /// The same for any operation.
    #[inline(always)]
    pub(crate) fn of_operand<T: Element>(
        operation: &'static str,
        name: &str,
        matrix: Matrix<'_, T>,
        count: usize,
    ) -> Result<Self> {
        let narrow = |size| narrow_for(operation, size);
        let stride = match matrix.batch() {
            Batch::Single => 0,
            Batch::Strided {
                count: members,
                stride,
            } if members == count => stride,
            Batch::Strided { count: members, .. } => {
                return Err(Error::invalid(
                    operation,
                    format_args!("{name} is a batch of {members}, but D of {count}"),
                ));
            }
            Batch::Pointers { .. } => {
                return Err(Error::unsupported(
                    operation,
                    "a batch must have a stride, not pointers",
                ));
            }
        };
        let (stored, is_transposed) = match matrix.in_order(Order::ColumnMajor) {
            Some(stored) => (stored, false),
            None => (matrix.t(), true),
        };
        let [rows, columns] = stored.shape();
        Ok(Self {
            element: T::TYPE,
            rows: narrow(rows)?,
            columns: narrow(columns)?,
            leading: narrow(stored.leading())?,
            stride: narrow(stride)?,
            is_transposed,
        })
    }

    /// As [`of`](Self::of), for a matrix that must lie as `D` does.
    #[inline(always)]
    pub(crate) fn like_d<T: Element>(
        name: &str,
        matrix: Matrix<'_, T>,
        count: usize,
    ) -> Result<Self> {
        match Self::of(name, matrix, count)? {
            Self {
                is_transposed: true,
                ..
            } => Err(unsupported(format_args!(
                "{name} must be stored in the order of D"
            ))),
            layout => Ok(layout),
        }
    }
}
