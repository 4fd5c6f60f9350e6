//! New values for factors whose indices, and so whose analyses, stay.

use std::sync::Arc;

use hip::Grid;
use hip::library::{Kernels, refuse_capture};
use rocblas::Field;

use super::{Factoriser, Rows, TriangularSolver};
use crate::cures::cholesky::Lower;
use crate::cures::{block_cholesky, lu};
use crate::matrix::Kind;
use crate::scalar::kernel_type;
use crate::{Error, Format, Result, Sparse, SparseMatrix, SparseView, ZeroPivot};

const NAME: &str = "refactor";

/// `stray` gets the least row and column, in its two halves, of an entry that has no place.
static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("../search.hip"),
    "template <class T>
    __global__ void spread(size_t rows, size_t area, bool is_lower, const int* offsets, const int* columns, const T* from,
                           const int* to_offsets, const int* to_columns, T* to, unsigned long long* stray) {
        constexpr int LANES = 8;
        for (size_t thread = first_index(); thread < rows * LANES; thread += index_step()) {
            const unsigned row = thread / LANES;
            for (unsigned entry = offsets[row] + thread % LANES; entry < offsets[row + 1]; entry += LANES) {
                const unsigned column = columns[entry];
                if (is_lower && column > row) break;
                // Each row of the factors has its diagonal entry, so it is not empty.
                size_t low = first_at_least(to_columns, to_offsets[row], to_offsets[row + 1] - 1, column);
                if (to_columns[low] != column) __atomic_fetch_min(stray, 1ull * row << 32 | column, __ATOMIC_RELAXED);
                else for (size_t k = 0; k < area; k++) to[low * area + k] = from[entry * area + k];
            }
        }
    }",
));

/// Overwrites `factors` with those of `a`, unless that breaks down. With no `lu` it is Cholesky.
///
/// # Safety
///
/// `factors` is square, CSR or BSR, and has its whole diagonal; for Cholesky, no entry above that.
/// `lu` has served only its indices.
pub(super) unsafe fn refactor<T: Field, F: Format>(
    sparse: &Sparse,
    (lu, upper): (Option<&mut Factoriser<T>>, &TriangularSolver<T>),
    factors: &mut SparseMatrix<T, F>,
    a: SparseView<'_, T>,
) -> Result<Result<(), ZeroPivot>> {
    refuse_capture(NAME)?;
    check(factors, a)?;
    let stream = sparse.stream();
    // SAFETY: the caller's promise, and they have just been compared.
    let mut new = unsafe { spread(sparse, a, factors, lu.is_none())? };
    if let Some(factoriser) = lu {
        // SAFETY: the caller's promise, as it has the indices of the factors.
        unsafe { lu::factor(NAME, sparse, factoriser, &mut new)? };
        if let Some(zero) = upper.zero_pivot(&new)? {
            return Ok(Err(zero));
        }
        return Ok(Ok(stream.copy(new.values(), factors.values_mut())?));
    }
    let rows = Rows::of(sparse, new.view())?;
    let values = match F::KIND {
        // SAFETY: the caller's promise, and these are its indices.
        Kind::Bsr => unsafe { block_cholesky::factor(sparse, &rows, new.view())? }.map(|it| it.1),
        _ => {
            let values = new.values().to_vec()?;
            Lower { rows, values }.checked_factor(sparse)?
        }
    };
    Ok(match values {
        Ok(values) => Ok(stream.copy_from_host(&values, factors.values_mut())?),
        Err(fault) => Err(fault),
    })
}

fn check<T: Field, F: Format>(factors: &SparseMatrix<T, F>, a: SparseView<'_, T>) -> Result<()> {
    let (side, own) = (factors.pattern.block, a.pattern.block);
    if F::KIND == Kind::Csr {
        a.ensure_plain_csr(NAME)?;
    } else if a.pattern.kind != Kind::Bsr || a.is_transposed || a.is_conjugated {
        let reason = "it takes a Bsr matrix as that is stored; see `to_bsr`";
        return Err(Error::unsupported(NAME, reason));
    } else if own != side {
        let reason = format_args!("A has blocks of {own}x{own}, but the factors of {side}x{side}");
        return Err(Error::invalid(NAME, reason));
    }
    Error::ensure_shape(NAME, "A", a.shape(), factors.shape())
}

/// `a`, or its lower triangle, with the indices of `like`.
///
/// # Safety
///
/// They have one shape, and one format with compressed rows. No row of `like` is empty.
unsafe fn spread<T: Field, F: Format>(
    sparse: &Sparse,
    a: SparseView<'_, T>,
    like: &SparseMatrix<T, F>,
    is_lower: bool,
) -> Result<SparseMatrix<T, F>> {
    let (stream, side) = (sparse.stream(), like.pattern.block);
    if Arc::ptr_eq(a.pattern, &like.pattern) {
        return like.with_values_on(stream, a.values);
    }
    let (mut values, mut stray) = (stream.zeros::<T>(like.nnz())?, stream.filled(1, u64::MAX)?);
    let rows = like.shape()[0] / side;
    let mut launch = KERNELS
        .get(stream.device(), "spread", &[kernel_type::<T>()])?
        .on(stream);
    launch.arg(rows).arg(side * side).arg(is_lower);
    launch
        .arg(a.pattern.major.narrow()?.as_slice())
        .arg(a.pattern.minor.narrow()?.as_slice())
        .arg(a.values);
    launch
        .arg(like.pattern.major.narrow()?.as_slice())
        .arg(like.pattern.minor.narrow()?.as_slice());
    launch.arg(&mut values).arg(&mut stray);
    // SAFETY: the caller's promise, and the indices are checked.
    unsafe { launch.launch(Grid::strided(8 * rows.max(1)))? };
    if let [stray] = stray.to_vec()?[..]
        && stray != u64::MAX
    {
        let [i, j] = [stray >> 32, stray & 0xffff_ffff].map(|it| it as usize * side);
        let reason = format_args!("A has an entry at ({i}, {j}), where the factors have none");
        return Err(Error::invalid(NAME, reason));
    }
    // SAFETY: the pattern is that of such a matrix, with as many values.
    Ok(unsafe { SparseMatrix::from_shared(like.pattern.clone(), values) })
}
