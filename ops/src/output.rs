//! Dense memory for the kernels that cannot follow strides.

use hip::{Buffer, Slice, SliceMut, Stream};

use crate::assign::assign;
use crate::element::Type;
use crate::plan::Plan;
use crate::shape::{MAX_RANK, Shape};
use crate::tree::Root;
use crate::view::{Strided, StridedMut};
use crate::{Result, invalid};

/// A row-major array of any element type, for the time of one operation.
pub(crate) struct Temporary {
    pub(crate) bytes: Buffer<u8>,
    pub(crate) element: Type,
    shape: Shape,
}

impl Temporary {
    pub(crate) fn new(stream: &Stream, element: Type, shape: Shape) -> Result<Self> {
        let bytes = stream.alloc(shape.count().saturating_mul(element.bytes))?;
        Ok(Self {
            bytes,
            element,
            shape,
        })
    }

    /// The elements of an expression.
    pub(crate) fn of(stream: &Stream, root: Root<'_>, shape: Shape) -> Result<Self> {
        let mut temporary = Self::new(stream, root.element, shape)?;
        assign(&mut temporary.view_mut(), root, Some(stream))?;
        Ok(temporary)
    }

    pub(crate) fn view(&self) -> Strided<'_> {
        Strided::dense(self.bytes.as_slice(), self.element, self.shape)
    }

    pub(crate) fn view_mut(&mut self) -> StridedMut<'_> {
        StridedMut::dense(self.bytes.as_slice_mut(), self.element, self.shape)
    }
}

/// Lends the elements of `root`, whose plan and shape these are, in row-major order with no gaps.
pub(crate) fn read_densely<R>(
    stream: &Stream,
    (root, plan, shape): (Root<'_>, &Plan<'_>, Shape),
    read: impl FnOnce(Slice<'_, u8>) -> Result<R>,
) -> Result<R> {
    match plan.dense_bytes() {
        Some(bytes) => read(bytes),
        None => read(Temporary::of(stream, root, shape)?.bytes.as_slice()),
    }
}

/// Whether a kernel writes every element, or may leave some as they were.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Writes {
    All,
    Some,
}

/// Refuses an output of another shape, but for leading axes of size 1.
pub(crate) fn ensure_shape(
    operation: &'static str,
    shape: &Shape,
    output: &StridedMut<'_>,
) -> Result<()> {
    let theirs = output.shape();
    if (0..MAX_RANK).any(|axis| shape.size_from_end(axis) != theirs.size_from_end(axis)) {
        let reason =
            format_args!("the result has the shape {shape:?}, but the output has {theirs:?}");
        return Err(invalid(operation, reason));
    }
    Ok(())
}

/// Has `write` fill device memory of `shape`, row-major with no gaps, which ends up in `output`.
pub(crate) fn write_densely(
    operation: &'static str,
    stream: &Stream,
    (output, shape, writes): (&mut StridedMut<'_>, Shape, Writes),
    write: impl FnOnce(SliceMut<'_, u8>) -> Result<()>,
) -> Result<()> {
    ensure_shape(operation, &shape, output)?;
    if shape.count() == 0 {
        return Ok(());
    } else if let Some(bytes) = output
        .dense_bytes()
        .filter(|it| it.as_slice().device().is_some())
    {
        return write(bytes);
    }
    let mut temporary = match writes {
        Writes::All => Temporary::new(stream, output.as_strided().element, shape)?,
        Writes::Some => Temporary::of(stream, Root::view(output.as_strided()), shape)?,
    };
    write(temporary.bytes.as_slice_mut())?;
    assign(output, Root::view(&temporary.view()), Some(stream))
}
