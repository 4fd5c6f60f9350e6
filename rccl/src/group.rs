//! Several calls as one.

use std::time::Duration;

use crate::call::Call;
use crate::collectives::sealed::Issuer;
use crate::launch::{self, launch};
use crate::rank::Rank;
use crate::{Collectives, Communicator, Error, Few, Result};

/// Queues the calls that `record` makes on the [`Group`] as one, so that none waits for another.
///
/// A thread needs this to drive several ranks, or to send and receive at once. It also fuses small
/// collectives into one kernel. Operands stay borrowed until `group` returns. If `record` fails or
/// panics, RCCL sees none of the calls.
///
/// ```no_run
/// # use rccl::Collectives;
/// # fn ring(rank: &rccl::Communicator, outgoing: &hip::Buffer<f32>, incoming: &mut hip::Buffer<f32>) -> rccl::Result<()> {
/// let (me, count) = (rank.rank(), rank.rank_count());
/// rccl::group(|group| {
///     group.on(rank).send(outgoing, (me + 1) % count)?;
///     group.on(rank).receive(incoming, (me + count - 1) % count)
/// })
/// # }
/// ```
///
/// An operand cannot end before the group does:
///
/// ```compile_fail,E0597
/// # use rccl::Collectives;
/// # fn early(rank: &rccl::Communicator) -> rccl::Result<()> {
/// rccl::group(|group| {
///     let temporary = rank.stream().zeros::<f32>(8)?;
///     group.on(rank).send(&temporary, 1)
/// })
/// # }
/// ```
#[doc(alias("ncclGroupStart", "ncclGroupEnd"))]
pub fn group<'a, R, E: From<Error>>(
    record: impl FnOnce(&mut Group<'a>) -> Result<R, E>,
) -> Result<R, E> {
    let mut group = Group { calls: Few::new() };
    let value = record(&mut group)?;
    launch(&group.calls)?;
    Ok(value)
}

/// The time that RCCL's model expects of the collective that `record` makes, one for each of this
/// thread's ranks. It is for planning, and no measurement. It needs RCCL 2.27.
///
/// All ranks must ask, since RCCL may connect them for it. Sources keep their data, but a target
/// may get the result, as where there is one rank.
///
/// # Errors
///
/// Unless it is a reduction, a broadcast or an all-gather, and as for [`group`].
#[doc(alias = "ncclGroupSimulateEnd")]
pub fn estimate<'a, E: From<Error>>(
    record: impl FnOnce(&mut Group<'a>) -> Result<(), E>,
) -> Result<Duration, E> {
    let mut group = Group { calls: Few::new() };
    record(&mut group)?;
    Ok(launch::estimate(&group.calls)?)
}

/// The calls of a [`group`] so far.
#[derive(Debug)]
pub struct Group<'a> {
    calls: Few<Call<'a>>,
}

impl<'a> Group<'a> {
    /// Where to make the group's next call, as `communicator`.
    pub fn on(&mut self, communicator: &'a Communicator) -> Member<'_, 'a> {
        Member {
            group: self,
            communicator,
        }
    }
}

/// A communicator in a [`Group`]. Its [`Collectives`] are checked now, and queued with the group.
#[derive(Debug)]
pub struct Member<'group, 'a> {
    group: &'group mut Group<'a>,
    communicator: &'a Communicator,
}

impl<'a> Collectives<'a> for Member<'_, 'a> {}

impl<'a> Issuer<'a> for Member<'_, 'a> {
    fn issuer(&self) -> &'a Rank {
        &self.communicator.0
    }

    #[inline]
    fn issue(self, call: Call<'a>) -> Result<()> {
        self.group.calls.push(call);
        Ok(())
    }
}

impl<'a> Collectives<'a> for &'a Communicator {}

impl<'a> Issuer<'a> for &'a Communicator {
    fn issuer(&self) -> &'a Rank {
        &self.0
    }

    fn issue(self, call: Call<'a>) -> Result<()> {
        launch(&[call])
    }
}
