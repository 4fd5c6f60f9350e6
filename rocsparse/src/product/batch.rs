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
    pub(super) layout: Layout,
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

    /// The same where `A` is a batch too, which one call must take whole.
    pub(super) fn all_at_once(self, count: usize) -> Result<usize> {
        if self.stride != 0 && self.at_once() < count {
            let reason = "a dense batch is interleaved";
            return Err(Error::unsupported("spmm_batched", reason));
        }
        Ok(count)
    }

    /// The address of a member of the batch at `address`.
    pub(super) fn member<T>(self, address: *const T, index: usize) -> *const T {
        match self.layout.shape.contains(&0) {
            true => address,
            false => address.wrapping_add(index * self.stride),
        }
    }

    pub(super) fn walk<T>(self, address: *const T) -> Walk<T> {
        Walk {
            members: self,
            address,
            last: None,
        }
    }
}

/// Describes one run of members after another, with one descriptor for all of a length.
pub(super) struct Walk<T> {
    members: Members,
    address: *const T,
    last: Option<(DenseMatrix, usize)>,
}

impl<T: Field> Walk<T> {
    /// Describes `count` members from `first` on, or the one matrix that serves them all.
    pub(super) fn describe(&mut self, first: usize, count: usize) -> Result<&DenseMatrix> {
        let (Members { layout, stride }, address) =
            (self.members, self.members.member(self.address, first));
        let described = match self.last.take() {
            Some((described, len)) if len == count && !address.is_null() => {
                // SAFETY: the descriptor is ours, and only notes the address.
                unsafe { cast_call!(rocsparse_dnmat_set_values => (described.as_raw(), address))? };
                described
            }
            _ => layout
                .describe(address)?
                .batched(if stride == 0 { 1 } else { count }, stride)?,
        };
        Ok(&self.last.insert((described, count)).0)
    }
}
