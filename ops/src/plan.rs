//! An expression as flat lists, which the code that exists once for all expressions works on.

use std::fmt;

use arrayvec::ArrayVec;
use hip::{Slice, Stream};

use crate::element::Type;
use crate::layout::Layout;
use crate::name::{Name, name};
use crate::shape::Shape;
use crate::tree::Root;
use crate::view::Strided;
use crate::{Result, invalid};

/// With one more for the output.
pub(crate) const MAX_LEAVES: usize = 32 + 1;
pub(crate) const MAX_SCALARS: usize = 64;
/// With room for the few that we wrap around a user's.
pub(crate) const MAX_TERMS: usize = 512 + 4;

/// One node of a tree. Its operands follow it.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    Call(&'static Name, u8),
    Convert(&'static Name),
    Leaf(u8),
    /// Its type, and its first word among the scalars'.
    Scalar(&'static Name, u8),
}

#[derive(Clone, Copy)]
pub(crate) enum Extent<'a> {
    Flat(usize),
    Strided(&'a Layout),
}

/// An array in an expression.
#[derive(Clone, Copy)]
pub(crate) struct Leaf<'a> {
    /// Without memory, each element is its own offset.
    pub(crate) memory: Option<Slice<'a, u8>>,
    /// That of the element whose indices are all zero.
    pub(crate) address: usize,
    pub(crate) element: Type,
    extent: Extent<'a>,
}

impl<'a> Leaf<'a> {
    #[inline]
    pub(crate) fn in_memory(bytes: Slice<'a, u8>, element: Type, extent: Extent<'a>) -> Self {
        let offset = match extent {
            Extent::Flat(_) => 0,
            Extent::Strided(layout) => layout.offset * element.bytes,
        };
        let address = bytes.as_raw().expose_provenance() + offset;
        Self {
            memory: Some(bytes),
            address,
            element,
            extent,
        }
    }

    #[inline]
    pub(crate) fn of(view: &'a Strided<'_>) -> Self {
        Self::in_memory(view.bytes, view.element, Extent::Strided(&view.layout))
    }

    pub(crate) fn counting(layout: &'a Layout) -> Self {
        let element = Type {
            name: name!("Counter"),
            bytes: 0,
        };
        Self {
            memory: None,
            address: 0,
            element,
            extent: Extent::Strided(layout),
        }
    }

    #[inline]
    pub(crate) fn layout(&self) -> Layout {
        match self.extent {
            Extent::Flat(len) => Layout::dense(Shape::flat(len)),
            Extent::Strided(layout) => *layout,
        }
    }

    #[inline]
    pub(crate) fn ensure_fills(&self, operation: &'static str, target: &Shape) -> Result<()> {
        match self.extent {
            Extent::Flat(len) if len == target.size_from_end(0) => Ok(()),
            Extent::Flat(len) => Shape::flat(len).ensure_fills(operation, target),
            Extent::Strided(layout) => layout.shape.ensure_fills(operation, target),
        }
    }

    /// Zero along an axis that it is repeated on.
    #[inline]
    pub(crate) fn stride_from_end(&self, from_end: usize) -> isize {
        match self.extent {
            Extent::Flat(len) => (from_end == 0 && len != 1).into(),
            Extent::Strided(layout) => layout.stride_from_end(from_end),
        }
    }

    #[cold]
    fn has_layout_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.layout(), other.layout());
        self.element == other.element
            && ours.shape == theirs.shape
            && ours.strides() == theirs.strides()
    }
}

/// It lies on the stack, so that running an expression allocates nothing.
#[derive(Default)]
pub struct Plan<'a> {
    pub(crate) terms: ArrayVec<Term, MAX_TERMS>,
    /// An array that is named twice is here once, and so is read once.
    pub(crate) leaves: ArrayVec<Leaf<'a>, MAX_LEAVES>,
    pub(crate) scalar_words: ArrayVec<u64, { 2 * MAX_SCALARS }>,
    scalars: usize,
    /// Whether the first leaf is the output.
    pub(crate) has_output: bool,
    named_stream: Option<&'a Stream>,
    fault: Option<&'static str>,
}

impl<'a> Plan<'a> {
    pub(crate) fn of(operation: &'static str, root: Root<'a>) -> Result<Self> {
        let mut plan = Self::default();
        root.describe(&mut plan);
        plan.ensure_whole(operation)?;
        Ok(plan)
    }

    /// Comes before all else.
    #[inline]
    pub(crate) fn set_output(&mut self, output: &'a Strided<'_>) {
        self.leaves.push(Leaf::of(output));
        self.has_output = true;
    }

    #[cold]
    pub(crate) fn spoil(&mut self, reason: &'static str) {
        self.fault = Some(reason);
    }

    #[inline]
    pub(crate) fn ensure_whole(&self, operation: &'static str) -> Result<()> {
        self.fault
            .map_or(Ok(()), |reason| Err(invalid(operation, reason)))
    }

    #[inline]
    pub(crate) fn push(&mut self, term: Term) {
        if self.terms.try_push(term).is_err() {
            self.spoil("an expression has at most 512 terms; evaluate a part of it first");
        }
    }

    #[inline]
    pub(crate) fn push_scalar(&mut self, element: Type, bytes: &[u8]) {
        if self.scalars == MAX_SCALARS {
            return self.spoil("an expression has at most 64 scalars; evaluate a part of it first");
        }
        self.scalars += 1;
        self.push(Term::Scalar(element.name, self.scalar_words.len() as u8));
        for chunk in bytes.chunks(size_of::<u64>()) {
            let mut word = [0; size_of::<u64>()];
            word[..chunk.len()].copy_from_slice(chunk);
            self.scalar_words.push(u64::from_ne_bytes(word));
        }
    }

    #[inline]
    pub(crate) fn push_leaf(&mut self, leaf: Leaf<'a>) {
        let is_same =
            |known: &Leaf<'_>| known.address == leaf.address && known.has_layout_of(&leaf);
        let index = self
            .leaves
            .iter()
            .position(is_same)
            .unwrap_or(self.leaves.len());
        if index == MAX_LEAVES - usize::from(!self.has_output) {
            return self.spoil(
                "an expression has at most 32 different arrays; evaluate a part of it first",
            );
        } else if index == self.leaves.len() {
            self.leaves.push(leaf);
        }
        self.push(Term::Leaf(index as u8));
    }

    #[inline]
    pub(crate) fn push_current(&mut self, element: Type) {
        match self.has_output && self.leaves[0].element == element {
            true => self.push(Term::Leaf(0)),
            false => self.spoil("the elements that `update` hands out mean nothing outside of it"),
        }
    }

    #[inline]
    pub(crate) fn name_stream(&mut self, stream: &'a Stream) {
        if self
            .named_stream
            .replace(stream)
            .is_some_and(|earlier| earlier != stream)
        {
            self.spoil("the parts of an expression name different streams");
        }
    }

    /// The shape to which all of its arrays broadcast.
    pub(crate) fn shape(&self, operation: &'static str) -> Result<Shape> {
        (self.leaves.iter()).try_fold(Shape::SCALAR, |shape, leaf| {
            shape.broadcast(operation, &leaf.layout().shape)
        })
    }

    /// Its elements, if it is nothing but one array that is row-major with no gaps.
    pub(crate) fn dense_bytes(&self) -> Option<Slice<'a, u8>> {
        let ([Term::Convert(name), Term::Leaf(_)], [leaf]) = (&self.terms[..], &self.leaves[..])
        else {
            return None;
        };
        let (bytes, layout, element) = (leaf.memory?, leaf.layout(), leaf.element);
        Strided {
            bytes,
            layout,
            element,
        }
        .dense_bytes()
        .filter(|_| *name == element.name)
    }
}

impl fmt::Debug for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.terms.fmt(f)
    }
}

/// The stream for work on these plans, whose output is at home on `home`.
#[inline]
pub(crate) fn stream_for<'a>(
    operation: &'static str,
    plans: &[&Plan<'a>],
    home: Option<&'a Stream>,
) -> Result<&'a Stream> {
    let memories = || (plans.iter().flat_map(|plan| &plan.leaves)).filter_map(|leaf| leaf.memory);
    (plans.iter().find_map(|plan| plan.named_stream))
        .or(home)
        .or_else(|| memories().find_map(|memory| memory.stream().filter(|_| !memory.is_frozen())))
        .or_else(|| memories().find_map(|memory| memory.stream()))
        .ok_or_else(|| {
            invalid(
                operation,
                "no operand has a home stream; name one with `.on(&stream)`",
            )
        })
}
