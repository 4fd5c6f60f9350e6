//! A solve takes a zero pivot for one. And it divides by a complex pivot through the square of its
//! size, which overflows or vanishes long before the pivot does.

use std::ffi::c_void;

use hip::{Buffer, Grid, Stream};
use rocblas::Field;

use super::KERNELS;
use crate::Result;
use crate::scalar::{is_complex, kernel_type};

/// A triangular system with a stored diagonal, in an open operation.
pub(crate) struct System<T> {
    pub(crate) rows: usize,
    pub(crate) value_count: usize,
    /// The type of the offsets, the indices and the diagonal.
    pub(crate) index_type: &'static str,
    pub(crate) offsets: *const c_void,
    pub(crate) indices: *const c_void,
    /// The side of an entry.
    pub(crate) block: usize,
    pub(crate) is_transposed: bool,
    /// The position of each pivot among the values.
    pub(crate) diagonal: *const c_void,
    pub(crate) values: *const T,
    pub(crate) sides: *const T,
    /// The number of right-hand sides.
    pub(crate) columns: usize,
    pub(crate) strides: [usize; 2],
}

impl<T: Field> System<T> {
    /// Queues the writing of right-hand sides to `prepared` that give the right solution, with the
    /// values that it returns if there are any. A zero pivot makes NaN of all that depends on it.
    ///
    /// # Safety
    ///
    /// The addresses are ordered on `stream`. `prepared` is writable, and is `sides` or like it.
    pub(crate) unsafe fn prepare(
        &self,
        stream: &Stream,
        prepared: *mut T,
    ) -> Result<Option<Buffer<T>>> {
        let of = [kernel_type::<T>(), self.index_type];
        let (rows, [down, across]) = (self.rows, self.strides);
        let mut launch = KERNELS
            .get(stream.device(), "prepare_sides", &of)?
            .on(stream);
        launch.arg(rows).arg(self.columns).arg(down).arg(across);
        launch.raw_arg(self.diagonal).raw_arg(self.values);
        launch.raw_arg(self.sides).raw_arg(prepared);
        // SAFETY: the caller's promise.
        unsafe { launch.launch(Grid::strided(rows))? };
        if !is_complex::<T>() {
            return Ok(None);
        }
        let scaled = stream.alloc::<T>(self.value_count)?;
        let mut launch = KERNELS
            .get(stream.device(), "scale_equations", &of)?
            .on(stream);
        launch
            .arg(rows)
            .arg(self.block as i32)
            .raw_arg(self.offsets)
            .raw_arg(self.indices);
        launch
            .raw_arg(self.diagonal)
            .arg(i32::from(self.is_transposed));
        launch.raw_arg(self.values).raw_arg(scaled.as_raw());
        // SAFETY: the indices are checked, and the copy is fresh from this stream.
        unsafe { launch.launch(Grid::strided(rows * 8))? };
        Ok(Some(scaled))
    }
}
