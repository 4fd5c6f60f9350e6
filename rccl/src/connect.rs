//! Making communicators, from nothing and from others.

use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;

use hip::Stream;
use hip::library::ensure_built_for;
use rccl_sys::{Library, NCCL_SPLIT_NOCOLOR, ncclComm_t, ncclConfig_t};

use crate::compare::{Name, Roll};
use crate::config::Settings;
use crate::deadline::Deadline;
use crate::handle::{Owner, end_group, finish, in_group, start_group};
use crate::{Communicator, Config, Error, Result, UniqueId};

impl Config {
    /// One rank for each stream, in their order. They can stay on this thread, or go to one each.
    ///
    /// # Errors
    ///
    /// If there is no stream, or two are of the same GPU.
    pub fn connect_all(&self, streams: &[Stream]) -> Result<Vec<Communicator>> {
        const OPERATION: &str = "connect_all";
        let (_, count) = place(OPERATION, 0, streams.len())?;
        for (rank, stream) in streams.iter().enumerate() {
            let device = stream.device();
            if streams[..rank].iter().any(|other| other.device() == device) {
                let reason = format_args!("two ranks cannot share {device}");
                return Err(Error::invalid(OPERATION, reason));
            }
        }
        let settings = Settings::new(OPERATION, self)?;
        let id = UniqueId::new()?;
        connect(OPERATION, settings, id, streams, |rank, raw, config| {
            let (id, rank) = (id.to_raw(), rank as c_int);
            // SAFETY: the rank is below the count, and `connect` gives valid pointers.
            unsafe { call!(ncclCommInitRankConfig(raw, count, id, rank, config)) }
        })
    }

    /// Becomes `rank` of the `rank_count` that meet under `id`, and waits for all the others. Each
    /// needs a thread or a process of its own.
    ///
    /// # Errors
    ///
    /// If a rank does not join within the [timeout](Self::timeout).
    #[doc(alias = "ncclCommInitRankConfig")]
    pub fn join(
        &self,
        stream: &Stream,
        id: UniqueId,
        rank: usize,
        rank_count: usize,
    ) -> Result<Communicator> {
        let (rank, count) = place("join", rank, rank_count)?;
        self.connect_one("join", id, stream, |raw, config| {
            // SAFETY: the rank is below the count, and `connect` gives valid pointers.
            unsafe {
                call!(ncclCommInitRankConfig(
                    raw,
                    count,
                    id.to_raw(),
                    rank,
                    config
                ))
            }
        })
    }

    /// As [`join`](Self::join), with ids from several processes, which share the work of bringing
    /// thousands of ranks together. Every rank gives the same ids in the same order.
    #[doc(alias = "ncclCommInitRankScalable")]
    pub fn join_scalable(
        &self,
        stream: &Stream,
        ids: &[UniqueId],
        rank: usize,
        rank_count: usize,
    ) -> Result<Communicator> {
        const OPERATION: &str = "join_scalable";
        let (rank, count) = place(OPERATION, rank, rank_count)?;
        if !(1..=rank_count).contains(&ids.len()) {
            let reason = format_args!("there must be 1 to {count} ids, not {}", ids.len());
            return Err(Error::invalid(OPERATION, reason));
        }
        let first = ids[0];
        let mut ids: Vec<_> = ids.iter().map(|id| id.to_raw()).collect();
        self.connect_one(OPERATION, first, stream, |raw, config| {
            let (len, ids) = (ids.len() as c_int, ids.as_mut_ptr());
            // SAFETY: as in `join`, and there are `len` ids.
            unsafe { call!(ncclCommInitRankScalable(raw, count, rank, len, ids, config)) }
        })
    }

    fn connect_one(
        &self,
        operation: &'static str,
        id: UniqueId,
        stream: &Stream,
        mut init: impl FnMut(*mut ncclComm_t, *mut ncclConfig_t) -> Result<()>,
    ) -> Result<Communicator> {
        let settings = Settings::new(operation, self)?;
        hip::library::prepare_to_share_memory();
        let streams = std::slice::from_ref(stream);
        let mut made = connect(operation, settings, id, streams, |_, raw, config| {
            init(raw, config)
        })?;
        Ok(made.remove(0))
    }
}

/// A rank and the number of ranks, as C takes them.
fn place(operation: &'static str, rank: usize, rank_count: usize) -> Result<(c_int, c_int)> {
    match c_int::try_from(rank_count) {
        Ok(count) if rank < rank_count => Ok((rank as c_int, count)),
        _ => {
            let reason = format_args!("there can be no rank {rank} of {rank_count}");
            Err(Error::invalid(operation, reason))
        }
    }
}

/// Has `init` start a communicator on each stream's GPU, and waits for them all.
fn connect(
    operation: &'static str,
    settings: Settings,
    id: UniqueId,
    streams: &[Stream],
    mut init: impl FnMut(usize, *mut ncclComm_t, *mut ncclConfig_t) -> Result<()>,
) -> Result<Vec<Communicator>> {
    for stream in streams {
        ensure_built_for(operation, Library::Rccl, stream.device())?;
    }
    let settings = Arc::new(settings);
    let deadline = Deadline::new(operation, settings.config.timeout);
    let mut raws = vec![ptr::null_mut(); streams.len()];
    let name = || Name::of(id.as_bytes());
    let rolls = Vec::from_iter(streams.iter().map(|_| Roll::sign(&name())));
    start_group()?;
    let mut places = streams.iter().zip(&mut raws).enumerate();
    let started = places.try_for_each(|(index, (stream, raw))| {
        let init = || init(index, raw, &mut settings.to_raw());
        stream.device().with_current(init)
    });
    let adopt = |(&raw, stream): (&ncclComm_t, &Stream)| {
        // SAFETY: RCCL has just made it, with this GPU as the current one.
        unsafe { Owner::new(raw, stream.device(), name(), settings.clone(), None) }
    };
    let made = raws.iter().zip(streams).filter(|(raw, _)| !raw.is_null());
    let handles: Vec<_> = made.map(adopt).collect();
    let mut locks: Vec<_> = handles.iter().map(|handle| handle.lock_anyway()).collect();
    end_group(started, &mut locks, &deadline)?;
    drop(locks);
    (handles.into_iter().zip(streams).zip(rolls))
        .map(|((handle, stream), roll)| Communicator::new(handle, stream, roll))
        .collect()
}

impl Communicator {
    /// Forms a new communicator from the ranks that give the same `color`, in the order of their
    /// `key`s. A rank without a colour gets none.
    ///
    /// Every rank calls this, each on a thread of its own. The new one has this one's stream and
    /// settings.
    #[doc(alias = "ncclCommSplit")]
    pub fn split(&self, color: Option<u16>, key: i32) -> Result<Option<Self>> {
        let color = color.map_or(NCCL_SPLIT_NOCOLOR, c_int::from);
        let name = self.0.handle.name.child(&[], color);
        // SAFETY: `derive` gives valid pointers. Without a configuration, the parent's is used.
        self.derive("split", name, |parent, child| unsafe {
            call!(ncclCommSplit(parent, color, key, child, ptr::null_mut()))
        })
    }

    /// Forms a new communicator without the `excluded` ranks, which take no part. All others call
    /// this, each on a thread of its own, and keep their order.
    #[doc(alias = "ncclCommShrink")]
    pub fn shrink(&self, excluded: &[usize]) -> Result<Self> {
        let refuse = |reason: &str| Error::invalid("shrink", reason);
        let mut ranks = Vec::new();
        for &rank in excluded {
            ranks.push(place("shrink", rank, self.rank_count())?.0);
        }
        ranks.sort_unstable();
        ranks.dedup();
        if ranks.is_empty() || excluded.contains(&self.rank()) {
            return Err(refuse("some ranks must be excluded, but not the caller"));
        }
        let name = self.0.handle.name.child(bytemuck::cast_slice(&ranks), 0);
        let (len, ranks) = (ranks.len() as c_int, ranks.as_mut_ptr());
        // SAFETY: as in `split`, and RCCL copies the `len` ranks before it returns.
        let child = self.derive("shrink", name, |parent, child| unsafe {
            call!(ncclCommShrink(
                parent,
                ranks,
                len,
                child,
                ptr::null_mut(),
                0
            ))
        })?;
        child.ok_or_else(|| refuse("RCCL made no communicator"))
    }

    fn derive(
        &self,
        operation: &'static str,
        name: Name,
        start: impl FnOnce(ncclComm_t, *mut ncclComm_t) -> Result<()>,
    ) -> Result<Option<Self>> {
        let (device, deadline) = (self.device(), self.0.deadline(operation));
        // RCCL's queued work could hold up the allocations that a new communicator makes.
        self.0.wait(&deadline)?;
        let roll = Roll::sign(&name);
        let parent = self.0.handle.lock()?;
        // A thread of RCCL's writes here, maybe even after a failure, which therefore leaks it.
        let slot = Box::into_raw(Box::new(ptr::null_mut()));
        let raw = parent.raw();
        device.with_current(|| in_group(&mut [parent], &deadline, |_| start(raw, slot)))?;
        // SAFETY: it came from a box, and RCCL's thread has ended.
        let raw = *unsafe { Box::from_raw(slot) };
        if raw.is_null() {
            return Ok(None);
        }
        let parent = &self.0.handle;
        // SAFETY: RCCL has just made it, on its parent's GPU.
        let child = unsafe { Owner::new(raw, device, name, parent.settings.clone(), Some(parent)) };
        finish(Ok(()), &mut [child.lock()?], &deadline)?;
        Self::new(child, self.stream(), roll).map(Some)
    }
}
