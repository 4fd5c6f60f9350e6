//! Grouped products.

use fastrand::Rng;
use hipblaslt::{Activation, ErrorKind, Order};
use testing::assert_refused;

use crate::case::{Operand, handle};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_group_of_rows_has_its_own_matrix_and_bias() {
    let (lt, rng) = (handle(), &mut Rng::with_seed(6));
    let (stream, rows) = (lt.stream(), [3, 0, 33, 1]);
    let group_of = |i| [3, 3, 36].iter().filter(|end| i >= **end).count();
    for [n, k] in [[21, 17], [2, 0], [0, 2]] {
        let a = Operand::<f32>::new(stream, rng, [37, k], Order::RowMajor, 1);
        let b = Operand::<f32>::new(stream, rng, [k, n], Order::ColumnMajor, 4);
        let [c, mut d] =
            [(); 2].map(|()| Operand::<f32>::new(stream, rng, [37, n], Order::RowMajor, 1));
        let bias = Operand::<f32>::line(stream, rng, 4 * n);
        (lt.matmul(a.view(), b.view(), d.view_mut())
            .alpha(2.0)
            .plus(0.5, c.view()))
        .bias_per_column(&bias.buffer)
        .activation(Activation::Relu)
        .run_groups(&rows)
        .unwrap();
        d.assert_is("groups", |_, i, j| {
            let dot: f64 = (0..k)
                .map(|l| a.at(0, i, l) * b.at(group_of(i), l, j))
                .sum();
            (2.0 * dot + 0.5 * c.at(0, i, j) + bias.at(0, 0, group_of(i) * n + j)).max(0.0)
        });
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn groups_must_fit() {
    let (lt, rng) = (handle(), &mut Rng::with_seed(6));
    let [a, b, mut d] = [1, 2, 1]
        .map(|count| Operand::<f32>::new(lt.stream(), rng, [4, 4], Order::RowMajor, count));
    let line = Operand::<f32>::line(lt.stream(), rng, 4);
    for (rows, words) in [
        (&[1, 2][..], "the groups have 3 rows, but A has 4"),
        (&[usize::MAX, 5], "but A has 4"),
        (&[4], "there are 1 groups, but B is a batch of 2"),
        (&[1, 3], "has 4 elements, where 8 are needed"),
    ] {
        let product = lt
            .matmul(a.view(), b.view(), d.view_mut())
            .bias_per_column(&line.buffer);
        assert_refused(product.run_groups(rows), ErrorKind::InvalidArgument, words);
    }
    let product = lt
        .matmul(a.view(), b.view(), d.view_mut())
        .alpha_per_column(&line.buffer);
    assert_refused(
        product.run_groups(&[1, 3]),
        ErrorKind::NotSupported,
        "takes only",
    );
}
