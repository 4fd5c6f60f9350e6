//! The C functions of the incomplete factorisations, for CSR and for BSR.

use std::ptr;

use hip::Resource;
use rocblas::Field;

use super::iteration::Iteration;
use super::{AFRESH, AUTO, Boost};
use crate::descriptor::{BY_ROWS, Info, Properties};
use crate::matrix::{Kind, Raw};
use crate::{Format, Result, Sparse, SparseMatrix};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Method {
    Lu,
    Cholesky,
}

/// One way to factor, with the analysis of the indices that it is first used on.
#[derive(Debug)]
pub(crate) struct Factoriser<T> {
    method: Method,
    /// Only LU heeds it.
    pub(crate) boost: Option<Boost<T>>,
    /// It takes the place of the elimination, in LU of CSR.
    pub(super) iteration: Option<Iteration>,
    info: Resource<Info>,
    is_analysed: bool,
}

impl<T> Factoriser<T> {
    pub(crate) fn new(sparse: &Sparse, method: Method, boost: Option<Boost<T>>) -> Result<Self> {
        Ok(Self {
            method,
            boost,
            iteration: None,
            info: Info::empty(sparse)?,
            is_analysed: false,
        })
    }
}

/// Overwrites `a` with its factors.
///
/// # Safety
///
/// It is a square CSR or BSR matrix, and has its whole diagonal. `factoriser` has served no other
/// indices.
pub(crate) unsafe fn factorise<T: Field, F: Format>(
    sparse: &Sparse,
    factoriser: &mut Factoriser<T>,
    a: &mut SparseMatrix<T, F>,
) -> Result<()> {
    if let Some(iteration) = &mut factoriser.iteration {
        // SAFETY: the caller's promise, and only CSR is given an iteration.
        return unsafe { iteration.factorise(sparse, a) };
    }
    let Factoriser {
        method,
        boost,
        ref info,
        ref mut is_analysed,
        ..
    } = *factoriser;
    let (properties, numbers) = (Properties::shared()?, boost.as_ref().map(Boost::numbers));
    sparse.run(|handle, op| {
        let Raw { m, nnz, major, minor, .. } = a.pattern.read_in(op)?;
        let (values, info) = (op.write(&mut a.values)?, op.keep(info)?.as_raw());
        let (general, side, mut bytes) = (properties.as_raw(), a.pattern.block, 0usize);
        macro_rules! stage {
            ([$($end:ident)?] => ($($rest:expr),*)) => {
                pastey::paste! {
                    match (method, F::KIND) {
                        (Method::Lu, Kind::Bsr) => cast_typed!(T, [<bsrilu0 $($end)?>] => (
                            handle, BY_ROWS, m, nnz, general, values, major, minor, side, info, $($rest),*
                        )),
                        (Method::Cholesky, Kind::Bsr) => cast_typed!(real T, [<bsric0 $($end)?>] => (
                            handle, BY_ROWS, m, nnz, general, values, major, minor, side, info, $($rest),*
                        )),
                        (Method::Lu, _) => cast_typed!(T, [<csrilu0 $($end)?>] => (
                            handle, m, nnz, general, values, major, minor, info, $($rest),*
                        )),
                        (Method::Cholesky, _) => cast_typed!(real T, [<csric0 $($end)?>] => (
                            handle, m, nnz, general, values, major, minor, info, $($rest),*
                        )),
                    }
                }
            };
        }
        // SAFETY: the indices are checked, the diagonal is whole, and the workspace has its size. The
        // boost's numbers are on the host, and outlive the last call, which reads them.
        unsafe {
            stage!([_buffer_size] => (&raw mut bytes))?;
            let workspace = sparse.workspace(bytes)?;
            if !*is_analysed {
                sparse.allocating(|| stage!([_analysis] => (AFRESH, AUTO, workspace.as_raw())))?;
                *is_analysed = true;
            }
            if let Some([tolerance, value]) = numbers.as_ref().map(|it| it.each_ref().map(ptr::from_ref)) {
                match F::KIND {
                    Kind::Bsr => cast_typed!(T, bsrilu0_numeric_boost => (handle, info, 1, tolerance, value))?,
                    _ => cast_typed!(T, csrilu0_numeric_boost => (handle, info, 1, tolerance, value))?,
                }
            }
            stage!([] => (AUTO, workspace.as_raw()))
        }
    })
}
