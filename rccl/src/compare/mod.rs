//! The comparison of calls across ranks, before any of their data moves.

mod board;
mod claim;
mod exchange;
mod roll;

use std::ptr;

use board::Board;
pub(crate) use claim::{Claim, Claims, claims_of};
pub(crate) use roll::{Name, Roll};

use crate::deadline::Deadline;
use crate::rank::Rank;
use crate::{Few, Result};

/// How a communicator's calls are compared.
#[derive(Debug)]
pub(crate) enum Comparison {
    Off,
    OnBoard(Board),
    ByExchange,
}

impl Comparison {
    /// For a rank that has joined, after it signed the `roll` if it could.
    pub(crate) fn new(roll: Option<Roll>, rank: usize, rank_count: usize) -> Result<Self> {
        let board = roll.map(|roll| roll.close(rank, rank_count)).transpose()?;
        Ok(board.flatten().map_or(Self::ByExchange, Self::OnBoard))
    }

    /// Whether another rank has found that the calls differ.
    pub(crate) fn has_dissent(&self) -> bool {
        matches!(self, Self::OnBoard(board) if board.has_dissent())
    }

    /// Fails if one has.
    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::OnBoard(board) => board.check(),
            _ => Ok(()),
        }
    }
}

/// Fails if the peers of these ranks are known to make other calls. The caller has the ranks'
/// turns, and must either queue the calls or abort. `may_wait` is for
/// [`Config::compare_calls`](crate::Config::compare_calls).
pub(crate) fn with_peers(
    ranks: &[(&Rank, Claims)],
    may_wait: bool,
    deadline: &Deadline,
) -> Result<()> {
    let (mut on_boards, mut exchanged) = (Few::new(), Vec::new());
    for (rank, claims) in ranks {
        match rank.handle.comparison.get() {
            Some(Comparison::OnBoard(board)) => {
                (claims.iter()).for_each(|&claim| on_boards.push((*rank, board, claim)));
            }
            Some(Comparison::ByExchange) => exchanged.push((*rank, &claims[..])),
            _ => {}
        }
    }
    let pause = || {
        (ranks.iter()).try_for_each(|(rank, _)| rank.handle.check())?;
        deadline.check().map(|()| deadline.pause())
    };
    let mut left = post_all(&on_boards)?;
    while !left.is_empty() {
        pause()?;
        left = post_all(&left)?;
    }
    for (rank, board, claim) in &on_boards {
        while may_wait
            && rank.handle.settings.config.waits_for_peers
            && !board.is_settled(claim.lane)
        {
            pause()?;
        }
    }
    match exchanged.is_empty() {
        true => Ok(()),
        false => exchange::compare(&exchanged, deadline),
    }
}

type Posting<'a> = (&'a Rank, &'a Board, Claim);

/// Returns the claims whose lanes are full. The others go first, since a peer may wait for them.
fn post_all<'a>(postings: &[Posting<'a>]) -> Result<Vec<Posting<'a>>> {
    let (mut left, mut full) = (Vec::new(), Vec::new());
    for &posting @ (_, board, claim) in postings {
        let lane = (ptr::from_ref(board), claim.lane);
        if full.contains(&lane) {
            left.push(posting);
        } else if !board.post(claim)? {
            full.push(lane);
            left.push(posting);
        }
    }
    Ok(left)
}
