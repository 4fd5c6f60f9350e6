//! Sums, vectors, blocks, bands, orders and 64-bit indices.

use rocsparse::*;

use super::{Case, Hardship, QUICK, all_hardships, solution, sweep};
use crate::solves::triangle_of;
use crate::support::*;

sweeps! {
    sums: geam,
    sparse_vectors: vectors,
    block_solves: solves_in_blocks,
    block_products: spgemm_in_blocks,
    tridiagonal_solves: gtsv,
    pentadiagonal_solves: gpsv,
    new_orders: reorder,
    wide_indices: wide,
}

impl Case<'_> {
    /// The side of a block. Large ones go with small sizes.
    fn block(&mut self) -> usize {
        match self.hardship {
            Hardship::Size(100..) => self.rng.choice([2, 3, 5]).unwrap(),
            _ => self
                .rng
                .choice([1, 2, 3, 4, 5, 8, 9, 16, 17, 33, 65])
                .unwrap(),
        }
    }
}

#[track_caller]
fn assert_holds<T: Number, F: Format>(
    sparse: &Sparse,
    a: &SparseMatrix<T, F>,
    exponent: i32,
    wanted: &Dense,
) {
    let csr = sparse.to_csr(a).unwrap();
    assert_well_formed(sparse, &csr);
    (Dense::of(&csr).scaled(-exponent)).assert_near::<T>(wanted, &format!("{a:?}"));
}

fn geam<T: Number>(case: &mut Case<'_>) {
    let (sparse, block, [p, _]) = (case.sparse, case.block(), case.exponents::<T>());
    let shape = case.sizes().map(|size| size.next_multiple_of(block));
    let (a, b) = (
        case.entries::<T>(shape),
        Dense::random::<T>(case.rng.u64(..), shape, 0.1),
    );
    let (a, b, [alpha, beta]) = (case.spoil(0, a), case.spoil(1, b), case.factors::<T>());
    let wanted = a.mix(alpha.0, beta.0, &b);
    let [a, b] = [a.scaled(p), case.start(&b, p)].map(|it| it.csr::<T>(sparse));
    macro_rules! in_format {
        ($($convert:ident($($argument:expr)?)),*) => {$({
            let [a, b] = [&a, &b].map(|it| sparse.$convert(it $(, $argument)?).unwrap());
            assert_holds(sparse, &sparse.geam(alpha.0, &a, beta.0, &b).unwrap(), p, &wanted);
            assert_holds(sparse, &sparse.geam(beta.0, &b, alpha.0, &a).unwrap(), p, &wanted);
        })*};
    }
    in_format!(to_csr(), to_csc(), to_bsr(block), to_csr64());
}

fn vectors<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let (x, y) = (case.entries::<T>([n, 1]), case.dense::<T>([n, 1]));
    let keep = case.rng.u64(..) | 1;
    let (x, y) = (
        case.spoil(0, x.keep(|i, _| keep >> (i % 64) & 1 == 1)),
        case.spoil(1, y),
    );
    let upload = |exponent| {
        let (at, _, values): (Vec<_>, Vec<_>, Vec<T>) =
            x.scaled(exponent).triplets::<T>().into_iter().collect();
        SparseVector::from_host(sparse.stream(), n, &at, &values).unwrap()
    };
    let read = |x: &SparseVector<T>| {
        let (at, values) = (x.indices_to_vec().unwrap(), x.values().to_vec().unwrap());
        Dense::new([n, 1], |i, _| {
            at.binary_search(&i).map_or(C::ZERO, |k| values[k].widen())
        })
        .scaled(-p)
    };
    let check = |got: &hip::Buffer<T>, exponent: i32, wanted: &Dense, what| {
        Dense::column(got)
            .scaled(-exponent)
            .assert_near::<T>(wanted, what);
    };
    let (is_stored, fresh) = (
        |i| x.at(i, 0) != C::ZERO,
        || y.scaled(p).vector::<T>(sparse),
    );
    let (stored_y, other_y) = (y.keep(|i, _| is_stored(i)), y.keep(|i, _| !is_stored(i)));
    let ([alpha, beta], mut gpu) = (case.factors::<T>(), upload(p));

    let old = if beta.0.widen() == C::ZERO {
        y.map(|_, _, _| C::ZERO)
    } else {
        y.clone()
    };
    let mut sum = case.start(&y, p).vector::<T>(sparse);
    sparse
        .axpby(alpha.get(), &gpu, beta.get(), &mut sum)
        .unwrap();
    check(&sum, p, &x.mix(alpha.0, beta.0, &old), "axpby");

    let other = y.scaled(q).vector::<T>(sparse);
    let dots = [
        (sparse.dot(&gpu, &other), x.t()),
        (sparse.dotc(&gpu, &other), x.adjoint()),
    ];
    for (got, row) in dots {
        let got = Dense::new([1, 1], |_, _| got.as_ref().unwrap().widen());
        let terms = (0..n)
            .filter(|&i| is_stored(i))
            .map(|i| row.at(0, i) * y.at(i, 0));
        (got.scaled(-p - q))
            .assert_near::<T>(&Dense::new([1, 1], |_, _| terms.clone().sum()), "dot");
    }

    let (a, old) = (case.dense::<T>([m, n]), case.dense::<T>([m, 1]));
    let (dense, mut product) = (
        a.scaled(q).upload::<T>(sparse, Order::ColumnMajor),
        case.start(&old, p + q).vector::<T>(sparse),
    );
    (sparse.gemvi(alpha.get(), dense.view(), &gpu, beta.get(), &mut product)).unwrap();
    check(
        &product,
        p + q,
        &a.times(&x).mix(alpha.0, beta.0, &old),
        "gemvi",
    );

    let mut target = fresh();
    sparse.scatter(&gpu, &mut target).unwrap();
    check(&target, p, &x.mix(1.0, 1.0, &other_y), "scatter");

    let ([c, s], mut target) = (factors::<T>(), fresh());
    sparse.rot(&mut gpu, &mut target, c, s).unwrap();
    read(&gpu).assert_near::<T>(&x.mix(c, s, &stored_y), "rot's x");
    check(
        &target,
        p,
        &stored_y.mix(c, -s.widen(), &x).mix(1.0, 1.0, &other_y),
        "rot's y",
    );

    sparse.gather(&fresh(), &mut gpu).unwrap();
    read(&gpu).assert_near::<T>(&stored_y, "gather");
    let (mut gpu, mut source) = (upload(p), fresh());
    sparse.gather_and_clear(&mut source, &mut gpu).unwrap();
    read(&gpu).assert_near::<T>(&stored_y, "gather_and_clear");
    check(&source, p, &other_y, "what is left");
}

fn solves_in_blocks<T: Number>(case: &mut Case<'_>) {
    let (sparse, block, [p, q]) = (case.sparse, case.block(), case.exponents::<T>());
    let [n, columns] = case.sizes();
    let n = n.next_multiple_of(block) + block;
    let whole = case.dominant::<T>(n, false);
    let upload = |exponent| {
        sparse
            .to_bsr(&whole.scaled(exponent).csr::<T>(sparse), block)
            .unwrap()
    };
    // The zeros in a block are entries, so a special value spreads further than in the reference.
    let assert_solved = |got: Dense, wanted: &Dense, is_spoilt: bool, what: &str| {
        let got = got.map(|i, j, it| {
            if is_spoilt && !it.is_finite() && j == 0 {
                wanted.at(i, j)
            } else {
                it
            }
        });
        got.assert_near::<T>(wanted, what);
    };
    let first = |matrix: &Dense| Dense::new([n, 1], |i, _| matrix.at(i, 0));
    let b = case.dense::<T>([n, columns]);
    let spoilt = case.spoil(1, first(&b));
    let is_spoilt = (0..n).any(|i| !spoilt.at(i, 0).is_finite());
    let b = b.map(|i, j, it| if j == 0 { spoilt.at(i, 0) } else { it });
    for (triangle, diagonal) in [
        (Triangle::Lower, Diagonal::Stored),
        (Triangle::Upper, Diagonal::Stored),
        (
            case.rng.choice([Triangle::Lower, Triangle::Upper]).unwrap(),
            Diagonal::Unit,
        ),
    ] {
        let p = if diagonal == Diagonal::Unit { 0 } else { p };
        let (stored, is_turned) = (upload(p), case.rng.bool());
        let (a, host) = if is_turned {
            (stored.t(), whole.t())
        } else {
            (stored.view(), whole.clone())
        };
        let solver = sparse
            .triangular_solver(a, triangle, diagonal)
            .unwrap()
            .unwrap();
        let ([alpha, _], order) = (case.factors::<T>(), case.order());
        let wanted = solution(&triangle_of(&host, triangle, diagonal), triangle, &b);
        let wanted = wanted.map(|_, _, it| it * alpha.0.widen());
        let what = format!(
            "{n}x{columns} by {block}, {triangle:?}, {diagonal:?}, turned: {is_turned}, {order:?}"
        );

        let mut x = sparse
            .stream()
            .filled(n, T::narrow(f64::NAN.into()))
            .unwrap();
        let side = spoilt.scaled(p + q).vector::<T>(sparse);
        solver.solve(alpha.get(), a, &side, &mut x).unwrap();
        assert_solved(
            Dense::column(&x).scaled(-q),
            &first(&wanted),
            is_spoilt,
            &what,
        );
        let mut x = b.scaled(p + q).upload::<T>(sparse, order);
        solver.solve_matrix(alpha.get(), a, x.view_mut()).unwrap();
        assert_solved(
            x.download().scaled(-q),
            &wanted,
            is_spoilt,
            &format!("matrix of {what}"),
        );
    }

    let solver = sparse.ilu0_bsr(&upload(p)).unwrap().unwrap();
    let both = Dense::of(&sparse.to_csr(solver.factors()).unwrap());
    let l = triangle_of(&both, Triangle::Lower, Diagonal::Unit);
    let u = triangle_of(&both, Triangle::Upper, Diagonal::Stored).scaled(-p);
    let what = format!("ILU of {n} rows by {block}");
    let is_entry = |i, j| whole.at(i, j) != C::ZERO || both.at(i, j) != C::ZERO;
    l.times(&u).keep(is_entry).assert_near::<T>(&whole, &what);
    let mut x = sparse
        .stream()
        .filled(n, T::narrow(f64::NAN.into()))
        .unwrap();
    solver
        .solve(&spoilt.scaled(p + q).vector(sparse), &mut x)
        .unwrap();
    let wanted = solution(&u, Triangle::Upper, &solution(&l, Triangle::Lower, &spoilt));
    assert_solved(Dense::column(&x).scaled(-q), &wanted, is_spoilt, &what);
}

fn spgemm_in_blocks<T: Number>(case: &mut Case<'_>) {
    let (sparse, block, [p, q]) = (case.sparse, case.block(), case.exponents::<T>());
    let [m, n, k] = case.sizes().map(|size| size.next_multiple_of(block));
    let ([a, b], [alpha, _]) = (
        [[m, k], [k, n]].map(|shape| case.entries::<T>(shape)),
        factors::<T>(),
    );
    let wanted = a.times(&b).map(|_, _, it| it * alpha.widen());
    let [a, b] =
        [a.scaled(p), b.scaled(q)].map(|it| sparse.to_bsr(&it.csr::<T>(sparse), block).unwrap());
    println!("blocks of {block}");
    assert_holds(
        sparse,
        &sparse.spgemm_bsr(alpha, &a, &b).unwrap(),
        p + q,
        &wanted,
    );
}

/// A well conditioned matrix with `reach` diagonals on each side. If rows must be exchanged, they
/// are those of a dominant one, in pairs.
fn banded<T: Number>(case: &mut Case<'_>, n: usize, reach: usize, needs_exchanges: bool) -> Dense {
    let (noise, start) = (case.entries::<T>([n, 2 * reach + 1]), case.rng.usize(..2));
    let partner = |i: usize| match (i + start) ^ 1 {
        other if needs_exchanges && (start..n + start).contains(&other) => other - start,
        _ => i,
    };
    let is_hollow = case.rng.bool();
    Dense::new([n, n], |i, j| match i.abs_diff(j) {
        _ if j == partner(i) => T::narrow(C::new(1.0, 0.5)).widen(),
        0 if is_hollow => C::ZERO,
        distance if distance <= reach => noise.at(i, j + reach - i) / 4.0,
        _ => C::ZERO,
    })
}

/// Has `solve` find known solutions: of one system, and of batches with one matrix and with several.
fn solves_bands<T: Number, const N: usize>(
    case: &mut Case<'_>,
    needs_exchanges: bool,
    solve: impl Fn([Vector<'_, T>; N], MatrixMut<'_, T>) -> Result<()>,
) {
    let (sparse, [p, q]) = (case.sparse, case.exponents::<T>());
    for (count, matrices) in [(1, 1), (3, 3), (2, 1)] {
        let [mut n, mut columns] = case.sizes();
        if let Hardship::Size(size) = case.hardship {
            (n, columns) = (size, n.min(columns).min(5));
        }
        let a = Vec::from_iter((0..matrices).map(|_| banded::<T>(case, n, N / 2, needs_exchanges)));
        let x = Vec::from_iter((0..count).map(|_| case.dense::<T>([n, columns])));
        let mut b = Vec::from_iter((0..count).map(|member| a[member % matrices].times(&x[member])));
        let special = match case.hardship {
            Hardship::Special(special, _) if !special.is_finite() => Some(special),
            _ => None,
        };
        if let Some(special) = special {
            b[0] = b[0].map(|i, j, it| {
                if (i, j) == (n / 2, 0) {
                    special.into()
                } else {
                    it
                }
            });
        }

        // Every other diagonal lies backwards.
        let len = |band: usize| n.saturating_sub(band.abs_diff(N / 2));
        let buffers: [_; N] = std::array::from_fn(|band| {
            let element = |member: usize, k: usize| {
                let k = if band % 2 == 0 { k } else { len(band) - 1 - k };
                a[member].at(
                    k + (N / 2).saturating_sub(band),
                    k + band.saturating_sub(N / 2),
                )
            };
            Dense::new([matrices, len(band)], element)
                .scaled(p)
                .vector::<T>(sparse)
        });
        let diagonals = std::array::from_fn(|band| {
            let first = buffers[band].vector(len(band), 1).unwrap();
            let first = if band % 2 == 0 {
                first
            } else {
                first.reversed()
            };
            if matrices == 1 {
                first
            } else {
                first.batched(count, len(band)).unwrap()
            }
        });
        let strides = case.rng.choice([[columns, 1], [1, n]]).unwrap();
        let place = |k: usize| {
            if strides[1] == 1 && strides[0] == columns {
                (k / columns, k % columns)
            } else {
                (k % n, k / n)
            }
        };
        let flat = |members: &[Dense]| {
            Dense::new([count, n * columns], |member, k| {
                members[member].at(place(k).0, place(k).1)
            })
        };
        let mut gpu = flat(&b).scaled(p + q).vector::<T>(sparse);
        let view = gpu.strided_mut([n, columns], strides).unwrap();
        solve(
            diagonals,
            if count == 1 {
                view
            } else {
                view.batched(count, n * columns).unwrap()
            },
        )
        .unwrap();

        let (got, wanted) = (Dense::column(&gpu).scaled(-q), flat(&x));
        let got = Dense::new(wanted.shape, |member, k| {
            got.at(member * n * columns + k, 0)
        });
        let is_spoilt = |member, k| special.is_some() && member == 0 && place(k).1 == 0;
        let shows = (0..n * columns).any(|k| is_spoilt(0, k) && !got.at(0, k).is_finite());
        assert_eq!(shows, special.is_some());
        let what =
            format!("{count} of {n}x{columns}, {matrices} matrices, exchanges: {needs_exchanges}");
        let is_kept = |member, k| !is_spoilt(member, k);
        got.keep(is_kept)
            .assert_near::<T>(&wanted.keep(is_kept), &what);
    }
}

fn gtsv<T: Number>(case: &mut Case<'_>) {
    let sparse = case.sparse;
    for pivoting in [Pivoting::Likely, Pivoting::Unlikely] {
        let needs_exchanges = case.rng.bool();
        solves_bands::<T, 3>(case, needs_exchanges, |a, b| sparse.gtsv(a, b, pivoting));
    }
}

fn gpsv<T: Number>(case: &mut Case<'_>) {
    let (sparse, needs_exchanges) = (case.sparse, case.rng.bool());
    solves_bands::<T, 5>(case, needs_exchanges, |a, b| sparse.gpsv(a, b));
}

fn reorder<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape @ [m, n], [p, _]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let host = case.entries::<T>(shape);
    let host = case.spoil(0, host);
    let a = host.scaled(p).csr::<T>(sparse);
    let [r, c] = shape.map(|len| {
        let mut order = Vec::from_iter(0..len);
        case.rng.shuffle(&mut order);
        order
    });
    let [rows, columns] =
        [&r, &c].map(|order| Permutation::from_host(sparse.stream(), order).unwrap());
    let both = sparse.permute(&a, Some(&rows), Some(&columns)).unwrap();
    assert_holds(
        sparse,
        &both,
        p,
        &Dense::new(shape, |i, j| host.at(r[i], c[j])),
    );
    let back = sparse
        .permute(&both, None, Some(&sparse.invert(&columns).unwrap()))
        .unwrap();
    assert_holds(
        sparse,
        &back,
        p,
        &Dense::new(shape, |i, j| host.at(r[i], j)),
    );
    let x = case.dense::<T>([m, 1]);
    let mut y = sparse.stream().alloc::<T>(m).unwrap();
    sparse
        .permute_vector(&rows, &x.vector::<T>(sparse), &mut y)
        .unwrap();
    Dense::column(&y).assert_near::<T>(&Dense::new([m, 1], |i, _| x.at(r[i], 0)), "a vector");

    let size = m.max(n);
    let graph = case
        .entries::<T>([size; 2])
        .keep(|i, j| size < 100 || (i * j + i) % 7 == 0);
    let colouring = sparse.colour(&graph.csr::<T>(sparse)).unwrap();
    let (colours, order) = (
        colouring.colours(),
        colouring.order().order().to_vec().unwrap(),
    );
    assert!((graph.triplets::<T>().iter()).all(|&(i, j, _)| i == j || colours[i] != colours[j]));
    assert_eq!(colouring.offsets()[colouring.count()], size);
    for (colour, &[start, end]) in colouring.offsets().array_windows().enumerate() {
        assert!(
            start < end
                && order[start..end]
                    .iter()
                    .all(|&row| colours[row as usize] == colour)
        );
    }
    let has_edges = graph.triplets::<T>().iter().any(|(i, j, _)| i != j);
    assert_eq!(colouring.count() > 1, has_edges);
}

fn wide<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n, k], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let host = case.entries::<T>([m, k]);
    let host = case.spoil(0, host);
    let made =
        Coo64::from_triplets(sparse.stream(), [m, k], host.scaled(p).triplets::<T>()).unwrap();
    in_each_format!(
        sparse,
        made,
        [to_csr64(), to_csc64(), to_coo64()],
        |mut a| {
            assert_holds(sparse, &a, p, &host);
            let mut dense = host
                .map(|_, _, _| f64::INFINITY.into())
                .upload::<T>(sparse, case.order());
            sparse.to_dense(&a, dense.view_mut()).unwrap();
            (dense.download().scaled(-p)).assert_near::<T>(&host, &format!("dense {a:?}"));
            for (view, host) in [(a.view(), host.clone()), (a.adjoint(), host.adjoint())] {
                let factors = case.factors::<T>();
                let [alpha, beta] = factors.each_ref().map(super::Scale::get);
                let [x, y, wanted] = case.product(&host, 1, &factors);
                let mut y = y.vector::<T>(sparse);
                sparse
                    .spmv(alpha, view, &x.vector::<T>(sparse), beta, &mut y)
                    .unwrap();
                (Dense::column(&y).scaled(-p - q))
                    .assert_near::<T>(&wanted, &format!("spmv of {a:?}"));
                let [b, c, wanted] = case.product(&host, n, &factors);
                let [b, mut c] = [b, c].map(|it| it.upload::<T>(sparse, case.order()));
                sparse
                    .spmm(alpha, view, b.view(), beta, c.view_mut())
                    .unwrap();
                (c.download().scaled(-p - q)).assert_near::<T>(&wanted, &format!("spmm of {a:?}"));
            }
            let [left, right] = [[m, n], [n, k]].map(|shape| case.dense::<T>(shape));
            let wanted = left.times(&right).keep(|i, j| host.at(i, j) != C::ZERO);
            let [left, right] = [left, right].map(|it| it.upload::<T>(sparse, case.order()));
            (sparse.sddmm(
                T::narrow(C::ONE),
                left.view(),
                right.view(),
                T::zeroed(),
                &mut a,
            ))
            .unwrap();
            assert_holds(sparse, &a, 0, &wanted)
        }
    );
    let (other, [alpha, _]) = (case.entries::<T>([k, n]), factors::<T>());
    let (a, b) = (
        sparse.to_csr64(&made).unwrap(),
        sparse.to_csr64(&other.scaled(q).csr::<T>(sparse)).unwrap(),
    );
    let wanted = host.times(&other).map(|_, _, it| it * alpha.widen());
    assert_holds(
        sparse,
        &sparse.spgemm_64(alpha, &a, &b).unwrap(),
        p + q,
        &wanted,
    );
}
