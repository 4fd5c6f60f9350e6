//! The product of sliced ELL with a vector, which only `rocsparse_v2_spmv` has.

use rocblas::{Factor, Field, Vector, VectorMut};
use rocsparse_sys::{rocsparse_spmv_alg, rocsparse_v2_spmv_stage as Stage};

use crate::cures::adaptive;
use crate::dense::describe_vector;
use crate::descriptor::Product;
use crate::{Result, Sparse, SparseView};

impl Sparse {
    /// The operands have been checked, and `y` is not empty.
    pub(super) fn spmv_sliced<T: Field>(
        &self,
        factors: [Factor<'_, T>; 2],
        a: SparseView<'_, T>,
        x: Vector<'_, T>,
        y: VectorMut<'_, T>,
    ) -> Result<()> {
        self.ensure_4_2("spmv")?;
        let [m, n] = a.shape();
        self.with_factors("spmv", factors, |handle, op, [alpha, beta]| {
            let (values, x, y) = (op.read(a.values)?, x.read_in(op)?, y.write_in(op)?);
            if a.values.is_empty() {
                // SAFETY: this is the length of `y`, whose elements are neighbours.
                return unsafe { adaptive::scale("spmv", self.stream(), op, factors[1], y, m) };
            }
            let (x, y) = (describe_vector(x, n)?, describe_vector(y, m)?);
            // SAFETY: the handle is locked, the indices are checked, the lengths agree, and each
            // workspace has its size. This analysis keeps nothing on the device.
            a.pattern.describe(op, values, |a| unsafe {
                let product = Product::plain::<T>(handle, rocsparse_spmv_alg::rocsparse_spmv_alg_sell)?;
                let (raw, x, y, mut bytes) = (product.as_raw(), x.as_raw(), y.as_raw(), 0usize);
                for stage in [Stage::rocsparse_v2_spmv_stage_analysis, Stage::rocsparse_v2_spmv_stage_compute] {
                    unreported!(rocsparse_v2_spmv_buffer_size => (handle, raw, a, x, y, stage, &raw mut bytes))?;
                    let workspace = self.sized_workspace(bytes)?;
                    unreported!(rocsparse_v2_spmv => (handle, raw, alpha, a, x, beta, y, stage, bytes, workspace.as_raw()))?;
                }
                Ok(())
            })
        })
    }
}
