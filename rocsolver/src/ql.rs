//! The QL factorisation, which is the RQ factorisation of the transpose.

use crate::call::Operand::Write;
use crate::call::{Flat, Routine, Scratch, in_memory, is_complex, is_double};
use crate::cures::scaling::{Purpose, Scaling};
use crate::reflection::{Reflections, Source};
use crate::{Apply, Field, Matrix, MatrixMut, Order, Result, Side, Solver};

/// With the part of a matrix above its `L`, the `Q` that [`geqlf`](Solver::geqlf) found.
#[derive(Debug)]
pub struct QlReflectors<T: Field>(Reflections<T>);

impl Solver {
    /// Factors `a` as `Q L`. `L` overwrites what is on and below the diagonal that ends in its last
    /// element, and the rest holds `Q` in the form that [`orgql`](Self::orgql) and
    /// [`ormql`](Self::ormql) take. Factor `a.t()` for an RQ.
    #[doc(alias("rocsolver_sgeqlf", "rocsolver_dgeqlf", "gerqf", "rq"))]
    pub fn geqlf<T: Field>(&self, a: MatrixMut<'_, T>) -> Result<QlReflectors<T>> {
        let routine = Routine::on(self, "geqlf", a.as_matrix())?;
        let (order, [m, n]) = (a.as_matrix().order(), in_memory(a.as_matrix()));
        let mut made = Reflections::new(routine, Source::Ql, a.shape())?;
        let len = made.scales.len();
        if i32::try_from(len).is_err() {
            return Err(routine.unsupported(format_args!("{len} reflections are past 32 bits")));
        }
        Scaling::around(routine, Purpose::ReflectionUpwards, a, |a| {
            routine.run([Write(a)], [Flat::write(&mut made.scales)?], |call, [a], [scales]| {
                // SAFETY: the sizes are the view's, and each member has its scales.
                unsafe {
                    if order == Order::ColumnMajor {
                        return by_blocking!(forms!(call), T, geqlf | geql2, (m, n, a.at, a.ld => a.stride, scales; m.min(n)));
                    }
                    // The RQ of the memory has the same vectors, and the conjugate scales.
                    by_blocking!(forms!(call), T, gerqf | gerq2, (m, n, a.at, a.ld => a.stride, scales; m.min(n)))?;
                    match const { (is_complex::<T>(), is_double::<T>()) } {
                        (false, _) => Ok(()),
                        (true, false) => single!(call, c lacgv, (len, scales, 1)),
                        (true, true) => single!(call, z lacgv, (len, scales, 1)),
                    }
                }
            })
        })?;
        Ok(QlReflectors(made))
    }

    /// Writes the last columns of `Q` to `q`, given the factored matrix `ql`. With as many as the
    /// smaller size of that it is the thin `Q`, and if it is square the full one.
    #[doc(alias("rocsolver_sorgql", "rocsolver_dorgql", "ungql", "orgrq"))]
    pub fn orgql<T: Field>(
        &self,
        ql: Matrix<'_, T>,
        QlReflectors(made): &mut QlReflectors<T>,
        q: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "orgql", ql)?;
        routine.expect("A", ql, made.shape)?;
        made.ensure_fits(routine, &q)?;
        let ([m, n], [_, columns], k) = (made.shape, q.shape(), made.steps());
        // A batch of pointers has no blocks.
        let mut vectors = Scratch::new(routine, [m, n])?;
        routine.copy(ql, vectors.view_mut()?)?;
        routine.strided(q, Order::ColumnMajor, &mut |mut q| {
            let last = q.reborrow().block_mut(0..m, columns - k..columns)?;
            routine.copy(vectors.view()?.block(0..m, n - k..n)?, last)?;
            made.form(routine, q)
        })
    }

    /// As [`ormqr`](Self::ormqr), for the `Q` of [`geqlf`](Self::geqlf).
    #[doc(alias("rocsolver_sormql", "rocsolver_dormql", "unmql", "ormrq"))]
    pub fn ormql<T: Field>(
        &self,
        side: Side,
        apply: Apply,
        ql: MatrixMut<'_, T>,
        reflectors: &mut QlReflectors<T>,
        c: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "ormql", ql.as_matrix())?;
        reflectors.0.multiply(routine, (side, apply), ql, c)
    }
}
