//! The calls, alone or in a group. A slice that is too short for its call is an error.

use super::{Comm, NcclType, ReduceOp, group_end, group_start};
use crate::driver::{CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DriverError, SyncOnDrop};
use crate::nccl::call::{Call, Kind, Range};
use crate::nccl::result::{NcclError, NcclStatus};

type Outcome = Result<NcclStatus, NcclError>;

/// A slice, and the guard that orders it.
type Lent<'a> = (Range, SyncOnDrop<'a>);

fn lent(len: usize, (address, guard): (u64, SyncOnDrop<'_>)) -> Lent<'_> {
    ((address, len), guard)
}

impl Comm {
    fn issue<T: NcclType>(
        &self,
        kind: Kind,
        source: Option<&Lent<'_>>,
        target: Option<&Lent<'_>>,
    ) -> Outcome {
        let call = Call {
            rank: self.0.clone(),
            kind,
            element: T::as_nccl_type(),
            source: source.map(|it| it.0),
            target: target.map(|it| it.0),
        };
        // SAFETY: the slices are borrowed and guarded until the call is queued, but after a bare
        // `group_start`. The crate's docs say that cudarc's signature is unsound there.
        unsafe { call.issue() }.map(|()| NcclStatus::Success)
    }

    fn call<T: NcclType>(
        &self,
        kind: Kind,
        source: Option<&impl DevicePtr<T>>,
        target: Option<&mut impl DevicePtrMut<T>>,
    ) -> Outcome {
        let source = source.map(|it| lent(it.len(), it.device_ptr(&self.0.stream)));
        let target = target.map(|it| lent(it.len(), it.device_ptr_mut(&self.0.stream)));
        self.issue::<T>(kind, source.as_ref(), target.as_ref())
    }

    fn in_place<T: NcclType>(&self, kind: Kind, slice: &mut impl DevicePtrMut<T>) -> Outcome {
        let slice = lent(slice.len(), slice.device_ptr_mut(&self.0.stream));
        self.issue::<T>(kind, Some(&slice), Some(&slice))
    }

    /// Begins a group, whose calls are queued as one when it is dropped.
    pub fn group(&self) -> Group<'_> {
        Group {
            comm: self,
            is_open: group_start().is_ok(),
            lent: Vec::new(),
            thread: std::marker::PhantomData,
        }
    }

    /// Sends a slice to a rank.
    pub fn send<S: DevicePtr<T>, T: NcclType>(&self, data: &S, peer: i32) -> Result<(), NcclError> {
        self.call(
            Kind::Send { peer },
            Some(data),
            None::<&mut CudaViewMut<'_, T>>,
        )
        .map(drop)
    }

    /// Receives a slice from a rank.
    pub fn recv<R: DevicePtrMut<T>, T: NcclType>(&self, buff: &mut R, peer: i32) -> Outcome {
        self.call(Kind::Receive { peer }, None::<&CudaView<'_, T>>, Some(buff))
    }

    /// Gives every rank the root's slice.
    pub fn broadcast<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: Option<&S>,
        recvbuff: &mut R,
        root: i32,
    ) -> Outcome {
        self.call(Kind::Broadcast { root }, sendbuff, Some(recvbuff))
    }

    /// Gives every rank the root's slice, in place.
    pub fn broadcast_in_place<R: DevicePtrMut<T>, T: NcclType>(
        &self,
        recvbuff: &mut R,
        root: i32,
    ) -> Outcome {
        self.in_place(Kind::Broadcast { root }, recvbuff)
    }

    /// Gives every rank all the ranks' slices, one after another.
    pub fn all_gather<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: &S,
        recvbuff: &mut R,
    ) -> Outcome {
        self.call(Kind::AllGather, Some(sendbuff), Some(recvbuff))
    }

    /// Gives every rank the combination of all the ranks' slices.
    pub fn all_reduce<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: &S,
        recvbuff: &mut R,
        reduce_op: &ReduceOp,
    ) -> Outcome {
        self.call(Kind::AllReduce(*reduce_op), Some(sendbuff), Some(recvbuff))
    }

    /// The same, in place.
    pub fn all_reduce_in_place<R: DevicePtrMut<T>, T: NcclType>(
        &self,
        buff: &mut R,
        reduce_op: &ReduceOp,
    ) -> Outcome {
        self.in_place(Kind::AllReduce(*reduce_op), buff)
    }

    /// Gives the root the combination of all the ranks' slices.
    pub fn reduce<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: &S,
        recvbuff: Option<&mut R>,
        reduce_op: &ReduceOp,
        root: i32,
    ) -> Outcome {
        self.call(Kind::Reduce(*reduce_op, root), Some(sendbuff), recvbuff)
    }

    /// The same, in place.
    pub fn reduce_in_place<R: DevicePtrMut<T>, T: NcclType>(
        &self,
        recvbuff: &mut R,
        reduce_op: &ReduceOp,
        root: i32,
    ) -> Outcome {
        self.in_place(Kind::Reduce(*reduce_op, root), recvbuff)
    }

    /// Gives each rank its part of the combination of all the ranks' slices.
    pub fn reduce_scatter<S: DevicePtr<T>, R: DevicePtrMut<T>, T: NcclType>(
        &self,
        sendbuff: &S,
        recvbuff: &mut R,
        reduce_op: &ReduceOp,
    ) -> Outcome {
        self.call(
            Kind::ReduceScatter(*reduce_op),
            Some(sendbuff),
            Some(recvbuff),
        )
    }
}

/// Calls that are queued as one when it is dropped. If that fails, the context's next call says so.
#[derive(Debug)]
pub struct Group<'a> {
    comm: &'a Comm,
    is_open: bool,
    lent: Vec<Lent<'a>>,
    /// A group belongs to the thread that began it.
    thread: std::marker::PhantomData<*const ()>,
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        if self.is_open {
            (self.comm.context()).record_err(group_end().map_err(DriverError::invalid));
        }
    }
}

impl<'g> Group<'g> {
    fn call<T: NcclType>(
        &mut self,
        kind: Kind,
        source: Option<CudaView<'g, T>>,
        target: Option<CudaViewMut<'g, T>>,
    ) -> Outcome {
        let stream = &self.comm.0.stream;
        let source = source.map(|it| lent(it.len(), it.view_ptr(stream)));
        let target = target.map(|it| lent(it.len(), it.view_ptr_mut(stream)));
        let outcome = self.comm.issue::<T>(kind, source.as_ref(), target.as_ref());
        self.lent.extend(source.into_iter().chain(target));
        outcome
    }

    fn in_place<T: NcclType>(&mut self, kind: Kind, slice: CudaViewMut<'g, T>) -> Outcome {
        let slice = lent(slice.len(), slice.view_ptr_mut(&self.comm.0.stream));
        let slice = Some(&*self.lent.push_mut(slice));
        self.comm.issue::<T>(kind, slice, slice)
    }

    /// Its communicator.
    pub fn comm(&self) -> &'g Comm {
        self.comm
    }

    /// See [`Comm::send`].
    pub fn send<'s: 'g, T: NcclType>(
        &mut self,
        data: CudaView<'s, T>,
        peer: i32,
    ) -> Result<(), NcclError> {
        self.call(Kind::Send { peer }, Some(data), None).map(drop)
    }

    /// See [`Comm::recv`].
    pub fn recv<'r: 'g, T: NcclType>(&mut self, buff: CudaViewMut<'r, T>, peer: i32) -> Outcome {
        self.call(Kind::Receive { peer }, None, Some(buff))
    }

    /// See [`Comm::broadcast`].
    pub fn broadcast<'s: 'g, 'r: 'g, T: NcclType>(
        &mut self,
        sendbuff: Option<CudaView<'s, T>>,
        recvbuff: CudaViewMut<'r, T>,
        root: i32,
    ) -> Outcome {
        self.call(Kind::Broadcast { root }, sendbuff, Some(recvbuff))
    }

    /// See [`Comm::broadcast_in_place`].
    pub fn broadcast_in_place<'r: 'g, T: NcclType>(
        &mut self,
        recvbuff: CudaViewMut<'r, T>,
        root: i32,
    ) -> Outcome {
        self.in_place(Kind::Broadcast { root }, recvbuff)
    }

    /// See [`Comm::all_gather`].
    pub fn all_gather<'s: 'g, 'r: 'g, T: NcclType>(
        &mut self,
        sendbuff: CudaView<'s, T>,
        recvbuff: CudaViewMut<'r, T>,
    ) -> Outcome {
        self.call(Kind::AllGather, Some(sendbuff), Some(recvbuff))
    }

    /// See [`Comm::all_reduce`].
    pub fn all_reduce<'s: 'g, 'r: 'g, T: NcclType>(
        &mut self,
        sendbuff: CudaView<'s, T>,
        recvbuff: CudaViewMut<'r, T>,
        reduce_op: &ReduceOp,
    ) -> Outcome {
        self.call(Kind::AllReduce(*reduce_op), Some(sendbuff), Some(recvbuff))
    }

    /// See [`Comm::all_reduce_in_place`].
    pub fn all_reduce_in_place<'r: 'g, T: NcclType>(
        &mut self,
        buff: CudaViewMut<'r, T>,
        reduce_op: &ReduceOp,
    ) -> Outcome {
        self.in_place(Kind::AllReduce(*reduce_op), buff)
    }

    /// See [`Comm::reduce`].
    pub fn reduce<'s: 'g, 'r: 'g, T: NcclType>(
        &mut self,
        sendbuff: CudaView<'s, T>,
        recvbuff: Option<CudaViewMut<'r, T>>,
        reduce_op: &ReduceOp,
        root: i32,
    ) -> Outcome {
        self.call(Kind::Reduce(*reduce_op, root), Some(sendbuff), recvbuff)
    }

    /// See [`Comm::reduce_in_place`].
    pub fn reduce_in_place<'r: 'g, T: NcclType>(
        &mut self,
        recvbuff: CudaViewMut<'r, T>,
        reduce_op: &ReduceOp,
        root: i32,
    ) -> Outcome {
        self.in_place(Kind::Reduce(*reduce_op, root), recvbuff)
    }

    /// See [`Comm::reduce_scatter`].
    pub fn reduce_scatter<'s: 'g, 'r: 'g, T: NcclType>(
        &mut self,
        sendbuff: CudaView<'s, T>,
        recvbuff: CudaViewMut<'r, T>,
        reduce_op: &ReduceOp,
    ) -> Outcome {
        self.call(
            Kind::ReduceScatter(*reduce_op),
            Some(sendbuff),
            Some(recvbuff),
        )
    }
}
