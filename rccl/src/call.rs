//! One operation as plain data: checked when it is made, and handed to RCCL later.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr;

use hip::{Buffer, Op, Pod, Slice};
use rccl_sys::{hipStream_t, ncclComm_t, ncclDataType_t, ncclRedOp_t, ncclScalarResidence_t};

use crate::bias::Bias;
use crate::cures::{Widening, must_widen};
use crate::element::ensure_flavor;
use crate::rank::Rank;
use crate::{Element, Error, Reduction, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    AllReduce,
    Reduce,
    Broadcast,
    AllGather,
    ReduceScatter,
    Gather,
    Scatter,
    AllToAll,
    AllToAllUneven,
    Send,
    Receive,
}

impl Kind {
    /// In the order of the variants.
    pub(crate) const NAMES: [&str; 11] = [
        "all_reduce",
        "reduce",
        "broadcast",
        "all_gather",
        "reduce_scatter",
        "gather",
        "scatter",
        "all_to_all",
        "all_to_all_uneven",
        "send",
        "receive",
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Builtin(ncclRedOp_t),
    /// The factor's bytes are at the start.
    ScaledOnHost(u64),
    ScaledOnDevice,
}

/// Where each rank's bytes lie in an operand.
#[derive(Debug)]
pub(crate) struct Parts {
    pub(crate) counts: Vec<usize>,
    pub(crate) offsets: Vec<usize>,
}

#[derive(Debug)]
pub struct Call<'a> {
    pub(crate) on: &'a Rank,
    pub(crate) kind: Kind,
    pub(crate) datatype: ncclDataType_t,
    pub(crate) operator: Operator,
    /// What RCCL calls the count, in units of `datatype`.
    pub(crate) count: usize,
    /// The root, or the other end.
    pub(crate) peer: usize,
    /// For sending and for receiving, if they are uneven.
    pub(crate) parts: Option<Box<[Parts; 2]>>,
    source: Option<Slice<'a, u8>>,
    /// Stands in for a source that the call overwrites.
    pub(crate) copied_source: Option<Buffer<u8>>,
    /// Made from an exclusive borrow. The source may overlap it as RCCL allows.
    pub(crate) target: Option<Slice<'a, u8>>,
    factor: Option<Slice<'a, u8>>,
    pub(crate) bias: Option<Bias<'a>>,
    widened: Option<Box<Widened>>,
    placed: Cell<Option<Placed>>,
}

/// What stands in for the target and the factor of a call that reduces copies in `f32`.
#[derive(Debug)]
struct Widened {
    widening: Widening,
    target: Option<Buffer<u8>>,
    factor: Option<Buffer<u8>>,
}

/// The addresses that a stream's operation has given out.
#[derive(Clone, Copy, Debug)]
struct Placed {
    source: *const c_void,
    target: *mut c_void,
    factor: *const c_void,
    /// Null unless RCCL is to add one.
    bias: *const c_void,
    stream: hipStream_t,
}

impl<'a> Call<'a> {
    /// A call that moves `count` elements as bytes.
    ///
    /// # Safety
    ///
    /// `target` comes from an exclusive borrow for `'a`. By the time that the call is launched,
    /// the operands have the lengths and the overlap that RCCL asks of this kind and count.
    #[inline]
    pub(crate) unsafe fn new<T: Pod>(
        on: &'a Rank,
        kind: Kind,
        count: usize,
        source: Option<Slice<'a, T>>,
        target: Option<Slice<'a, T>>,
    ) -> Result<Self> {
        let call = Self {
            on,
            kind,
            datatype: ncclDataType_t::ncclUint8,
            operator: Operator::Builtin(ncclRedOp_t::ncclSum),
            count: count * size_of::<T>(),
            peer: 0,
            parts: None,
            source: source.map(Slice::as_bytes),
            copied_source: None,
            target: target.map(Slice::as_bytes),
            factor: None,
            bias: None,
            widened: None,
            placed: Cell::new(None),
        };
        call.ensure_on_device(call.source)?;
        call.ensure_on_device(call.target)?;
        Ok(call)
    }

    #[inline]
    fn ensure_on_device(&self, operand: Option<Slice<'_, u8>>) -> Result<()> {
        let (rank, ours) = (self.on.rank, self.on.device());
        match operand.and_then(|operand| operand.device()) {
            Some(theirs) if theirs != ours => {
                let reason = format_args!("a buffer is on {theirs}, but rank {rank} is on {ours}");
                Err(Error::invalid(self.kind.name(), reason))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn with_peer(mut self, peer: usize) -> Result<Self> {
        let rank_count = self.on.rank_count;
        if peer >= rank_count {
            let reason = format_args!("there is no rank {peer} of {rank_count}");
            return Err(Error::invalid(self.kind.name(), reason));
        }
        self.peer = peer;
        Ok(self)
    }

    /// Takes the bytes as elements of `T` from now on.
    #[inline]
    pub(crate) fn reducing<T: Element>(mut self, reduction: Reduction<'a, T>) -> Result<Self> {
        if let Some((flavor, _)) = T::FP8 {
            ensure_flavor(self.kind.name(), flavor, self.on.device())?;
        }
        (self.datatype, self.count) = (T::TYPE, self.count / size_of::<T>());
        self.operator = match reduction {
            Reduction::Sum => Operator::Builtin(ncclRedOp_t::ncclSum),
            Reduction::Product => Operator::Builtin(ncclRedOp_t::ncclProd),
            Reduction::Min => Operator::Builtin(ncclRedOp_t::ncclMin),
            Reduction::Max => Operator::Builtin(ncclRedOp_t::ncclMax),
            Reduction::Average => Operator::Builtin(ncclRedOp_t::ncclAvg),
            Reduction::ScaledSum(factor) => {
                let mut bytes = [0; 8];
                bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&factor));
                Operator::ScaledOnHost(u64::from_ne_bytes(bytes))
            }
            Reduction::ScaledSumBy(factor) if factor.len() == 1 => {
                self.factor = Some(factor.as_bytes());
                self.ensure_on_device(self.factor)?;
                Operator::ScaledOnDevice
            }
            Reduction::ScaledSumBy(factor) => {
                let reason = format_args!("the factor has {} elements, not 1", factor.len());
                return Err(Error::invalid(self.kind.name(), reason));
            }
        };
        if let Some((_, decode)) = T::FP8
            && must_widen(self.on.device(), reduction)?
        {
            self.widen(decode)?;
        }
        Ok(self)
    }

    /// Makes an all-reduce of `T` a sum, to which `bias` is added.
    pub(crate) fn with_bias<T: Element>(mut self, bias: Slice<'a, T>) -> Result<Self> {
        let (len, count) = (bias.len(), self.count / size_of::<T>());
        if len != count {
            let reason = format_args!("a source of {count} needs a bias of {count}, not {len}");
            return Err(Error::invalid(self.kind.name(), reason));
        }
        self.ensure_on_device(Some(bias.as_bytes()))?;
        self.bias = Some(Bias::new(self.on, bias)?);
        self.reducing::<T>(Reduction::Sum)
    }

    pub(crate) fn fused_bias(&self) -> Option<Slice<'a, u8>> {
        let bias = self.bias.as_ref().filter(|bias| bias.is_fused());
        bias.map(|bias| bias.bytes)
    }

    fn widen(&mut self, decode: fn(u8) -> f32) -> Result<()> {
        let widening = Widening::new(&self.on.stream, decode)?;
        let copy = |narrow: Option<_>| narrow.map(|narrow| widening.widen(narrow)).transpose();
        (self.datatype, self.copied_source) = (ncclDataType_t::ncclFloat32, copy(self.source)?);
        if let Operator::ScaledOnHost(factor) = &mut self.operator {
            let wide = decode(factor.to_ne_bytes()[0]);
            *factor = bytemuck::cast([wide, 0.0]);
        }
        self.widened = Some(Box::new(Widened {
            factor: copy(self.factor)?,
            target: self
                .target
                .map(|target| widening.room_for(target))
                .transpose()?,
            widening,
        }));
        Ok(())
    }

    /// Queues what has to follow RCCL's work.
    pub(crate) fn conclude(&self) -> Result<()> {
        if let Some((bias, sums)) = self.bias.as_ref().zip(self.target) {
            // SAFETY: the target is exclusive, and both lengths have been checked.
            return unsafe { bias.add_to(self.on, sums, self.count) };
        }
        let Some(widened) = &self.widened else {
            return Ok(());
        };
        match widened.target.as_ref().zip(self.target) {
            // SAFETY: the target is exclusive, and its stand-in was made for it.
            Some((wide, target)) => unsafe { widened.widening.narrow(wide, target) },
            None => Ok(()),
        }
    }

    /// Names the operands to an operation on the communicator's stream.
    pub(crate) fn place<'env>(&'env self, op: &mut Op<'env>) -> Result<()> {
        let handle = op.keep(&self.on.handle)?;
        if op.is_capturing() {
            handle.note_capture();
        }
        let mut read = |operand: Option<Slice<'env, u8>>| {
            operand.map_or(Ok(ptr::null()), |operand| op.read(operand))
        };
        let copy = self.copied_source.as_ref().map(Buffer::as_slice);
        let [target, factor] = match &self.widened {
            Some(wide) => [&wide.target, &wide.factor].map(|it| it.as_ref().map(Buffer::as_slice)),
            None => [self.target, self.factor],
        };
        let (source, factor) = (read(copy.or(self.source))?, read(factor)?);
        let bias = read(self.fused_bias())?;
        let target = match target {
            // SAFETY: it is this call's own, or from an exclusive borrow that lasts as long.
            Some(target) => unsafe { op.write_shared(target) }?,
            None => ptr::null_mut(),
        };
        self.placed.set(Some(Placed {
            source: source.cast(),
            target: target.cast(),
            factor: factor.cast(),
            bias: bias.cast(),
            stream: op.raw_stream(),
        }));
        Ok(())
    }

    pub(crate) fn is_placed(&self) -> bool {
        self.placed.get().is_some()
    }

    /// Hands the call to RCCL, if it has been placed.
    ///
    /// # Safety
    ///
    /// `comm` is its live communicator. The operation in which it was placed stays open, and the
    /// call alive, until RCCL has queued the work.
    pub(crate) unsafe fn issue(&self, comm: ncclComm_t) -> Result<()> {
        let Some(placed) = self.placed.get() else {
            return Ok(());
        };
        let (factor, residence) = match &self.operator {
            // SAFETY: the caller's promise.
            Operator::Builtin(op) => return unsafe { self.issue_with(*op, placed, comm) },
            Operator::ScaledOnHost(factor) => (
                ptr::from_ref(factor).cast(),
                ncclScalarResidence_t::ncclScalarHostImmediate,
            ),
            Operator::ScaledOnDevice => (placed.factor, ncclScalarResidence_t::ncclScalarDevice),
        };
        let (mut op, factor, datatype) = (ncclRedOp_t::ncclSum, factor.cast_mut(), self.datatype);
        // SAFETY: the caller's promise. The factor is one element, which RCCL only reads, and an
        // operator may go as soon as the call that takes it has returned.
        unsafe {
            call!(ncclRedOpCreatePreMulSum(
                &mut op, factor, datatype, residence, comm
            ))?;
            let issued = self.issue_with(op, placed, comm);
            issued.and(call!(ncclRedOpDestroy(op, comm)))
        }
    }

    /// # Safety
    ///
    /// As for [`issue`](Self::issue).
    #[rustfmt::skip]
    unsafe fn issue_with(&self, op: ncclRedOp_t, placed: Placed, comm: ncclComm_t) -> Result<()> {
        let Placed { source: from, target: to, bias, stream, .. } = placed;
        let (n, ty, peer) = (self.count, self.datatype, self.peer as c_int);
        // SAFETY: the caller's promise, and that of `new` for the lengths. The peer is a rank.
        unsafe {
            match self.kind {
                Kind::AllReduce if !bias.is_null() => {
                    call!(ncclAllReduceWithBias(from, to, n, ty, op, comm, stream, bias))
                }
                Kind::AllReduce => call!(ncclAllReduce(from, to, n, ty, op, comm, stream)),
                Kind::Reduce => call!(ncclReduce(from, to, n, ty, op, peer, comm, stream)),
                Kind::Broadcast => call!(ncclBroadcast(from, to, n, ty, peer, comm, stream)),
                Kind::AllGather => call!(ncclAllGather(from, to, n, ty, comm, stream)),
                Kind::ReduceScatter => call!(ncclReduceScatter(from, to, n, ty, op, comm, stream)),
                Kind::Gather => call!(ncclGather(from, to, n, ty, peer, comm, stream)),
                Kind::Scatter => call!(ncclScatter(from, to, n, ty, peer, comm, stream)),
                Kind::AllToAll | Kind::AllToAllUneven => match self.parts.as_deref() {
                    None => call!(ncclAllToAll(from, to, n, ty, comm, stream)),
                    Some([sent, got]) => call!(ncclAllToAllv(
                        from, sent.counts.as_ptr(), sent.offsets.as_ptr(),
                        to, got.counts.as_ptr(), got.offsets.as_ptr(), ty, comm, stream,
                    )),
                },
                Kind::Send => call!(ncclSend(from, n, ty, peer, comm, stream)),
                Kind::Receive => call!(ncclRecv(to, n, ty, peer, comm, stream)),
            }
        }
    }
}
