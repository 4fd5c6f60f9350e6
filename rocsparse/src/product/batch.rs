//! How a batch of dense operands is shared out among calls of rocSPARSE.

use rocblas::{Batch, Field, Matrix};

use crate::dense::Layout;
use crate::descriptor::DenseMatrix;
use crate::{Error, Result};

/// A member is a block's third coordinate.
const MOST_MEMBERS: usize = u16::MAX as usize;

/// `B` or `C` of a product, without its address.
#[derive(Clone, Copy)]
pub(super) struct Members {
    layout: Layout,
    stride: usize,
}

impl Members {
    /// One matrix may serve all `count` members.
    pub(super) fn of<T: Field>(
        routine: &'static str,
        name: &str,
        matrix: Matrix<'_, T>,
        (shape, count): ([usize; 2], usize),
    ) -> Result<Self> {
        let layout = Layout::of_member(routine, name, matrix, shape)?;
        let stride = match matrix.batch() {
            Batch::Single => 0,
            Batch::Strided { count: own, stride } if own == count => stride,
            Batch::Strided { count: own, .. } => {
                let reason = format_args!("{name} has {own} members, where {count} are needed");
                return Err(Error::invalid(routine, reason));
            }
            Batch::Pointers { .. } => {
                let reason = format_args!("{name} is a batch of pointers");
                return Err(Error::unsupported(routine, reason));
            }
        };
        Ok(Self { layout, stride })
    }

    /// How many one call can take. rocSPARSE refuses members that are shared or interleaved.
    pub(super) fn at_once(self) -> usize {
        match self.stride >= self.layout.span() {
            true => MOST_MEMBERS,
            false => 1,
        }
    }

    /// Describes `count` members from `first` on, of the batch at `address`.
    pub(super) fn describe<T: Field>(
        self,
        address: *const T,
        first: usize,
        count: usize,
    ) -> Result<DenseMatrix> {
        let address = match self.layout.shape.contains(&0) {
            true => address,
            false => address.wrapping_add(first * self.stride),
        };
        let described = self.layout.describe(address)?;
        if count > 1 {
            // SAFETY: the descriptor is ours, and only notes the numbers.
            unsafe {
                cast_call!(rocsparse_dnmat_set_strided_batch => (described.as_raw(), count, self.stride))?
            };
        }
        Ok(described)
    }
}
