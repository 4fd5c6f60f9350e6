//! What a view is to a C function, for crates that pass views to another library.

use hip::{Op, Slice, SliceMut};

use super::{Data, Memory};
use crate::call::Operand;
use crate::cures::null_stream;
use crate::{
    Element, Hermitian, Matrix, MatrixMut, Order, Result, Symmetric, Triangle, Triangular, Vector,
    VectorMut,
};

/// How a view repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Batch {
    /// It is no batch.
    Single,
    /// Its members are evenly spaced.
    Strided {
        /// The number of members.
        count: usize,
        /// The distance between their starts, in elements. It is zero unless there are several.
        stride: usize,
    },
    /// Its members lie anywhere, so its address is that of an array of theirs, on the GPU.
    Pointers {
        /// The number of members.
        count: usize,
    },
}

impl Batch {
    /// The number of members, which is one for what is no batch.
    pub fn count(self) -> usize {
        match self {
            Self::Single => 1,
            Self::Strided { count, .. } | Self::Pointers { count } => count,
        }
    }
}

impl<'a> Data<'a> {
    fn batch(self) -> Batch {
        match self.memory {
            Memory::Single(_) => Batch::Single,
            Memory::Strided { count, stride, .. } => Batch::Strided { count, stride },
            Memory::Scattered(table) => Batch::Pointers {
                count: table.targets.len(),
            },
        }
    }

    fn slice<T: Element>(self) -> Option<Slice<'a, T>> {
        match self.memory {
            Memory::Single(bytes) | Memory::Strided { bytes, .. } => bytes.cast().ok(),
            Memory::Scattered(_) => None,
        }
    }

    #[inline(always)]
    fn address<T>(self, op: &mut Op<'a>) -> Result<*mut T> {
        if let Memory::Scattered(_) = self.memory {
            null_stream::note_table();
        }
        Ok(Operand::member(self, 0).order(op)?.at.cast())
    }
}

impl<'a, T: Element> Matrix<'a, T> {
    /// How it repeats.
    pub fn batch(&self) -> Batch {
        self.data().batch()
    }

    /// The same matrix with this [`order`](Self::order), if that describes its memory. A single
    /// contiguous row or column has both.
    #[inline]
    pub fn in_order(self, order: Order) -> Option<Self> {
        Some(self.prefer(order)).filter(|matrix| matrix.order() == order)
    }

    /// The memory from its first element on. A batch of pointers has none.
    pub fn memory(&self) -> Option<Slice<'a, T>> {
        self.data().slice()
    }

    /// As [`Op::read`], for all members. It gives the address that its [`batch`](Self::batch) says.
    #[inline]
    pub fn read_in(self, op: &mut Op<'a>) -> Result<*const T> {
        self.data().address(op).map(<*mut T>::cast_const)
    }
}

impl<'a, T: Element> MatrixMut<'a, T> {
    /// See [`Matrix::in_order`].
    #[inline]
    pub fn in_order(self, order: Order) -> Option<Self> {
        self.0.in_order(order).map(Self)
    }

    /// See [`Matrix::memory`].
    pub fn into_memory(self) -> Option<SliceMut<'a, T>> {
        // SAFETY: a mutable view is made of a `SliceMut`, is never split, and is used up here.
        (self.0.memory()).map(|memory| unsafe { memory.assume_exclusive() })
    }

    /// As [`Op::write`]. See [`Matrix::read_in`].
    #[inline]
    pub fn write_in(self, op: &mut Op<'a>) -> Result<*mut T> {
        self.0.data().address(op)
    }
}

impl<'a, T: Element> Vector<'a, T> {
    /// How it repeats.
    pub fn batch(&self) -> Batch {
        self.data().batch()
    }

    /// The memory from its lowest element on. A batch of pointers has none.
    pub fn memory(&self) -> Option<Slice<'a, T>> {
        self.data().slice()
    }

    /// As [`Matrix::read_in`]. The address is the lowest, also with a negative increment.
    #[inline]
    pub fn read_in(self, op: &mut Op<'a>) -> Result<*const T> {
        self.data().address(op).map(<*mut T>::cast_const)
    }
}

impl<'a, T: Element> VectorMut<'a, T> {
    /// See [`Vector::memory`].
    pub fn into_memory(self) -> Option<SliceMut<'a, T>> {
        // SAFETY: a mutable view is made of a `SliceMut`, is never split, and is used up here.
        (self.0.memory()).map(|memory| unsafe { memory.assume_exclusive() })
    }

    /// As [`Op::write`]. See [`Vector::read_in`].
    #[inline]
    pub fn write_in(self, op: &mut Op<'a>) -> Result<*mut T> {
        self.0.data().address(op)
    }
}

impl<Storage> Symmetric<Storage> {
    /// The view that it was made from, and the half of that which counts.
    pub fn into_parts(self) -> (Storage, Triangle) {
        (self.storage, self.triangle)
    }
}

impl<Storage> Hermitian<Storage> {
    /// See [`Symmetric::into_parts`].
    pub fn into_parts(self) -> (Storage, Triangle) {
        self.0.into_parts()
    }
}

impl<Storage> Triangular<Storage> {
    /// Whether its diagonal is taken as all ones.
    pub fn has_unit_diagonal(&self) -> bool {
        self.has_unit_diagonal
    }

    /// See [`Symmetric::into_parts`].
    pub fn into_parts(self) -> (Storage, Triangle) {
        (self.storage, self.triangle)
    }
}
