//! The shape of a launch, and its limits.

use std::fmt;

use hip_sys::dim3;

use crate::{Error, Kernel, Result};

/// An AMD GPU is told the number of threads along each axis, in 32 bits.
const MAX_THREADS_PER_AXIS: usize = u32::MAX as usize;
/// A whole number of waves on every GPU.
const USUAL_THREADS: usize = 256;

/// A size along x, y and z. A number or a shorter array converts to it, with 1 for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim3(pub [usize; 3]);

impl From<usize> for Dim3 {
    fn from(x: usize) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[usize; 2]> for Dim3 {
    fn from([x, y]: [usize; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[usize; 3]> for Dim3 {
    fn from(sizes: [usize; 3]) -> Self {
        Self(sizes)
    }
}

impl Dim3 {
    /// The product of the three, or `usize::MAX` if that is less.
    #[inline]
    pub fn volume(self) -> usize {
        self.0.into_iter().fold(1, usize::saturating_mul)
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x}x{y}"),
            [x, y, z] => write!(f, "{x}x{y}x{z}"),
        }
    }
}

/// The blocks, threads and dynamic shared memory of a launch, which checks them against the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "LaunchConfig")]
#[non_exhaustive]
pub struct Grid {
    /// The number of blocks: `gridDim`. With none, a launch does nothing.
    pub blocks: Dim3,
    /// The number of threads in each block: `blockDim`.
    pub threads: Dim3,
    /// The size of each block's `extern __shared__` array.
    pub shared_bytes: usize,
}

/// A grid that is not empty and is within a kernel's limits.
#[derive(Clone, Copy)]
pub(crate) struct RawGrid {
    pub(crate) blocks: dim3,
    pub(crate) threads: dim3,
    pub(crate) shared_bytes: u32,
}

impl Grid {
    /// `blocks` blocks of `threads` threads: `Grid::new(80, 256)` or `Grid::new([4, 4], [16, 16])`.
    #[inline]
    pub fn new(blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Self {
        Self {
            blocks: blocks.into(),
            threads: threads.into(),
            shared_bytes: 0,
        }
    }

    /// Blocks of 256 threads, with a thread for each element.
    ///
    /// A launch refuses more than 2³² − 256 threads. For more elements than that, give the kernel
    /// a grid-stride loop and use [`strided`](Self::strided).
    #[doc(alias = "for_num_elems")]
    #[inline]
    pub fn for_elements(count: usize) -> Self {
        Self::covering(count, USUAL_THREADS)
    }

    /// As [`for_elements`](Self::for_elements), for a kernel that loops over its elements in steps
    /// of the grid's size. The grid stops growing at the limit, so any count can be launched.
    pub fn strided(count: usize) -> Self {
        Self::for_elements(count.min(MAX_THREADS_PER_AXIS / USUAL_THREADS * USUAL_THREADS))
    }

    /// As many blocks of `threads` as give each point of `size` a thread.
    #[inline]
    pub fn covering(size: impl Into<Dim3>, threads: impl Into<Dim3>) -> Self {
        let (size, threads) = (size.into().0, threads.into());
        let blocks = [0, 1, 2].map(|axis| size[axis].div_ceil(threads.0[axis].max(1)));
        Self::new(blocks, threads)
    }

    /// Gives each block this much dynamic shared memory.
    #[must_use]
    pub fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }

    /// `None` if there is nothing to launch.
    ///
    /// HIP checks less: nothing in a capture, and only x for overflow. And it reports a block past
    /// the kernel's bounds as it does a crash.
    #[inline(always)]
    pub(crate) fn check(self, kernel: &Kernel) -> Result<Option<RawGrid>> {
        if !self.blocks.0.contains(&0) {
            self.check_block("launch", kernel)?;
            if let Some(axis) = self.axis_too_long(kernel) {
                let (blocks, threads) = (self.blocks.0[axis], self.threads.0[axis]);
                return Err(too_many_blocks(axis, blocks, threads, kernel));
            }
        }
        Ok(self.if_within(kernel))
    }

    /// As [`check`](Self::check), with `None` for a grid that it refuses too.
    #[inline(always)]
    pub(super) fn if_within(self, kernel: &Kernel) -> Option<RawGrid> {
        let narrow = |Dim3([x, y, z])| dim3 {
            x: x as u32,
            y: y as u32,
            z: z as u32,
        };
        let [x, y, z] = self.blocks.0;
        let is_within = x.min(y).min(z) > 0
            && self.has_room_for_threads(kernel)
            && self.has_room_for_shared_memory(kernel)
            && self.axis_too_long(kernel).is_none();
        is_within.then(|| RawGrid {
            blocks: narrow(self.blocks),
            threads: narrow(self.threads),
            shared_bytes: self.shared_bytes as u32,
        })
    }

    #[inline(always)]
    fn axis_too_long(self, kernel: &Kernel) -> Option<usize> {
        (0..3).find(|&axis| {
            let (blocks, threads) = (self.blocks.0[axis], self.threads.0[axis]);
            // One block always fits, and its test then falls away.
            blocks > 1
                && (blocks.saturating_mul(threads) > MAX_THREADS_PER_AXIS
                    || blocks > kernel.0.max_blocks[axis])
        })
    }

    #[inline(always)]
    fn has_room_for_threads(self, kernel: &Kernel) -> bool {
        (1..=kernel.0.attributes.max_threads_per_block).contains(&self.threads.volume())
    }

    #[inline(always)]
    fn has_room_for_shared_memory(self, kernel: &Kernel) -> bool {
        self.shared_bytes <= kernel.0.attributes.max_dynamic_shared_bytes
    }

    #[inline(always)]
    pub(super) fn check_block(self, operation: &'static str, kernel: &Kernel) -> Result<()> {
        if !self.has_room_for_threads(kernel) {
            Err(too_many_threads(operation, self.threads.0, kernel))
        } else if !self.has_room_for_shared_memory(kernel) {
            Err(too_much_shared_memory(operation, self.shared_bytes, kernel))
        } else {
            Ok(())
        }
    }
}

#[cold]
fn too_many_blocks(axis: usize, blocks: usize, threads: usize, kernel: &Kernel) -> Error {
    let (name, max_blocks) = (["x", "y", "z"][axis], kernel.0.max_blocks[axis]);
    let reason = match blocks.saturating_mul(threads) > MAX_THREADS_PER_AXIS {
        true => format!(
            "{blocks} blocks of {threads} threads along {name} pass the limit of \
             {MAX_THREADS_PER_AXIS} threads along an axis"
        ),
        false => format!("{blocks} blocks along {name} pass the limit of {max_blocks}"),
    };
    Error::invalid("launch", reason)
}

#[cold]
fn too_many_threads(operation: &'static str, threads: [usize; 3], kernel: &Kernel) -> Error {
    let (name, most) = (kernel.name(), kernel.0.attributes.max_threads_per_block);
    Error::invalid(
        operation,
        format_args!(
            "a block of {name} has 1 to {most} threads, not {}",
            Dim3(threads)
        ),
    )
}

#[cold]
fn too_much_shared_memory(operation: &'static str, bytes: usize, kernel: &Kernel) -> Error {
    let (name, most) = (kernel.name(), kernel.0.attributes.max_dynamic_shared_bytes);
    let reason =
        format_args!("{name} has room for {most} bytes of dynamic shared memory, not {bytes}");
    Error::invalid(operation, reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strided_grid_covers_its_elements_up_to_the_limit_and_stays_inside_it() {
        let limit = MAX_THREADS_PER_AXIS;
        for count in [0, 1, 256, 257, limit - 255, limit - 254, limit, usize::MAX] {
            let grid = Grid::strided(count);
            let threads = grid.blocks.volume() * grid.threads.volume();
            assert_eq!(threads, count.min(limit - 255).next_multiple_of(256));
        }
    }

    #[test]
    fn covering_rounds_each_axis_up() {
        assert_eq!(
            Grid::covering([33, 16], [16, 8]),
            Grid::new([3, 2], [16, 8])
        );
        assert_eq!(Grid::covering(5, 0), Grid::new(5, 0));
    }
}
