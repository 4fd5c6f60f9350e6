//! A matrix has two axes and a vector one. A strided batch has one more, in front.

use rocblas::{Batch, Element, Error, Matrix, MatrixMut, Result, Vector, VectorMut, View, ViewMut};

use crate::layout::Layout;
use crate::{ArrayView, ArrayViewMut, Number, invalid};

/// What [`ArrayView::new`] takes beside the memory.
struct Axes {
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
}

impl Axes {
    fn new(batch: Batch, member: &[(usize, isize)], offset: usize) -> Self {
        let batch = match batch {
            Batch::Strided { count, stride } => Some((count, stride.cast_signed())),
            _ => None,
        };
        let (shape, strides) = batch.iter().chain(member).copied().unzip();
        Self {
            shape,
            strides,
            offset,
        }
    }

    fn of_matrix<T: Element>(matrix: Matrix<'_, T>) -> crate::Result<Self> {
        if matrix.is_conjugated() {
            return Err(invalid(
                "view",
                "a view cannot be an adjoint; use `.t()` and `.conj()`",
            ));
        }
        let ([rows, columns], [down, across]) =
            (matrix.shape(), matrix.strides().map(usize::cast_signed));
        Ok(Self::new(
            matrix.batch(),
            &[(rows, down), (columns, across)],
            0,
        ))
    }

    fn of_vector<T: Element>(vector: Vector<'_, T>) -> crate::Result<Self> {
        let (len, increment) = (vector.len(), vector.increment());
        let offset = len.saturating_sub(1) * increment.min(0).unsigned_abs();
        Ok(Self::new(vector.batch(), &[(len, increment)], offset))
    }
}

macro_rules! views_of {
    ($($theirs:ident => $ours:ident, |$it:ident| $axes:expr, $memory:ident;)*) => {$(
        /// A strided batch gets a first axis. A batch of pointers, or a complex adjoint, is an error.
        impl<'a, T: Number + Element> TryFrom<$theirs<'a, T>> for $ours<'a, T> {
            type Error = crate::Error;

            fn try_from($it: $theirs<'a, T>) -> crate::Result<Self> {
                let Axes { shape, strides, offset } = $axes?;
                let memory = $it.$memory().ok_or_else(|| invalid("view", "a batch of pointers has no strides"))?;
                Self::new(memory, shape, strides, offset)
            }
        }
    )*};
}

views_of! {
    Matrix => ArrayView, |matrix| Axes::of_matrix(matrix), memory;
    MatrixMut => ArrayViewMut, |matrix| Axes::of_matrix(matrix.as_matrix()), into_memory;
    Vector => ArrayView, |vector| Axes::of_vector(vector), memory;
    VectorMut => ArrayViewMut, |vector| Axes::of_vector(vector.as_vector()), into_memory;
}

/// The count and stride of the axis in front of a member's `rank` axes, if there is one.
fn batch_of(
    operation: &'static str,
    layout: &Layout,
    rank: usize,
) -> crate::Result<Option<(usize, usize)>> {
    let (shape, stride) = (layout.shape, layout.stride_from_end(rank));
    match (shape.len().checked_sub(rank), usize::try_from(stride)) {
        (Some(0), _) => Ok(None),
        (Some(1), Ok(stride)) => Ok(Some((shape[0], stride))),
        (Some(1), _) => Err(invalid(
            operation,
            format_args!("the stride of a batch cannot be {stride}"),
        )),
        _ => Err(invalid(
            operation,
            format_args!(
                "the shape {shape:?} has neither {rank} axes nor {}",
                rank + 1
            ),
        )),
    }
}

macro_rules! to_rocblas {
    (
        $ours:ident, $layout:expr, $memory:ident, $slice:ident,
        $matrix:ident -> $Matrix:ident by $strided:ident, $vector:ident -> $Vector:ident by $stepped:ident
    ) => {
        impl<'a, T: Number + Element> $ours<'a, T> {
            /// The same elements for rocBLAS. Three axes make a batch.
            ///
            /// # Errors
            ///
            /// Unless it has two or three axes, one of the last two strides is 1, and none is negative.
            pub fn $matrix(self) -> Result<$Matrix<'a, T>> {
                let layout = $layout(&self);
                let (batch, strides) = (
                    batch_of("matrix", &layout, 2)?,
                    super::ascending("matrix", &layout)?,
                );
                let (shape, first) = (
                    [1, 0].map(|axis| layout.shape.size_from_end(axis)),
                    strides.len() - 2,
                );
                let (memory, offset) = self.$memory()?;
                let matrix = memory
                    .$slice(offset..)?
                    .$strided(shape, [strides[first], strides[first + 1]])?;
                match batch {
                    Some((count, stride)) => matrix.batched(count, stride),
                    None => Ok::<_, Error>(matrix),
                }
            }

            /// The same elements for rocBLAS. Two axes make a batch, and more are an error.
            pub fn $vector(self) -> Result<$Vector<'a, T>> {
                let layout = $layout(&self);
                let batch = batch_of("vector", &layout, 1)?;
                let (len, increment) = (layout.shape.size_from_end(0), layout.stride_from_end(0));
                let (memory, offset) = self.$memory()?;
                let lowest = offset - len.saturating_sub(1) * increment.min(0).unsigned_abs();
                let vector = memory.$slice(lowest..)?.$stepped(len, increment)?;
                match batch {
                    Some((count, stride)) => vector.batched(count, stride),
                    None => Ok(vector),
                }
            }
        }
    };
}

to_rocblas!(
    ArrayView, |it: &Self| it.0.layout, memory, slice,
    as_matrix -> Matrix by strided, as_vector -> Vector by vector
);
to_rocblas!(
    ArrayViewMut, |it: &Self| it.0.as_strided().layout, into_memory, slice_mut,
    into_matrix -> MatrixMut by strided_mut, into_vector -> VectorMut by vector_mut
);
