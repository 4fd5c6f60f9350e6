//! Tridiagonal and pentadiagonal systems.

use hip::Op;
use rocblas::{Field, MatrixMut, Vector};
use rocsparse_sys::{
    rocsparse_gpsv_interleaved_alg, rocsparse_gtsv_interleaved_alg, rocsparse_handle,
};

use crate::cures::bands::{Packed, Packing, Systems};
use crate::{Result, Sparse};

/// Whether a tridiagonal matrix is expected to need exchanges of rows.
///
/// It chooses only the first attempt. Each solution is checked on the GPU, and one that is wrong is
/// found again with exchanges, by a single thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pivoting {
    /// Nothing is known about it.
    Likely,
    /// It is diagonally dominant or positive definite, so cyclic reduction serves.
    Unlikely,
}

/// The most systems that rocSPARSE can give a row of blocks each.
const GRID_ROWS: usize = 65535;
/// The most rows that its partitions can hold.
const PARTITIONED_ROWS: usize = 1 << 25;

/// rocSPARSE's solvers.
#[derive(Clone, Copy, Debug)]
enum Method {
    Partitions,
    Reduction,
    BatchedReduction,
    Elimination,
    Pentadiagonal,
}

impl Method {
    fn packing(self) -> Packing {
        match self {
            Self::Partitions | Self::Reduction => Packing::OneMatrix,
            Self::BatchedReduction => Packing::Strided,
            Self::Elimination | Self::Pentadiagonal => Packing::Interleaved,
        }
    }
}

impl Sparse {
    /// Overwrites `b` with the solution of `A X = B`, where `A` has three diagonals: the lower, the
    /// main and the upper one. For n rows these have n − 1, n and n − 1 elements.
    ///
    /// `b` may be a strided batch, and each diagonal then a batch or one for all. It only queues
    /// work. A matrix with no inverse gives elements that are huge or not finite.
    ///
    /// ```no_run
    /// # use rocsparse::*;
    /// # fn poisson(sparse: &Sparse, b: MatrixMut<f64>) -> Result<()> {
    /// let (stream, n) = (sparse.stream(), b.shape()[0]);
    /// let (main, beside) = (stream.filled(n, 2.0)?, stream.filled(n - 1, -1.0)?);
    /// sparse.gtsv([&beside, &main, &beside], b, Pivoting::Unlikely)
    /// # }
    /// ```
    #[doc(alias("gtsv_no_pivot", "gtsv_interleaved_batch", "tridiagonal"))]
    pub fn gtsv<'a, T: Field>(
        &self,
        diagonals: [impl Into<Vector<'a, T>>; 3],
        b: MatrixMut<'_, T>,
        pivoting: Pivoting,
    ) -> Result<()> {
        let diagonals = diagonals.map(Into::into);
        let systems = Systems::new("gtsv", &diagonals, b)?;
        let (rows, count) = (systems.rows(), systems.count());
        let fits_partitions =
            rows <= PARTITIONED_ROWS && (2 * rows + 512) * count < i32::MAX as usize;
        let method = match (pivoting, systems.has_one_matrix()) {
            _ if count > GRID_ROWS => Method::Elimination,
            (Pivoting::Likely, false) => Method::Elimination,
            (Pivoting::Likely, true) if fits_partitions => Method::Partitions,
            (_, true) => Method::Reduction,
            (Pivoting::Unlikely, false) => Method::BatchedReduction,
        };
        self.solve_bands(systems, method)
    }

    /// As [`gtsv`](Self::gtsv), for five diagonals from the lowest to the highest. A thread takes a
    /// whole column of `b`, so it suits many small systems.
    #[doc(alias("gpsv_interleaved_batch", "pentadiagonal"))]
    pub fn gpsv<'a, T: Field>(
        &self,
        diagonals: [impl Into<Vector<'a, T>>; 5],
        b: MatrixMut<'_, T>,
    ) -> Result<()> {
        let diagonals = diagonals.map(Into::into);
        self.solve_bands(Systems::new("gpsv", &diagonals, b)?, Method::Pentadiagonal)
    }

    fn solve_bands<'env, T: Field>(
        &'env self,
        systems: Systems<'env, T>,
        method: Method,
    ) -> Result<()> {
        self.run(|handle, op: &mut Op<'env>| {
            // SAFETY: the handle is locked, and the systems are packed as the method wants them.
            systems.solve(self.stream(), op, method.packing(), |packed| unsafe {
                self.attempt(handle, method, packed)
            })
        })
    }

    /// # Safety
    ///
    /// `handle` is this one, locked, and `packed` has the method's packing.
    unsafe fn attempt<T: Field>(
        &self,
        handle: rocsparse_handle,
        method: Method,
        packed: Packed<T>,
    ) -> Result<()> {
        let Packed {
            rows: m,
            count: n,
            x,
            diagonals: [a, b, c, d, e],
        } = packed;
        let lu = rocsparse_gtsv_interleaved_alg::rocsparse_gtsv_interleaved_alg_lu;
        let qr = rocsparse_gpsv_interleaved_alg::rocsparse_gpsv_interleaved_alg_qr;
        macro_rules! with_workspace {
            ($name:ident => ($($argument:expr),*)) => {{
                let mut bytes = 0usize;
                pastey::paste! { cast_typed!(T, [<$name _buffer_size>] => (handle, $($argument),*, &raw mut bytes))? };
                let workspace = self.workspace(bytes)?;
                cast_typed!(T, $name => (handle, $($argument),*, workspace.as_raw()))
            }};
        }
        // SAFETY: the caller's promise, and the workspace has its size.
        unsafe {
            match method {
                Method::Partitions => with_workspace!(gtsv => (m, n, a, b, c, x, m)),
                Method::Reduction => with_workspace!(gtsv_no_pivot => (m, n, a, b, c, x, m)),
                Method::BatchedReduction => {
                    with_workspace!(gtsv_no_pivot_strided_batch => (m, a, b, c, x, n, m))
                }
                Method::Elimination => {
                    with_workspace!(gtsv_interleaved_batch => (lu, m, a, b, c, x, n, n))
                }
                Method::Pentadiagonal => {
                    with_workspace!(gpsv_interleaved_batch => (qr, m, a, b, c, d, e, x, n, n))
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rocblas::ViewMut;

    use super::*;

    /// Gives the first attempt at two systems whose solutions are all ones, and then the result.
    fn solved(method: Method, n: usize, main: f64) -> Result<[Vec<f64>; 2]> {
        let sparse = Sparse::new(&testing::exact_stream())?;
        let stream = sparse.stream();
        let reach = if let Method::Pentadiagonal = method {
            2
        } else {
            1
        };
        let band =
            |k: usize| stream.filled(n - k.abs_diff(reach), if k == reach { main } else { 1.0 });
        let bands = (0..=2 * reach).map(band).collect::<hip::Result<Vec<_>>>()?;
        let sum = |i: usize| main + (i.min(reach) + (n - 1 - i).min(reach)) as f64;
        let mut b = stream.upload(&Vec::from_iter((0..2 * n).map(|k| sum(k % n))))?;
        let (diagonals, mut first) = (Vec::from_iter(bands.iter().map(Vector::from)), Vec::new());
        let systems = Systems::new("test", &diagonals, b.column_major_mut(n, 2)?)?;
        sparse.run(|handle, op| {
            systems.solve(stream, op, method.packing(), |packed| {
                let x = packed.x;
                // SAFETY: the handle is locked, and the packing is the method's.
                unsafe { sparse.attempt(handle, method, packed)? };
                // SAFETY: these are the two solutions, which outlast the download.
                let x = unsafe { hip::Buffer::borrow_raw(stream, x, 2 * n, ()) };
                first = x.map_err(hip::Error::from)?.to_vec()?;
                Ok(())
            })
        })?;
        Ok([first, b.to_vec()?])
    }

    fn is_right(x: &[f64]) -> bool {
        x.iter().all(|x| (x - 1.0).abs() < 1e-12)
    }

    /// Or else the second attempt would hide a wrong call.
    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test`"]
    fn each_method_solves_a_dominant_system_at_the_first_attempt() -> Result<()> {
        use Method::*;
        for method in [
            Partitions,
            Reduction,
            BatchedReduction,
            Elimination,
            Pentadiagonal,
        ] {
            assert!(is_right(&solved(method, 37, 8.0)?[0]), "{method:?}");
        }
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test`"]
    fn a_system_whose_parts_are_singular_is_solved_at_the_second() -> Result<()> {
        let [first, result] = solved(Method::Reduction, 38, 0.0)?;
        assert!(!is_right(&first) && is_right(&result));
        assert!(is_right(&solved(Method::Partitions, 39, 1.0)?[1]));
        Ok(())
    }
}
