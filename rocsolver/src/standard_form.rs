//! The step from a generalised eigenproblem to a standard one.

use rocsolver_sys::rocblas_eform;

use crate::call::Operand::Write;
use crate::call::{Part, Routine, Scratch, fill_of, memory_of, turned_if};
use crate::cures::scaling::{Power, Purpose, Scaling};
use crate::{
    Field, Hermitian, Matrix, MatrixMut, Order, Pencil, Result, Solver, Triangle, Triangular,
};

impl Solver {
    /// Overwrites the stored triangle of `a` with that of a matrix which has the pencil's
    /// eigenvalues, given the `factor` of `B = L Lᴴ` from [`potrf`](Self::potrf). That matrix is
    /// `L⁻¹ A L⁻ᴴ` for [`Pencil::Ax`], and otherwise `Lᴴ A L`.
    ///
    /// So `B` is factored once for many `A`. One factor may serve a whole batch, and may lie in the
    /// other triangle. A unit diagonal is refused.
    #[doc(alias(
        "rocsolver_ssygst",
        "rocsolver_dsygst",
        "rocsolver_chegst",
        "rocsolver_zhegst",
        "sygst"
    ))]
    pub fn hegst<T: Field>(
        &self,
        pencil: Pencil,
        a: Hermitian<MatrixMut<'_, T>>,
        factor: Triangular<Matrix<'_, T>>,
    ) -> Result<()> {
        let (a, triangle) = a.into_parts();
        let routine = Routine::on(self, "hegst", a.as_matrix())?;
        let (factor, stored) = crate::cholesky::parts_of(routine, factor)?;
        routine.expect_input("the factor", factor, a.shape())?;
        let factor = match stored == triangle {
            true => factor,
            false => factor.adjoint(),
        };
        // The transposed problem has the transposed factor.
        let (factor, triangle) = match (a.as_matrix().order(), triangle) {
            (Order::ColumnMajor, _) => (factor, triangle),
            (Order::RowMajor, Triangle::Lower) => (factor.t(), Triangle::Upper),
            (Order::RowMajor, Triangle::Upper) => (factor.t(), Triangle::Lower),
        };
        // rocSOLVER writes to the factor meanwhile, and so does the scaling.
        let mut copy = Scratch::copy_of(routine, factor)?;
        let (mut a, mut b) = (memory_of(a), copy.view_mut()?);
        let is_lower = triangle == Triangle::Lower;
        let (upper_a, upper_b) = (turned_if(is_lower, &mut a), turned_if(is_lower, &mut b));
        let of_b = Scaling::apply(routine, Purpose::Triangle, upper_b, Part::Upper)?;
        let of_a = Scaling::apply(routine, Purpose::Product, upper_a, Part::Hermitian)?;
        let done = reduce(routine, pencil, [a.reborrow(), b], triangle);
        let power = match pencil {
            Pencil::Ax => Power::TWO,
            Pencil::Abx | Pencil::Bax => -Power::TWO,
        };
        let (other, upper) = (
            done.is_ok().then_some((&of_b, power)),
            turned_if(is_lower, &mut a),
        );
        of_a.multiply(-Power::ONE, other, upper, Part::Upper)?;
        done
    }
}

/// rocSOLVER's `hegst`, of scaled column-major matrices that have one shape and batch.
pub(crate) fn reduce<T: Field>(
    routine: Routine<'_>,
    pencil: Pencil,
    [a, factor]: [MatrixMut<'_, T>; 2],
    triangle: Triangle,
) -> Result<()> {
    let form = match pencil {
        Pencil::Ax => rocblas_eform::rocblas_eform_ax,
        Pencil::Abx => rocblas_eform::rocblas_eform_abx,
        Pencil::Bax => rocblas_eform::rocblas_eform_bax,
    };
    let ([n, _], fill) = (a.shape(), fill_of(triangle, Order::ColumnMajor));
    routine.run([Write(a), Write(factor)], [], |call, [a, b], []| {
        // SAFETY: the sizes are the square views'.
        unsafe {
            by_blocking!(forms!(call), T, sygst / hegst | sygs2 / hegs2, (
                form, fill, n, a.at, a.ld => a.stride, b.at, b.ld => b.stride
            ))
        }
    })
}
