//! Ranks that make different calls, under default settings.

use rccl::{Collectives, Error, Reduction::Sum};

use crate::collectives::check_all;
use crate::support::{
    config, connect, connected_pair, on_threads, passes_again_with, streams, turn,
};

#[track_caller]
fn assert_mismatch(outcome: rccl::Result<()>, words: &str) {
    let error = outcome.unwrap_err();
    let is_mismatch = matches!(error, Error::Mismatch { .. });
    assert!(is_mismatch && error.to_string().contains(words), "{error}");
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn the_later_rank_queues_nothing_and_the_earlier_one_is_aborted() {
    let _turn = turn();
    let ranks = connected_pair();
    let mut data = [0, 1].map(|rank| ranks[rank].stream().filled(4096, 1.0f32).unwrap());
    // It does not wait for its peer.
    ranks[0].all_reduce_in_place(&mut data[0], Sum).unwrap();
    let later = ranks[1].all_reduce_in_place(data[1].slice_mut(..8).unwrap(), Sum);
    assert_mismatch(later, "rank 0 called all_reduce(4096 out");
    assert_eq!(data[1].to_vec().unwrap(), [1.0; 4096]);

    let read = data[0].to_vec().unwrap_err().to_string();
    assert!(read.contains("rank 1 called all_reduce(8 out"), "{read}");
    assert_mismatch(ranks[0].synchronize(), "rank 1 called all_reduce(8 out");
    assert!(matches!(ranks[0].synchronize(), Err(Error::Aborted)));
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn a_group_whose_messages_would_pair_up_wrongly_moves_nothing() {
    let _turn = turn();
    let ranks = config().connect_all(&streams(2)).unwrap();
    let zeros = |rank: usize, len| ranks[rank].stream().zeros::<u8>(len).unwrap();
    let (long, mut room) = (zeros(0, 999), zeros(1, 999));
    let (part, mut whole) = (zeros(0, 1), zeros(1, 2));
    let outcome = rccl::group(|group| {
        group.on(&ranks[0]).send(&long, 1)?;
        group.on(&ranks[0]).gather(&part, None, 1)?;
        group.on(&ranks[1]).gather_in_place(&mut whole, 1)?;
        group.on(&ranks[1]).receive(&mut room, 0)
    });
    assert_mismatch(outcome, "but rank 0 called send(999 out");
    assert_eq!(whole.to_vec().unwrap(), [0; 2]);
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn graphs_are_compared_at_each_launch() {
    let _turn = turn();
    let ranks = connected_pair();
    let mut data = [0, 1].map(|rank| ranks[rank].stream().filled(8, 1.0f32).unwrap());
    let mut graph = |rank: usize, len| {
        let record = || ranks[rank].all_reduce_in_place(data[rank].slice_mut(..len)?, Sum);
        ranks[rank].stream().capture(record).unwrap().0
    };
    let [first, second, shorter] = [graph(0, 8), graph(1, 8), graph(1, 4)];
    first.launch().and(second.launch()).unwrap();
    assert_eq!(data[0].to_vec().unwrap(), [2.0; 8]);

    first.launch().unwrap();
    let error = shorter.launch().unwrap_err().to_string();
    assert!(error.contains("rank 0 called all_reduce(8 out"), "{error}");
    assert!(data[0].to_vec().is_err());
    assert_mismatch(ranks[0].synchronize(), "rank 1 called all_reduce(4 out");
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test --full`"]
fn ranks_without_shared_memory_compare_through_rccl() {
    if passes_again_with("NCCL_SHM_DISABLE", "1") {
        return;
    }
    // The first to find it aborts its neighbour.
    let assert_found = |outcomes: Vec<rccl::Result<()>>, words| {
        let found = outcomes
            .into_iter()
            .filter(|it| !matches!(it, Err(Error::Aborted)));
        assert!(found.map(|it| assert_mismatch(it, words)).count() > 0);
    };
    let ranks = config().connect_all(&streams(2)).unwrap();
    let mut data = on_threads(&ranks, |rank| {
        check_all(rank).unwrap();
        let mut data = rank.stream().filled(8, 1.0f32).unwrap();
        let record = || rank.all_reduce_in_place(&mut data, Sum);
        rank.stream().capture(record).unwrap().0.launch().unwrap();
        data
    });
    let outcomes = on_threads(ranks.iter().zip(&mut data), |(rank, data)| {
        match rank.rank() {
            0 => rank.send(&*data, 1),
            _ => rank.receive(data.slice_mut(1..)?, 0),
        }
    });
    assert_found(outcomes, "receive(0 out and 28 in");
    assert_eq!(data[1].to_vec().unwrap(), [2.0; 8]);

    let outcomes = on_threads(config().connect_all(&streams(2)).unwrap(), |rank| {
        rank.broadcast_in_place(&mut rank.stream().zeros::<f32>(8)?, rank.rank())
    });
    assert_found(outcomes, "root 1");
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn trusted_calls_are_not_compared() {
    let _turn = turn();
    // SAFETY: the ranks' calls differ only in a way that RCCL does not see.
    let ranks = unsafe { config().trust_calls() }
        .connect_all(&streams(2))
        .unwrap();
    connect(&ranks);
    let part = ranks[0].stream().filled(1, 7u8).unwrap();
    let mut whole = ranks[1].stream().zeros::<u8>(2).unwrap();
    let outcome = rccl::group(|group| {
        group.on(&ranks[0]).send(&part, 1)?;
        group.on(&ranks[1]).gather_in_place(&mut whole, 1)
    });
    outcome.unwrap();
    assert_eq!(whole.to_vec().unwrap(), [7, 0]);
}
