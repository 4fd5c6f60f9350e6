//! Where a thread is in its launch.

/// A position or a size along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim3 {
    /// Along x.
    pub x: usize,
    /// Along y.
    pub y: usize,
    /// Along z.
    pub z: usize,
}

macro_rules! dimensions {
    ($($(#[$attribute:meta])* $name:ident)*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        pub fn $name() -> Dim3 {
            linked!(safe fn $name(axis: u32) -> u32);
            Dim3 { x: $name(0) as usize, y: $name(1) as usize, z: $name(2) as usize }
        }
    )*};
}

dimensions! {
    /// This thread's position in its block.
    #[doc(alias = "threadIdx")]
    thread_index
    /// This block's position in the grid.
    #[doc(alias = "blockIdx")]
    block_index
    /// The number of threads in a block.
    #[doc(alias = "blockDim")]
    block_size
    /// The number of blocks.
    #[doc(alias = "gridDim")]
    grid_size
}

/// This thread's position along x in the whole grid.
#[inline(always)]
pub fn global_index() -> usize {
    // A launch has fewer than 2³² threads along an axis, and 32 bits take fewer instructions.
    let start = (block_index().x as u32).wrapping_mul(block_size().x as u32);
    start.wrapping_add(thread_index().x as u32) as usize
}

/// The number of threads along x in the whole grid.
#[inline(always)]
pub fn global_size() -> usize {
    (grid_size().x as u32).wrapping_mul(block_size().x as u32) as usize
}
