//! Filters and histograms.

use fastrand::Rng;
use ops::prelude::*;
use testing::{exact_stream, hard};

use crate::support::{Twin, assert_same, small};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn a_filter_keeps_the_order() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(1));
    for (len, limit) in [(2, 0), (2047, -99), (2049, 99), (70_001, 0)] {
        let host = Vec::from_iter((0..len).map(|_| small(&mut random)));
        let (x, mut count) = (stream.upload(&host).unwrap(), stream.alloc(1).unwrap());
        let mut wanted = Vec::from_iter(host.iter().filter(|&&x| x <= limit).map(|x| x * 2));
        let chosen = (&x * 2).filter(x.less_equal(limit));
        assert_same(&chosen.eval().unwrap().to_vec().unwrap(), &wanted);

        let mut room = stream.filled(len, 777).unwrap();
        chosen.write_to(&mut room, &mut count).unwrap();
        assert_eq!(count.to_vec().unwrap(), [wanted.len() as i64]);
        wanted.resize(len, 777);
        assert_same(&room.to_vec().unwrap(), &wanted);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_filter_goes_through_a_view_in_row_major_order() {
    let x = Twin::new(&exact_stream(), &mut Rng::with_seed(5), &[40, 3, 30], small);
    let wanted = Vec::from_iter(x.on_host().iter().copied().filter(|&x| x > 10));
    assert_eq!(
        x.view()
            .filter(x.view().greater(10))
            .eval()
            .unwrap()
            .to_vec()
            .unwrap(),
        wanted
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn values_fall_between_numpys_edges() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(2));
    for (bins, low, high) in [
        (1, 0.0, 1.0),
        (10, 0.0, 1.0),
        (255, -0.7, 1e3),
        (8192, 1e9, 1e9 + 0.3),
        (20_000, -1.0, 2.0),
    ] {
        let edges =
            Vec::from_iter((0..bins).map(|bin| low + bin as f64 * ((high - low) / bins as f64)));
        let mut host = Vec::from_iter(
            edges
                .iter()
                .chain([&high])
                .flat_map(|&it: &f64| [it.next_down(), it, it.next_up()]),
        );
        host.extend((0..20_000).map(|_| low + (high - low) * (1.2 * random.f64() - 0.1)));
        host.extend(hard::SPECIALS.into_iter().chain([0.3, 0.6, 0.7]));
        let mut wanted = vec![0; bins];
        for x in host.iter().filter(|x| (low..=high).contains(x)) {
            wanted[edges.partition_point(|edge| edge <= x) - 1] += 1;
        }
        assert_same(
            &stream
                .upload(&host)
                .unwrap()
                .histogram(bins, low..=high)
                .to_host()
                .unwrap(),
            &wanted,
        );
    }
    assert_eq!(
        stream
            .zeros::<f64>(0)
            .unwrap()
            .histogram(2, 0.0..=1.0)
            .to_host()
            .unwrap(),
        [0, 0]
    );
}
