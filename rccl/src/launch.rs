//! Queues the calls of one group, inside an operation on each of their streams.

use std::cell::Cell;
use std::ptr;
use std::time::Duration;

use hip::library::{Abortable, LibraryError};
use hip::{Op, Stream};
use rccl_sys::{NCCL_VERSION_CODE, ncclSimInfo_t};

use crate::call::{Call, Kind};
use crate::compare::{self, Claim, Claims, Comparison, claims_of};
use crate::deadline::Deadline;
use crate::handle::{Handle, Locked, end_group, end_group_with, start_group};
use crate::rank::Rank;
use crate::version::ensure_recent;
use crate::{Error, ErrorKind, Few, Result};

/// Checks and queues calls that a user has made.
pub(crate) fn launch(calls: &[Call<'_>]) -> Result<()> {
    for (call, bias) in calls
        .iter()
        .filter_map(|call| Some((call, call.bias.as_ref()?)))
    {
        if calls_of(call.on, calls).count() == 1 {
            bias.fuse();
        }
    }
    launch_or_estimate(calls, None)
}

/// Has RCCL plan calls that a user has made, and gives the time that it expects of them.
pub(crate) fn estimate(calls: &[Call<'_>]) -> Result<Duration> {
    const OPERATION: &str = "estimate";
    hip::library::refuse_capture(OPERATION)?;
    ensure_recent(OPERATION, "an estimate")?;
    for call in calls {
        let has_model = matches!(
            call.kind,
            Kind::AllReduce
                | Kind::Reduce
                | Kind::Broadcast
                | Kind::AllGather
                | Kind::ReduceScatter
        );
        let reason = match calls_of(call.on, calls).count() {
            1 if has_model => continue,
            1 => format!("RCCL has no estimate of {}", call.kind.name()),
            count => format!("RCCL estimates one call of a rank, not {count}"),
        };
        return Err(Error::refused(OPERATION, ErrorKind::NotSupported, reason));
    }
    // It stays so where RCCL has nothing to plan, as for one rank.
    let microseconds = Cell::new(0.0);
    launch_or_estimate(calls, Some(&microseconds))?;
    Ok(Duration::try_from_secs_f32(microseconds.get() * 1e-6).unwrap_or_default())
}

/// With `estimate`, RCCL only plans the calls and sets that.
fn launch_or_estimate(calls: &[Call<'_>], estimate: Option<&Cell<f32>>) -> Result<()> {
    let operation = match calls {
        [] => return Ok(()),
        [only] => only.kind.name(),
        _ => "group",
    };
    ensure_own_messages_pair(operation, calls)?;
    let timeout = |call: &Call<'_>| call.on.handle.settings.config.timeout;
    let deadline = Deadline::new(operation, calls.iter().filter_map(timeout).min());
    let mut ranks = Few::<(&Rank, Claims)>::new();
    for call in calls {
        if !ranks.iter().any(|(known, _)| ptr::eq(*known, call.on)) {
            call.on.handle.check()?;
            let claims = match call.on.handle.comparison.get() {
                Some(Comparison::Off) => Claims::new(),
                _ => claims_of(calls_of(call.on, calls), estimate.is_some()),
            };
            ranks.push((call.on, claims));
        }
    }
    // From here on the peers count on these calls. A function that RCCL lacks, they all lack.
    let abort = |error: &Error| {
        if error.kind() != ErrorKind::UnsupportedVersion {
            ranks.iter().for_each(|(rank, _)| rank.handle.abort(error));
        }
    };
    let _turns = Abortable::take_turns(ranks.iter().map(|(rank, _)| &rank.handle.health.work));
    let compare_and_issue = || {
        if !hip::is_capturing() {
            compare::with_peers(&ranks, true, &deadline)?;
        }
        issue(calls, &deadline, estimate)?;
        match estimate {
            Some(_) => Ok(()),
            None => calls.iter().try_for_each(Call::conclude),
        }
    };
    let note = |op: &mut Op<'_>, stream: &Stream| {
        for (rank, claims) in ranks.iter().filter(|(rank, _)| rank.stream == *stream) {
            let targets = calls_of(rank, calls).filter_map(|call| call.target);
            op.note_abortable(&rank.handle.health.work, targets, || {
                replay_check(rank, claims)
            })?;
        }
        Ok(())
    };
    enqueue(
        calls,
        &|| compare_and_issue().inspect_err(abort),
        &|op, stream| note(op, stream).inspect_err(abort),
    )
}

fn calls_of<'a>(
    rank: &'a Rank,
    calls: &'a [Call<'a>],
) -> impl Iterator<Item = &'a Call<'a>> + Clone {
    calls.iter().filter(move |call| ptr::eq(call.on, rank))
}

/// Ranks may launch different graphs, so captured calls are compared at each launch.
fn replay_check(rank: &Rank, claims: &[Claim]) -> impl Fn(&Stream) -> hip::Result<()> + use<> {
    let (rank, claims) = (rank.clone(), Claims::from_slice(claims));
    move |stream| {
        let stream = stream.clone();
        let rank = Rank {
            stream,
            ..rank.clone()
        };
        // One thread may launch the graphs of several ranks in turn, so this must not wait.
        let compare =
            || compare::with_peers(&[(&rank, claims.clone())], false, &rank.deadline("launch"));
        let outcome = rank.handle.check().and_then(|()| compare());
        outcome.map_err(|error| {
            rank.handle.abort(&error);
            <hip::Error as LibraryError>::refused("launch", error.kind(), error)
        })
    }
}

/// What a rank sends to itself is a plain copy, whose two lengths RCCL does not compare.
fn ensure_own_messages_pair(operation: &'static str, calls: &[Call<'_>]) -> Result<()> {
    let is_own = |call: &&Call<'_>| {
        matches!(call.kind, Kind::Send | Kind::Receive) && call.peer == call.on.rank
    };
    for call in calls.iter().filter(is_own) {
        let lengths = |kind| {
            let own = calls.iter().filter(is_own);
            own.filter(move |other| other.kind == kind && ptr::eq(other.on, call.on))
                .map(|other| other.count)
        };
        if !lengths(Kind::Send).eq(lengths(Kind::Receive)) {
            let reason = "what a rank sends to itself, it must receive in the same group";
            return Err(Error::invalid(operation, reason));
        }
    }
    Ok(())
}

/// Queues calls of our own, on which the ranks cannot disagree. The caller waits for them.
pub(crate) fn enqueue_unchecked(calls: &[Call<'_>], deadline: &Deadline) -> Result<()> {
    enqueue(calls, &|| issue(calls, deadline, None), &|_, _| Ok(()))
}

/// Opens an operation on one more stream at each level, so that the fences go around `issue`.
/// `afterwards` ends each.
fn enqueue(
    calls: &[Call<'_>],
    issue: &dyn Fn() -> Result<()>,
    afterwards: &dyn Fn(&mut Op<'_>, &Stream) -> Result<()>,
) -> Result<()> {
    let Some(next) = calls.iter().find(|call| !call.is_placed()) else {
        return issue();
    };
    let stream = &next.on.stream;
    stream.submit(|op| {
        let mut here = calls.iter().filter(|call| call.on.stream == *stream);
        here.try_for_each(|call| call.place(op))?;
        enqueue(calls, issue, afterwards)?;
        afterwards(op, stream)
    })
}

fn issue(calls: &[Call<'_>], deadline: &Deadline, estimate: Option<&Cell<f32>>) -> Result<()> {
    // One order for all threads, so that two groups cannot hold each other up.
    let (mut handles, mut locks) = (Few::<&Handle>::new(), Few::new());
    calls.iter().for_each(|call| handles.push(&call.on.handle));
    handles.sort_unstable_by_key(|handle| ptr::from_ref(*handle));
    for same in handles.chunk_by(|a, b| ptr::eq(*a, *b)) {
        locks.push(same[0].lock()?);
    }
    for call in calls {
        let own = locks
            .iter_mut()
            .filter(|locked| locked.is_of(&call.on.handle));
        own.for_each(|locked| locked.note_stream(&call.on.stream));
    }
    let make = |locks: &[Locked<'_>]| {
        for call in calls {
            for locked in locks.iter().filter(|locked| locked.is_of(&call.on.handle)) {
                // SAFETY: the lock keeps the communicator live. `enqueue` holds the operations
                // open until the group's end has seen the work queued, or has aborted it.
                unsafe { call.issue(locked.raw()) }?;
            }
        }
        Ok(())
    };
    start_group()?;
    let made = make(&locks);
    let Some(estimate) = estimate else {
        return end_group(made, &mut locks, deadline);
    };
    // As the header's `NCCL_SIM_INFO_INITIALIZER` has it.
    let mut info = ncclSimInfo_t {
        size: size_of::<ncclSimInfo_t>(),
        magic: 0x7468_5283,
        version: NCCL_VERSION_CODE,
        estimatedTime: -1.0,
    };
    // SAFETY: a group is open, its arguments are valid, and the communicators block.
    let end = || made.and(unsafe { call!(ncclGroupSimulateEnd(&raw mut info)) });
    end_group_with(end, &mut locks, deadline)?;
    estimate.set(info.estimatedTime);
    Ok(())
}
