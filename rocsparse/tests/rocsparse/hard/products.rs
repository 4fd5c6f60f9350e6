//! Products that are repeated, of batches, and of ELL.

use rocsparse::*;

use super::{Case, Hardship, QUICK, Scale, all_hardships, sweep};
use crate::support::*;

sweeps! {
    repeated_sparse_products: repeated,
    batched_products: batched,
    ell_products: padded,
}

fn repeated<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n, k], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let hosts = [[m, k], [k, n]].map(|shape| case.entries::<T>(shape));
    let [a, b] = hosts.each_ref().map(|it| it.csr::<T>(sparse));
    let plan = sparse.plan_spgemm(&a, &b).unwrap();
    let mut c = plan.zeros().unwrap();
    assert_well_formed(sparse, &c);
    for _ in 0..2 {
        let [left, right] = [0, 1].map(|input| {
            let values = case.dense::<T>(hosts[input].shape);
            case.spoil(input, values.keep(|i, j| hosts[input].at(i, j) != C::ZERO))
        });
        // A special value may be zero, which stays an entry.
        let values_of = |host: &Dense, new: Dense| {
            let values = host
                .triplets::<T>()
                .into_iter()
                .map(|(i, j, _)| T::narrow(new.at(i, j)));
            sparse.stream().upload(&Vec::from_iter(values)).unwrap()
        };
        let (x, y) = (
            values_of(&hosts[0], left.scaled(p)),
            values_of(&hosts[1], right.scaled(q)),
        );
        let ([alpha, _], nan) = (case.factors::<T>(), T::narrow(f64::NAN.into()));
        sparse.stream().fill(c.values_mut(), nan).unwrap();
        let (a, b) = (a.view_with(&x).unwrap(), b.view_with(&y).unwrap());
        plan.spgemm(alpha.get(), a, b, &mut c).unwrap();
        let wanted = left.times(&right).map(|_, _, it| it * alpha.0.widen());
        Dense::of(&c)
            .scaled(-p - q)
            .assert_near::<T>(&wanted, "repeated");
    }
}

fn batched<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n, k], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    case.each_view::<T>([m, k], p, |case, a, host, what| {
        let (factors, orders) = (case.factors::<T>(), [case.order(), case.order()]);
        // Only the last member has the special value.
        let hardship = case.hardship;
        if let Hardship::Special(..) = hardship {
            case.hardship = Hardship::Graded;
        }
        let first = case.product(host, n, &factors);
        case.hardship = hardship;
        let members = [first, case.product(host, n, &factors)];
        let [b, c, wanted] = [0, 1, 2].map(|part| members.each_ref().map(|it| it[part].clone()));
        let are_interleaved = [(); 2].map(|()| case.rng.u8(..6) == 0);
        let b = Members::<T>::upload(sparse, &b, orders[0], are_interleaved[0]);
        let mut c = Members::<T>::upload(sparse, &c, orders[1], are_interleaved[1]);
        let [alpha, beta] = factors.each_ref().map(Scale::get);
        sparse.spmm(alpha, a, b.view(), beta, c.view_mut()).unwrap();
        let what = format!("{what}, {n} columns, {orders:?}, {are_interleaved:?}");
        for (got, wanted) in c.download().iter().zip(&wanted) {
            got.scaled(-p - q).assert_near::<T>(wanted, &what);
        }
    });
}

fn padded<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape, [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let host = case.entries::<T>(shape);
    let host = case.spoil(0, host);
    let a = sparse.to_ell(&host.scaled(p).csr::<T>(sparse)).unwrap();
    let back = sparse.to_csr(&a).unwrap();
    assert_well_formed(sparse, &back);
    Dense::of(&back)
        .scaled(-p)
        .assert_near::<T>(&host, "to_csr");
    for (turn, (a, host)) in [
        (a.view(), host.clone()),
        (a.t(), host.t()),
        (a.adjoint(), host.adjoint()),
    ]
    .into_iter()
    .enumerate()
    {
        let factors = case.factors::<T>();
        let [x, y, wanted] = case.product(&host, 1, &factors);
        let ([x, mut y], [alpha, beta]) = (
            [x, y].map(|it| it.vector::<T>(sparse)),
            factors.each_ref().map(Scale::get),
        );
        sparse.spmv(alpha, a, &x, beta, &mut y).unwrap();
        Dense::column(&y)
            .scaled(-p - q)
            .assert_near::<T>(&wanted, &format!("turn {turn}"));
    }
}
