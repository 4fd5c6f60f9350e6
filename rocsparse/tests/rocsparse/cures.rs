//! The right values where rocSPARSE gives wrong ones, and what they cost.

use rocsparse::*;
use testing::simulator::instructions_of;

use crate::support::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn ic0_takes_a_longest_row_of_512_to_1024_entries() {
    let sparse = sparse();
    for n in [512, 600, 1024] {
        // The last row is full, and its factor is 0.5 all along.
        let last = (0..n).map(|j| (n - 1, j, if j + 1 == n { n as f64 / 4.0 } else { 1.0 }));
        let entries = (0..n - 1).map(|i| (i, i, 4.0)).chain(last);
        let a = Csr::from_triplets(sparse.stream(), [n, n], entries).unwrap();
        let solver = sparse.ic0(&a).unwrap().unwrap();
        let wanted = [vec![2.0; n - 1], vec![0.5; n]].concat();
        assert_eq!(solver.factors().values().to_vec().unwrap(), wanted);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_planned_product_of_long_rows_is_not_lost_in_what_y_held() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    for n in [1024, 1025, 7000] {
        let entries = (0..n)
            .map(|j| (0, j, 1.0f32))
            .chain((1..6).map(|i| (i, i, 2.0)));
        let a = Csr::from_triplets(stream, [6, n], entries)?;
        let (plan, x) = (sparse.plan_spmv(&a)?, stream.filled(n, 1.0f32)?);
        let large = 2f32.powi(60);
        for (beta, held, added) in [
            (0.0, f32::NAN, 0.0),
            (0.0, large, 0.0),
            (1.0 / large, large, 1.0),
        ] {
            let wanted = [n as f32, 2.0, 2.0, 2.0, 2.0, 2.0].map(|sum| sum + added);
            let on_device = stream.upload(&[beta])?;
            for beta in [Factor::from(beta), Factor::from(&on_device)] {
                let mut y = stream.filled(6, held)?;
                plan.spmv(1.0, &a, &x, beta, &mut y)?;
                assert_eq!(y.to_vec()?, wanted, "{n} entries, {held}");
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_zero_pivot_makes_nan_of_what_depends_on_it_in_a_graph_too() {
    let sparse = sparse();
    let stream = sparse.stream();
    let entries = [
        (0, 0, 2.0),
        (1, 1, 0.0),
        (2, 0, 1.0),
        (2, 2, 1.0),
        (3, 1, 1.0),
        (3, 3, 1.0),
    ];
    let a = Csr::from_triplets(
        stream,
        [4, 4],
        entries.map(|(i, j, it)| (i, j, C::from(it))),
    )
    .unwrap();
    let solver = sparse.triangular_solver(&a, Triangle::Lower, Diagonal::Stored);
    let solver = solver.unwrap().unwrap();
    let b = Dense::new([4, 3], |_, _| 4.0.into());
    let wanted = |columns| Dense::new([4, columns], |i, _| [2.0, f64::NAN][i % 2].into());

    let (from, mut x) = (
        stream.filled(4, 4.0.into()).unwrap(),
        stream.zeros(4).unwrap(),
    );
    let (graph, ()) = stream
        .capture(|| solver.solve(C::ONE, &a, &from, &mut x))
        .unwrap();
    graph.launch().unwrap();
    Dense::column(&x).assert_near::<C>(&wanted(1), "solve");
    for order in ORDERS {
        let mut x = b.upload::<C>(&sparse, order);
        solver.solve_matrix(C::ONE, &a, x.view_mut()).unwrap();
        x.download().assert_near::<C>(&wanted(3), "solve_matrix");
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn complex_factors_take_rows_and_columns_of_any_scale() {
    let sparse = sparse();
    let plain = crate::solves::definite::<Complex32>(6, 1.0);
    let expected = Dense::of(
        sparse
            .ilu0(&plain.csr::<Complex32>(&sparse))
            .unwrap()
            .unwrap()
            .factors(),
    );
    let of_row = |i: usize| 2f64.powi([-40, 50, 0][i % 3]);
    let of_column = |j: usize| 2f64.powi([30, -40][j % 2]);
    let a = plain.map(|i, j, value| value * of_row(i) * of_column(j));
    let solver = sparse.ilu0(&a.csr::<Complex32>(&sparse)).unwrap().unwrap();
    let unscaled = Dense::of(solver.factors()).map(|i, j, value| match j < i {
        true => value / of_row(i) * of_row(j),
        false => value / of_row(i) / of_column(j),
    });
    unscaled.assert_near::<Complex32>(&expected, "ilu0");
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn cures_at_most_double_the_simulated_instructions() {
    let printed = testing::in_own_process(|| {
        let sparse = &sparse();
        let (stream, n) = (sparse.stream(), 320);
        let compare = |name: &str, work: &mut dyn FnMut(bool) -> Result<()>| {
            let [cured, plain] = [true, false].map(|is_cured| {
                instructions_of(|| {
                    work(is_cured).unwrap();
                    stream.synchronize().unwrap();
                })
            });
            let ratio = cured as f64 / plain as f64;
            eprintln!("{name}: {ratio:.2}");
            assert!(ratio <= 2.0);
        };
        // No row waits for another, which would spin and hide our share.
        let diagonal = Dense::new([n, n], |i, j| f64::from(i == j).into());
        let (zero, x) = (
            stream.zeros::<f32>(1).unwrap(),
            stream.zeros::<f32>(n).unwrap(),
        );
        // A beta that is known not to be zero needs no cure, and nor does a unit diagonal.
        let beta = |is_cured| {
            if is_cured {
                Factor::from(&zero)
            } else {
                2.0.into()
            }
        };
        let (mut csr, mut y) = (diagonal.csr::<f32>(sparse), stream.zeros(n).unwrap());
        let bsr = sparse.to_bsr(&csr, 8).unwrap();
        compare("spmv", &mut |is_cured| {
            sparse.spmv(1.0, &bsr, &x, beta(is_cured), &mut y)
        });
        let column = x.column_major(n, 1).unwrap();
        compare("sddmm", &mut |is_cured| {
            sparse.sddmm(1.0, column, column.t(), beta(is_cured), &mut csr)
        });

        let a = diagonal.csr::<C>(sparse);
        let solvers = [Diagonal::Unit, Diagonal::Stored].map(|diagonal| {
            sparse
                .triangular_solver(&a, Triangle::Lower, diagonal)
                .unwrap()
                .unwrap()
        });
        let (b, mut x) = (stream.zeros::<C>(n).unwrap(), stream.zeros(n).unwrap());
        compare("complex solve", &mut |is_cured| {
            solvers[usize::from(is_cured)].solve(C::ONE, &a, &b, &mut x)
        });
    });
    println!("{printed}");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_nan_in_a_dense_factor_reaches_only_the_rows_that_take_it() {
    type T = Complex32;
    let (sparse, size) = (sparse(), 12);
    let host = Dense::random::<T>(1, [size; 2], 1.0).keep(|i, j| i / 6 == j / 6);
    let (csr, [alpha, beta]) = (host.csr::<T>(&sparse), factors::<T>());
    let check = |a: SparseView<'_, T>, host: &Dense| {
        for (row, n, order) in [(0, 3, ORDERS[0]), (0, 20, ORDERS[1]), (1, 70, ORDERS[0])] {
            let [b, c] = [2, 3].map(|seed| Dense::random::<T>(seed, [size, n], 1.0));
            let b = b.map(|i, j, it| {
                if (i, j) == (row, n / 2) {
                    f64::NAN.into()
                } else {
                    it
                }
            });
            let (stored, mut result) = (
                b.adjoint().upload::<T>(&sparse, order),
                c.upload::<T>(&sparse, order),
            );
            sparse
                .spmm(alpha, a, stored.view().adjoint(), beta, result.view_mut())
                .unwrap();
            let wanted = host.times(&b).mix(alpha, beta, &c);
            result
                .download()
                .assert_near::<T>(&wanted, &format!("{a:?} by {n}"));
        }
    };
    in_each_format!(
        sparse,
        csr,
        [to_csr(), to_csc(), to_coo(), to_csr64()],
        |a| {
            check(a.view(), &host);
            check(a.adjoint(), &host.adjoint())
        }
    );
    for block in [1, 2, 3, 6] {
        check(sparse.to_bsr(&csr, block).unwrap().view(), &host);
    }
}

#[test]
#[ignore = "needs a GPU, the simulator: run `cargo xtask test`"]
fn products_of_oblong_blocks_do_not_race() {
    testing::in_own_process(|| {
        let sparse = sparse();
        testing::simulator::detect_races(1);
        // The sides at which rocSPARSE changes kernels, with more blocks than one takes at once.
        let widths = |down| [1, 3, 7, 8, 9].map(|across| [down, across]);
        for block @ [down, across] in [5, 6, 8, 9, 12, 13, 16].into_iter().flat_map(widths) {
            let host = Dense::random::<f32>(1, [down, 13 * across], 1.0);
            let values = (0..13 * down * across).map(|k| {
                let (entry, i, j) = (k / across / down, k / across % down, k % across);
                f32::narrow(host.at(i, entry * across + j))
            });
            let (columns, values) = (Vec::from_iter(0..13), Vec::from_iter(values));
            let a = Gebsr::from_host(
                sparse.stream(),
                host.shape,
                block,
                &[0, 13],
                &columns,
                &values,
            )
            .unwrap();
            let x = Dense::random::<f32>(2, [13 * across, 1], 1.0);
            let mut y = sparse.stream().zeros(down).unwrap();
            (sparse.spmv(1.0, &a, &x.vector(&sparse), 0.0, &mut y)).unwrap();
            Dense::column(&y).assert_near::<f32>(&host.times(&x), &format!("{block:?}"));
        }
        assert_eq!(testing::simulator::races(), [""; 0]);
    });
}

#[test]
#[ignore = "needs a GPU, the simulator: run `cargo xtask test`"]
fn an_upper_solve_does_not_race_over_a_long_row_of_the_lower_triangle() {
    testing::in_own_process(|| {
        let (sparse, n) = (sparse(), 130);
        let host = Dense::new([n; 2], |i, j| match (i, j) {
            _ if i == j => 2.0.into(),
            (128, _) => 0.5.into(),
            _ => C::ZERO,
        });
        let (upper, b) = (
            host.keep(|i, j| i <= j),
            Dense::random::<f32>(2, [n, 65], 1.0),
        );
        let (narrow, wide) = (
            host.csr::<f32>(&sparse),
            Solvable::new(&sparse, &host.t(), 1),
        );
        testing::simulator::detect_races(1);
        for (a, order) in [narrow.view(), wide.view().t()].into_iter().zip(ORDERS) {
            let solver = sparse.triangular_solver(a, Triangle::Upper, Diagonal::Stored);
            let mut x = b.upload::<f32>(&sparse, order);
            (solver.unwrap().unwrap().solve_matrix(1.0, a, x.view_mut())).unwrap();
            upper.times(&x.download()).assert_near::<f32>(&b, "solve");
        }
        // The other kernels wait for each other by flags, which looks like a race.
        let mut races = testing::simulator::races();
        races.retain(|it| it.contains("csrsm"));
        assert_eq!(races, [""; 0]);
    });
}
