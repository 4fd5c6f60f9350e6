//! Shares a reduction out among threads, and launches it.

use arrayvec::ArrayVec;

use crate::computation::stream_into;
use crate::element::Type;
use crate::output::{Writes, write_densely};
use crate::plan::{Leaf, Plan};
use crate::program::{Program, Setting, THREADS};
use crate::shape::{MAX_RANK, Shape};
use crate::source::{Source, blocks};
use crate::space::{AxisNumbers, Space, sort_by_stride};
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{Result, invalid};

static REDUCE: Program = Program {
    kernels: &["ops_reduce", "ops_reduce_chunks"],
    files: &[
        include_str!("../kernels/operations.hip"),
        include_str!("../kernels/reduce.hip"),
    ],
};

const STATE_BYTES: usize = 32;
/// Enough to fill the largest GPU. It is the same for all, so that their results are too.
const ENOUGH_BLOCKS: usize = 4096;
/// What a thread takes on before a row is given more blocks.
const COLUMNS_PER_THREAD: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Operation {
    pub(super) name: &'static str,
    /// In `operations.hip`.
    template: &'static str,
    needs_values: bool,
    needs_order: bool,
    ddof: usize,
}

impl Operation {
    pub(super) fn new(name: &'static str, template: &'static str) -> Self {
        Self {
            name,
            template,
            needs_values: false,
            needs_order: false,
            ddof: 0,
        }
    }

    pub(super) fn extreme(name: &'static str, template: &'static str) -> Self {
        Self {
            needs_values: true,
            ..Self::new(name, template)
        }
    }

    pub(super) fn position(name: &'static str, template: &'static str) -> Self {
        Self {
            needs_order: true,
            ..Self::extreme(name, template)
        }
    }

    pub(super) fn less(self, ddof: usize) -> Self {
        Self { ddof, ..self }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Request {
    pub(super) operation: Operation,
    pub(super) input: Type,
    pub(super) axes: Option<ArrayVec<isize, { MAX_RANK + 1 }>>,
    pub(super) keeps_axes: bool,
}

impl Request {
    pub(super) fn new(operation: Operation, input: Type) -> Self {
        Self {
            operation,
            input,
            axes: None,
            keeps_axes: false,
        }
    }

    /// The reduced axes in ascending order, and the shape of the result.
    pub(super) fn resolve(&self, shape: &Shape) -> Result<(AxisNumbers, Shape)> {
        let name = self.operation.name;
        let mut is_reduced = [self.axes.is_none(); MAX_RANK];
        for &number in self.axes.iter().flatten() {
            if std::mem::replace(&mut is_reduced[shape.axis(name, number)?], true) {
                return Err(invalid(name, format_args!("axis {number} is named twice")));
            }
        }
        let reduced = AxisNumbers::from_iter((0..shape.len()).filter(|&axis| is_reduced[axis]));
        if self.operation.needs_values && reduced.iter().any(|&axis| shape[axis] == 0) {
            let reason =
                format_args!("the shape {shape:?} has no values along the axes {reduced:?}");
            return Err(invalid(name, reason));
        }
        let sizes =
            shape
                .iter()
                .zip(is_reduced)
                .filter_map(|(&size, is_reduced)| match is_reduced {
                    true => self.keeps_axes.then_some(1),
                    false => Some(size),
                });
        Ok((reduced, Shape::collect(name, sizes)?))
    }

    pub(super) fn run(&self, root: Root<'_>, output: &mut StridedMut<'_>) -> Result<()> {
        let name = self.operation.name;
        let plan = Plan::of(name, root)?;
        let (shape, stream) = (plan.shape(name)?, stream_into(name, &[&plan], output)?);
        let (mut reduced, result_shape) = self.resolve(&shape)?;

        // The largest array decides in which order memory is best walked.
        let size = |leaf: &&Leaf<'_>| leaf.layout().shape.count() * leaf.element.bytes;
        let largest = plan.leaves.iter().max_by_key(size);
        if let Some(leaf) = largest.filter(|_| !self.operation.needs_order) {
            sort_by_stride(&mut reduced, &shape, leaf);
        }
        let space = Space::new(&plan, &shape, &reduced);
        let last_kept = space.axes[..space.row_rank].last();
        let has_close_rows = largest.zip(last_kept).is_some_and(|(leaf, axis)| {
            (1..space.innermost().stride_of(leaf).unsigned_abs())
                .contains(&axis.stride_of(leaf).unsigned_abs())
        });
        let source = match has_close_rows {
            true => Source::single(&plan, &space),
            false => Source::packed(&plan, &space),
        };
        let (rows, shares) = (source.rows, Shares::new(&source, has_close_rows));
        let divisor = source.columns.saturating_sub(self.operation.ddof) as f64;

        let settings = [
            Setting::Macro("OPERATION", self.operation.template),
            Setting::Type("Result", output.as_strided().element),
        ];
        write_densely(
            name,
            &stream,
            (output, result_shape, Writes::All),
            |mut result| {
                let kernels = REDUCE.load(stream.device(), &settings, Some(&source))?;
                let mut states = (shares.splits > 1)
                    .then(|| stream.alloc::<u8>(rows * shares.splits * STATE_BYTES))
                    .transpose()?;
                let mut launch = source.on(&kernels[0], &stream);
                launch
                    .arg(shares.words())
                    .untyped_arg(states.as_mut().map(hip::Buffer::as_slice_mut))
                    .untyped_arg(result.reborrow())
                    .arg(divisor);
                // SAFETY: the source stays within its arrays. There is a result for each row, and a state
                // for each row and chunk if there are several chunks.
                unsafe { launch.launch(blocks(shares.blocks(rows)))? };
                let Some(states) = &mut states else {
                    return Ok(());
                };
                let shares = Shares::of_chunks(shares.splits);
                let mut launch = kernels[1].on(&stream);
                launch
                    .arg(rows)
                    .arg(shares.words())
                    .untyped_arg(states.as_slice_mut())
                    .untyped_arg(result.reborrow())
                    .arg(divisor);
                // SAFETY: as above.
                unsafe { launch.launch(blocks(shares.blocks(rows))) }
            },
        )
    }
}

/// As in `reduce.hip`.
#[derive(Clone, Copy)]
struct Shares {
    lanes: usize,
    gap: usize,
    splits: usize,
    chunk: usize,
}

impl Shares {
    /// Neighbouring threads take neighbouring columns, or rows if those lie closer in memory.
    fn new(source: &Source<'_, '_>, has_close_rows: bool) -> Self {
        let Source {
            rows,
            columns,
            width,
            ..
        } = *source;
        let lanes = lanes_for(columns.div_ceil(4 * width));
        let (lanes, gap) = match has_close_rows {
            true => {
                let gap = lanes_for(rows).min(64).max(THREADS / lanes);
                (THREADS / gap, gap)
            }
            false => (lanes, 1),
        };
        let groups = rows.div_ceil(THREADS / lanes).max(1);
        let splits = columns
            .div_ceil(lanes * COLUMNS_PER_THREAD)
            .min(ENOUGH_BLOCKS / groups)
            .max(1);
        let chunk = columns
            .div_ceil(splits)
            .max(1)
            .next_multiple_of(lanes * width);
        Self {
            lanes,
            gap,
            splits: columns.div_ceil(chunk).max(1),
            chunk,
        }
    }

    fn of_chunks(count: usize) -> Self {
        Self {
            lanes: lanes_for(count.div_ceil(4)),
            gap: 1,
            splits: 1,
            chunk: count,
        }
    }

    fn blocks(self, rows: usize) -> usize {
        rows.div_ceil(THREADS / self.lanes) * self.splits
    }

    fn words(self) -> [u64; 4] {
        let [lane_bits, gap_bits] = [self.lanes, self.gap].map(|count| u64::from(count.ilog2()));
        [self.chunk as u64, self.splits as u64, lane_bits, gap_bits]
    }
}

fn lanes_for(work: usize) -> usize {
    work.clamp(1, THREADS).next_power_of_two()
}
