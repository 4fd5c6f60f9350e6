//! Triangles that are stored with no gaps.

use super::Order;
use crate::{Error, Hermitian, Result, Scalar, Symmetric, Triangle, Triangular, Vector, VectorMut};

/// One triangle of a square matrix, with its columns or rows one after the other in a [`Vector`]
/// or a [`VectorMut`], which may be a batch.
#[derive(Clone, Copy, Debug)]
pub struct Packed<Elements> {
    pub(crate) elements: Elements,
    pub(crate) size: usize,
    pub(crate) order: Order,
    pub(crate) is_conjugated: bool,
    triangle: Triangle,
}

impl<'a, T: Scalar> Packed<Vector<'a, T>> {
    /// Views `n * (n + 1) / 2` contiguous elements as a triangle of an `n` by `n` matrix.
    pub fn new(
        elements: impl Into<Vector<'a, T>>,
        triangle: Triangle,
        order: Order,
    ) -> Result<Self> {
        let elements = elements.into();
        Packed::of(elements, elements, triangle, order)
    }

    pub(super) fn t(self) -> Self {
        let (order, triangle) = (self.order.flipped(), self.triangle.flipped());
        Self {
            order,
            triangle,
            ..self
        }
    }

    pub(super) fn adjoint(self) -> Self {
        let is_conjugated = T::IS_COMPLEX && !self.is_conjugated;
        Self {
            is_conjugated,
            ..self.t()
        }
    }
}

impl<'a, T: Scalar> Packed<VectorMut<'a, T>> {
    /// As [`new`](Packed::new), for writing.
    pub fn new_mut(
        elements: impl Into<VectorMut<'a, T>>,
        triangle: Triangle,
        order: Order,
    ) -> Result<Self> {
        let elements = elements.into();
        Packed::of(elements.0, elements, triangle, order)
    }
}

impl<Elements> Packed<Elements> {
    fn of<T: Scalar>(
        vector: Vector<'_, T>,
        elements: Elements,
        triangle: Triangle,
        order: Order,
    ) -> Result<Self> {
        let (len, increment) = (vector.len(), vector.increment());
        let size = (2 * len).isqrt();
        if size * (size + 1) != 2 * len || increment != 1 {
            let reason = format_args!(
                "{len} elements that are {increment} apart are not a contiguous triangle"
            );
            return Err(Error::invalid("Packed::new", reason));
        }
        Ok(Self {
            elements,
            size,
            order,
            is_conjugated: false,
            triangle,
        })
    }

    /// The numbers of rows and of columns, which are equal.
    pub fn shape(&self) -> [usize; 2] {
        [self.size; 2]
    }

    /// The symmetric matrix that has this triangle.
    pub fn symmetric(self) -> Symmetric<Self> {
        let triangle = self.triangle;
        Symmetric {
            storage: self,
            triangle,
        }
    }

    /// The Hermitian matrix that has this triangle.
    pub fn hermitian(self) -> Hermitian<Self> {
        Hermitian(self.symmetric())
    }

    /// This triangle alone.
    pub fn triangular(self) -> Triangular<Self> {
        self.symmetric().into_triangular()
    }
}
