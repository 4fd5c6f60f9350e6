//! What it costs the host to compare a collective's call with another process's.

use std::io::{self, Read, Write};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use hip::{Device, Stream};
use rccl::{Collectives, Communicator, Config, Reduction, UniqueId};

use crate::report::row;
use crate::timing::{Contender, compare_in};
use crate::worker::Job;

/// More than are measured, so that the peer has always made its call and there is one to compare.
const PEERS_CALLS: usize = 8000;
/// A rank cannot be further ahead than 8,192 calls.
const ROUNDS: usize = 55;

/// A rank that compares its calls, and one that does not. Each has connected.
fn join(stream: &Stream, ids: [UniqueId; 2], rank: usize) -> Result<[Communicator; 2]> {
    let config = Config::new().channels(1..=2);
    // SAFETY: both processes make the same calls, and the simulator runs none of their kernels.
    let trusting = unsafe { config.clone().trust_calls() };
    let ranks = [
        config.join(stream, ids[0], rank, 2)?,
        trusting.join(stream, ids[1], rank, 2)?,
    ];
    ranks.iter().for_each(|rank| all_reduces(rank)(1));
    Ok(ranks)
}

fn all_reduces(rank: &Communicator) -> impl FnMut(usize) {
    let mut data = rank.stream().alloc::<f32>(256).unwrap();
    move |times| {
        (0..times).for_each(|_| rank.all_reduce_in_place(&mut data, Reduction::Sum).unwrap())
    }
}

pub(crate) fn beside_unchecked() -> Result<()> {
    let ids = [UniqueId::new()?, UniqueId::new()?];
    let mut command = Job::OtherRank.under(&[])?;
    let mut peer = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut input = peer.stdin.take().context("the peer has no input")?;
    input.write_all(ids.map(|id| *id.as_bytes()).as_flattened())?;
    let stream = Device::new(0)?.create_stream()?;
    let [checked, trusting] = &join(&stream, ids, 0)?;
    // RCCL prints too, but no NUL.
    let mut output = io::BufReader::new(peer.stdout.as_mut().context("the peer has no output")?);
    io::BufRead::skip_until(&mut output, 0)?;

    let settle = &|| stream.synchronize().unwrap();
    let comparison = compare_in(
        ROUNDS,
        [
            Contender {
                work: &mut all_reduces(checked),
                settle,
            },
            Contender {
                work: &mut all_reduces(trusting),
                settle,
            },
        ],
    );
    row(
        "all-reduce compared between two processes",
        &comparison.to_string(),
        "at most 1.05x unchecked",
        comparison.at_most(1.05, 1.05),
    );
    drop(input);
    ensure!(peer.wait()?.success(), "the other rank failed");
    Ok(())
}

pub(crate) fn be_the_other_rank() -> Result<()> {
    let mut ids = [[0; UniqueId::BYTES]; 2];
    io::stdin().read_exact(ids.as_flattened_mut())?;
    let stream = Device::new(1)?.create_stream()?;
    let [checked, _trusting] = &join(&stream, ids.map(UniqueId::from_bytes), 1)?;
    all_reduces(checked)(PEERS_CALLS);
    checked.synchronize()?;
    println!("\0");
    io::stdin().read_to_end(&mut Vec::new())?;
    Ok(())
}
