//! Results whose length only the GPU knows.

use std::marker::PhantomData;

use hip::expression::{Apply, Scalar};
use hip::{SliceMut, Stream};

use crate::assign::assign;
use crate::computation::{outline, stream_into};
use crate::element::{Sealed, Type};
use crate::name::name;
use crate::output::{Temporary, Writes, ensure_shape, read_densely, write_densely};
use crate::plan::{Plan, Term};
use crate::program::{Program, Setting, THREADS};
use crate::radix::Sorting;
use crate::scan::board;
use crate::shape::Shape;
use crate::source::{Source, blocks};
use crate::space::Space;
use crate::tree::{Function, Root};
use crate::view::{Strided, StridedMut};
use crate::{Array, Destination, Element, Node, Real, Result, invalid};

static FILTER: Program = Program {
    kernels: &["ops_filter"],
    files: &[
        include_str!("kernels/operations.hip"),
        include_str!("kernels/lanes.hip"),
        include_str!("kernels/tiles.hip"),
        include_str!("kernels/filter.hip"),
    ],
};

const TILE: usize = 8 * THREADS;

/// The elements that a mask chooses, from [`Select::filter`](crate::Select::filter).
#[derive(Clone, Copy, Debug)]
#[must_use = "it computes nothing until it is written or evaluated"]
pub struct Filter<T, N, M> {
    values: N,
    mask: M,
    element: PhantomData<T>,
}

/// The different values of an array, from [`Sort::unique`](crate::Sort::unique).
#[derive(Clone, Copy, Debug)]
#[must_use = "it computes nothing until it is written or evaluated"]
pub struct Unique<T, N>(N, PhantomData<T>);

macro_rules! ways_to_run {
    () => {
        /// Computes the elements into a new array of one axis. It waits for their number.
        pub fn eval(self) -> Result<Array<T>> {
            self.choice().eval()
        }

        /// Computes the elements into the start of `output`, and their number into the one element
        /// of `count`. It does not wait, and can be captured.
        ///
        /// # Errors
        ///
        /// Unless `output` has one axis, and room for every element of the input.
        pub fn write_to<'a, 'b>(
            self,
            output: impl Destination<'a, Element = T>,
            count: impl Destination<'b, Element = i64>,
        ) -> Result<()> {
            self.choice()
                .write(&mut output.into_view().0, &mut count.into_view().0)
        }
    };
}

impl<T: Element, N: Node, M: Node> Filter<T, N, M> {
    pub(crate) fn new(values: N, mask: M) -> Self {
        Self {
            values,
            mask,
            element: PhantomData,
        }
    }

    fn choice(&self) -> Choice<'_> {
        Choice {
            name: "filter",
            values: Root::of::<T>(&self.values),
            mask: Some(Root::of::<bool>(&self.mask)),
        }
    }

    ways_to_run!();
}

impl<T: Real, N: Node> Unique<T, N> {
    pub(crate) fn new(tree: N) -> Self {
        Self(tree, PhantomData)
    }

    fn choice(&self) -> Choice<'_> {
        Choice {
            name: "unique",
            values: Root::of::<T>(&self.0),
            mask: None,
        }
    }

    ways_to_run!();
}

#[derive(Clone, Copy)]
struct Choice<'a> {
    name: &'static str,
    values: Root<'a>,
    /// Without one, the values are sorted, and the first of each run is chosen.
    mask: Option<Root<'a>>,
}

impl<'a> Choice<'a> {
    fn plan(self) -> Result<Plan<'a>> {
        let mut plan = Plan::default();
        self.mask
            .inspect(|_| plan.push(Term::Call(name!("pair"), 2)));
        self.values.describe(&mut plan);
        self.mask.inspect(|mask| mask.describe(&mut plan));
        plan.ensure_whole(self.name).map(|()| plan)
    }

    fn eval<T: Element>(self) -> Result<Array<T>> {
        hip::library::refuse_capture(self.name)?;
        let (shape, stream) = outline(self.name, &self.plan()?)?;
        let (mut room, mut count) = (
            Array::<T>::alloc(&stream, [shape.count()])?,
            Array::<i64>::alloc(&stream, [])?,
        );
        self.write(&mut room.view_mut().0, &mut count.view_mut().0)?;
        let count = count.to_vec()?[0] as usize;
        Ok(Array::of(
            stream.duplicate(room.buffer.slice(..count)?)?,
            Shape::flat(count),
        ))
    }

    fn write(self, output: &mut StridedMut<'_>, count: &mut StridedMut<'_>) -> Result<()> {
        let (name, plan, element, room) = (
            self.name,
            self.plan()?,
            self.values.element,
            *output.shape(),
        );
        let (shape, stream) = (plan.shape(name)?, &stream_into(name, &[&plan], output)?);
        let len = shape.count();
        ensure_shape(name, &Shape::SCALAR, count)?;
        if room.len() != 1 || room.count() < len {
            let reason = format_args!(
                "the output has the shape {room:?}, but needs one axis with room for all {len} elements"
            );
            return Err(invalid(name, reason));
        } else if len == 0 {
            return assign(count, Root::of::<i64>(&Scalar(0i64)), Some(stream));
        }
        write_densely(name, stream, (output, room, Writes::Some), |chosen| {
            if self.mask.is_some() {
                return compact(stream, (&plan, element, shape), chosen, count, 0);
            }
            let sorting = Sorting {
                stream,
                key: element,
                shape: Shape::flat(len),
                descends: false,
                key_bytes: element.bytes,
            };
            let mut sorted = Temporary::new(stream, element, sorting.shape)?;
            read_densely(stream, (self.values, &plan, shape), |keys| {
                sorting.run(keys, sorted.bytes.as_slice_mut(), false)
            })?;
            drop_repeats(stream, &sorted, chosen, count)
        })
    }
}

fn drop_repeats(
    stream: &Stream,
    sorted: &Temporary,
    chosen: SliceMut<'_, u8>,
    count: &mut StridedMut<'_>,
) -> Result<()> {
    let (element, len) = (sorted.element, sorted.bytes.len());
    let (first, rest) = chosen.split_at_mut(element.bytes)?;
    stream.copy(sorted.bytes.slice(..element.bytes)?, first)?;
    let shape = Shape::flat(len / element.bytes - 1);
    if shape.count() == 0 {
        return assign(count, Root::of::<i64>(&Scalar(1i64)), Some(stream));
    }
    let earlier = Strided::dense(sorted.bytes.slice(..len - element.bytes)?, element, shape);
    let later = Strided::dense(sorted.bytes.slice(element.bytes..)?, element, shape);
    let mask = Apply(Function(name!("is_distinct")), (later, earlier));
    let choice = Choice {
        name: "unique",
        values: Root::view(&later),
        mask: Some(Root::of::<bool>(&mask)),
    };
    compact(stream, (&choice.plan()?, element, shape), rest, count, 1)
}

/// `plan` gives pairs of an element and a mask, at least one. `count` gets `extra` added.
fn compact(
    stream: &Stream,
    (plan, element, shape): (&Plan<'_>, Type, Shape),
    chosen: SliceMut<'_, u8>,
    count: &mut StridedMut<'_>,
    extra: u64,
) -> Result<()> {
    assert!(
        chosen.len() >= shape.count() * element.bytes && count.as_strided().element == i64::TYPE
    );
    let space = Space::flat(plan, &shape);
    let source = Source::packed(plan, &space);
    let kernels = FILTER.load(
        stream.device(),
        &[
            Setting::Type("Result", element),
            Setting::Macro("ITEMS", "8"),
        ],
        Some(&source),
    )?;
    let tiles = source.columns.div_ceil(TILE);
    let (mut board, _) = board(stream, 1, tiles, size_of::<u64>())?;
    write_densely(
        "filter",
        stream,
        (count, Shape::SCALAR, Writes::All),
        |count| {
            let mut launch = source.on(&kernels[0], stream);
            launch
                .untyped_arg(chosen)
                .untyped_arg(count)
                .arg(extra)
                .arg(&mut board);
            // SAFETY: there is room for every element of the source, for one count, and for each tile.
            unsafe { launch.launch(blocks(tiles)) }
        },
    )
}
