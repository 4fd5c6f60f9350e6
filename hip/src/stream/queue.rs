//! The part of a stream that others may remember without keeping the stream alive.

use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use hip_sys::{hipStream_t, ihipStream_t};

use crate::call::Handle;
use crate::event::RawEvent;
use crate::runtime::lock;
use crate::{Device, Result};

/// Our own identity for a stream. HIP's handle will not do: addresses come back, and the null
/// stream's is the same on every device.
pub(crate) type StreamId = NonZeroU64;

#[derive(Debug)]
pub(crate) struct Queue {
    pub(crate) id: StreamId,
    pub(crate) device: Device,
    raw: Handle<ihipStream_t>,
    /// Once closed, all of its work is done and `raw` may be gone.
    closed: RwLock<bool>,
    /// One event serves every fence, since a wait refers to the record that came before it.
    fence_event: Mutex<Option<RawEvent>>,
}

impl Queue {
    pub(super) fn new(device: Device, raw: hipStream_t) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NonZeroU64::MIN.saturating_add(MADE.fetch_add(1, Ordering::Relaxed)),
            device,
            raw: Handle(raw),
            closed: RwLock::new(false),
            fence_event: Mutex::new(None),
        }
    }

    /// Runs `work` on the stream's handle with its device current. A closed stream gives `None`.
    pub(crate) fn while_open<R>(
        &self,
        work: impl FnOnce(hipStream_t) -> Result<R>,
    ) -> Result<Option<R>> {
        let _current = self.device.enter()?;
        let closed = self.closed.read().unwrap_or_else(PoisonError::into_inner);
        (!*closed).then(|| work(self.raw.0)).transpose()
    }

    /// Adds this stream to a set, from which closed ones are dropped. Says whether it was new.
    pub(crate) fn add_to(self: &Arc<Self>, set: &mut Vec<Arc<Self>>) -> bool {
        let is_new = !set.iter().any(|member| member.id == self.id);
        if is_new {
            set.retain(|member| !member.closed.try_read().is_ok_and(|closed| *closed));
            set.push(self.clone());
        }
        is_new
    }

    /// Blocks until the work queued so far is done.
    pub(crate) fn drain(&self) -> Result<()> {
        // SAFETY: the stream is open.
        self.while_open(|raw| unsafe { call!(hipStreamSynchronize(raw)) })
            .map(drop)
    }

    /// Makes the later work of `waiter` follow the work queued here so far.
    pub(crate) fn order_before(&self, waiter: &Self) -> Result<()> {
        if waiter.id == self.id {
            return Ok(());
        }
        let fence = |raw| {
            let mut slot = lock(&self.fence_event);
            let event = match &mut *slot {
                Some(event) => event,
                empty => empty.insert(RawEvent::untimed()?),
            };
            // SAFETY: both streams are open, and the event is of this one's device.
            unsafe {
                event.record(raw)?;
                waiter.while_open(|waiter| event.hold_back(waiter))
            }
        };
        self.while_open(fence).map(drop)
    }

    /// As [`order_before`](Self::order_before), where the order must hold and no error can be told.
    pub(crate) fn order_before_or_drain(&self, waiter: &Self) {
        if self.order_before(waiter).is_err() {
            // If this fails too, the device is lost and runs nothing more.
            let _ = self.drain();
        }
    }

    /// Waits for the stream's work. Afterwards nobody uses the handle.
    pub(super) fn close(&self) {
        let _ = self.drain();
        self.device.cache().retire_stream(self.id);
        *self.closed.write().unwrap_or_else(PoisonError::into_inner) = true;
        lock(&self.fence_event).take();
    }
}
