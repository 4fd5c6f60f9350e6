//! A call as plain data, so that a group can hold it until its end.

use std::cell::RefCell;
use std::sync::Arc;

use half::{bf16, f16};
use hip::ErrorKind;
use hip::library::LibraryError;
use rccl::{Collectives, Communicator, Element, Member, Reduction};

use super::ReduceOp;
use super::result::NcclError;
use super::sys::{ncclDataType_t, ncclResult_t};
use crate::driver::CudaStream;
use crate::status::Told;

thread_local! {
    /// How many groups are open, and their calls.
    static GROUP: RefCell<(usize, Vec<Call>)> = const { RefCell::new((0, Vec::new())) };
}

#[derive(Debug)]
pub(super) struct Rank {
    pub(super) communicator: Communicator,
    pub(super) stream: Arc<CudaStream>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Send { peer: i32 },
    Receive { peer: i32 },
    Broadcast { root: i32 },
    AllGather,
    AllReduce(ReduceOp),
    Reduce(ReduceOp, i32),
    ReduceScatter(ReduceOp),
}

/// An address and a number of elements.
pub(super) type Range = (u64, usize);

pub(super) struct Call {
    pub(super) rank: Arc<Rank>,
    pub(super) kind: Kind,
    pub(super) element: ncclDataType_t,
    pub(super) source: Option<Range>,
    pub(super) target: Option<Range>,
}

fn invalid(cause: impl std::fmt::Display) -> rccl::Error {
    rccl::Error::refused("NCCL", ErrorKind::InvalidArgument, cause)
}

fn with_group<R>(work: impl FnOnce(&mut usize, &mut Vec<Call>) -> R) -> Result<R, NcclError> {
    let outcome = GROUP.try_with(|group| {
        let (depth, calls) = &mut *group.borrow_mut();
        work(depth, calls)
    });
    outcome.map_err(|_| NcclError::because(ncclResult_t::ncclInvalidUsage, "this thread is ending"))
}

pub(super) fn start_group() -> Result<(), NcclError> {
    with_group(|depth, _| *depth += 1)
}

pub(super) fn end_group() -> Result<(), NcclError> {
    let calls = with_group(|depth, calls| {
        *depth = depth.checked_sub(1)?;
        Some(if *depth == 0 {
            std::mem::take(calls)
        } else {
            Vec::new()
        })
    })?;
    let cause = "no group is open";
    let calls = calls.ok_or_else(|| NcclError::because(ncclResult_t::ncclInvalidUsage, cause))?;
    rccl::group(|group| {
        calls
            .iter()
            .try_for_each(|call| call.add_to(group.on(&call.rank.communicator)))
    })
    .told()
}

impl Call {
    /// # Safety
    ///
    /// The ranges are valid, and ordered on the rank's stream when the thread's outermost group ends.
    pub(super) unsafe fn issue(self) -> Result<(), NcclError> {
        self.rank.stream.ready().told()?;
        start_group()?;
        with_group(|_, calls| calls.push(self))?;
        end_group()
    }

    fn add_to<'a>(&'a self, member: Member<'_, 'a>) -> rccl::Result<()> {
        match self.element {
            ncclDataType_t::ncclInt8 => self.typed::<i8>(member),
            ncclDataType_t::ncclUint8 => self.typed::<u8>(member),
            ncclDataType_t::ncclInt32 => self.typed::<i32>(member),
            ncclDataType_t::ncclUint32 => self.typed::<u32>(member),
            ncclDataType_t::ncclInt64 => self.typed::<i64>(member),
            ncclDataType_t::ncclUint64 => self.typed::<u64>(member),
            ncclDataType_t::ncclFloat16 => self.typed::<f16>(member),
            ncclDataType_t::ncclFloat32 => self.typed::<f32>(member),
            ncclDataType_t::ncclFloat64 => self.typed::<f64>(member),
            ncclDataType_t::ncclBfloat16 => self.typed::<bf16>(member),
        }
    }

    fn typed<'a, T: Element>(&'a self, member: Member<'_, 'a>) -> rccl::Result<()> {
        let (queue, communicator) = (&self.rank.stream.queue, &self.rank.communicator);
        let rank = |number: i32| {
            usize::try_from(number).map_err(|_| invalid(format_args!("{number} is not a rank")))
        };
        // As in NCCL, one side gives the count, and the other may be longer than it needs to be.
        let part = |range: Option<Range>, len: usize| match range {
            Some((_, has)) if has < len => Err(invalid(format_args!(
                "a slice has {has} elements, but the call needs {len}"
            ))),
            // SAFETY: the promise of `issue`.
            _ => Ok(range.map(|(address, _)| unsafe { queue.at::<T>(address, len) })),
        };
        let needed = |range, len| part(range, len)?.ok_or_else(|| invalid("a slice is missing"));
        let source = |len| needed(self.source, len).map(hip::SliceMut::into_slice);
        let target = |len| needed(self.target, len);
        let [sent, received] = [self.source, self.target].map(|range| range.map_or(0, |it| it.1));
        let of_all = |len: usize| len.saturating_mul(communicator.rank_count());
        let is_us = |root| rank(root).is_ok_and(|root| root == communicator.rank());
        match self.kind {
            Kind::Send { peer } => member.send(source(sent)?, rank(peer)?),
            Kind::Receive { peer } => member.receive(target(received)?, rank(peer)?),
            Kind::Broadcast { root } => {
                let source = is_us(root).then(|| source(received)).transpose()?;
                member.broadcast(source, target(received)?, rank(root)?)
            }
            Kind::AllGather => member.all_gather(source(sent)?, target(of_all(sent))?),
            Kind::AllReduce(op) => member.all_reduce(source(sent)?, target(sent)?, reduction(op)),
            Kind::Reduce(op, root) => {
                let target = is_us(root).then(|| target(sent)).transpose()?;
                member.reduce(source(sent)?, target, reduction(op), rank(root)?)
            }
            Kind::ReduceScatter(op) => {
                member.reduce_scatter(source(of_all(received))?, target(received)?, reduction(op))
            }
        }
    }
}

fn reduction<'a, T: Element>(op: ReduceOp) -> Reduction<'a, T> {
    match op {
        ReduceOp::Sum => Reduction::Sum,
        ReduceOp::Prod => Reduction::Product,
        ReduceOp::Max => Reduction::Max,
        ReduceOp::Min => Reduction::Min,
        ReduceOp::Avg => Reduction::Average,
    }
}
