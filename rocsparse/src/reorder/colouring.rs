//! Colourings, which find rows that do not depend on one another.

use hip::library::refuse_capture;
use rocblas::Field;

use super::Permutation;
use crate::descriptor::{Info, Properties};
use crate::matrix::Raw;
use crate::scalar::one;
use crate::{Csr, Error, Result, Sparse};

/// A colour for each row of a square matrix, such that no entry off the diagonal has a row and a
/// column of one colour.
#[derive(Debug)]
pub struct Colouring {
    colours: Vec<usize>,
    offsets: Vec<usize>,
    order: Permutation,
}

impl Colouring {
    /// The number of colours, each of which some row has.
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The colour of each row, from zero.
    pub fn colours(&self) -> &[usize] {
        &self.colours
    }

    /// The rows sorted by colour. With its rows and columns in this order, the matrix has a diagonal
    /// block for each colour, so a triangular solve takes only as many steps.
    pub fn order(&self) -> &Permutation {
        &self.order
    }

    /// Where each colour starts in that order, and the last one ends.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }
}

impl Sparse {
    /// Colours the rows of a square matrix, whose entries need not lie symmetrically. It does not
    /// look for the fewest colours.
    #[doc(alias("csrcolor", "color"))]
    pub fn colour<T: Field>(&self, a: &Csr<T>) -> Result<Colouring> {
        refuse_capture("colour")?;
        let [size, _] = a.shape();
        Error::ensure_shape("colour", "A", a.shape(), [size; 2])?;
        // rocSPARSE sees only the neighbours that a row names itself.
        let both = self.geam(one(), a, one(), &self.transpose(a)?)?;
        let (info, properties) = (Info::empty(self)?, Properties::general()?);
        let found = self.stream().zeros::<i32>(size)?;
        self.run(|handle, op| {
            let Raw {
                m,
                nnz,
                major,
                minor,
                ..
            } = both.pattern.read_in(op)?;
            let (values, info) = (op.read(both.values())?, op.keep(&info)?.as_raw());
            let (all_rows, mut count, no_order) = (one::<T>(), 0i32, std::ptr::null_mut::<i32>());
            // SAFETY: the indices are checked, and each row has room for a colour. A number starts
            // with its real part.
            self.allocating(|| unsafe {
                cast_typed!(T, csrcolor => (
                    handle, m, nnz, properties.as_raw(), values, major, minor,
                    &raw const all_rows, &raw mut count, found.as_raw(), no_order, info
                ))
            })
        })?;

        // rocSPARSE skips colours, and counts those too.
        let (found, mut order) = (found.to_vec()?, Vec::from_iter(0..size));
        order.sort_by_key(|&row| found[row]);
        let (mut colours, mut offsets) = (vec![0; size], vec![0]);
        for (colour, rows) in order.chunk_by(|&i, &j| found[i] == found[j]).enumerate() {
            rows.iter().for_each(|&row| colours[row] = colour);
            offsets.push(offsets[colour] + rows.len());
        }
        let order = Permutation::from_host(self.stream(), &order)?;
        Ok(Colouring {
            colours,
            offsets,
            order,
        })
    }
}
