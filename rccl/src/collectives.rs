//! The operations, and the lengths that each demands.

use hip::{Pod, Slice, SliceMut};

use crate::call::{Call, Kind, Parts};
use crate::rank::Rank;
use crate::{Element, Error, Reduction, Result};

pub(crate) mod sealed {
    use super::{Call, Rank, Result};

    pub trait Issuer<'a>: Sized {
        fn issuer(&self) -> &'a Rank;
        fn issue(self, call: Call<'a>) -> Result<()>;
    }
}

/// The operations of a [`Communicator`](crate::Communicator), and of a [`Member`](crate::Member) of a group.
///
/// Each queues work on the communicator's stream, also in a [capture](hip::Stream::capture). The
/// first call of a kind may wait for the other ranks, to connect to them. Where an operand is
/// *whole*, it consists of one equal *part* for each rank, in the order of the ranks.
///
/// # Errors
///
/// A wrong length, a rank that does not exist or a buffer on another GPU is
/// [refused](Error::Refused) before RCCL sees it. A failure in RCCL, a timeout, or a call that
/// differs from another rank's aborts the communicator.
pub trait Collectives<'a>: sealed::Issuer<'a> {
    /// Reduces the ranks' sources into every rank's target.
    #[doc(alias = "ncclAllReduce")]
    fn all_reduce<T: Element>(
        self,
        source: impl Into<Slice<'a, T>>,
        target: impl Into<SliceMut<'a, T>>,
        reduction: Reduction<'a, T>,
    ) -> Result<()> {
        let (source, target) = (Some(source.into()), Some(target.into()));
        let call = apart(self.issuer(), Kind::AllReduce, source, target, None)?;
        self.issue(call.reducing(reduction)?)
    }

    /// As [`all_reduce`](Self::all_reduce), with one buffer as source and target.
    fn all_reduce_in_place<T: Element>(
        self,
        data: impl Into<SliceMut<'a, T>>,
        reduction: Reduction<'a, T>,
    ) -> Result<()> {
        let call = in_place(self.issuer(), Kind::AllReduce, data.into(), None)?;
        self.issue(call.reducing(reduction)?)
    }

    /// Writes the sum of the ranks' sources plus this rank's `bias` to its target. It takes no 8-bit
    /// floats.
    ///
    /// With RCCL 2.27 on gfx942 that is one kernel, unless the rank has more calls in the group.
    /// Otherwise a second kernel adds the bias.
    #[doc(alias = "ncclAllReduceWithBias")]
    fn all_reduce_with_bias<T: Element>(
        self,
        source: impl Into<Slice<'a, T>>,
        bias: impl Into<Slice<'a, T>>,
        target: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (source, target) = (Some(source.into()), Some(target.into()));
        let call = apart(self.issuer(), Kind::AllReduce, source, target, None)?;
        self.issue(call.with_bias(bias.into())?)
    }

    /// Reduces the ranks' sources into the target of `root`. The others need none.
    #[doc(alias = "ncclReduce")]
    fn reduce<T: Element>(
        self,
        source: impl Into<Slice<'a, T>>,
        target: Option<SliceMut<'a, T>>,
        reduction: Reduction<'a, T>,
        root: usize,
    ) -> Result<()> {
        let source = Some(source.into());
        let call = apart(self.issuer(), Kind::Reduce, source, target, Some(root))?;
        self.issue(call.reducing(reduction)?)
    }

    /// As [`reduce`](Self::reduce), with one buffer, which changes on `root` only.
    fn reduce_in_place<T: Element>(
        self,
        data: impl Into<SliceMut<'a, T>>,
        reduction: Reduction<'a, T>,
        root: usize,
    ) -> Result<()> {
        let call = in_place(self.issuer(), Kind::Reduce, data.into(), Some(root))?;
        self.issue(call.reducing(reduction)?)
    }

    /// Copies the source of `root` to every rank's target. The others need no source.
    #[doc(alias = "ncclBroadcast")]
    fn broadcast<T: Pod>(
        self,
        source: Option<Slice<'a, T>>,
        target: impl Into<SliceMut<'a, T>>,
        root: usize,
    ) -> Result<()> {
        let target = Some(target.into());
        let call = apart(self.issuer(), Kind::Broadcast, source, target, Some(root))?;
        self.issue(call)
    }

    /// Copies the data of `root` over that of the others.
    fn broadcast_in_place<T: Pod>(
        self,
        data: impl Into<SliceMut<'a, T>>,
        root: usize,
    ) -> Result<()> {
        let call = in_place(self.issuer(), Kind::Broadcast, data.into(), Some(root))?;
        self.issue(call)
    }

    /// Puts each rank's part into every rank's whole.
    #[doc(alias = "ncclAllGather")]
    fn all_gather<T: Pod>(
        self,
        part: impl Into<Slice<'a, T>>,
        whole: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (part, whole) = (Some(part.into()), Some(whole.into()));
        let call = apart(self.issuer(), Kind::AllGather, part, whole, None)?;
        self.issue(call)
    }

    /// As [`all_gather`](Self::all_gather), with this rank's part already at its place.
    fn all_gather_in_place<T: Pod>(self, whole: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let call = in_place(self.issuer(), Kind::AllGather, whole.into(), None)?;
        self.issue(call)
    }

    /// Reduces the ranks' wholes, and gives each rank its part of the result.
    #[doc(alias = "ncclReduceScatter")]
    fn reduce_scatter<T: Element>(
        self,
        whole: impl Into<Slice<'a, T>>,
        part: impl Into<SliceMut<'a, T>>,
        reduction: Reduction<'a, T>,
    ) -> Result<()> {
        let (whole, part) = (Some(whole.into()), Some(part.into()));
        let call = apart(self.issuer(), Kind::ReduceScatter, whole, part, None)?;
        self.issue(call.reducing(reduction)?)
    }

    /// As [`reduce_scatter`](Self::reduce_scatter), into this rank's part of its whole.
    fn reduce_scatter_in_place<T: Element>(
        self,
        whole: impl Into<SliceMut<'a, T>>,
        reduction: Reduction<'a, T>,
    ) -> Result<()> {
        let call = in_place(self.issuer(), Kind::ReduceScatter, whole.into(), None)?;
        self.issue(call.reducing(reduction)?)
    }

    /// Puts each rank's part into the whole of `root`. The others need none.
    #[doc(alias = "ncclGather")]
    fn gather<T: Pod>(
        self,
        part: impl Into<Slice<'a, T>>,
        whole: Option<SliceMut<'a, T>>,
        root: usize,
    ) -> Result<()> {
        let part = Some(part.into());
        let call = apart(self.issuer(), Kind::Gather, part, whole, Some(root))?;
        self.issue(call)
    }

    /// As [`gather`](Self::gather). On `root`, `data` is the whole, with its own part already at
    /// its place. On the others it is their part.
    fn gather_in_place<T: Pod>(self, data: impl Into<SliceMut<'a, T>>, root: usize) -> Result<()> {
        let call = in_place(self.issuer(), Kind::Gather, data.into(), Some(root))?;
        self.issue(call)
    }

    /// Gives each rank its part of the whole of `root`. The others need none.
    #[doc(alias = "ncclScatter")]
    fn scatter<T: Pod>(
        self,
        whole: Option<Slice<'a, T>>,
        part: impl Into<SliceMut<'a, T>>,
        root: usize,
    ) -> Result<()> {
        let part = Some(part.into());
        let call = apart(self.issuer(), Kind::Scatter, whole, part, Some(root))?;
        self.issue(call)
    }

    /// As [`scatter`](Self::scatter). On `root`, `data` is the whole, which stays as it is. On the
    /// others it takes their part.
    fn scatter_in_place<T: Pod>(self, data: impl Into<SliceMut<'a, T>>, root: usize) -> Result<()> {
        let call = in_place(self.issuer(), Kind::Scatter, data.into(), Some(root))?;
        self.issue(call)
    }

    /// Sends part `j` of rank `i`'s source to part `i` of rank `j`'s target.
    #[doc(alias = "ncclAllToAll")]
    fn all_to_all<T: Pod>(
        self,
        source: impl Into<Slice<'a, T>>,
        target: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (source, target) = (Some(source.into()), Some(target.into()));
        let call = apart(self.issuer(), Kind::AllToAll, source, target, None)?;
        self.issue(call)
    }

    /// As [`all_to_all`](Self::all_to_all), with one buffer. RCCL cannot do that, so this sends
    /// from a temporary copy.
    fn all_to_all_in_place<T: Pod>(self, data: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let call = in_place(self.issuer(), Kind::AllToAll, data.into(), None)?;
        self.issue(call)
    }

    /// As [`all_to_all`](Self::all_to_all), with parts of the given lengths, one after the other.
    /// What rank `i` sends to `j` must be as long as what `j` receives from `i`.
    #[doc(alias = "ncclAllToAllv")]
    fn all_to_all_uneven<T: Pod>(
        self,
        source: impl Into<Slice<'a, T>>,
        source_lengths: &[usize],
        target: impl Into<SliceMut<'a, T>>,
        target_lengths: &[usize],
    ) -> Result<()> {
        let (on, kind) = (self.issuer(), Kind::AllToAllUneven);
        let (source, target) = (source.into(), target.into().into_slice());
        let parts = [
            uneven_parts(on, source, source_lengths)?,
            uneven_parts(on, target, target_lengths)?,
        ];
        let (sent, received) = (source_lengths[on.rank], target_lengths[on.rank]);
        if sent != received {
            let reason = format_args!("this rank sends itself {sent}, but receives {received}");
            return Err(Error::invalid(kind.name(), reason));
        }
        // SAFETY: the target is exclusive, and each operand is the sum of its parts.
        let mut call = unsafe { Call::new(on, kind, 0, Some(source), Some(target)) }?;
        call.parts = Some(Box::new(parts));
        self.issue(call)
    }

    /// Sends to `peer`, which must [`receive`](Self::receive) as much. The stream waits for that,
    /// so two ranks that send to each other need a [`group`](crate::group).
    #[doc(alias = "ncclSend")]
    fn send<T: Pod>(self, source: impl Into<Slice<'a, T>>, peer: usize) -> Result<()> {
        let (on, source) = (self.issuer(), source.into());
        // SAFETY: the count is the source's length.
        let call = unsafe { Call::new(on, Kind::Send, source.len(), Some(source), None) }?;
        self.issue(call.with_peer(peer)?)
    }

    /// Receives what `peer` [`send`](Self::send)s.
    #[doc(alias = "ncclRecv")]
    fn receive<T: Pod>(self, target: impl Into<SliceMut<'a, T>>, peer: usize) -> Result<()> {
        let (on, target) = (self.issuer(), target.into().into_slice());
        // SAFETY: the target is exclusive, and the count is its length.
        let call = unsafe { Call::new(on, Kind::Receive, target.len(), None, Some(target)) }?;
        self.issue(call.with_peer(peer)?)
    }
}

/// How many times RCCL's count the source and the target are on this rank. 0 if it has none.
#[inline]
fn multiples(on: &Rank, kind: Kind, root: Option<usize>) -> [usize; 2] {
    let (all, here) = (on.rank_count, usize::from(root == Some(on.rank)));
    match kind {
        Kind::Reduce => [1, here],
        Kind::Broadcast => [here, 1],
        Kind::AllGather => [1, all],
        Kind::ReduceScatter => [all, 1],
        Kind::Gather => [1, here * all],
        Kind::Scatter => [here * all, 1],
        Kind::AllToAll => [all, all],
        _ => [1, 1],
    }
}

#[inline]
fn part_length(kind: Kind, len: usize, parts: usize) -> Result<usize> {
    if !len.is_multiple_of(parts) {
        let reason = format_args!("{len} elements do not make {parts} equal parts");
        return Err(Error::invalid(kind.name(), reason));
    }
    Ok(len / parts)
}

/// A collective from one buffer to another.
#[inline]
fn apart<'a, T: Pod>(
    on: &'a Rank,
    kind: Kind,
    source: Option<Slice<'a, T>>,
    target: Option<SliceMut<'a, T>>,
    root: Option<usize>,
) -> Result<Call<'a>> {
    let [sources, targets] = multiples(on, kind, root);
    let needed = |operand: Option<Slice<'a, T>>, multiple: usize, name: &str| match operand {
        _ if multiple == 0 => Ok(None),
        Some(operand) => Ok(Some(operand)),
        None => Err(Error::invalid(
            kind.name(),
            format_args!("the root needs a {name}"),
        )),
    };
    let source = needed(source, sources, "source")?;
    let target = needed(target.map(SliceMut::into_slice), targets, "target")?;
    let [from, to] = [source, target].map(|operand| operand.map_or(0, |operand| operand.len()));
    let count = match source {
        Some(_) => part_length(kind, from, sources)?,
        None => to,
    };
    let expected = count.saturating_mul(targets);
    if to != expected {
        let reason = format_args!("a source of {from} needs a target of {expected}, not {to}");
        return Err(Error::invalid(kind.name(), reason));
    }
    // SAFETY: the target is exclusive, so it is apart from the source, and the lengths fit.
    unsafe { Call::new(on, kind, count, source, target) }?.with_peer(root.unwrap_or(0))
}

/// A collective within one buffer.
#[inline]
fn in_place<'a, T: Pod>(
    on: &'a Rank,
    kind: Kind,
    data: SliceMut<'a, T>,
    root: Option<usize>,
) -> Result<Call<'a>> {
    let (data, [sources, targets]) = (data.into_slice(), multiples(on, kind, root));
    let parts = sources.max(targets);
    let count = part_length(kind, data.len(), parts)?;
    let operand = |multiple| match multiple {
        0 => Ok(None),
        _ if multiple == parts => Ok(Some(data)),
        _ => data.slice(on.rank * count..(on.rank + 1) * count).map(Some),
    };
    // SAFETY: the data is exclusive, and the lesser operand lies where RCCL's in-place form has
    // it. All-to-all has no such form, and gets its copy below.
    let mut call = unsafe { Call::new(on, kind, count, operand(sources)?, operand(targets)?) }?;
    if kind == Kind::AllToAll {
        call.copied_source = Some(on.stream.duplicate(data.as_bytes())?);
    }
    call.with_peer(root.unwrap_or(0))
}

fn uneven_parts<T: Pod>(on: &Rank, data: Slice<'_, T>, lengths: &[usize]) -> Result<Parts> {
    let (ranks, len) = (on.rank_count, data.len());
    let total = (lengths.iter()).try_fold(0usize, |total, &length| total.checked_add(length));
    if lengths.len() != ranks || total != Some(len) {
        let reason = format_args!("{lengths:?} are not {ranks} lengths that add up to {len}");
        return Err(Error::invalid(Kind::AllToAllUneven.name(), reason));
    }
    let counts: Vec<_> = lengths
        .iter()
        .map(|length| length * size_of::<T>())
        .collect();
    let starts = |end: &mut usize, count: &usize| Some(std::mem::replace(end, *end + count));
    let offsets = counts.iter().scan(0, starts).collect();
    Ok(Parts { counts, offsets })
}
