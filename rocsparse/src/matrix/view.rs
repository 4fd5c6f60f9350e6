//! A sparse matrix as an operand.

use std::ptr;
use std::sync::Arc;

use hip::{Op, Slice};
use rocblas::Field;
use rocsparse_sys::rocsparse_operation;

use super::{Format, Kind, Pattern, SparseMatrix};
use crate::descriptor::{PLAIN, SparseDescriptor};
use crate::scalar::is_complex;
use crate::{Error, Result};

/// A borrowed sparse matrix of any format, or its transpose or adjoint.
#[derive(Clone, Copy, Debug)]
pub struct SparseView<'a, T: Field> {
    pub(crate) pattern: &'a Arc<Pattern>,
    pub(crate) values: Slice<'a, T>,
    pub(crate) is_transposed: bool,
    pub(crate) is_conjugated: bool,
}

impl<'a, T: Field> SparseView<'a, T> {
    pub(crate) fn new(pattern: &'a Arc<Pattern>, values: Slice<'a, T>) -> Self {
        Self {
            pattern,
            values,
            is_transposed: false,
            is_conjugated: false,
        }
    }

    /// Its rows and columns, in elements.
    pub fn shape(&self) -> [usize; 2] {
        let [rows, columns] = self.pattern.shape;
        match self.is_transposed {
            true => [columns, rows],
            false => [rows, columns],
        }
    }

    /// The transpose.
    #[must_use]
    pub fn t(mut self) -> Self {
        self.is_transposed ^= true;
        self
    }

    /// The conjugate transpose, which for real numbers is the transpose.
    #[must_use]
    pub fn adjoint(mut self) -> Self {
        self.is_conjugated ^= is_complex::<T>();
        self.t()
    }

    /// What rocSPARSE must do to the stored matrix.
    #[inline]
    pub(crate) fn operation(&self, routine: &'static str) -> Result<rocsparse_operation> {
        match self.is_transposed || self.is_conjugated {
            true => self.turned_operation(routine),
            false => Ok(PLAIN),
        }
    }

    #[inline(never)]
    fn turned_operation(&self, routine: &'static str) -> Result<rocsparse_operation> {
        if self.is_transposed
            && let kind @ (Kind::Bsr | Kind::Gebsr | Kind::BlockedEll | Kind::SlicedEll) =
                self.pattern.kind
        {
            let name = format!("{kind:?}").replace("Bsr", "BSR");
            let reason = format_args!("rocSPARSE cannot transpose {name}; see `transpose`");
            return Err(Error::unsupported(routine, reason));
        }
        self.operation_of_solve(routine)
    }

    /// The same in a solve, which can transpose blocks.
    pub(crate) fn operation_of_solve(&self, routine: &'static str) -> Result<rocsparse_operation> {
        let refuse = |reason| Err(Error::unsupported(routine, reason));
        match (self.is_transposed, self.is_conjugated) {
            (false, false) => Ok(rocsparse_operation::rocsparse_operation_none),
            (false, true) => refuse("rocSPARSE conjugates only what it transposes"),
            (_, true) if self.pattern.kind == Kind::Bsr => refuse("rocSPARSE cannot conjugate BSR"),
            (true, false) => Ok(rocsparse_operation::rocsparse_operation_transpose),
            (true, true) => Ok(rocsparse_operation::rocsparse_operation_conjugate_transpose),
        }
    }

    /// Refuses a format that is not among these.
    pub(crate) fn ensure_among(&self, routine: &'static str, kinds: &[Kind]) -> Result<()> {
        let kind = self.pattern.kind;
        if !kinds.contains(&kind) {
            let reason = format_args!("it takes no {kind:?} matrix; see `to_csr`");
            return Err(Error::unsupported(routine, reason));
        }
        Ok(())
    }

    /// A descriptor of its own. The one that the pattern keeps is locked while it is lent.
    pub(crate) fn describe(self, op: &mut Op<'a>) -> Result<SparseDescriptor> {
        let values = op.read(self.values)?;
        self.pattern.described(op)?.describe(values)
    }

    /// Refuses what is not CSR.
    pub(crate) fn ensure_csr(&self, routine: &'static str) -> Result<()> {
        match self.pattern.kind {
            _ if self.pattern.major.is_wide() => Err(Error::unsupported(
                routine,
                "it takes 32-bit indices; see `to_csr`",
            )),
            Kind::Csr => Ok(()),
            kind => {
                let reason = format_args!("it takes a Csr matrix, not a {kind:?}; see `to_csr`");
                Err(Error::unsupported(routine, reason))
            }
        }
    }

    /// Refuses what is not CSR as it is stored.
    pub(crate) fn ensure_plain_csr(&self, routine: &'static str) -> Result<()> {
        if self.is_transposed || self.is_conjugated {
            let reason = "it takes no transposed or conjugated view; see `transpose`";
            return Err(Error::unsupported(routine, reason));
        }
        self.ensure_csr(routine)
    }

    /// Refuses a second operand whose blocks are not those of the first.
    pub(crate) fn ensure_blocks_of(&self, routine: &'static str, block: usize) -> Result<()> {
        let own = self.pattern.block;
        if own != block {
            let reason = format_args!("A has blocks of {block}x{block}, but B of {own}x{own}");
            return Err(Error::invalid(routine, reason));
        }
        Ok(())
    }

    /// Refuses another matrix than an analysis was made for.
    #[inline]
    pub(crate) fn ensure_analysed(
        &self,
        routine: &'static str,
        pattern: &Pattern,
        operation: rocsparse_operation,
    ) -> Result<()> {
        let is_plain = !self.is_transposed && !self.is_conjugated;
        match ptr::eq(&**self.pattern, pattern) && is_plain && operation == PLAIN {
            true => Ok(()),
            false => self.compare_with_analysed(routine, pattern, operation),
        }
    }

    #[inline(never)]
    fn compare_with_analysed(
        &self,
        routine: &'static str,
        pattern: &Pattern,
        operation: rocsparse_operation,
    ) -> Result<()> {
        if !ptr::eq(&**self.pattern, pattern) {
            let reason = "A does not share the indices that were analysed; see `with_values`";
            return Err(Error::invalid(routine, reason));
        }
        if self.operation_of_solve(routine)? != operation {
            let reason = "A is not transposed as it was when it was analysed";
            return Err(Error::invalid(routine, reason));
        }
        Ok(())
    }
}

impl<'a, T: Field, F: Format> From<&'a SparseMatrix<T, F>> for SparseView<'a, T> {
    fn from(matrix: &'a SparseMatrix<T, F>) -> Self {
        matrix.view()
    }
}
