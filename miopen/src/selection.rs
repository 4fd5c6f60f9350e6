//! Medians and other quantiles.

use hip::SliceMut;
use miopen_sys::miopenDataType_t;

use crate::cures::{selection as cured, try_newer_kernel};
use crate::descriptor::TensorDescriptor;
use crate::tensor::ensure_len;
use crate::{Dnn, Element, Error, Result, Tensor, TensorMut};

impl Dnn {
    /// The `k`-th least element along an axis, counted from 1, and its place on that axis. NaN is
    /// greater than any number. Of equal elements, any one's place is given.
    ///
    /// `y` has the [`reduced`](crate::Shape::reduced) shape, and `indices` lie as its elements do.
    #[doc(alias("median", "miopenKthvalueForward"))]
    pub fn kth_value<'a, T: Element>(
        &self,
        axis: usize,
        k: usize,
        x: Tensor<'_, T>,
        mut y: TensorMut<'_, T>,
        indices: impl Into<SliceMut<'a, u32>>,
    ) -> Result<()> {
        const NAME: &str = "kth_value";
        let (block @ [_, size, _], mut indices) = (x.shape.around(NAME, axis)?, indices.into());
        y.shape.ensure(NAME, "y", x.shape.reduced(&[axis])?)?;
        ensure_len(NAME, "indices", indices.len(), y.shape.len())?;
        if !(1..=size).contains(&k) {
            let reason = format_args!("k is {k}, but counts from 1 to the {size} of axis {axis}");
            return Err(Error::invalid(NAME, reason));
        }
        if x.shape.is_empty() {
            return Ok(());
        }
        let in_rows = || self.select_in_rows(block, k, x, y.reborrow(), indices.reborrow());
        if cured::miopen_selects::<T>(block) && try_newer_kernel(in_rows)? {
            return Ok(());
        }
        cured::kth_value(self.stream(), block, k, x, y, indices)
    }

    fn select_in_rows<T: Element>(
        &self,
        [rows, size, _]: [usize; 3],
        k: usize,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
        indices: SliceMut<'_, u32>,
    ) -> Result<()> {
        let of_x = TensorDescriptor::row_major::<T, 2>([rows, size])?;
        let of_y = TensorDescriptor::row_major::<T, 1>([rows])?;
        let of_indices = TensorDescriptor::packed(miopenDataType_t::miopenInt64, &[rows])?;
        let mut wide = self.stream().alloc::<u64>(rows)?;
        self.with_raw(|handle, op| {
            let (x, y) = (op.read(x.data)?.cast(), op.write(y.data)?.cast());
            let wide = op.write(&mut wide)?.cast();
            // SAFETY: each has the elements of its descriptor, and a row has at least `k`.
            unsafe {
                call!(miopenKthvalueForward(
                    handle,
                    of_x.raw,
                    x,
                    of_y.raw,
                    y,
                    of_indices.raw,
                    wide,
                    k,
                    1,
                    false
                ))
            }
        })?;
        cured::narrow_indices(self.stream(), &wide, indices)
    }
}
