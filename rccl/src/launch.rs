//! Queues the calls of one group, inside an operation on each of their streams.

use std::ptr;

use crate::call::{Call, Kind};
use crate::handle::{Deadline, Handle, in_group};
use crate::{Error, Result, compare};

/// Checks and queues calls that a user has made.
pub(crate) fn launch(calls: &[Call<'_>]) -> Result<()> {
    let operation = match calls {
        [] => return Ok(()),
        [only] => only.kind.name(),
        _ => "group",
    };
    ensure_own_messages_pair(operation, calls)?;
    let timeout = |call: &Call<'_>| call.on.handle.settings.config.timeout;
    let deadline = Deadline::new(operation, calls.iter().filter_map(timeout).min());
    compare::with_peers(calls, &deadline)?;
    enqueue(calls, &deadline)
}

/// What a rank sends to itself is a plain copy, whose two lengths RCCL does not compare.
fn ensure_own_messages_pair(operation: &'static str, calls: &[Call<'_>]) -> Result<()> {
    let is_own = |call: &&Call<'_>| {
        matches!(call.kind, Kind::Send | Kind::Receive) && call.peer == call.on.rank()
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

/// Opens an operation on one more stream at each level, so that the fences go around the group.
pub(crate) fn enqueue(calls: &[Call<'_>], deadline: &Deadline) -> Result<()> {
    let Some(next) = calls.iter().find(|call| !call.is_placed()) else {
        return issue(calls, deadline);
    };
    let stream = next.on.stream();
    stream.submit(|op| {
        let mut here = calls.iter().filter(|call| call.on.stream() == stream);
        here.try_for_each(|call| call.place(op))?;
        enqueue(calls, deadline)
    })
}

fn issue(calls: &[Call<'_>], deadline: &Deadline) -> Result<()> {
    // One order for all threads, so that two groups cannot hold each other up.
    let mut handles: Vec<&Handle> = calls.iter().map(|call| &*call.on.handle).collect();
    handles.sort_unstable_by_key(|handle| ptr::from_ref(*handle));
    handles.dedup_by_key(|handle| ptr::from_ref(*handle));
    let mut locks = (handles.into_iter().map(Handle::lock)).collect::<Result<Vec<_>>>()?;
    in_group(&mut locks, deadline, |locks| {
        for call in calls {
            for locked in locks.iter().filter(|locked| locked.is_of(&call.on.handle)) {
                // SAFETY: the lock keeps the communicator live. `enqueue` holds the operations
                // open until `in_group` has seen the work queued, or has aborted it.
                unsafe { call.issue(locked.raw()) }?;
            }
        }
        Ok(())
    })
}
