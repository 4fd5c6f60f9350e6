//! Running sums and their like.

use std::marker::PhantomData;

use hip::{Buffer, Stream};

use crate::computation::{Job, outline, stream_into};
use crate::output::{Writes, write_densely};
use crate::plan::Plan;
use crate::program::{Program, Setting, THREADS};
use crate::shape::Shape;
use crate::source::{Source, blocks, threads};
use crate::space::Space;
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{Computation, Expression, Node, Number, Real, Result};

static SCAN: Program = Program {
    kernels: &["ops_scan", "ops_scan_serial"],
    files: &[
        include_str!("kernels/operations.hip"),
        include_str!("kernels/lanes.hip"),
        include_str!("kernels/tiles.hip"),
        include_str!("kernels/scan.hip"),
    ],
};

/// A row up to this long is left to one thread, and so is any of so many that are interleaved.
const SHORT_ROW: usize = 128;
const MANY_ROWS: usize = 4096;

/// Scans of an [`Expression`], which are fused with it.
///
/// ```no_run
/// # use ops::prelude::*;
/// # fn f(lengths: Array<u32>, mut offsets: Array<u32>) -> ops::Result<()> {
/// offsets.assign(lengths.cumsum().exclusive())?;
/// # Ok(()) }
/// ```
///
/// A result has the type of its input, so integers wrap unless they are [converted](Expression::convert)
/// first. It is the same in every run.
pub trait Scan: Expression<Element: Number> {
    /// The running sum.
    #[doc(alias("inclusive_scan", "exclusive_scan", "prefix_sum"))]
    fn cumsum(self) -> Running<Self::Element, Self::Tree> {
        Running::new(self.tree(), "cumsum", "Sum")
    }

    /// The running product.
    fn cumprod(self) -> Running<Self::Element, Self::Tree> {
        Running::new(self.tree(), "cumprod", "Product")
    }

    /// The least value so far, or NaN from the first NaN on.
    fn cummin(self) -> Running<Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        Running::new(self.tree(), "cummin", "Min")
    }

    /// The greatest value so far, or NaN from the first NaN on.
    fn cummax(self) -> Running<Self::Element, Self::Tree>
    where
        Self::Element: Real,
    {
        Running::new(self.tree(), "cummax", "Max")
    }
}

impl<E: Expression<Element: Number>> Scan for E {}

/// A scan, from [`Scan`]. It is a [`Computation`] of its input's shape, and runs along the last axis.
#[derive(Clone, Copy, Debug)]
#[must_use = "it computes nothing until it is assigned or evaluated"]
pub struct Running<T, N> {
    tree: N,
    request: Request,
    element: PhantomData<T>,
}

impl<T, N> Running<T, N> {
    fn new(tree: N, name: &'static str, template: &'static str) -> Self {
        let request = Request {
            name,
            template,
            axis: -1,
            is_exclusive: false,
        };
        Self {
            tree,
            request,
            element: PhantomData,
        }
    }

    /// Runs along this axis. A negative number counts from the last.
    #[doc(alias = "axis")]
    pub fn along(mut self, axis: isize) -> Self {
        self.request.axis = axis;
        self
    }

    /// Leaves each element out of its own result. The first is then 0 for a sum, 1 for a product,
    /// and for an extreme the type's other extreme.
    pub fn exclusive(mut self) -> Self {
        self.request.is_exclusive = true;
        self
    }
}

impl<T: Number, N: Node> Job for Running<T, N> {
    fn outline(&self) -> Result<(Shape, Stream)> {
        let name = self.request.name;
        outline(name, &Plan::of(name, Root::of::<T>(&self.tree))?)
    }

    fn write(self, output: &mut StridedMut<'_>) -> Result<()> {
        self.request.run(Root::of::<T>(&self.tree), output, None)
    }
}

impl<T: Number, N: Node> Computation for Running<T, N> {
    type Output = T;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    name: &'static str,
    /// In `operations.hip`.
    template: &'static str,
    axis: isize,
    is_exclusive: bool,
}

impl Request {
    /// Turns counts into where each run starts.
    pub(crate) const OFFSETS: Self = Self {
        name: "sort",
        template: "Sum",
        axis: -1,
        is_exclusive: true,
    };

    pub(crate) fn run(
        self,
        root: Root<'_>,
        output: &mut StridedMut<'_>,
        stream: Option<&Stream>,
    ) -> Result<()> {
        let (name, element) = (self.name, output.as_strided().element);
        let plan = Plan::of(name, Root { element, ..root })?;
        let stream = stream
            .cloned()
            .map_or_else(|| stream_into(name, &[&plan], output), Ok)?;
        let shape = plan.shape(name)?;
        let axis = shape.axis(name, self.axis)?;
        let space = Space::new(&plan, &shape, &[axis]);
        let inner: usize = shape[axis + 1..].iter().product();
        let source = if inner > 1 {
            Source::single(&plan, &space)
        } else {
            Source::packed(&plan, &space)
        };
        let Source { rows, columns, .. } = source;

        let (items, items_text) = if element.bytes > 4 {
            (8, "8")
        } else {
            (16, "16")
        };
        let settings = [
            Setting::Macro("OPERATION", self.template),
            Setting::Type("Result", element),
            Setting::Macro("ITEMS", items_text),
            Setting::flag("IS_EXCLUSIVE", self.is_exclusive),
        ];
        write_densely(name, &stream, (output, shape, Writes::All), |result| {
            let kernels = SCAN.load(stream.device(), &settings, Some(&source))?;
            if columns <= SHORT_ROW || inner > 1 && rows >= MANY_ROWS {
                let mut launch = source.on(&kernels[1], &stream);
                launch.untyped_arg(result).arg(inner);
                // SAFETY: the source stays within its arrays, and the result has its shape.
                return unsafe { launch.launch(threads(rows)) };
            }
            let tiles = columns.div_ceil(THREADS * items);
            let (mut board, row_words) = board(&stream, rows, tiles, element.bytes)?;
            let mut launch = source.on(&kernels[0], &stream);
            launch
                .untyped_arg(result)
                .arg(inner)
                .arg(&mut board)
                .arg(row_words);
            // SAFETY: as above, and the board has room for each row's tiles.
            unsafe { launch.launch(blocks(rows * tiles)) }
        })
    }
}

/// The board of `tiles.hip`, and how many of its words each row has.
pub(crate) fn board(
    stream: &Stream,
    rows: usize,
    tiles: usize,
    state_bytes: usize,
) -> Result<(Buffer<u64>, usize)> {
    let levels = std::iter::successors(Some(tiles), |nodes| Some(nodes.div_ceil(32)));
    let row_words = levels.take_while(|&nodes| nodes > 1).sum::<usize>() * state_bytes.div_ceil(4);
    // With one tile for each row, nobody looks at it.
    let words = if tiles > 1 { 1 + rows * row_words } else { 0 };
    Ok((stream.zeros(words)?, row_words))
}
