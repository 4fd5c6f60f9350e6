//! Iterative ILU(0) skips each update and each residual that is not finite, so it takes a NaN, an
//! overflow or a zero pivot for convergence. Kernels of ours look at its input and at its factors.

use hip::library::Kernels;
use hip::{Buffer, Grid, Stream};
use rocblas::Field;

use crate::scalar::kernel_type;
use crate::{Error, Result, SparseView};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("../search.hip"),
    include_str!("iterated.hip")
));

/// How well factors fit a matrix.
pub(crate) struct Fit {
    /// The greatest difference at an entry, over the greatest magnitude in its row of the matrix.
    pub(crate) residual: f64,
    pub(crate) has_zero_pivot: bool,
}

/// Factors to start from: the upper triangle, and each column of the lower one over its diagonal
/// entry. It refuses a value that is not finite.
///
/// # Safety
///
/// `a` is square CSR, and has rows and its whole diagonal.
pub(crate) unsafe fn guess<T: Field>(
    routine: &'static str,
    stream: &Stream,
    a: SparseView<'_, T>,
) -> Result<Buffer<T>> {
    let (mut factors, mut unfit) = (stream.alloc(a.values.len())?, stream.filled(1, u64::MAX)?);
    // SAFETY: the caller's promise, and the kernel reports one number.
    unsafe { launch("guess_factors", stream, a, &mut factors, &mut unfit)? };
    if let [unfit] = unfit.to_vec()?[..]
        && unfit != u64::MAX
    {
        let [i, j] = [unfit >> 32, unfit & 0xffff_ffff];
        let reason = format_args!("the value of A at ({i}, {j}) is not finite");
        return Err(Error::invalid(routine, reason));
    }
    Ok(factors)
}

/// # Safety
///
/// As for [`guess`], and `factors` has a value for each entry.
pub(crate) unsafe fn measure<T: Field>(
    stream: &Stream,
    a: SparseView<'_, T>,
    factors: &mut Buffer<T>,
) -> Result<Fit> {
    let mut found = stream.zeros(2)?;
    // SAFETY: the caller's promise, and the kernel reports two numbers.
    unsafe { launch("measure_factors", stream, a, factors, &mut found)? };
    let found = found.to_vec()?;
    Ok(Fit {
        residual: f64::from_bits(found[0]),
        has_zero_pivot: found[1] != 0,
    })
}

/// # Safety
///
/// As for [`measure`], and `report` has room for what the kernel reports.
unsafe fn launch<T: Field>(
    kernel: &'static str,
    stream: &Stream,
    a: SparseView<'_, T>,
    factors: &mut Buffer<T>,
    report: &mut Buffer<u64>,
) -> Result<()> {
    let (rows, of) = (a.shape()[0], [kernel_type::<T>()]);
    let (offsets, columns) = (a.pattern.major.narrow()?, a.pattern.minor.narrow()?);
    let mut launch = KERNELS.get(stream.device(), kernel, &of)?.on(stream);
    launch
        .arg(rows)
        .arg(offsets.as_slice())
        .arg(columns.as_slice());
    launch.arg(a.values).arg(factors).arg(report);
    // SAFETY: the caller's promise, and the indices are checked.
    unsafe { launch.launch(Grid::strided(8 * rows))? };
    Ok(())
}
