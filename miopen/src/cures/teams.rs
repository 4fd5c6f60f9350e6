//! How the threads of teams.hip share a tensor.

use hip::{Buffer, Grid, Stream};

use crate::Result;

const THREADS: usize = 256;

/// The elements that a thread should have before a team grows.
const SHARE: usize = 8;

/// The threads that fill a large GPU.
const ENOUGH_THREADS: usize = 1 << 18;

#[derive(Clone, Copy)]
pub(super) struct Teams {
    groups: usize,
    size: usize,
    is_interleaved: bool,
}

impl Teams {
    /// For groups of `members` elements, of which `adjacent` groups lie side by side in memory.
    fn new(groups: usize, members: usize, adjacent: usize) -> Self {
        let most = THREADS / adjacent.next_power_of_two().min(32);
        Self {
            groups,
            size: members.div_ceil(SHARE).next_power_of_two().min(most),
            is_interleaved: adjacent > 1,
        }
    }

    /// A team for each line along the middle axis.
    pub(super) fn for_lines([before, size, after]: [usize; 3]) -> Self {
        Self::new(before * after, size, after)
    }

    pub(super) fn raw(self) -> [u32; 3] {
        [
            self.groups as u32,
            self.size.ilog2(),
            self.is_interleaved.into(),
        ]
    }

    pub(super) fn grid(self) -> Grid {
        self.grid_for(1)
    }

    /// With a second axis, over which the kernel loops to reach all of the samples.
    pub(super) fn grid_for(self, samples: usize) -> Grid {
        let blocks = self.groups.div_ceil(THREADS / self.size);
        Grid::new([blocks, samples.min(u16::MAX.into())], THREADS)
    }
}

/// Teams for sums over all but the middle axis.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    block: [usize; 3],
    pub(super) parts: usize,
    pub(super) teams: Teams,
    /// One for each channel, to add up its parts.
    pub(super) totals: Teams,
}

impl Channels {
    pub(super) fn new(block @ [before, count, after]: [usize; 3]) -> Self {
        let members = before * after;
        let mut teams = Teams::new(count, members, if after == 1 { count } else { 1 });
        let wanted = ENOUGH_THREADS / (count * teams.size);
        let parts = (members / (teams.size * 4 * SHARE)).min(wanted).max(1);
        teams.groups *= parts;
        Self {
            block,
            parts,
            teams,
            totals: Teams::new(count, parts, count),
        }
    }

    /// For the `partial` sums and the totals of so many blocks, one after the other.
    pub(super) fn repeated(mut self, times: usize) -> Self {
        let count = self.block[1];
        self.parts *= times;
        self.teams.groups *= times;
        self.totals = Teams::new(count, self.parts, count);
        self
    }

    pub(super) fn raw(self) -> [u32; 7] {
        let ([before, count, after], [groups, bits, order]) = (self.block, self.teams.raw());
        let [count, after, members, parts] =
            [count, after, before * after, self.parts].map(|number| number as u32);
        [groups, bits, order, count, after, members, parts]
    }

    /// Room for each team's `Sums`.
    pub(super) fn partial(self, stream: &Stream) -> Result<Buffer<[f64; 2]>> {
        Ok(stream.alloc(self.teams.groups)?)
    }
}
