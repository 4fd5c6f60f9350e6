//! Compares the calls of ranks that share a machine, in shared memory and without waiting.
//!
//! A rank posts its claim, and then reads those that its peers have posted for the same turn. Of
//! any two ranks at least one sees the other's claim, and one that sees a difference queues nothing.
//! So kernels that disagree never meet. The one that waits in vain is aborted.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use memmap2::{MmapOptions, MmapRaw};

use super::claim::{Claim, Lane, Signature};
use crate::{Error, Result};

/// In words, as all sizes here.
const CACHE_LINE: usize = 8;
/// How far a rank's collectives may be ahead of another's before it waits.
const COLLECTIVE_TURNS: usize = 8192;
/// The same for messages, of all pairs of ranks together.
const MESSAGE_TURNS: usize = 1 << 16;

/// The states of the first word, after which the first difference that was found is described.
const AGREED: u64 = 0;
const BEING_WRITTEN: u64 = 1;
const DISSENT: u64 = 2;

#[derive(Debug)]
pub(crate) struct Board {
    memory: MmapRaw,
    rank: usize,
    rank_count: usize,
    ring_sizes: [usize; 2],
}

/// One rank's claims in one lane. Only that rank writes it.
struct Ring<'a> {
    posted: &'a AtomicU64,
    /// How many of them it has compared too.
    compared: &'a AtomicU64,
    slots: &'a [[AtomicU64; 2]],
}

impl Ring<'_> {
    fn slot(&self, turn: u64) -> &[AtomicU64; 2] {
        &self.slots[turn as usize % self.slots.len()]
    }
}

/// The size of a collective's ring and of a message's.
fn ring_sizes(rank_count: usize) -> [usize; 2] {
    let messages = (MESSAGE_TURNS / rank_count.pow(2)).clamp(64, COLLECTIVE_TURNS);
    [COLLECTIVE_TURNS, messages].map(|turns| CACHE_LINE + (2 * turns).next_multiple_of(CACHE_LINE))
}

impl Board {
    /// Every rank gives the same file, which is empty or another rank's board.
    pub(super) fn new(file: &File, rank: usize, rank_count: usize) -> io::Result<Self> {
        let [collective, message] = ring_sizes(rank_count);
        let bytes = 8 * (2 * CACHE_LINE + rank_count * (collective + 2 * rank_count * message));
        reserve(file, bytes)?;
        Ok(Self {
            memory: MmapOptions::new().len(bytes).map_raw(file)?,
            rank,
            rank_count,
            ring_sizes: [collective, message],
        })
    }

    fn words(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is aligned and lives as long as `self`. Its file is private to the
        // ranks, which never shorten it and use it only as atomics.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().cast(), self.memory.len() / 8) }
    }

    fn ring(&self, rank: usize, lane: Lane) -> Ring<'_> {
        let [collective, message] = self.ring_sizes;
        let (offset, size) = match lane {
            Lane::Collective => (0, collective),
            Lane::To(peer) => (collective + 2 * peer * message, message),
            Lane::From(peer) => (collective + (2 * peer + 1) * message, message),
        };
        let own = 2 * CACHE_LINE + rank * (collective + 2 * self.rank_count * message);
        let (head, slots) = self.words()[own + offset..][..size].split_at(CACHE_LINE);
        Ring {
            posted: &head[0],
            compared: &head[1],
            slots: slots.as_chunks().0,
        }
    }

    /// The other ranks in a lane, each with its ring.
    fn peers(&self, lane: Lane) -> impl Iterator<Item = (usize, Ring<'_>)> {
        let ranks: Range<usize> = match lane {
            Lane::Collective => 0..self.rank_count,
            Lane::To(peer) | Lane::From(peer) => peer..peer + 1,
        };
        let peers = ranks.filter(|&peer| peer != self.rank);
        peers.map(move |peer| (peer, self.ring(peer, lane.seen_by_peer_of(self.rank))))
    }

    /// Posts a claim and compares it. False if the lane is full, as a peer is too far behind.
    pub(super) fn post(&self, claim: Claim) -> Result<bool> {
        let own = self.ring(self.rank, claim.lane);
        let turn = own.posted.load(Relaxed);
        let needs_slot =
            |ring: Ring<'_>| ring.compared.load(Acquire) + own.slots.len() as u64 <= turn;
        if self.peers(claim.lane).any(|(_, ring)| needs_slot(ring)) {
            return Ok(false);
        }
        store(own.slot(turn), &claim.signature);
        own.posted.store(turn + 1, SeqCst);
        for (peer, ring) in self.peers(claim.lane) {
            if ring.posted.load(SeqCst) > turn && load(ring.slot(turn)) != claim.signature {
                let theirs = load(ring.slot(turn));
                self.publish_dissent(claim, peer, theirs);
                return Err(claim.mismatch(self.rank, peer, theirs));
            }
        }
        own.compared.store(turn + 1, Release);
        Ok(true)
    }

    /// Whether the peers have agreed to all of this rank's claims in a lane.
    pub(super) fn is_settled(&self, lane: Lane) -> bool {
        let posted = self.ring(self.rank, lane).posted.load(Relaxed);
        (self.peers(lane)).all(|(_, ring)| ring.compared.load(Acquire) >= posted)
    }

    fn publish_dissent(&self, claim: Claim, peer: usize, theirs: Signature) {
        let words = self.words();
        if (words[0].compare_exchange(AGREED, BEING_WRITTEN, Relaxed, Relaxed)).is_ok() {
            let lanes = [Lane::Collective, Lane::To(peer), Lane::From(peer)];
            let lane = lanes.iter().position(|&lane| lane == claim.lane);
            let head = [self.rank, peer, lane.unwrap_or_default()].map(|word| word as u64);
            store(
                &words[1..],
                &[&head[..], &claim.signature, &theirs].concat(),
            );
            words[0].store(DISSENT, Release);
        }
    }

    /// Whether any rank has found a difference.
    pub(super) fn has_dissent(&self) -> bool {
        self.words()[0].load(Acquire) == DISSENT
    }

    /// Fails once one has.
    pub(super) fn check(&self) -> Result<()> {
        if !self.has_dissent() {
            return Ok(());
        }
        let words = self.words();
        let [finder, peer, lane] = load(&words[1..]).map(|word| word as usize);
        if peer != self.rank {
            return Err(Error::Aborted);
        }
        let lane = [Lane::Collective, Lane::From(finder), Lane::To(finder)][lane % 3];
        let signature = load(&words[6..]);
        Err(Claim { lane, signature }.mismatch(self.rank, finder, load(&words[4..])))
    }
}

fn store(words: &[AtomicU64], values: &[u64]) {
    (words.iter().zip(values)).for_each(|(word, &value)| word.store(value, Relaxed));
}

fn load<const N: usize>(words: &[AtomicU64]) -> [u64; N] {
    std::array::from_fn(|index| words[index].load(Relaxed))
}

/// Takes the pages now, since a full `/dev/shm` would end the process at a later touch.
fn reserve(file: &File, bytes: usize) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;
        // SAFETY: the descriptor is open.
        if unsafe { libc::fallocate(file.as_raw_fd(), 0, 0, bytes as libc::off_t) } != 0 {
            return Err(io::Error::last_os_error());
        }
    }
    file.set_len(bytes as u64)
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    fn boards<const N: usize>() -> [Board; N] {
        let file = tempfile::tempfile().unwrap();
        std::array::from_fn(|rank| Board::new(&file, rank, N).unwrap())
    }

    fn claim(lane: Lane, count: u64) -> Claim {
        let signature = [count, 0];
        Claim { lane, signature }
    }

    #[test]
    fn a_rank_runs_ahead_until_its_ring_is_full() {
        let [fast, slow] = boards();
        let post = |board: &Board, turn| board.post(claim(Lane::Collective, turn)).unwrap();
        let ahead = (0..).take_while(|&turn| post(&fast, turn)).count() as u64;
        assert_eq!(ahead, COLLECTIVE_TURNS as u64);
        for turn in 0..2 * ahead {
            assert!(post(&slow, turn) && post(&fast, ahead + turn));
        }
        assert!(slow.is_settled(Lane::Collective) && !fast.is_settled(Lane::Collective));
    }

    #[test]
    fn both_ends_of_a_wrong_message_hear_of_it_and_the_rest_stop() {
        let [sender, bystander, receiver] = boards();
        assert!(sender.post(claim(Lane::To(2), 9)).unwrap());
        assert!(receiver.post(claim(Lane::From(1), 8)).unwrap());
        sender.check().unwrap();
        let found = receiver
            .post(claim(Lane::From(0), 8))
            .unwrap_err()
            .to_string();
        assert!(
            found.contains("(0 out and 8 in") && found.contains("rank 0"),
            "{found}"
        );
        let heard = sender.check().unwrap_err().to_string();
        assert!(
            heard.starts_with("this rank called all_reduce(9 out and 0 in"),
            "{heard}"
        );
        assert!(matches!(bystander.check(), Err(Error::Aborted)));
    }

    #[test]
    fn of_two_ranks_that_race_with_different_calls_at_most_one_goes_on() {
        for _ in 0..200 {
            let pair = boards::<2>();
            let post = |rank: usize| {
                pair[rank]
                    .post(claim(Lane::Collective, rank as u64))
                    .is_ok()
            };
            thread::scope(|scope| {
                let other = scope.spawn(|| post(1));
                assert!(!(post(0) & other.join().unwrap()));
            });
        }
    }
}
