//! A routine's buffers: which form of the routine they call for, and their addresses.

use std::ffi::c_void;

use hip::{Buffer, Op, Slice, SliceMut, Stream};

use crate::view::{Data, Memory};
use crate::{Error, Result};

/// Which of a routine's three C functions is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    Single,
    Strided,
    Scattered,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand<'a> {
    /// A view, and the number of elements that one member of it spans.
    Member(Data<'a>, usize),
    /// Writable bytes for this many results, one for each member of the batch.
    Results(Slice<'a, u8>, usize),
}

/// An operand as C gets it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    /// Of the elements, or in the scattered form of an array of such addresses.
    pub(crate) at: *mut c_void,
    pub(crate) stride: usize,
}

impl<'a> Operand<'a> {
    #[inline]
    pub(crate) fn member(data: Data<'a>, span: usize) -> Self {
        Self::Member(data, span)
    }

    pub(crate) fn results<T: hip::Pod>(results: SliceMut<'a, T>) -> Self {
        let len = results.len();
        Self::Results(results.into_slice().as_bytes(), len)
    }

    /// An array of addresses on the GPU for a view that has none, as the scattered form needs.
    pub(super) fn scatter(self, stream: &Stream, count: usize) -> Result<Option<Buffer<usize>>> {
        let Self::Member(data, _) = self else {
            return Ok(None);
        };
        let (bytes, stride) = match data.memory {
            Memory::Single(bytes) => (bytes, 0),
            Memory::Strided { bytes, stride, .. } => (bytes, stride),
            Memory::Scattered(table) => return table.upload_if_pinned(stream),
        };
        let address = |member| bytes.as_raw().addr() + member * stride * data.element_bytes;
        Ok(Some(
            stream.upload(&Vec::from_iter((0..count).map(address)))?,
        ))
    }

    #[inline(always)]
    pub(crate) fn order(self, op: &mut Op<'a>) -> Result<Address> {
        let mut order = |bytes, is_writable| match is_writable {
            // SAFETY: it came from a mutable borrow, which its view has held since.
            true => unsafe { op.write_shared::<u8>(bytes) },
            false => op.read(bytes).map(<*const u8>::cast_mut),
        };
        let (at, stride) = match self {
            Self::Results(bytes, _) => (order(bytes, true)?, 0),
            Self::Member(data, _) => match data.memory {
                Memory::Single(bytes) => (order(bytes, data.is_writable)?, 0),
                Memory::Strided { bytes, stride, .. } => (order(bytes, data.is_writable)?, stride),
                Memory::Scattered(table) => {
                    for &target in &table.targets {
                        order(target, data.is_writable)?;
                    }
                    (order(table.addresses(), false)?, 0)
                }
            },
        };
        Ok(Address {
            at: at.cast(),
            stride,
        })
    }
}

/// What a routine's operands agree on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch {
    pub(crate) form: Form,
    pub(crate) count: usize,
    /// Whether a size, an increment or an index is past 32 bits.
    pub(crate) is_large: bool,
}

impl Batch {
    #[inline(always)]
    pub(crate) fn of(routine: &'static str, operands: &[Operand<'_>]) -> Result<Self> {
        let (mut form, mut count, mut largest) = (Form::Single, None, 0);
        for operand in operands {
            let Operand::Member(data, span) = operand else {
                continue;
            };
            largest = largest.max(*span);
            let Some(members) = data.count() else {
                continue;
            };
            if let Some(other) = count.replace(members).filter(|&other| other != members) {
                let reason = format_args!("one batch has {other} members, and another {members}");
                return Err(Error::invalid(routine, reason));
            }
            form = form.max(match data.memory {
                Memory::Scattered(_) => Form::Scattered,
                _ => Form::Strided,
            });
        }
        let count = count.unwrap_or(1);
        for operand in operands {
            let room = match operand {
                Operand::Member(data, _) if data.is_writable => data.count().unwrap_or(1),
                Operand::Member(..) => count,
                Operand::Results(_, len) => *len,
            };
            if room != count {
                let reason =
                    format_args!("a batch of {count} needs as many outputs, but there are {room}");
                return Err(Error::invalid(routine, reason));
            }
        }
        if i64::try_from(count).is_err() {
            return Err(Error::invalid(
                routine,
                format_args!("a batch of {count} is too long"),
            ));
        }
        let is_large = i32::try_from(largest.max(count)).is_err();
        Ok(Self {
            form,
            count,
            is_large,
        })
    }
}
