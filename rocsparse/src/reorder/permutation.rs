//! Permutations, and their action on matrices and vectors.

use std::fmt;

use hip::library::refuse_capture;
use hip::{Buffer, Frozen, Slice, Stream};
use rocblas::{Field, Vector, VectorMut};

use crate::convert::Parts;
use crate::dense::check_vector;
use crate::descriptor::BASE;
use crate::matrix::check;
use crate::{Csr, Error, Index, Result, Sparse};

/// A new order on the GPU: place `i` takes what was at `order[i]`.
///
/// It was checked to name each place once, and cannot change.
pub struct Permutation(Frozen<i32>);

impl Permutation {
    /// Checks and uploads an order.
    ///
    /// # Errors
    ///
    /// If a place is out of range or repeated. The error names it.
    pub fn from_host(stream: &Stream, order: &[impl Index]) -> Result<Self> {
        refuse_capture("from_host")?;
        let order = check::permutation("from_host", order)?;
        Ok(Self(stream.upload(&order)?.freeze()?))
    }

    /// The number of places.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no places.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The old place of each new one.
    pub fn order(&self) -> Slice<'_, i32> {
        self.0.as_slice()
    }
}

impl fmt::Debug for Permutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Permutation({} places)", self.len())
    }
}

impl Sparse {
    /// The permutation that undoes `permutation`.
    #[doc(alias = "rocsparse_inverse_permutation")]
    pub fn invert(&self, permutation: &Permutation) -> Result<Permutation> {
        refuse_capture("invert")?;
        let inverse = self.stream().zeros::<i32>(permutation.len())?;
        self.run(|handle, op| {
            let (len, order) = (inverse.len() as i32, op.read(&permutation.0)?);
            // SAFETY: the order is checked, and the inverse is as long.
            unsafe {
                call!(rocsparse_inverse_permutation(
                    handle,
                    len,
                    order,
                    inverse.as_raw(),
                    BASE
                ))
            }
        })?;
        Ok(Permutation(inverse.freeze()?))
    }

    /// A copy of `a` with its rows and its columns in new orders. `None` keeps an order.
    pub fn permute<T: Field>(
        &self,
        a: &Csr<T>,
        rows: Option<&Permutation>,
        columns: Option<&Permutation>,
    ) -> Result<Csr<T>> {
        refuse_capture("permute")?;
        let shape @ [m, n] = a.shape();
        for (name, order, len) in [
            ("the rows' order", rows, m),
            ("the columns' order", columns, n),
        ] {
            Error::ensure_len("permute", name, order.map_or(len, Permutation::len), len)?;
        }
        // Each transposition sorts the lines by the indices that were just renamed.
        let ([offsets, indices], values) =
            self.rename_and_flip(shape, [a.offsets(), a.columns()], a.values(), columns)?;
        let indices = [offsets.as_slice(), indices.as_slice()];
        let (indices, values) = self.rename_and_flip([n, m], indices, values.as_slice(), rows)?;
        // SAFETY: rocSPARSE made them from checked indices and permutations.
        unsafe { Csr::from_trusted(shape, 1, indices, values) }
    }

    /// `y[i] = x[order[i]]`. It only queues work.
    pub fn permute_vector<'a, T: Field>(
        &self,
        permutation: &Permutation,
        x: impl Into<Vector<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let (x, y, len) = (x.into(), y.into(), permutation.len());
        check_vector("permute_vector", "x", x, len)?;
        check_vector("permute_vector", "y", y.as_vector(), len)?;
        self.run(|handle, op| {
            let (x, y, order) = (x.read_in(op)?, y.write_in(op)?, op.read(&permutation.0)?);
            // SAFETY: the order is checked, and the lengths agree.
            unsafe { cast_typed!(T, gthr => (handle, len, x, y, order, BASE)) }
        })
    }

    /// The transpose of a CSR matrix whose columns are put in a new order, which has their length.
    fn rename_and_flip<T: Field>(
        &self,
        shape: [usize; 2],
        [offsets, columns]: [Slice<'_, i32>; 2],
        values: Slice<'_, T>,
        order: Option<&Permutation>,
    ) -> Result<Parts<T>> {
        let renamed = order
            .map(|order| self.renamed(columns, &self.invert(order)?))
            .transpose()?;
        let columns = renamed.as_ref().map_or(columns, Buffer::as_slice);
        // SAFETY: a permutation keeps the columns in range.
        unsafe { self.flip_parts(shape, [offsets, columns], values) }
    }

    fn renamed(&self, indices: Slice<'_, i32>, names: &Permutation) -> Result<Buffer<i32>> {
        let renamed = self.stream().zeros::<i32>(indices.len())?;
        self.run(|handle, op| {
            let (names, at) = (op.read(&names.0)?, op.read(indices)?);
            // SAFETY: each index has a name, and room. The kernel only moves their four bytes.
            unsafe { cast_call!(rocsparse_sgthr => (handle, indices.len(), names, renamed.as_raw(), at, BASE)) }
        })?;
        Ok(renamed)
    }
}
