//! What a rank says that it is about to do.

use rccl_sys::{ncclDataType_t, ncclRedOp_t};

use crate::Error;
use crate::call::{Call, Kind, Operator};

/// RCCL pairs collectives up in order, and so it does the messages from one rank to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Collective,
    To(usize),
    From(usize),
}

impl Lane {
    /// The lane in which a peer of `rank` makes the matching claim.
    pub(super) fn seen_by_peer_of(self, rank: usize) -> Self {
        match self {
            Self::Collective => Self::Collective,
            Self::To(_) => Self::From(rank),
            Self::From(_) => Self::To(rank),
        }
    }
}

/// The count, and then the rest of a call, packed. Matching claims have the same.
pub(super) type Signature = [u64; 2];

/// The widths of the kind, the type, the operator, the root and the size of the group.
const WIDTHS: [u32; 5] = [4, 6, 4, 31, 19];
/// Stands for both scaled sums, whose factors may differ between the ranks.
const SCALED: u64 = 15;
/// A sum to which RCCL adds a bias, in other kernels than a plain one has.
const BIASED: u64 = 14;
/// Stands for the size of a group that is only estimated.
const ESTIMATED: usize = (1 << WIDTHS[4]) - 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub(super) lane: Lane,
    pub(super) signature: Signature,
}

/// Those of one rank's calls in a group.
pub(crate) type Claims = smallvec::SmallVec<[Claim; 2]>;

pub(crate) fn claims_of<'a>(
    calls: impl Iterator<Item = &'a Call<'a>> + Clone,
    is_estimate: bool,
) -> Claims {
    let is_collective = |call: &Call<'_>| !matches!(call.kind, Kind::Send | Kind::Receive);
    // RCCL shares its channels out among a group's collectives, so the ranks must group alike.
    let group_size = match is_estimate {
        true => ESTIMATED,
        false => calls.clone().filter(|call| is_collective(call)).count(),
    };
    let mut claims = Claims::new();
    for call in calls {
        let mut claim = |lane, count, group_size| {
            let signature = signature(call, count, group_size);
            claims.push(Claim { lane, signature });
        };
        if is_collective(call) {
            claim(Lane::Collective, call.count, group_size);
        }
        // RCCL makes some collectives of messages, which then pair up with the user's own.
        let peers = match call.kind {
            Kind::Send | Kind::Receive => call.peer..call.peer + 1,
            Kind::Gather | Kind::Scatter if call.peer != call.on.rank => call.peer..call.peer + 1,
            Kind::Gather | Kind::Scatter | Kind::AllToAll | Kind::AllToAllUneven => {
                0..call.on.rank_count
            }
            _ => 0..0,
        };
        let is_root = call.peer == call.on.rank;
        let (sends, receives) = match call.kind {
            Kind::Send => (true, false),
            Kind::Receive => (false, true),
            Kind::Gather => (!is_root, is_root),
            Kind::Scatter => (is_root, !is_root),
            _ => (true, true),
        };
        for peer in peers.filter(|&peer| peer != call.on.rank) {
            let parts = call.parts.as_deref();
            let count = |side: usize| parts.map_or(call.count, |it| it[side].counts[peer]);
            if sends {
                claim(Lane::To(peer), count(0), 0);
            }
            if receives {
                claim(Lane::From(peer), count(1), 0);
            }
        }
    }
    claims
}

fn signature(call: &Call<'_>, count: usize, group_size: usize) -> Signature {
    let (kind, root) = match call.kind {
        Kind::Send | Kind::Receive => (Kind::Send, 0),
        kind => (kind, call.peer),
    };
    let operator = match call.operator {
        _ if call.fused_bias().is_some() => BIASED,
        Operator::Builtin(op) => op.0.into(),
        _ => SCALED,
    };
    let fields = [
        kind as u64,
        call.datatype.0.into(),
        operator,
        root as u64,
        group_size as u64,
    ];
    let pack = |packed: u64, (field, width): (u64, u32)| packed << width | field & !(!0 << width);
    [count as u64, fields.into_iter().zip(WIDTHS).fold(0, pack)]
}

impl Claim {
    /// The error of `rank`, whose claim this is, when `peer` has made another.
    pub(super) fn mismatch(self, rank: usize, peer: usize, signature: Signature) -> Error {
        let lane = self.lane.seen_by_peer_of(rank);
        Error::Mismatch {
            peer,
            ours: self.describe(),
            theirs: Self { lane, signature }.describe(),
        }
    }

    pub(super) fn describe(self) -> String {
        let ([count, packed], mut shift) = (self.signature, u64::BITS);
        let [kind, datatype, operator, root, group_size] = WIDTHS.map(|width| {
            shift -= width;
            packed >> shift & !(!0 << width)
        });
        let name = *Kind::NAMES.get(kind as usize).unwrap_or(&"unknown");
        let (name, sent, received) = match self.lane {
            Lane::Collective => (name, count, count),
            Lane::To(_) => (name, count, 0),
            Lane::From(_) if kind == Kind::Send as u64 => (Kind::Receive.name(), 0, count),
            Lane::From(_) => (name, 0, count),
        };
        let datatype = ncclDataType_t(datatype as _);
        let mut text = format!("{name}({sent} out and {received} in, {datatype:?}");
        match operator {
            _ if !name.contains("reduce") => {}
            BIASED => text += ", sum with a bias",
            SCALED => text += ", scaled sum",
            operator => text += &format!(", {:?}", ncclRedOp_t(operator as _)),
        }
        if matches!(name, "reduce" | "broadcast" | "gather" | "scatter") {
            text += &format!(", root {root}");
        }
        match group_size {
            0 | 1 => text + ")",
            _ if group_size == ESTIMATED as u64 => text + ") as an estimate",
            _ => text + &format!(") in a group of {group_size}"),
        }
    }
}
