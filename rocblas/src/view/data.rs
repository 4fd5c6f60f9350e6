//! The memory behind a view, and how a batch repeats in it.

use hip::{Slice, SliceMut};

use super::pointers::Table;
use crate::{Element, Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Memory<'a> {
    Single(Slice<'a, u8>),
    /// The stride is in elements, and is zero where it is never stepped over.
    Strided {
        bytes: Slice<'a, u8>,
        count: usize,
        stride: usize,
    },
    Scattered(&'a Table<'a>),
}

/// Untyped, so that the code which orders operands exists once.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    pub(crate) memory: Memory<'a>,
    pub(crate) element_bytes: usize,
    /// Whether it comes from a mutable borrow. No two of its elements then share a place.
    pub(crate) is_writable: bool,
}

/// What can be viewed for reading.
pub trait Storage<'a, T>: Sized {
    fn into_data(self) -> Data<'a>;
}

/// What can be viewed for writing.
pub trait StorageMut<'a, T>: Sized {
    fn into_data_mut(self) -> Data<'a>;
}

impl<'a, T: Element, S: Into<Slice<'a, T>>> Storage<'a, T> for S {
    #[inline]
    fn into_data(self) -> Data<'a> {
        Data::new::<T>(Memory::Single(self.into().as_bytes()), false)
    }
}

impl<'a, T: Element, S: Into<SliceMut<'a, T>>> StorageMut<'a, T> for S {
    #[inline]
    fn into_data_mut(self) -> Data<'a> {
        Data::new::<T>(Memory::Single(self.into().into_slice().as_bytes()), true)
    }
}

impl<'a> Data<'a> {
    #[inline]
    pub(super) fn new<T>(memory: Memory<'a>, is_writable: bool) -> Self {
        Self {
            memory,
            element_bytes: size_of::<T>(),
            is_writable,
        }
    }

    /// The number of elements from the start of the first member to the end of the memory.
    #[inline]
    pub(super) fn len(self) -> usize {
        match self.memory {
            Memory::Single(bytes) | Memory::Strided { bytes, .. } => {
                bytes.len() / self.element_bytes
            }
            Memory::Scattered(table) => table.shortest / self.element_bytes,
        }
    }

    /// The number of members, if it is a batch.
    #[inline]
    pub(crate) fn count(self) -> Option<usize> {
        match self.memory {
            Memory::Single(_) => None,
            Memory::Strided { count, .. } => Some(count),
            Memory::Scattered(table) => Some(table.targets.len()),
        }
    }

    pub(super) fn read_only(self) -> Self {
        Self {
            is_writable: false,
            ..self
        }
    }

    /// The same, with each member starting at its element `start`.
    pub(super) fn skip(mut self, operation: &'static str, start: usize) -> Result<Self> {
        match &mut self.memory {
            Memory::Single(bytes) | Memory::Strided { bytes, .. } => {
                *bytes = bytes.slice(start * self.element_bytes..)?
            }
            Memory::Scattered(_) if start == 0 => {}
            Memory::Scattered(_) => {
                let reason = "the members of a batch of pointers start at those pointers; point to the parts instead";
                return Err(Error::refused(operation, ErrorKind::NotSupported, reason));
            }
        }
        Ok(self)
    }

    /// Repeats a member that has been checked against the memory, and whose two axes are given as
    /// size and stride.
    pub(super) fn batched(
        self,
        member: [(usize, usize); 2],
        count: usize,
        stride: usize,
    ) -> Result<Self> {
        let Memory::Single(bytes) = self.memory else {
            return Err(Error::invalid("batched", "the view is a batch already"));
        };
        let mut axes = [member[0], member[1], (count, stride)];
        let is_empty = axes.iter().any(|&(size, _)| size == 0);
        axes.sort_by_key(|&(_, stride)| stride);
        // Each axis must step over all that the narrower ones span, or two elements may meet.
        let (mut span, mut may_overlap) = (1u128, false);
        for (size, stride) in axes.into_iter().filter(|&(size, _)| size > 1 && !is_empty) {
            may_overlap |= (stride as u128) < span;
            span += (size as u128 - 1) * stride as u128;
        }
        let reason = if !is_empty && span > self.len() as u128 {
            format!(
                "{count} members that are {stride} apart need {span} elements, but there are {}",
                self.len()
            )
        } else if may_overlap && self.is_writable {
            format!("members that are {stride} apart overlap, which an output's must not")
        } else {
            let stride = if is_empty || count == 1 { 0 } else { stride };
            let memory = Memory::Strided {
                bytes,
                count,
                stride,
            };
            return Ok(Self { memory, ..self });
        };
        Err(Error::invalid("batched", reason))
    }
}
