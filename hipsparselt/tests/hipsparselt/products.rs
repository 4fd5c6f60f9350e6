//! Products of small whole numbers, whose sums are exact.

use hipsparselt::Order::{ColumnMajor, RowMajor};
use hipsparselt::{F8E4M3, F8E5M2, MatmulInput, Result, SparseLt, View, bf16, f16};

use crate::case::{Number, ORDERS, Operand, dense, handle, sparse};

fn dot(k: usize, member: usize, i: usize, j: usize) -> f32 {
    (0..k).map(|l| sparse(0, i, l) * dense(member, l, j)).sum()
}

/// The bits of `orders` are those of A, B and D.
fn check<T, D>(lt: &SparseLt, [count, m, n, k]: [usize; 4], orders: usize) -> Result<()>
where
    T: Number + MatmulInput<D, Bias: Number>,
    D: Number,
{
    let (stream, order) = (lt.stream(), |bit: usize| ORDERS[orders >> bit & 1]);
    let what = format!("{count} of {m}x{n}x{k} in orders {orders}");
    let a = lt.compress(Operand::<T>::new(stream, [1, m, k], order(0), sparse).view())?;
    assert_eq!(a.shape(), [m, k]);
    assert!(a.size_in_bytes() <= m * k * size_of::<T>() / 2 + m * k / 8 + 256);
    let b = Operand::<T>::new(stream, [count, k, n], order(1), dense);
    let mut d = Operand::<D>::new(stream, [count, m, n], order(2), |_, _, _| f32::NAN);
    lt.matmul(&a, b.view(), d.view_mut())
        .accumulate(-0.0)
        .run()?;
    d.assert_is(&what, |member, i, j| dot(k, member, i, j));

    let c = Operand::<D>::new(stream, [1, m, n], order(2), dense);
    // The second bias has another address than the one that the plan was made with.
    let biases = [1, 2].map(|seed| {
        (
            seed,
            Vec::from_iter((0..m).map(|i| T::Bias::narrow(dense(seed, i, 0)))),
        )
    });
    for (seed, bias) in &biases.map(|(seed, bias)| (seed, stream.upload(&bias).unwrap())) {
        lt.matmul(&a, b.view(), d.view_mut())
            .alpha(3.0)
            .plus(-2.0, c.view())
            .bias_per_row(bias)
            .run()?;
        d.assert_is(&what, |member, i, j| {
            3.0 * dot(k, member, i, j) - 2.0 * dense(0, i, j) + dense(*seed, i, 0)
        });
    }

    let factors = stream.upload(&Vec::from_iter((0..m).map(|i| dense(3, i, 0) / 2.0)))?;
    (lt.matmul(&a, b.view(), d.view_mut())
        .alpha_per_row(&factors))
    .plus(2.0, c.view())
    .run()?;
    d.assert_is(&format!("{what}, with alphas"), |member, i, j| {
        dense(3, i, 0) / 2.0 * dot(k, member, i, j) + 2.0 * dense(0, i, j)
    });
    let short = lt
        .matmul(&a, b.view(), d.view_mut())
        .alpha_per_row(factors.slice(1..)?);
    testing::assert_refused(
        short.run(),
        hipsparselt::ErrorKind::InvalidArgument,
        "the vector of alphas has",
    );
    Ok(())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn a_linear_layer_matches_the_cpu() -> Result<()> {
    let lt = handle();
    check::<f16, f16>(&lt, [2, 24, 40, 72], 6)?;
    check::<i8, i8>(&lt, [1, 16, 48, 80], 6)
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test --full`"]
fn every_type_order_and_edge_matches_the_cpu() -> Result<()> {
    let lt = handle();
    for orders in 0..8 {
        for shape in [[1, 8, 8, 8], [2, 72, 24, 264]] {
            check::<f16, f16>(&lt, shape, orders)?;
            check::<bf16, bf16>(&lt, shape, orders)?;
        }
        for shape in [[1, 16, 16, 16], [2, 80, 48, 272]] {
            check::<i8, i8>(&lt, shape, orders)?;
            check::<i8, f16>(&lt, shape, orders)?;
            check::<i8, bf16>(&lt, shape, orders)?;
        }
    }
    check::<f16, f16>(&lt, [1, 8, 8, 4104], 6)
}

#[test]
#[ignore = "needs gfx950: run `cargo xtask test`"]
fn floats_of_8_bits_match_the_cpu() -> Result<()> {
    let lt = handle();
    for orders in 0..8 {
        check::<F8E4M3, f32>(&lt, [2, 48, 16, 144], orders)?;
        check::<F8E5M2, f32>(&lt, [1, 16, 16, 16], orders)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn special_values_and_factors() -> Result<()> {
    let lt = handle();
    let (stream, shape) = (lt.stream(), [1, 16, 16]);
    let b = Operand::<f16>::new(stream, shape, ColumnMajor, dense);
    for special in testing::hard::SPECIALS.into_iter().chain([6e-8, 65504.0]) {
        let special = f16::from_f64(special).to_f32();
        let weight = |_, i, j| {
            if i != 3 {
                sparse(0, i, j)
            } else if j == 7 {
                special
            } else {
                0.0
            }
        };
        let a = lt.compress(Operand::<f16>::new(stream, shape, RowMajor, weight).view())?;
        let mut d = Operand::<f16>::new(stream, shape, ColumnMajor, dense);
        lt.matmul(&a, b.view(), d.view_mut())
            .alpha(0.0)
            .accumulate(2.0)
            .run()?;
        d.assert_is("an alpha of zero", |_, i, j| 2.0 * dense(0, i, j));
        lt.matmul(&a, b.view(), d.view_mut()).run()?;
        d.assert_is(&format!("{special}"), |_, i, j| {
            (0..16).map(|l| weight(0, i, l) * dense(0, l, j)).sum()
        });
    }
    Ok(())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn each_kernel_a_search_and_a_graph_give_the_product() -> Result<()> {
    let lt = handle();
    let (stream, shape) = (lt.stream(), [1, 16, 16]);
    let a = lt.compress(Operand::<f16>::new(stream, shape, RowMajor, sparse).view())?;
    let [b, mut d] = [(); 2].map(|()| Operand::<f16>::new(stream, shape, ColumnMajor, dense));
    let mut product = lt.matmul(&a, b.view(), d.view_mut()).accumulate(1.0);
    let count = product.kernel_count()?;
    assert!(count > 0 && product.run_with(count).is_err());
    (0..count).try_for_each(|kernel| product.run_with(kernel))?;
    product.search()?;
    product.run()?;
    let (graph, ()) =
        stream.capture(|| lt.matmul(&a, b.view(), d.view_mut()).accumulate(1.0).run())?;
    drop(a);
    (0..2).try_for_each(|_| graph.launch())?;
    d.assert_is("the sum", |_, i, j| {
        dense(0, i, j) + (count + 3) as f32 * dot(16, 0, i, j)
    });
    Ok(())
}

/// What `Pruning::Rows` leaves of `dense`.
fn pruned(member: usize, i: usize, j: usize) -> f32 {
    let mut four = [0, 1, 2, 3].map(|step| j / 4 * 4 + step);
    four.sort_by_key(|&l| -dense(member, i, l).abs() as i32);
    if four[..2].contains(&j) {
        dense(member, i, j)
    } else {
        0.0
    }
}

fn check_pruning<T, D>(lt: &SparseLt, [members, m, n, k]: [usize; 4], orders: usize) -> Result<()>
where
    T: Number + MatmulInput<D>,
    D: Number,
{
    let (stream, order) = (lt.stream(), |bit: usize| ORDERS[orders >> bit & 1]);
    let a = Operand::<T>::new(stream, [members, m, k], order(0), dense);
    let b = Operand::<T>::new(stream, [3, k, n], order(1), dense);
    let mut d = Operand::<D>::new(stream, [3, m, n], order(2), |_, _, _| f32::NAN);
    lt.prune_and_matmul(a.view(), b.view(), d.view_mut())
        .run()?;
    d.assert_is(
        &format!("{members} of A in orders {orders}"),
        |member, i, j| {
            (0..k)
                .map(|l| pruned(member % members, i, l) * dense(member, l, j))
                .sum()
        },
    );
    a.assert_is("the dense matrix", dense);
    Ok(())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn dense_weights_are_pruned_in_each_run() -> Result<()> {
    let lt = handle();
    check_pruning::<f16, f16>(&lt, [3, 24, 8, 72], 6)?;
    check_pruning::<i8, i8>(&lt, [1, 16, 16, 80], 6)?;

    let (stream, shape) = (lt.stream(), [1, 16, 16]);
    let mut a = stream.zeros::<f16>(256)?;
    let [b, mut d] = [(); 2].map(|()| Operand::<f16>::new(stream, shape, ColumnMajor, dense));
    let (graph, ()) = stream.capture(|| {
        lt.prune_and_matmul(a.row_major(16, 16)?, b.view(), d.view_mut())
            .run()
    })?;
    for step in 1..3 {
        let weights = (0..256).map(|at| f16::from_f32(dense(step, at / 16, at % 16)));
        stream.copy_from_host(&Vec::from_iter(weights), &mut a)?;
        graph.launch()?;
        d.assert_is("a replay", |_, i, j| {
            (0..16).map(|l| pruned(step, i, l) * dense(0, l, j)).sum()
        });
    }
    let two = a.row_major(8, 16)?.batched(2, 128)?;
    testing::assert_refused(
        lt.prune_and_matmul(two, b.view(), d.view_mut()).run(),
        hipsparselt::ErrorKind::InvalidArgument,
        "A is a batch of 2, not of 1",
    );
    Ok(())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test --full`"]
fn dense_weights_are_pruned_in_every_order() -> Result<()> {
    let lt = handle();
    for orders in 0..8 {
        check_pruning::<f16, f16>(&lt, [1, 8, 8, 8], orders)?;
        check_pruning::<bf16, bf16>(&lt, [3, 72, 24, 136], orders)?;
        check_pruning::<i8, i8>(&lt, [3, 48, 16, 144], orders)?;
    }
    Ok(())
}
