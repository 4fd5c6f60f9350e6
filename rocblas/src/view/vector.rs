//! Vectors.

use std::marker::PhantomData;

use hip::{Buffer, Frozen, GrowableBuffer, HostBuffer, Slice, SliceMut};

use super::data::{Data, Storage, StorageMut};
use crate::call::Operand;
use crate::{Element, Error, Pointers, PointersMut, Result};

/// Evenly spaced elements of a buffer, for reading.
///
/// Routines take `impl Into<Vector>`, so `&buffer` or a slice does as well.
/// [`View::vector`](crate::View::vector) and a matrix's rows, columns and diagonal make others.
#[derive(Clone, Copy, Debug)]
pub struct Vector<'a, T> {
    data: Data<'a>,
    len: usize,
    /// Never zero, and 1 where it is never stepped over.
    increment: isize,
    element: PhantomData<&'a T>,
}

/// As [`Vector`], for writing. Routines consume it; [`reborrow`](Self::reborrow) first to keep it.
#[derive(Debug)]
pub struct VectorMut<'a, T>(pub(crate) Vector<'a, T>);

impl<'a, T: Element> Vector<'a, T> {
    #[inline]
    pub(super) fn new(data: Data<'a>, len: usize, increment: isize) -> Result<Self> {
        let increment = if len > 1 { increment } else { 1 };
        let needed = span(len, increment);
        let reason = if increment == 0 {
            format!("{len} elements cannot be 0 apart")
        } else if needed > data.len() as u128 {
            format!(
                "{len} elements that are {increment} apart need {needed}, but there are {}",
                data.len()
            )
        } else {
            return Ok(Self {
                data,
                len,
                increment,
                element: PhantomData,
            });
        };
        Err(Error::invalid("vector", reason))
    }

    fn whole(data: Data<'a>) -> Self {
        let len = if data.count() == Some(0) {
            0
        } else {
            data.len()
        };
        Self {
            data,
            len,
            increment: 1,
            element: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of members, if it is a batch.
    pub fn batch_len(&self) -> Option<usize> {
        self.data.count()
    }

    /// The same elements from the last to the first.
    #[must_use]
    pub fn reversed(self) -> Self {
        let increment = if self.len > 1 { -self.increment } else { 1 };
        Self { increment, ..self }
    }

    /// A batch of `count` such vectors, which start `stride` elements apart. See
    /// [`Matrix::batched`](crate::Matrix::batched).
    pub fn batched(self, count: usize, stride: usize) -> Result<Self> {
        let member = [(self.len, self.increment.unsigned_abs()), (1, 1)];
        let data = self.data.batched(member, count, stride)?;
        Ok(Self { data, ..self })
    }

    /// The distance from each element to the next.
    #[inline]
    pub fn increment(&self) -> isize {
        self.increment
    }

    /// The same elements in the order of their addresses.
    pub(crate) fn ascending(self) -> Self {
        let increment = self.increment.abs();
        Self { increment, ..self }
    }

    pub(super) fn data(&self) -> Data<'a> {
        self.data
    }

    #[inline]
    pub(crate) fn operand(&self) -> Operand<'a> {
        Operand::member(self.data, span(self.len, self.increment) as usize)
    }
}

#[inline]
fn span(len: usize, increment: isize) -> u128 {
    len.checked_sub(1).map_or(0, |steps| {
        steps as u128 * increment.unsigned_abs() as u128 + 1
    })
}

impl<T: Element> VectorMut<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Borrows it for reading.
    pub fn as_vector(&self) -> Vector<'_, T> {
        let data = self.0.data.read_only();
        Vector { data, ..self.0 }
    }

    /// Borrows it again for a shorter time.
    pub fn reborrow(&mut self) -> VectorMut<'_, T> {
        VectorMut(self.0)
    }

    /// The same elements from the last to the first.
    #[must_use]
    pub fn reversed(self) -> Self {
        Self(self.0.reversed())
    }

    /// See [`Vector::batched`]. The members must not overlap.
    pub fn batched(self, count: usize, stride: usize) -> Result<Self> {
        self.0.batched(count, stride).map(Self)
    }
}

/// A blanket impl over all storage would collide with `From<Vector> for Vector`.
macro_rules! whole_vectors {
    ($view:ident, $convert:expr, $($storage:ty $(, with $kind:ident)?;)*) => {$(
        impl<'a, T: Element $(, $kind)?> From<$storage> for $view<'a, T> {
            #[inline]
            fn from(storage: $storage) -> Self {
                $convert(storage)
            }
        }
    )*};
}

whole_vectors! {
    Vector, |storage| Vector::whole(Storage::<T>::into_data(storage)),
    Slice<'a, T>;
    &'a SliceMut<'_, T>;
    &'a Buffer<T>;
    &'a Frozen<T>;
    &'a GrowableBuffer<T>;
    &'a HostBuffer<T, Kind>, with Kind;
    &'a Pointers<'_, T>;
    &'a PointersMut<'_, T>;
}

whole_vectors! {
    VectorMut, |storage| VectorMut(Vector::whole(StorageMut::<T>::into_data_mut(storage))),
    SliceMut<'a, T>;
    &'a mut SliceMut<'_, T>;
    &'a mut Buffer<T>;
    &'a mut GrowableBuffer<T>;
    &'a mut HostBuffer<T, Kind>, with Kind;
    &'a mut PointersMut<'_, T>;
}
