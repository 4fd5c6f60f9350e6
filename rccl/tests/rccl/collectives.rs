//! Every operation puts the right elements in the right places.

use hip::Buffer;
use rccl::{Collectives, Communicator, Reduction::Sum, Result};

use crate::support::{config, on_threads, passes_again_with, streams, sums, values, with_pair};

const PART: usize = 67;

#[track_caller]
fn assert_holds(rank: &Communicator, buffer: &Buffer<i32>, expected: &[i32]) {
    rank.synchronize().unwrap();
    assert_eq!(buffer.to_vec().unwrap(), expected, "{rank:?}");
}

/// Runs each collective from one buffer to another, and in place.
pub(crate) fn check_all(rank: &Communicator) -> Result<()> {
    let (me, count, stream) = (rank.rank(), rank.rank_count(), rank.stream());
    let (whole, own_part, root) = (PART * count, me * PART..(me + 1) * PART, count - 1);
    let mine = |len| stream.upload(&values(me, len));
    let blank = |len| stream.filled(len, i32::MIN);
    let total = sums(0..count, whole);
    let gathered: Vec<_> = (0..count).flat_map(|rank| values(rank, PART)).collect();
    let (source, part) = (mine(whole)?, mine(PART)?);

    let (mut target, mut data) = (blank(whole)?, mine(whole)?);
    rank.all_reduce(&source, &mut target, Sum)?;
    rank.all_reduce_in_place(&mut data, Sum)?;
    assert_holds(rank, &target, &total);
    assert_holds(rank, &data, &total);

    let (mut target, mut data) = (blank(whole)?, mine(whole)?);
    rank.reduce(
        &source,
        (me == root).then(|| target.as_slice_mut()),
        Sum,
        root,
    )?;
    rank.reduce_in_place(&mut data, Sum, root)?;
    if me == root {
        assert_holds(rank, &target, &total);
        assert_holds(rank, &data, &total);
    } else {
        assert_holds(rank, &data, &values(me, whole));
    }

    let (mut target, mut data) = (blank(whole)?, mine(whole)?);
    rank.broadcast((me == root).then(|| source.as_slice()), &mut target, root)?;
    rank.broadcast_in_place(&mut data, 0)?;
    assert_holds(rank, &target, &values(root, whole));
    assert_holds(rank, &data, &values(0, whole));

    let (mut target, mut data) = (blank(whole)?, blank(whole)?);
    stream.copy(&part, data.slice_mut(own_part.clone())?)?;
    rank.all_gather(&part, &mut target)?;
    rank.all_gather_in_place(&mut data)?;
    assert_holds(rank, &target, &gathered);
    assert_holds(rank, &data, &gathered);

    let (mut target, mut data, mut expected) = (blank(PART)?, mine(whole)?, values(me, whole));
    rank.reduce_scatter(&source, &mut target, Sum)?;
    rank.reduce_scatter_in_place(&mut data, Sum)?;
    expected[own_part.clone()].copy_from_slice(&total[own_part.clone()]);
    assert_holds(rank, &target, &total[own_part.clone()]);
    assert_holds(rank, &data, &expected);

    let (mut target, mut data) = (blank(whole)?, mine(PART)?);
    if me == root {
        data = blank(whole)?;
        stream.copy(&part, data.slice_mut(own_part.clone())?)?;
    }
    rank.gather(&part, (me == root).then(|| target.as_slice_mut()), root)?;
    rank.gather_in_place(&mut data, root)?;
    if me == root {
        assert_holds(rank, &target, &gathered);
        assert_holds(rank, &data, &gathered);
    }

    let mut target = blank(PART)?;
    let mut data = if me == root { mine(whole) } else { blank(PART) }?;
    rank.scatter((me == root).then(|| source.as_slice()), &mut target, root)?;
    rank.scatter_in_place(&mut data, root)?;
    let roots = values(root, whole);
    let scattered = &roots[own_part.clone()];
    assert_holds(rank, &target, scattered);
    assert_holds(rank, &data, if me == root { &roots } else { scattered });

    let (mut target, mut data) = (blank(whole)?, mine(whole)?);
    rank.all_to_all(&source, &mut target)?;
    rank.all_to_all_in_place(&mut data)?;
    let part_from = |rank| values(rank, whole)[own_part.clone()].to_vec();
    let transposed: Vec<_> = (0..count).flat_map(part_from).collect();
    assert_holds(rank, &target, &transposed);
    assert_holds(rank, &data, &transposed);

    let (mut target, previous) = (blank(PART)?, (me + count - 1) % count);
    rccl::group(|group| {
        group.on(rank).send(&part, (me + 1) % count)?;
        group.on(rank).receive(&mut target, previous)
    })?;
    assert_holds(rank, &target, &values(previous, PART));

    assert_holds(rank, &source, &values(me, whole));
    check_uneven(rank)
}

fn check_uneven(rank: &Communicator) -> Result<()> {
    let (me, count, stream) = (rank.rank(), rank.rank_count(), rank.stream());
    // Rank 0 sends nothing to rank 1.
    let length = |from: usize, to: usize| (3 * from + 4 * to + 1) % 5 * 3;
    let message = |from, to| values(10 * from + to, length(from, to));
    let outgoing: Vec<_> = (0..count).map(|to| message(me, to)).collect();
    let incoming: Vec<_> = (0..count).map(|from| message(from, me)).collect();
    let [sent, received] =
        [&outgoing, &incoming].map(|parts| parts.iter().map(Vec::len).collect::<Vec<_>>());
    let source = stream.upload(&outgoing.concat())?;
    let mut target = stream.filled(received.iter().sum(), i32::MIN)?;
    rank.all_to_all_uneven(&source, &sent, &mut target, &received)?;
    assert_holds(rank, &target, &incoming.concat());
    Ok(())
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn every_collective_is_right_on_two_gpus() {
    with_pair(|ranks| drop(on_threads(ranks, |rank| check_all(rank).unwrap())));
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test --full`"]
fn every_collective_is_right_on_four_simulated_gpus() {
    if passes_again_with("ROCM_SIM_GPUS", "4") {
        return;
    }
    on_threads(config().connect_all(&streams(4)).unwrap(), |rank| {
        check_all(&rank).unwrap();

        let me = rank.rank();
        let half = rank
            .split(Some(me as u16 % 2), -(me as i32))
            .unwrap()
            .unwrap();
        assert_eq!((half.rank(), half.rank_count()), (1 - me / 2, 2));
        let mut data = half.stream().upload(&values(me, PART)).unwrap();
        half.all_reduce_in_place(&mut data, Sum).unwrap();
        assert_holds(&half, &data, &sums([me % 2, me % 2 + 2], PART));
    });
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn long_empty_and_odd_operands_arrive_whole() {
    let check = |rank: &Communicator| -> Result<()> {
        let (me, stream) = (rank.rank(), rank.stream());
        for len in [0, 1, 200_003] {
            let mut data = stream.upload(&values(me, len))?;
            rank.all_reduce_in_place(&mut data, Sum)?;
            assert_holds(rank, &data, &sums(0..2, len));
        }
        let pixels = stream.upload(&[[me as u8, 7, 9], [1, 2, me as u8]])?;
        let mut image = stream.zeros::<[u8; 3]>(3)?;
        rank.all_gather(pixels.slice(1..)?, image.slice_mut(1..)?)?;
        rank.synchronize()?;
        assert_eq!(image.to_vec()?, [[0; 3], [1, 2, 0], [1, 2, 1]]);

        let mut data = stream.upload(&values(me, PART))?;
        match me {
            0 => rank.send(&data, 1)?,
            _ => rank.receive(&mut data, 0)?,
        }
        assert_holds(rank, &data, &values(0, PART));
        Ok(())
    };
    with_pair(|ranks| drop(on_threads(ranks, |rank| check(rank).unwrap())));
}
