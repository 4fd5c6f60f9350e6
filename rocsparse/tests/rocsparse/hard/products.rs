//! Products and sums that are planned, and products of batches, of ELL and of parts of a matrix.

use rocsparse::*;

use super::{Case, Hardship, QUICK, Scale, all_hardships, sweep};
use crate::support::*;

sweeps! {
    repeated_sparse_products: repeated,
    batched_products: batched,
    ell_products: padded,
    masked_products: masked,
    symmetric_products: symmetric,
    products_of_sparse_batches: stacked,
    binned_products: binned from ROCm 7,
    repeated_sums: summed from ROCm 7,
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

fn masked<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape, [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    for block in [5, 8, case.rng.choice([2, 3, 4, 7, 16, 17, 33]).unwrap()] {
        let (host, csr) = case.tiled::<T>(shape, [block; 2]);
        let (a, lines) = (sparse.to_bsr(&csr, block).unwrap(), host.shape[0] / block);
        let chosen = Vec::from_iter((0..lines).filter(|_| case.rng.u8(..3) > 0));
        let mask = RowMask::from_host(sparse.stream(), lines, &chosen).unwrap();
        let factors = case.factors::<T>();
        let [x, old, all] = case.product(&host, 1, &factors);
        let (x, mut y) = (x.vector::<T>(sparse), old.vector::<T>(sparse));
        let [alpha, beta] = factors.each_ref().map(Scale::get);
        (sparse.spmv_masked(alpha, &a, &mask, &x, beta, &mut y)).unwrap();
        let wanted = (old.scaled(-p - q)).map(|i, _, old| match chosen.contains(&(i / block)) {
            true => all.at(i, 0),
            false => old,
        });
        let got = Dense::column(&y).scaled(-p - q);
        got.assert_near::<T>(&wanted, &format!("blocks of {block}, {chosen:?}"));
    }
}

fn symmetric<T: Number>(case: &mut Case<'_>) {
    let (sparse, [n], [p, _]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let lower = case.entries::<T>([n, n]).keep(|i, j| j <= i);
    let lower = case.spoil(0, lower);
    let host = lower.map(|i, j, _| lower.at(i.max(j), i.min(j)));
    for half in [lower.t(), lower] {
        let a = half.scaled(p).csr::<T>(sparse);
        case.check_spmv(&host, "symmetric", |alpha, x, beta, y| {
            sparse.spmv_symmetric(alpha, &a, x, beta, y)
        });
    }
}

fn stacked<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n, k], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let (first, _) = case.matrix::<T>([m, k]);
    let hosts =
        [0, 1, 2].map(|shift| first.map(|i, j, _| first.at((i + shift) % m, (j + shift) % k)));
    let members = hosts.each_ref().map(|it| it.scaled(p).csr::<T>(sparse));
    macro_rules! stack {
        ($convert:ident) => {
            sparse.stack(&(members.each_ref().map(|it| sparse.$convert(it).unwrap())).each_ref())
        };
    }
    for a in [
        stack!(to_csr),
        stack!(to_csc),
        stack!(to_coo),
        stack!(to_csr64),
    ] {
        let (a, factors, orders) = (
            a.unwrap(),
            case.factors::<T>(),
            [case.order(), case.order()],
        );
        let all = hosts.each_ref().map(|host| case.product(host, n, &factors));
        let [b, c, wanted] = [0, 1, 2].map(|part| all.each_ref().map(|it| it[part].clone()));
        let b = Members::<T>::upload(sparse, &b, orders[0], false);
        let mut c = Members::<T>::upload(sparse, &c, orders[1], false);
        let [alpha, beta] = factors.each_ref().map(Scale::get);
        (sparse.spmm_batched(alpha, &a, b.view(), beta, c.view_mut())).unwrap();
        let what = format!("{a:?}, {n} columns, {orders:?}");
        for (got, wanted) in c.download().iter().zip(&wanted) {
            got.scaled(-p - q).assert_near::<T>(wanted, &what);
        }
    }
}

fn binned<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape) = (case.sparse, case.sizes());
    let (host, csr) = case.matrix::<T>(shape);
    in_each_format!(sparse, csr, [to_csr(), to_csr64()], |a| {
        let plan = sparse.plan_spmv_binned(&a).unwrap();
        let what = format!("{a:?}");
        for _ in 0..2 {
            case.check_spmv(&host, &what, |alpha, x, beta, y| {
                plan.spmv(alpha, &a, x, beta, y)
            });
        }
    });
}

fn summed<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape, [p, _]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let (left, a) = case.matrix::<T>(shape);
    let right = Dense::random::<T>(case.rng.u64(..), shape, 0.3);
    let right = case.spoil(1, right);
    let (b, [alpha, beta]) = (case.start(&right, p).csr::<T>(sparse), case.factors::<T>());
    macro_rules! check {
        ($a:expr, $b:expr) => {
            let (a, b) = ($a, $b);
            let plan = sparse.plan_geam(a, b).unwrap();
            let mut c = plan.zeros().unwrap();
            for alpha in [alpha.0, T::narrow(2.0.into())] {
                (sparse
                    .stream()
                    .fill(c.values_mut(), T::narrow(f64::NAN.into())))
                .unwrap();
                plan.geam(alpha, a, beta.0, b, &mut c).unwrap();
                let sum = sparse.to_csr(&c).unwrap();
                assert_well_formed(sparse, &sum);
                let wanted = left.mix(alpha, beta.0, &right);
                (Dense::of(&sum).scaled(-p)).assert_near::<T>(&wanted, &format!("{c:?}"));
            }
        };
    }
    check!(&a, &b);
    check!(&sparse.to_csr64(&a).unwrap(), &sparse.to_csr64(&b).unwrap());
}
