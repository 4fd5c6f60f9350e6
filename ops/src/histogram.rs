//! Counts of values in equal bins.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use hip::Stream;

use crate::computation::{Job, outline, stream_into};
use crate::output::{Writes, write_densely};
use crate::plan::Plan;
use crate::program::{Program, Setting, THREADS};
use crate::shape::Shape;
use crate::source::{Source, blocks};
use crate::space::Space;
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{Computation, Node, Real, Result, invalid};

static HISTOGRAM: Program = Program {
    kernels: &["ops_histogram"],
    files: &[include_str!("kernels/histogram.hip")],
};

const NAME: &str = "histogram";
const MOST_BINS: usize = 1 << 30;
const MOST_SHARED_BINS: usize = 8192;
const ENOUGH_BLOCKS: usize = 2048;
/// So that no count of one block passes 32 bits.
const MOST_PER_BLOCK: usize = 1 << 31;

/// Counts in bins, from [`Select::histogram`](crate::Select::histogram). It is a [`Computation`].
#[derive(Clone, Copy, Debug)]
#[must_use = "it computes nothing until it is assigned or evaluated"]
pub struct Histogram<T, N> {
    tree: N,
    bins: Bins,
    element: PhantomData<T>,
}

impl<T, N> Histogram<T, N> {
    pub(crate) fn new(tree: N, count: usize, range: RangeInclusive<f64>) -> Self {
        let (low, high) = range.into_inner();
        Self {
            tree,
            bins: Bins { count, low, high },
            element: PhantomData,
        }
    }
}

impl<T: Real, N: Node> Job for Histogram<T, N> {
    fn outline(&self) -> Result<(Shape, Stream)> {
        self.bins.words()?;
        let (_, stream) = outline(NAME, &Plan::of(NAME, Root::of::<T>(&self.tree))?)?;
        Ok((Shape::flat(self.bins.count), stream))
    }

    fn write(self, output: &mut StridedMut<'_>) -> Result<()> {
        self.bins.fill(Root::of::<T>(&self.tree), output)
    }
}

impl<T: Real, N: Node> Computation for Histogram<T, N> {
    type Output = i64;
}

#[derive(Clone, Copy, Debug)]
struct Bins {
    count: usize,
    low: f64,
    high: f64,
}

impl Bins {
    /// As in `histogram.hip`.
    fn words(self) -> Result<[u64; 6]> {
        let Self { count, low, high } = self;
        let (width, scale) = ((high - low) / count as f64, count as f64 / (high - low));
        let margin = 8.0 * f64::EPSILON * low.abs().max(high.abs()) * scale;
        if !(1..=MOST_BINS).contains(&count) {
            Err(invalid(
                NAME,
                format_args!("there are 1 to {MOST_BINS} bins, not {count}"),
            ))
        } else if !(width.is_finite() && width > 0.0) {
            Err(invalid(
                NAME,
                format_args!("{low:?}..={high:?} is not a finite range that ascends"),
            ))
        } else if !(scale.is_finite() && margin < 1.0) {
            Err(invalid(
                NAME,
                format_args!("an f64 cannot tell {count} bins in {low:?}..={high:?} apart"),
            ))
        } else {
            let [low, high, width, scale, margin] =
                [low, high, width, scale, margin].map(f64::to_bits);
            Ok([low, high, width, scale, margin, count as u64])
        }
    }

    fn fill(self, root: Root<'_>, output: &mut StridedMut<'_>) -> Result<()> {
        let (words, plan) = (self.words()?, Plan::of(NAME, root)?);
        let (stream, space) = (
            stream_into(NAME, &[&plan], output)?,
            Space::flat(&plan, &plan.shape(NAME)?),
        );
        let source = Source::packed(&plan, &space);
        let is_shared = self.count <= MOST_SHARED_BINS;
        let shared_bins = if is_shared { self.count } else { 0 };
        // A block has many more values than bins, which it must clear and add up.
        let chunk = source
            .columns
            .div_ceil(ENOUGH_BLOCKS)
            .clamp(32 * shared_bins.max(THREADS), MOST_PER_BLOCK);
        let chunk = chunk.next_multiple_of(THREADS * source.width);
        let grid = blocks(source.columns.div_ceil(chunk))
            .with_shared_bytes(shared_bins * size_of::<u32>());
        if grid.blocks.volume() * chunk < source.columns {
            return Err(invalid(
                NAME,
                format_args!("{} values are more than 2^54", source.columns),
            ));
        }
        write_densely(
            NAME,
            &stream,
            (output, Shape::flat(self.count), Writes::All),
            |mut counts| {
                let kernels = HISTOGRAM.load(
                    stream.device(),
                    &[Setting::flag("IS_SHARED", is_shared)],
                    Some(&source),
                )?;
                stream.fill(&mut counts, 0)?;
                let mut launch = source.on(&kernels[0], &stream);
                launch.arg(words).untyped_arg(counts).arg(chunk);
                // SAFETY: the source stays within its arrays. No value is counted below the first bin's
                // edge, which is exact, or past the last bin.
                unsafe { launch.launch(grid) }
            },
        )
    }
}
