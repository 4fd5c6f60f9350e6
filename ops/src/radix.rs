//! The stable sort of rows of dense keys, which all sorting goes through.

use hip::{Buffer, Slice, SliceMut, Stream};

use crate::Result;
use crate::element::{Sealed, Type};
use crate::output::Temporary;
use crate::program::{Program, Setting, THREADS};
use crate::scan;
use crate::shape::Shape;
use crate::source::{blocks, threads};
use crate::tree::Root;

static SORT: Program = Program {
    kernels: &["ops_sort_short", "ops_sort_count", "ops_sort_move"],
    files: &[
        include_str!("kernels/operations.hip"),
        include_str!("kernels/lanes.hip"),
        include_str!("kernels/order.hip"),
        include_str!("kernels/sort.hip"),
    ],
};

const DIGITS: usize = 256;
const TILE: usize = 16 * THREADS;
/// Up to this length, comparing all pairs is less work than the passes of a radix sort.
const SHORT_ROW: usize = 256;

/// The narrowest type that we use for the numbers up to `most`.
pub(crate) fn position_type(most: usize) -> Type {
    if u32::try_from(most).is_ok() {
        u32::TYPE
    } else {
        u64::TYPE
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Sorting<'a> {
    pub(crate) stream: &'a Stream,
    pub(crate) key: Type,
    /// The rows run along the last axis.
    pub(crate) shape: Shape,
    pub(crate) descends: bool,
    /// How many of a key's low bytes can differ. It is at least 1.
    pub(crate) key_bytes: usize,
}

impl Sorting<'_> {
    /// Sorts `keys` into `sorted`. Gives the place in its row that each came from, if that is wanted.
    pub(crate) fn run(
        self,
        keys: Slice<'_, u8>,
        sorted: SliceMut<'_, u8>,
        wants_positions: bool,
    ) -> Result<Option<Temporary>> {
        let position = position_type(self.shape.size_from_end(0));
        self.run_counting_in(position, keys, sorted, wants_positions)
    }

    /// `position` holds the length of a row.
    fn run_counting_in(
        self,
        position: Type,
        keys: Slice<'_, u8>,
        mut sorted: SliceMut<'_, u8>,
        wants_positions: bool,
    ) -> Result<Option<Temporary>> {
        let Self {
            stream, key, shape, ..
        } = self;
        let (total, len) = (shape.count(), shape.size_from_end(0));
        assert!(keys.len() == total * key.bytes && sorted.len() == keys.len());
        let new_positions = || {
            wants_positions
                .then(|| Temporary::new(stream, position, shape))
                .transpose()
        };
        let mut positions = new_positions()?;
        if total == 0 {
            return Ok(positions);
        }
        let settings = [
            Setting::Type("Key", key),
            Setting::Type("Position", position),
            Setting::Macro("ITEMS", "16"),
            Setting::flag("HAS_POSITIONS", wants_positions),
        ];
        let kernels = SORT.load(stream.device(), &settings, None)?;
        let flip = if self.descends { u64::MAX } else { 0 };
        if len <= SHORT_ROW {
            let mut launch = kernels[0].on(stream);
            launch
                .untyped_arg(keys)
                .untyped_arg(sorted)
                .untyped_arg(positions.as_mut().map(|it| it.bytes.as_slice_mut()));
            launch.arg(total).arg(len as u32).arg(flip);
            // SAFETY: each array has `total` elements, and a key's rank is less than its row's length.
            unsafe { launch.launch(threads(total))? };
            return Ok(positions);
        }

        let (rows, tiles) = (total / len, len.div_ceil(TILE));
        let table = || {
            Temporary::new(
                stream,
                position,
                Shape::new("sort", &[rows, DIGITS * tiles])?,
            )
        };
        let (mut counts, mut starts) = (table()?, table()?);
        let needs_spares = self.key_bytes > 1;
        let mut spare_keys = stream.alloc::<u8>(if needs_spares { keys.len() } else { 0 })?;
        let mut spare_positions = if needs_spares { new_positions()? } else { None };

        // The two swap with each pass, and the last one writes to those that were asked for.
        let mut to = (
            sorted.reborrow(),
            positions.as_mut().map(|it| &mut it.bytes),
        );
        let mut from = (
            spare_keys.as_slice_mut(),
            spare_positions.as_mut().map(|it| &mut it.bytes),
        );
        if self.key_bytes.is_multiple_of(2) {
            std::mem::swap(&mut to, &mut from);
        }
        for byte in 0..self.key_bytes {
            let pass = [rows as u64, len as u64, 8 * byte as u64, flip];
            let (keys, positions) = match byte {
                0 => (keys, None),
                _ => (from.0.as_slice(), from.1.as_deref()),
            };
            let mut launch = kernels[1].on(stream);
            launch
                .arg(pass)
                .untyped_arg(keys)
                .untyped_arg(counts.bytes.as_slice_mut());
            // SAFETY: there are `rows * len` keys, and a count for each row, digit and tile.
            unsafe { launch.launch(blocks(rows * tiles))? };
            scan::Request::OFFSETS.run(
                Root::view(&counts.view()),
                &mut starts.view_mut(),
                Some(stream),
            )?;
            let mut launch = kernels[2].on(stream);
            launch
                .arg(pass)
                .untyped_arg(keys)
                .untyped_arg(to.0.reborrow())
                .untyped_arg(positions.map(Buffer::as_slice))
                .untyped_arg(to.1.as_deref_mut().map(Buffer::as_slice_mut))
                .untyped_arg(starts.bytes.as_slice());
            // SAFETY: all four arrays have `rows * len` elements. The starts come from these very
            // keys, which nobody can change meanwhile, so each goes to a place in its own row.
            unsafe { launch.launch(blocks(rows * tiles))? };
            std::mem::swap(&mut to, &mut from);
        }
        Ok(positions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test`"]
    fn the_kernels_for_rows_past_32_bits_stop_at_the_end_of_a_tile() -> Result<()> {
        let (stream, mut random) = (testing::exact_stream(), fastrand::Rng::with_seed(1));
        let mut host = Vec::from_iter((0..TILE + 3).map(|_| random.u8(..)));
        let (keys, mut sorted) = (stream.upload(&host)?, stream.alloc(host.len())?);
        let sorting = Sorting {
            stream: &stream,
            key: u8::TYPE,
            shape: Shape::flat(host.len()),
            descends: false,
            key_bytes: 1,
        };
        sorting.run_counting_in(u64::TYPE, keys.as_slice(), sorted.as_slice_mut(), false)?;
        host.sort_unstable();
        assert_eq!(sorted.to_vec()?, host);
        Ok(())
    }
}
