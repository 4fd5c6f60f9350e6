//! MIOpen starts a maximum from the least finite number, so that of -∞ is wrong and has no index.

use hip::library::Kernels;
use hip::{Slice, SliceMut, Stream};

use super::teams::Teams;
use crate::{Element, Result};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("teams.hip"),
    include_str!("extremes.hip")
));

/// Fewer lines than this do not fill a GPU, so long ones are cut into pieces.
const ENOUGH_LINES: usize = 1024;
const PIECE: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) enum Extreme {
    Min,
    Max,
}

/// Along the middle axis of `block`, which `x` fills. Each output has an element for each line.
pub(crate) fn find<T: Element>(
    stream: &Stream,
    extreme: Extreme,
    block: [usize; 3],
    x: Slice<'_, T>,
    y: SliceMut<'_, T>,
    indices: Option<SliceMut<'_, u32>>,
) -> Result<()> {
    let sign = match extreme {
        Extreme::Min => -1.0,
        Extreme::Max => 1.0,
    };
    find_among(stream, sign, block, (x, None), (y, indices))
}

/// The elements of `x` may be winners of an earlier round, with their `known` indices.
fn find_among<T: Element>(
    stream: &Stream,
    sign: f32,
    [before, size, after]: [usize; 3],
    (x, known): (Slice<'_, T>, Option<Slice<'_, u32>>),
    (y, indices): (SliceMut<'_, T>, Option<SliceMut<'_, u32>>),
) -> Result<()> {
    let round = |piece: usize, y: SliceMut<'_, T>, indices: Option<SliceMut<'_, u32>>| {
        let teams = Teams::for_lines([before * size.div_ceil(piece), piece, after]);
        let [size, piece, after] = [size, piece, after].map(|number| number as u32);
        // SAFETY: the inputs fill the block, and the outputs have an element for each team.
        unsafe {
            launch!(
                stream,
                "extreme"[T::NAME],
                teams.grid(),
                teams.raw(),
                size,
                piece,
                after,
                sign,
                x,
                known,
                y,
                indices
            )
        }
    };
    if size <= 2 * PIECE || before * after >= ENOUGH_LINES {
        return round(size, y, indices);
    }
    let winners = [before, size.div_ceil(PIECE), after];
    let len = winners.iter().product();
    let (mut values, mut places) = (stream.alloc(len)?, stream.alloc(len)?);
    round(PIECE, values.as_slice_mut(), Some(places.as_slice_mut()))?;
    let winning = (values.as_slice(), Some(places.as_slice()));
    find_among(stream, sign, winners, winning, (y, indices))
}
