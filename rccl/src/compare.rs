//! The opt-in comparison of calls across ranks, before any of their data moves.

use hip::Buffer;
use rccl_sys::{ncclDataType_t, ncclRedOp_t};

use crate::call::{Call, Kind, Operator};
use crate::handle::Deadline;
use crate::launch::enqueue;
use crate::{Error, Result};

/// What one rank does with one peer in one call.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Signature {
    kind: u64,
    datatype: u64,
    operator: u64,
    root: u64,
    sent: u64,
    received: u64,
}

type Words = [u64; 6];

/// Stands for both scaled sums, whose factors may differ between the ranks.
const SCALED: u64 = u64::MAX;

impl Signature {
    fn of(call: &Call<'_>, peer: usize) -> Self {
        let (root, sent, received) = match call.kind {
            Kind::Send => (0, call.count, 0),
            Kind::Receive => (0, 0, call.count),
            Kind::AllToAllUneven => (0, call.parts[0].counts[peer], call.parts[1].counts[peer]),
            _ => (call.peer, call.count, call.count),
        };
        Self {
            kind: call.kind as u64,
            datatype: call.datatype.0.into(),
            operator: match call.operator {
                Operator::Builtin(op) => op.0.into(),
                _ => SCALED,
            },
            root: root as u64,
            sent: sent as u64,
            received: received as u64,
        }
    }

    /// What the peer must do.
    fn counterpart(self) -> Self {
        let (send, receive) = (Kind::Send as u64, Kind::Receive as u64);
        let kind = match self.kind {
            kind if kind == send => receive,
            kind if kind == receive => send,
            kind => kind,
        };
        Self {
            kind,
            sent: self.received,
            received: self.sent,
            ..self
        }
    }

    #[rustfmt::skip]
    fn to_words(self) -> Words {
        [self.kind, self.datatype, self.operator, self.root, self.sent, self.received]
    }

    #[rustfmt::skip]
    fn from_words([kind, datatype, operator, root, sent, received]: Words) -> Self {
        Self { kind, datatype, operator, root, sent, received }
    }

    fn describe(self) -> String {
        let name = *Kind::NAMES.get(self.kind as usize).unwrap_or(&"unknown");
        let datatype = ncclDataType_t(self.datatype as _);
        let (sent, received) = (self.sent, self.received);
        let mut text = format!("{name}({sent} out and {received} in, {datatype:?}");
        match self.operator {
            _ if !name.contains("reduce") => {}
            SCALED => text += ", scaled sum",
            operator => text += &format!(", {:?}", ncclRedOp_t(operator as _)),
        }
        if matches!(name, "reduce" | "broadcast" | "gather" | "scatter") {
            text += &format!(", root {}", self.root);
        }
        text + ")"
    }
}

/// One call's signatures for one peer, on the GPU.
struct Exchange<'c> {
    call: &'c Call<'c>,
    peer: usize,
    ours: Buffer<Words>,
    theirs: Buffer<Words>,
}

impl Exchange<'_> {
    fn message(&self, kind: Kind) -> Result<Call<'_>> {
        let (source, target) = match kind {
            Kind::Send => (Some(self.ours.as_slice()), None),
            _ => (None, Some(self.theirs.as_slice())),
        };
        // SAFETY: each buffer has one element, and only this message touches `theirs` until the
        // exchange is over.
        unsafe { Call::new(self.call.on, kind, 1, source, target) }?.with_peer(self.peer)
    }
}

/// Fails, and aborts the communicators, unless the peers make the calls that match these.
pub(crate) fn with_peers(calls: &[Call<'_>], deadline: &Deadline) -> Result<()> {
    let is_compared = |call: &&Call<'_>| {
        call.on.handle.settings.config.compares_calls && !call.on.stream().is_capturing()
    };
    let mut exchanges = Vec::new();
    for call in calls.iter().filter(is_compared) {
        let peers = match call.kind {
            Kind::Send | Kind::Receive => call.peer..call.peer + 1,
            _ => 0..call.on.rank_count(),
        };
        for peer in peers.filter(|&peer| peer != call.on.rank()) {
            let stream = call.on.stream();
            exchanges.push(Exchange {
                call,
                peer,
                ours: stream.upload(&[Signature::of(call, peer).to_words()])?,
                theirs: stream.zeros(1)?,
            });
        }
    }
    let abort = |_: &Error| (exchanges.iter()).for_each(|exchange| exchange.call.on.abort());
    trade(&exchanges, deadline).inspect_err(abort)
}

fn trade(exchanges: &[Exchange<'_>], deadline: &Deadline) -> Result<()> {
    // Messages between two ranks pair up in order, but a rank may order its sends and receives as
    // it likes. So collectives go first, then senders speak, and then receivers answer.
    let mut rounds = [Vec::new(), Vec::new(), Vec::new()];
    for exchange in exchanges {
        let (speaks, listens) = match exchange.call.kind {
            Kind::Send => (1, 2),
            Kind::Receive => (2, 1),
            _ => (0, 0),
        };
        rounds[speaks].push(exchange.message(Kind::Send)?);
        rounds[listens].push(exchange.message(Kind::Receive)?);
    }
    for round in rounds.iter().filter(|round| !round.is_empty()) {
        enqueue(round, deadline)?;
    }
    for exchange in exchanges {
        exchange.call.on.wait(deadline)?;
    }
    for exchange in exchanges {
        let ours = Signature::of(exchange.call, exchange.peer);
        let theirs = Signature::from_words(exchange.theirs.to_vec()?[0]);
        if theirs != ours.counterpart() {
            return Err(Error::Mismatch {
                peer: exchange.peer,
                ours: ours.describe(),
                theirs: theirs.describe(),
            });
        }
    }
    Ok(())
}
