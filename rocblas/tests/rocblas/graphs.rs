//! Products that a graph replays.

use fastrand::Rng;
use hip::{Graph, NodeKind};
use rocblas::{Blas, Complex64};

use crate::support::{TestMatrix, blas, random};

type Matrices = [TestMatrix<f64>; 3];

fn matrices(blas: &Blas, rng: &mut Rng) -> Matrices {
    [[19, 70], [70, 23], [19, 23]].map(|shape| TestMatrix::new(blas.stream(), rng, shape, true))
}

/// Gives A new contents, and checks that a launch then makes C the product.
fn assert_replays(graph: &Graph, [a, b, c]: &mut Matrices, rng: &mut Rng) {
    a.host.fill_with(|| random(rng));
    graph
        .stream()
        .copy_from_host(&a.host, &mut a.buffer)
        .unwrap();
    graph.launch().unwrap();
    c.host = c.buffer.to_vec().unwrap();
    for i in 0..c.shape[0] {
        for j in 0..c.shape[1] {
            let wanted: Complex64 = (0..a.shape[1]).map(|k| a.at(i, k) * b.at(k, j)).sum();
            assert!((c.at(i, j) - wanted).norm() < 1e-12, "at {i}, {j}");
        }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_gemm_replays_after_its_handle_is_dropped() {
    let (blas, rng) = (blas(), &mut Rng::with_seed(1));
    let mut matrices = matrices(&blas, rng);
    let [a, b, c] = &mut matrices;
    let gemm = || blas.gemm(1.0, a.view(), b.view(), 0.0, c.view_mut());
    let (graph, ()) = blas.stream().capture(gemm).unwrap();
    drop(blas);
    assert_replays(&graph, &mut matrices, rng);
    assert_replays(&graph, &mut matrices, rng);

    let kind = graph.kind(*graph.nodes().unwrap().last().unwrap()).unwrap();
    assert!(
        matches!(&kind, NodeKind::Kernel { name, .. } if !name.is_empty()),
        "{kind:?}"
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn gemms_of_two_handles_are_branches_of_a_built_graph() {
    let (first, rng) = (blas(), &mut Rng::with_seed(2));
    let stream = first.stream().clone();
    let mut builder = stream.graph_builder().unwrap();
    let products = [first, Blas::new(&stream).unwrap()].map(|blas| {
        let [a, b, mut c] = matrices(&blas, rng);
        let gemm = || blas.gemm(1.0, a.view(), b.view(), 0.0, c.view_mut());
        builder.capture(gemm).unwrap();
        [a, b, c]
    });
    let graph = builder.build().unwrap();
    let fork = graph.roots().unwrap()[0];
    assert_eq!(graph.dependents(fork).unwrap().len(), 2);
    for mut matrices in products {
        assert_replays(&graph, &mut matrices, rng);
    }
}
