//! What to take of each axis of a view.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use crate::{Result, invalid};

/// Says what to take of each axis, for [`ArrayView::slice`](crate::ArrayView::slice).
///
/// | part | takes |
/// | --- | --- |
/// | `..`, `2..`, `1..-1`, `..=4` | a range. A negative bound counts from the end |
/// | `..;2`, `1..9;-1` | every second element; the range from its last element to its first |
/// | `3`, `-1` | one position, and drops the axis |
/// | [`NewAxis`] | nothing, and adds an axis of size 1 |
///
/// Axes that it leaves out at the end are taken whole. A range that leaves its axis is an error.
///
/// ```no_run
/// # use ops::prelude::*;
/// # fn f(u: Array<f32>) -> ops::Result<()> {
/// let inside = u.slice(s![1..-1, 1..-1])?;
/// let last_column = u.slice(s![.., -1])?;
/// # Ok(()) }
/// ```
#[macro_export]
macro_rules! s {
    ($($part:expr $(; $step:expr)?),* $(,)?) => {
        [$({
            #[allow(clippy::reversed_empty_ranges)]
            let cut = $crate::Cut::from($part);
            cut $(.step_by($step))?
        }),*]
    };
}

/// In [`s!`], adds an axis of size 1, along which the view can broadcast.
#[derive(Clone, Copy, Debug)]
pub struct NewAxis;

/// One part of [`s!`].
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    part: Part,
    step: isize,
}

/// Bounds are wide enough for both `usize` and `isize`.
#[derive(Clone, Copy, Debug)]
enum Part {
    Range {
        start: i128,
        end: i128,
        includes_end: bool,
    },
    At(i128),
    NewAxis,
}

/// A cut of an axis of a known size.
pub(crate) struct Taken {
    pub(crate) first: usize,
    /// None, if the axis is dropped.
    pub(crate) count: Option<usize>,
    pub(crate) step: isize,
}

impl Cut {
    /// Takes every `step`th element of a range, from its last if `step` is negative.
    #[must_use]
    pub fn step_by(self, step: isize) -> Self {
        Self { step, ..self }
    }

    fn new(part: Part) -> Self {
        Self { part, step: 1 }
    }

    fn range(start: i128, end: i128, includes_end: bool) -> Self {
        Self::new(Part::Range {
            start,
            end,
            includes_end,
        })
    }

    pub(crate) fn is_new_axis(self) -> bool {
        matches!(self.part, Part::NewAxis)
    }

    pub(crate) fn resolve(self, axis: usize, size: usize) -> Result<Taken> {
        let place = |bound: i128| {
            if bound < 0 {
                bound + size as i128
            } else {
                bound
            }
        };
        let (start, end) = match self.part {
            Part::Range {
                start,
                end,
                includes_end,
            } => (place(start), place(end) + i128::from(includes_end)),
            Part::At(index) => (place(index), place(index) + 1),
            Part::NewAxis => (0, 1),
        };
        let (step, is_position) = (self.step, matches!(self.part, Part::At(_)));
        if step == 0 {
            return Err(invalid(
                "slice",
                format_args!("the step along axis {axis} is 0"),
            ));
        } else if start < 0 || start > end || end > size as i128 {
            let part = match self.part {
                Part::At(index) => format!("{index} is not a position"),
                _ => format!("{start}..{end} is not a range"),
            };
            return Err(invalid(
                "slice",
                format_args!("{part} within the {size} elements of axis {axis}"),
            ));
        }
        let count = ((end - start) as usize).div_ceil(step.unsigned_abs());
        Ok(Taken {
            first: if step < 0 && count > 0 {
                end - 1
            } else {
                start
            } as usize,
            count: (!is_position).then_some(count),
            step,
        })
    }
}

impl From<NewAxis> for Cut {
    fn from(_: NewAxis) -> Self {
        Self::new(Part::NewAxis)
    }
}

impl From<RangeFull> for Cut {
    fn from(_: RangeFull) -> Self {
        Self::range(0, -1, true)
    }
}

macro_rules! cuts {
    ($($index:ty),*) => {$(
        cuts!(@from $index, |at| Self::new(Part::At(at as i128)));
        cuts!(@from Range<$index>, |it| Self::range(it.start as i128, it.end as i128, false));
        cuts!(@from RangeInclusive<$index>, |it| Self::range(*it.start() as i128, *it.end() as i128, true));
        cuts!(@from RangeFrom<$index>, |it| Self::range(it.start as i128, -1, true));
        cuts!(@from RangeTo<$index>, |it| Self::range(0, it.end as i128, false));
        cuts!(@from RangeToInclusive<$index>, |it| Self::range(0, it.end as i128, true));
    )*};
    (@from $type:ty, |$part:ident| $cut:expr) => {
        impl From<$type> for Cut {
            fn from($part: $type) -> Self {
                $cut
            }
        }
    };
}

cuts!(i32, isize, usize);
