//! Eigenvalues and singular values, by each algorithm.

use hip::Buffer;
use rocsolver::{Algorithm, Eigenvectors, Jacobi, Pencil};

use crate::support::{Case, Dense, Number, assert_close, assert_orthonormal, stored};

routine_tests! {
    eigenpairs_match_the_reference: heev,
    generalised_eigenpairs_solve_their_problem: hegv,
    an_svd_multiplies_to_its_matrix: gesvd,
}

pub(crate) fn algorithms() -> [Algorithm; 3] {
    [
        Algorithm::Qr,
        Algorithm::DivideAndConquer,
        Algorithm::Jacobi(Jacobi::default()),
    ]
}

fn diagonal(values: &[f64]) -> Dense {
    let n = values.len();
    Dense::from_fn(n, n, |i, j| if i == j { values[i] } else { 0.0 }.into())
}

fn room<T: Number>(case: &Case<'_>, each: usize) -> Buffer<T::Real> {
    case.solver.stream().alloc(each * case.count()).unwrap()
}

/// One member's values, as a diagonal matrix.
fn values_of<T: Number>(values: &Buffer<T::Real>, member: usize, each: usize) -> Dense {
    let values = values
        .slice(member * each..(member + 1) * each)
        .unwrap()
        .to_vec()
        .unwrap();
    diagonal(&Vec::from_iter(values.into_iter().map(T::widen_real)))
}

fn eigenvalues(a: &Dense) -> Dense {
    let mut values = match a.is_empty() {
        true => Vec::new(),
        false => a.symmetric_eigenvalues().as_slice().to_vec(),
    };
    values.sort_by(f64::total_cmp);
    diagonal(&values)
}

fn hermitian<T: Number>(case: &mut Case<'_>) -> Vec<Dense> {
    case.random::<T>([case.size; 2])
        .iter()
        .map(Dense::hermitian_part)
        .collect()
}

fn job(case: &mut Case<'_>) -> Eigenvectors {
    case.pick([
        Eigenvectors::Skip,
        Eigenvectors::Overwrite,
        Eigenvectors::Overwrite,
    ])
}

fn heev<T: Number>(case: &mut Case<'_>) {
    for algorithm in algorithms() {
        let (a, triangle, job, n) = (hermitian::<T>(case), case.triangle(), job(case), case.size);
        println!("{algorithm:?}, {triangle:?}, {job:?}");
        let (mut gpu, mut values) = (case.main::<T>(&stored(&a, triangle)), room::<T>(case, n));
        let outcome = case.solver.heev(
            gpu.lend().view().hermitian(triangle).unwrap(),
            &mut values,
            job,
            algorithm,
        );
        outcome.unwrap().check().unwrap();
        for (member, (vectors, a)) in gpu.download().iter().zip(&a).enumerate() {
            let values = values_of::<T>(&values, member, n);
            assert_close::<T>(&values, &eigenvalues(a));
            if job == Eigenvectors::Overwrite {
                assert_orthonormal::<T>(vectors);
                assert_close::<T>(&(a * vectors), &(vectors * values));
            }
        }
    }
}

fn hegv<T: Number>(case: &mut Case<'_>) {
    for algorithm in algorithms() {
        let (a, b, n) = (
            hermitian::<T>(case),
            case.positive_definite::<T>(),
            case.size,
        );
        let (triangle, job, pencil) = (
            case.triangle(),
            job(case),
            case.pick([Pencil::Ax, Pencil::Abx, Pencil::Bax]),
        );
        println!("{algorithm:?}, {triangle:?}, {job:?}, {pencil:?}");
        let (mut gpu, mut values) = (case.main::<T>(&stored(&a, triangle)), room::<T>(case, n));
        let mut metric = case.other::<T>(&stored(&b, triangle));
        let outcome = case.solver.hegv(
            pencil,
            gpu.lend().view().hermitian(triangle).unwrap(),
            metric.lend().view().hermitian(triangle).unwrap(),
            &mut values,
            job,
            algorithm,
        );
        outcome.unwrap().check().unwrap();
        for (member, x) in gpu.download().iter().enumerate() {
            let (a, b, values) = (&a[member], &b[member], values_of::<T>(&values, member, n));
            let lower = b.clone().cholesky().unwrap().unpack();
            let inverse = lower.clone().try_inverse().unwrap();
            let (standard, left, right) = match pencil {
                Pencil::Ax => (&inverse * a * inverse.adjoint(), a * x, b * x),
                Pencil::Abx => (lower.adjoint() * a * &lower, a * b * x, x.clone()),
                Pencil::Bax => (lower.adjoint() * a * &lower, b * a * x, x.clone()),
            };
            assert_close::<T>(&values, &eigenvalues(&standard));
            if job == Eigenvectors::Overwrite {
                assert!(x.column_iter().all(|column| column.norm() > 0.01));
                assert_close::<T>(&left, &(right * values));
            }
        }
    }
}

fn gesvd<T: Number>(case: &mut Case<'_>) {
    for algorithm in algorithms() {
        let shape @ [m, n] = case.shape();
        let (a, k) = (case.dominant::<T>(shape), m.min(n));
        let u_shape = case.pick([None, Some([m, k]), Some([m, k]), Some([m, m])]);
        let vh_shape = case.pick([None, Some([k, n]), Some([k, n]), Some([n, n])]);
        println!("{algorithm:?}, {shape:?}, {u_shape:?}, {vh_shape:?}");
        let (mut gpu, mut values) = (case.main::<T>(&a), room::<T>(case, k));
        let [mut u, mut vh] = [u_shape, vh_shape].map(|shape| {
            let members = case.random::<T>(shape?);
            Some(case.other::<T>(&members))
        });
        let outcome = case.solver.gesvd(
            gpu.lend().view(),
            &mut values,
            u.as_mut().map(|u| u.lend()).as_mut().map(|u| u.view()),
            vh.as_mut().map(|vh| vh.lend()).as_mut().map(|vh| vh.view()),
            algorithm,
        );
        outcome.unwrap().check().unwrap();
        let [u, vh] = [u, vh].map(|factor| factor.map(|factor| factor.download()));
        for (member, a) in a.iter().enumerate().filter(|_| k > 0) {
            let values = values_of::<T>(&values, member, k);
            assert_close::<T>(&values, &diagonal(a.singular_values().as_slice()));
            let (u, v) = (
                u.as_ref().map(|u| u[member].clone()),
                vh.as_ref().map(|vh| vh[member].adjoint()),
            );
            for (vectors, gram) in [(&u, a * a.adjoint()), (&v, a.adjoint() * a)] {
                if let Some(vectors) = vectors {
                    assert_orthonormal::<T>(vectors);
                    let thin = vectors.columns(0, k);
                    assert_close::<T>(&(gram * thin), &(thin * &values * &values));
                }
            }
            if let (Some(u), Some(v)) = (u, v) {
                assert_close::<T>(&(u.columns(0, k) * values * v.columns(0, k).adjoint()), a);
            }
        }
    }
}
