//! Streams, graphs, and the other kinds of memory.

use fastrand::Rng;
use hip::{PinnedBuffer, SliceMut};
use ops::prelude::*;
use testing::exact_stream;

use crate::support::assert_same;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn work_goes_to_the_stream_that_the_rule_names() {
    let [first, second] = [(); 2].map(|()| exact_stream());
    let (weights, x) = (
        first.upload(&[1, 2]).unwrap().freeze().unwrap(),
        second.upload(&[10, 20]).unwrap(),
    );
    second.set_strict(true);
    let sum = (&weights + &x).eval().unwrap();
    assert_eq!(
        (sum.stream(), sum.to_vec().unwrap()),
        (&second, vec![11, 22])
    );
    second.set_strict(false);

    let mut y = first.zeros(2).unwrap();
    y.assign(&sum + &x).unwrap();
    assert_eq!((first.fence_count(), second.fence_count()), (1, 0));
    y.assign((&sum + &x).on(&second)).unwrap();
    assert_eq!(
        (second.fence_count(), y.to_vec().unwrap()),
        (1, vec![21, 42])
    );

    let mut pinned = PinnedBuffer::<i64>::zeros(1).unwrap();
    SliceMut::from(&mut pinned).assign(x.sum()).unwrap();
    assert_eq!(second.download(&pinned).unwrap(), [30]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn operands_on_slow_streams_are_waited_for() {
    testing::in_own_process(|| {
        let streams = [(); 3].map(|()| exact_stream());
        let [mut a, mut b, mut c] = [0, 1, 2].map(|at| streams[at].filled(5000, 1u32).unwrap());
        testing::simulator::set_delay(200, 3000, 1);
        let mut wanted = vec![1u32; 5000];
        for _ in 0..4 {
            b.assign(&a + &a).unwrap();
            c.assign(b.cumsum()).unwrap();
            a.assign(&c + &c).unwrap();
            let sums = wanted.iter().scan(0u32, |sum, x| {
                *sum = sum.wrapping_add(x.wrapping_mul(4));
                Some(*sum)
            });
            wanted = sums.collect();
        }
        assert_same(&a.to_vec().unwrap(), &wanted);
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_graph_replays_each_kind_of_operation() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(1));
    let mut x = stream.zeros::<u32>(20_000).unwrap();
    let [mut sorted, mut sums, mut distinct] =
        [(); 3].map(|()| stream.zeros::<u32>(20_000).unwrap());
    let (mut total, mut count, mut bins) = (
        stream.alloc(1).unwrap(),
        stream.alloc(1).unwrap(),
        stream.alloc(2).unwrap(),
    );
    let record = || {
        sorted.assign((&x + &x).sort())?;
        sums.assign(sorted.cumsum())?;
        total.assign(x.sum())?;
        bins.assign(x.histogram(2, 0.0..=1000.0))?;
        x.unique().write_to(&mut distinct, &mut count)
    };
    let (graph, ()) = stream.capture(record).unwrap();
    for most in [1000, 700] {
        let mut host = Vec::from_iter((0..20_000).map(|_| random.u32(..most)));
        stream.copy_from_host(&host, &mut x).unwrap();
        graph.launch().unwrap();
        host.sort_unstable();
        assert_same(
            &sorted.to_vec().unwrap(),
            &Vec::from_iter(host.iter().map(|x| 2 * x)),
        );
        let (sum, low) = (
            host.iter().sum::<u32>(),
            host.partition_point(|&x| x < 500) as i64,
        );
        assert_eq!(
            (sums.to_vec().unwrap()[19_999], total.to_vec().unwrap()),
            (2 * sum, vec![sum.into()])
        );
        assert_eq!(bins.to_vec().unwrap(), [low, 20_000 - low]);
        host.dedup();
        assert_eq!(count.to_vec().unwrap(), [host.len() as i64]);
        assert_same(&distinct.to_vec().unwrap()[..host.len()], &host);
    }
}
