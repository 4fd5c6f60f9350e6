//! Ranks that do not do their part.

use std::thread;
use std::time::Duration;

use rccl::{Collectives, Communicator, Error, ErrorKind, Reduction::Sum, UniqueId};

use crate::support::{config, connect, connected_pair, streams, turn};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_rank_that_never_joins_is_a_timeout() {
    let _turn = turn();
    let config = config().timeout(Duration::from_secs(2));
    let joined = config.join(&streams(1)[0], UniqueId::new().unwrap(), 0, 2);
    assert_eq!(
        joined.unwrap_err().to_string(),
        "join: the other ranks did not do their part within 2s"
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn rccls_own_failure_comes_with_its_words() {
    let _turn = turn();
    let outcome = config().network("pigeon").connect_all(&streams(1));
    let error = outcome.unwrap_err();
    let is_call = matches!(error, Error::Call { status, .. } if error.status() == Some(status));
    assert!(
        is_call && error.to_string().contains("NET plugin"),
        "{error}"
    );
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn a_rank_that_skips_a_collective_is_a_timeout_that_frees_the_stream() {
    let _turn = turn();
    let ranks = connected_pair();
    let (rank, stream) = (&ranks[0], ranks[0].stream());
    let mut data = stream.zeros::<f32>(8).unwrap();
    rank.all_reduce_in_place(&mut data, Sum).unwrap();
    let error = rank.synchronize_timeout(Duration::from_millis(300));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::TimedOut);

    assert!(matches!(rank.synchronize(), Err(Error::Aborted)));
    let again = rank.all_reduce_in_place(&mut data, Sum);
    assert!(matches!(again, Err(Error::Aborted)));
    assert_eq!(data.to_vec().unwrap_err().kind(), ErrorKind::TimedOut);
    stream.fill(&mut data, 2.0).unwrap();
    assert_eq!(data.to_vec().unwrap(), [2.0; 8]);
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn an_abort_gets_past_a_wait_that_holds_the_stream() {
    let _turn = turn();
    let ranks = connected_pair();
    let (rank, stream) = (&ranks[0], ranks[0].stream());
    let (mut data, mut later) = (
        stream.zeros::<f32>(8).unwrap(),
        stream.zeros::<f32>(8).unwrap(),
    );
    rank.all_reduce_in_place(&mut data, Sum).unwrap();
    stream.fill(&mut later, 1.0).unwrap();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| stream.synchronize());
        thread::sleep(Duration::from_millis(300));
        rank.abort();
        assert!(waiter.join().unwrap().is_err());
    });
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn another_thread_can_abort_a_wait_for_a_graph() {
    let _turn = turn();
    let ranks = connected_pair();
    let (rank, stream) = (&ranks[0], ranks[0].stream());
    let mut data = stream.zeros::<f32>(8).unwrap();
    let record = || rank.all_reduce_in_place(&mut data, Sum);
    let (graph, ()) = stream.capture(record).unwrap();
    graph.launch().unwrap();

    let handle = rank.abort_handle();
    let watchdog = thread::spawn(move || {
        thread::sleep(Duration::from_millis(300));
        handle.abort();
    });
    assert!(matches!(rank.synchronize(), Err(Error::Aborted)));
    watchdog.join().unwrap();
    stream.synchronize().unwrap();
    for error in [data.to_vec().unwrap_err(), graph.launch().unwrap_err()] {
        assert!(error.to_string().contains("has been aborted"), "{error}");
    }
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test --full`"]
fn a_plain_read_meets_the_deadline_and_gets_nothing_that_the_collective_led_to() {
    let _turn = turn();
    let ranks = config()
        .timeout(Duration::from_secs(20))
        .connect_all(&streams(2))
        .unwrap();
    connect(&ranks);
    let (rank, stream) = (&ranks[0], ranks[0].stream());
    let mut data = stream.filled(16, 1.0f32).unwrap();
    rank.all_reduce_in_place(data.slice_mut(..8).unwrap(), Sum)
        .unwrap();
    let derived = stream
        .device()
        .create_stream()
        .unwrap()
        .duplicate(&data)
        .unwrap();
    for error in [derived.to_vec().unwrap_err(), data.to_vec().unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::TimedOut, "{error}");
    }
    assert!(matches!(rank.synchronize(), Err(Error::TimedOut { .. })));
    assert_eq!(data.slice(8..).unwrap().to_vec().unwrap(), [1.0; 8]);
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn another_thread_can_abort_a_call_that_blocks() {
    type Blocking = fn(&Communicator) -> rccl::Result<()>;
    let calls: [Blocking; 2] = [
        |rank| rank.send(&rank.stream().zeros::<f32>(8)?, 1),
        |rank| rank.split(Some(0), 0).map(drop),
    ];
    let _turn = turn();
    for call in calls {
        let ranks = config().connect_all(&streams(2)).unwrap();
        let outcome = thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(500));
                ranks[0].abort();
            });
            call(&ranks[0]).and_then(|()| ranks[0].synchronize())
        });
        assert!(matches!(outcome, Err(Error::Aborted)), "{outcome:?}");
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn dropping_an_aborted_rank_does_not_wait_for_other_work_on_its_stream() {
    let _turn = turn();
    let rank = config().connect_all(&streams(1)).unwrap().remove(0);
    let stream = rank.stream().clone();
    let mut data = stream.zeros::<f32>(8).unwrap();
    rank.all_reduce_in_place(&mut data, Sum).unwrap();
    rank.abort();

    let gate = hip::Semaphore::new(stream.device()).unwrap();
    stream.wait_until(&gate, 1).unwrap();
    drop(rank);
    assert!(!stream.is_idle().unwrap());
    gate.set(1).unwrap();
    stream.synchronize().unwrap();
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn one_thread_that_drives_two_ranks_without_a_group_meets_its_deadline() {
    let _turn = turn();
    let ranks = config()
        .timeout(Duration::from_secs(20))
        .connect_all(&streams(2))
        .unwrap();
    let mut data = [0, 1].map(|rank| ranks[rank].stream().zeros::<f32>(8).unwrap());
    let sent = ranks[0].send(&data[0], 1);
    let outcome = sent.and_then(|()| ranks[1].receive(&mut data[1], 0));
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::TimedOut);
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn a_rank_that_is_dropped_keeps_the_memory_that_its_neighbour_writes_to() {
    let _turn = turn();
    let mut ranks = connected_pair();
    drop(ranks.pop());
    let mut data = ranks[0].stream().zeros::<f32>(4096).unwrap();
    ranks[0].all_reduce_in_place(&mut data, Sum).unwrap();
    let error = ranks[0].synchronize_timeout(Duration::from_secs(1));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::TimedOut);
    ranks[0].stream().synchronize().unwrap();
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn an_abort_takes_along_a_neighbour_whose_kernel_is_still_to_write_to_it() {
    let _turn = turn();
    let ranks = connected_pair();
    let stream = ranks[0].stream();
    let (mut data, gate) = (
        stream.zeros::<f32>(4096).unwrap(),
        hip::Semaphore::new(stream.device()).unwrap(),
    );
    stream.wait_until(&gate, 1).unwrap();
    ranks[0].all_reduce_in_place(&mut data, Sum).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| ranks[1].abort());
        // RCCL looks twice a second for buffers to free.
        thread::sleep(Duration::from_millis(1500));
        gate.set(1).unwrap();
    });
    assert!(matches!(ranks[0].synchronize(), Err(Error::Aborted)));
    stream.synchronize().unwrap();
}
